"""Claims D1 to D6 and their rules."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from flixlab.evaluation.claims import (
    RMSE_MARGIN,
    Claim,
    ClaimRow,
    Verdict,
    all_of,
    is_negative,
    is_positive,
    is_within,
)
from flixlab.evaluation.intervals import Estimate, mae_interval, rmse_difference, rmse_interval
from flixlab.experiments.coclustering.grid import SCHEMES, Cell, Population, predict_cells
from flixlab.experiments.coclustering.local import Outcome

AUTHORS = "Huynh and Vu, Using Co-clustering for Predicting Movie Ratings in Netflix"
REPORT = "Their project report"
MEAN_RMSE, MEAN_MAE, BEST_RMSE = 1.0834, 0.90881, 0.910
D1 = Claim(
    "D1",
    "The mean rating alone gives the baseline error",
    AUTHORS,
    "Slide 13",
    f"RMSE {MEAN_RMSE}, MAE {MEAN_MAE}",
)
D2 = Claim("D2", "The best schemes predict well", AUTHORS, REPORT, f"RMSE about {BEST_RMSE:.3f}")
D3 = Claim("D3", "The two divergences perform alike", AUTHORS, REPORT)
D4 = Claim("D4", "A Graclus start does not help", AUTHORS, REPORT)
D5 = Claim(
    "D5",
    "Local SVD helps",
    AUTHORS,
    f"Slide 20; {REPORT.lower()}",
    "0.9039; 0.9057 on Graclus blocks",
)
D6 = Claim("D6", "Scheme 6 overfits on fine grids", AUTHORS, REPORT, "RMSE 1.045 at 25×25")
OPPOSITE = {Verdict.HOLDS: Verdict.FAILS, Verdict.FAILS: Verdict.HOLDS}


def judge_mean(population: Population, data: str, *, like_theirs: bool) -> ClaimRow:
    test = population.test
    predicted = test.predict("global_mean", {})
    error, gap = rmse_interval(test.held_out, predicted), mae_interval(test.held_out, predicted)
    verdict = all_of(
        is_within(error, RMSE_MARGIN, MEAN_RMSE), is_within(gap, RMSE_MARGIN, MEAN_MAE)
    )
    if like_theirs:
        inside = error.low <= MEAN_RMSE <= error.high and gap.low <= MEAN_MAE <= gap.high
        note = (
            f"Ours is another sample of the Prize ratings. {'Both' if inside else 'Not both'} of "
            f"their figures lie inside our intervals; to hold, the intervals must lie within "
            f"{RMSE_MARGIN} of them."
        )
    else:
        verdict, note = Verdict.UNTESTABLE, "The figures belong to a random split of the Prize."
    return D1.judged(verdict, error, "RMSE of the mean", data, f"MAE {gap}. {note}")


@dataclass(frozen=True)
class Finals:
    """Test scores, over five seeds, of the cells that the validation grid chose."""

    population: Population
    data_name: str

    @property
    def data(self) -> str:
        return f"{self.data_name}; {self.population}"

    @cached_property
    def _plain(self) -> list[Cell]:
        return [Cell(s, "euclidean", self.population.best_size(s), "random") for s in SCHEMES]

    @cached_property
    def _extremes(self) -> list[Cell]:
        sizes = self.population.sizes
        return [Cell(6, "euclidean", size, "random") for size in (max(sizes), min(sizes))]

    @cached_property
    def _predicted(self) -> dict[Cell, np.ndarray]:
        cells = [self.population.best, *self._extremes, *self._plain]
        cells += self._changed(divergence="i_divergence") + self._changed(start="spectral")
        return predict_cells(self.population.test, cells, self.population.seeds)

    def best_less(self, model: str) -> Estimate:
        test = self.population.test
        best = self._predicted[self.population.best]
        return rmse_difference(test.held_out, best, test.predict(model, {}))

    def judge_best(self, *, like_theirs: bool) -> ClaimRow:
        best, gain = self.population.best, self.best_less("global_mean")
        error = rmse_interval(self.population.split.test, self._predicted[best])
        if not like_theirs:
            note = f"Their figure needs data like theirs, so this tests the ordering. RMSE {error}."
            measure = f"RMSE of the best cell ({best}) less the mean's"
            return D2.judged(is_negative(gain, RMSE_MARGIN), gain, measure, self.data, note)
        excess = Estimate(*(bound - BEST_RMSE - RMSE_MARGIN for bound in error[:3]))
        note = (
            f"It holds at {BEST_RMSE + RMSE_MARGIN:.3f} or less. Their users have 210 ratings on "
            f"average, of 12,326 films. Less the mean's RMSE: {gain:+.4f}; theirs is "
            f"{BEST_RMSE - MEAN_RMSE:+.3f}."
        )
        measure = f"RMSE of the best cell ({best})"
        return D2.judged(is_negative(excess, 0), error, measure, self.data, note)

    def judge_divergences(self) -> ClaimRow:
        effect = self._effect(divergence="i_divergence")
        measure = "RMSE under I-divergence less that under squared error, over the six schemes"
        gaps = self.population.scores.unstack("divergence").diff(axis=1).iloc[:, 1].abs()
        note = f"On validation, {(gaps <= RMSE_MARGIN).sum()} of {len(gaps)} pairs of cells are "
        note += f"within {RMSE_MARGIN}."
        return D3.judged(is_within(effect, RMSE_MARGIN), effect, measure, self.data, note)

    def judge_start(self) -> ClaimRow:
        effect = self._effect(start="spectral")
        helps = is_negative(effect, RMSE_MARGIN)
        measure = "RMSE from a spectral start less that from a random one, over the six schemes"
        note = (
            "Spectral co-clustering stands in for Graclus, so the verdict is on the stand-in. On "
            f"validation it is ahead in {self.population.spectral_wins()}."
        )
        return D4.judged(OPPOSITE.get(helps, helps), effect, measure, self.data, note)

    def judge_overfitting(self) -> ClaimRow:
        fine, coarse = self._extremes
        if fine == coarse:
            return D6.untestable("The grid has only one size.", self.data)
        test = self.population.test
        fitted = predict_cells(
            replace(test, held_out=test.train), self._extremes, self.population.seeds
        )
        on_train = rmse_difference(test.train, fitted[fine], fitted[coarse])
        on_test = rmse_difference(test.held_out, self._predicted[fine], self._predicted[coarse])
        return D6.judged(
            all_of(is_positive(on_test, RMSE_MARGIN), is_negative(on_train, RMSE_MARGIN)),
            on_test,
            f"Scheme 6's RMSE at {fine.size}×{fine.size} less that at {coarse.size}×{coarse.size}",
            self.data,
            f"This tests the effect. On training ratings the difference is {on_train:+.4f}. "
            f"Test RMSE on the fine grid: {rmse_interval(test.held_out, self._predicted[fine])}.",
        )

    def judge_local_svd(self, outcomes: list[Outcome]) -> ClaimRow:
        verdicts = [is_negative(outcome.effect, RMSE_MARGIN) for outcome in outcomes]
        parts = [
            f"On {outcome}: {verdict}, {outcome.effect:+.4f}, at RMSE {outcome.rmse.value:.4f}."
            for outcome, verdict in zip(outcomes, verdicts, strict=True)
        ]
        measure = f"RMSE with local SVD less that without, on {outcomes[0]}"
        note = " ".join(["This tests the effect; the spectral cut stands in for Graclus.", *parts])
        return D5.judged(all_of(*verdicts), outcomes[0].effect, measure, self.data, note)

    def _changed(self, **change: str) -> list[Cell]:
        return [cell._replace(**change) for cell in self._plain]  # type: ignore[arg-type]

    def _effect(self, **change: str) -> Estimate:
        """Pooled over the schemes, each at its best size, and over the seeds."""
        sides = self._changed(**change), self._plain
        rows = (np.vstack([self._predicted[cell] for cell in side]) for side in sides)
        return rmse_difference(self.population.split.test, *rows)
