"""The first screen: what a reader would repeat to a colleague, computed from the saved tables."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from flixlab.reporting.ledger import Verdict
from flixlab.reporting.names import readable
from flixlab.reporting.site.headlines import tally
from flixlab.reporting.site.results import COMPARISON, Results

DATA, LISTS = "01_eda", "10_lists"
# The rest are published methods, or the user's own.
OURS = {"bayes_mf", "blend", "sequence", "rank_blend"}
# The chapters' findings about the publications, the most telling first.
EXAMPLES = ["printed", "trp", "softset", "against_biases", "z_scores"]


class Finding(NamedTuple):
    """`headline` stands alone, and `evidence` has its figures, baseline and qualifiers.

    `source` is the study and the chapter that show it, or else it is in the page's own sections.
    """

    topic: str
    headline: str
    evidence: str
    source: tuple[str, str] | None = None


class _Duel(NamedTuple):
    """A score, and its paired gain over the baseline with the 95% interval."""

    score: float
    gain: float
    low: float
    high: float

    @property
    def baseline(self) -> float:
        return self.score - self.gain

    @property
    def outcome(self) -> str:
        return "a clear lead" if self.low > 0 else "a clear loss" if self.high < 0 else "a tie"


def first_screen(lead: Results, studies: Sequence[Results] = ()) -> list[Finding]:
    """Someone's own data speaks for itself. Otherwise other studies add what needs dates."""
    if lead.about["own_data"]:
        found = [_data(lead), _ratings(lead), _lists(lead), _what_comes_next(lead, [])]
    else:
        others = [one for one in studies if one != lead and not one.about["own_data"]]
        found = [_ratings(lead), _lists(lead), _what_comes_next(lead, others), _publications(lead)]
    return list(filter(None, found))


def _data(study: Results) -> Finding | None:
    headline, _, evidence = study.finding("sparsity").partition(". ")
    return Finding("The data", f"{headline}.", evidence, (study.name, DATA)) if evidence else None


def _ratings(study: Results) -> Finding | None:
    scores = study.ranked("rmse")
    if (rival := _rival(scores)) is None:
        return None
    best = scores.index[0]
    headline = f"{_whose(best)} and {readable(rival)} tie at predicting ratings."
    if rival not in study.tied_with_best("rmse"):
        headline = (
            f"{_whose(best)} predicts ratings with {1 - scores[best] / scores[rival]:.1%} less "
            f"error than the {_baseline(best)}{_hedge(study, 'rmse', rival)}."
        )
    evidence = (
        f"{readable(best)} typically misses a rating by {scores[best]:.3f} (RMSE), against "
        f"{scores[rival]:.3f} for {readable(rival)}"
    )
    if "global_mean" in scores and "global_mean" not in (best, rival):
        evidence += f", and {scores['global_mean']:.3f} for always guessing the mean"
    evidence += f". {_qualifiers(study, 'rmse', rival)}"
    if best in OURS:
        evidence += " Unlike most baselines, ours also reads any genres and dates."
    return Finding("Ratings", headline, evidence, (study.name, COMPARISON))


def _lists(study: Results) -> Finding | None:
    scores = study.ranked("ndcg")
    if (rival := _rival(scores)) is None:
        return None
    best, top = scores.index[0], f"top {study.about['settings']['lists']['length']}"
    headline = f"{_whose(best)} and {readable(rival)} tie for the best {top}."
    if rival not in study.tied_with_best("ndcg"):
        hedge = _hedge(study, "ndcg", rival)
        headline = f"{_whose(best)} makes a better {top} than the {_baseline(best)}{hedge}."
    evidence = (
        f"{readable(best)} has the highest nDCG: {scores[best]:.3f}, against {scores[rival]:.3f} "
        f"for {readable(rival)}, the {_baseline(best)}. {_qualifiers(study, 'ndcg', rival)}"
    )
    if "popularity" in scores:
        popular = (
            "Listing the most popular titles for everyone scores an nDCG of "
            f"{scores['popularity']:.3f}"
        )
        if rater := _rater_behind_popularity(study):
            headline = f"The best predictor of ratings makes a worse {top} than popularity alone."
            evidence = f"{popular}, and {readable(rater)} only {scores[rater]:.3f}. {evidence}"
        elif "popularity" not in (best, rival):
            evidence += f" {popular}."
    return Finding("Lists", headline, evidence, (study.name, COMPARISON))


def _rater_behind_popularity(study: Results) -> str | None:
    """The best predictor of ratings, if its lists' whole interval lies under popularity's."""
    board = study.leaderboard.set_index("model")
    for rater in study.ranked("rmse").index[:1]:
        if board["ndcg_high"][rater] < board["ndcg_low"]["popularity"]:
            return rater
    return None


def _rival(scores: pd.Series) -> str | None:
    """What the best model is measured against: the best of the others that are not ours."""
    return next((model for model in scores.index[1:] if model not in OURS), None)


def _whose(model: str) -> str:
    return f"Our {readable(model)}" if model in OURS else readable(model)


def _baseline(best: str) -> str:
    return "best baseline" if best in OURS else "runner-up among the baselines"


def _hedge(study: Results, metric: str, rival: str) -> str:
    """For a lead that does not outlast the correction for many tests."""
    return "" if study.gaps_to_best(metric).loc[rival, "real"] else ", though not surely"


def _qualifiers(study: Results, metric: str, rival: str) -> str:
    """How sure the best model's lead is, and who else ties with it."""
    best, tied = study.ranked(metric).index[0], study.tied_with_best(metric)
    gap = study.gaps_to_best(metric).loc[rival, ["low", "high"]]
    low, high = sorted(gap if metric == "rmse" else -gap)
    text = "That gap is within chance" if rival in tied else "That gap is real"
    if rival not in tied and _hedge(study, metric, rival):
        text = "Among so many comparisons, that gap may be luck"
    text += f" (95% interval {low:z.3f} to {high:z.3f})." if pd.notna(low) else "."
    if others := [readable(model) for model in tied if model != rival]:
        names = " and ".join(others) if len(others) < 3 else f"{len(others)} other models"
        text += f" {readable(best)} {'also ties' if rival in tied else 'ties'} with {names}."
    notes = study.leaderboard.set_index("model")["note"][[best, rival]]
    return text + "".join(f" {readable(model)}: {note}." for model, note in notes.items() if note)


def _what_comes_next(lead: Results, others: list[Results]) -> Finding | None:
    """By days alone, since the order within a day may be the site's and not the person's."""
    by_size = sorted(others, key=lambda one: -one.size["ratings"])
    dated = [one for one in (lead, *by_size) if one.has_table(LISTS, "days")]
    if not dated:
        return None
    study, *rest = dated
    duel = _by_days(study)
    checks = {f"On {other.about['title']}": _by_days(other) for other in rest}
    if after_a_date := _after_a_date(study):
        checks = {"After one cut-off date for everyone": after_a_date} | checks
    headline = "Reading a history in order does not clearly help to tell what comes next."
    if duel.low > 0 and duel.baseline > 0:
        always = all(check.low > 0 for check in checks.values())
        headline = (
            f"A model that reads a history in order is {duel.gain / duel.baseline:.0%} better at "
            f"telling what comes next{'' if always else ', but not in every test'}."
        )
    evidence = (
        f"With the end of each person's history hidden, our {readable('sequence')} scores an nDCG "
        f"of {duel.score:.3f} from days alone, against {duel.baseline:.3f} for tuned "
        f"{readable('ease')}: {duel.outcome}."
    ) + "".join(
        f" {where} it is {check.outcome} ({check.score:.3f} against {check.baseline:.3f})."
        for where, check in checks.items()
    )
    topic = "What comes next" if study == lead else f"What comes next ({study.about['title']})"
    return Finding(topic, headline, evidence, (study.name, LISTS))


def _by_days(study: Results) -> _Duel:
    rows = study.table(LISTS, "days").set_index("times")
    return _Duel(*rows.loc["days alone", ["sequence", "gain", "low", "high"]])


def _after_a_date(study: Results) -> _Duel | None:
    rows = study.table(LISTS, "next").query("split == 'date' and model == 'sequence'")
    columns = ["value", "difference", "difference_low", "difference_high"]
    rows = rows.loc[rows["metric"].str.startswith("ndcg"), columns]
    return _Duel(*rows.iloc[0]) if len(rows) else None


def _publications(study: Results) -> Finding | None:
    """Only what the authors report as results is counted, since a tally never mixes kinds."""
    verdicts = study.tested_claims.query("kind == 'result'")["verdict"]
    if verdicts.empty:
        return None
    rest = verdicts[verdicts != Verdict.HOLDS]
    held = len(verdicts) - len(rest)
    headline = (
        f"{held or 'None'} of the {len(verdicts)} published results that we could test "
        f"{'hold' if held > 1 else 'holds'} however we fill in what the authors leave open."
    )
    others = f"Of the rest, {tally(rest)}. " if len(rest) else ""
    example = next(filter(None, map(study.finding, EXAMPLES)), "")
    return Finding("The publications", headline, f"{others}{example}".strip())
