"""Claims, and the rules that turn an interval into a verdict."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from flixlab.evaluation.intervals import Estimate

RMSE_MARGIN = 0.005
ACCURACY_MARGIN_POINTS = 1.0
OUR_QUESTION = "Our own question"

ClaimRow = dict[str, str | float]


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    UNTESTABLE = "can't be tested on this data"


@dataclass(frozen=True)
class Claim:
    """What a publication states, or a question of ours (`whose` is then OUR_QUESTION)."""

    id: str
    claim: str
    whose: str
    where: str = ""
    published: str = ""

    def judged(
        self, verdict: Verdict, ours: Estimate, measure: str, data: str, note: str = ""
    ) -> ClaimRow:
        """A row of the ledger. `measure` says what `ours` is, and `note` how our data differs."""
        return {
            **vars(self),
            "measure": measure,
            **ours.columns("ours"),
            "data": data,
            "verdict": str(verdict),
            "note": note,
        }

    def untestable(self, why: str, data: str = "") -> ClaimRow:
        return self.judged(Verdict.UNTESTABLE, Estimate(np.nan, np.nan, np.nan), "", data, why)


def is_positive(effect: Estimate, margin: float) -> Verdict:
    """For "A beats B", given A's gain. It fails if A loses, or they are equal within `margin`."""
    if effect.low > 0:
        return Verdict.HOLDS
    if effect.high < 0 or is_within(effect, margin) is Verdict.HOLDS:
        return Verdict.FAILS
    return Verdict.INCONCLUSIVE


def is_negative(effect: Estimate, margin: float) -> Verdict:
    """For "A lowers the error", given A's error less the other's."""
    return is_positive(Estimate(-effect.value, -effect.high, -effect.low), margin)


def is_within(effect: Estimate, margin: float, of: float = 0) -> Verdict:
    """For "no difference", or "the figure is `of`". It fails if the interval is all outside."""
    if of - margin <= effect.low and effect.high <= of + margin:
        return Verdict.HOLDS
    if effect.low > of + margin or effect.high < of - margin:
        return Verdict.FAILS
    return Verdict.INCONCLUSIVE


def all_of(*verdicts: Verdict) -> Verdict:
    """The verdict on a claim with several parts: that of its weakest."""
    order = [Verdict.FAILS, Verdict.UNTESTABLE, Verdict.INCONCLUSIVE, Verdict.HOLDS]
    return min(verdicts, key=order.index)
