"""The claims of Monica et al., our own question, and the rule for each."""

from flixlab.evaluation.claims import (
    ACCURACY_MARGIN_POINTS,
    OUR_QUESTION,
    Claim,
    ClaimRow,
    is_positive,
)
from flixlab.experiments.trp.forecasts import Forecast
from flixlab.experiments.trp.tier_trials import Trial
from flixlab.titles.tiers import MAJORITY, RAW

AUTHORS = "Monica, Chitra, Dinesh and Dinesh Kumar (2020)"
NO_FIGURE = "no figure: our copy ends before the results"
SPEARMAN_MARGIN = 0.01
A1 = Claim(
    "A1", "KNN predicts a title's audience class", AUTHORS, "Abstract; section IV", NO_FIGURE
)
A2 = Claim("A2", "Normalising the features matters to KNN", AUTHORS, "Section II", NO_FIGURE)
A3 = Claim(
    "A3",
    "The SVD rank foretells the audience better than a plain count or a Bayesian average",
    OUR_QUESTION,
)
OTHER_DATA = (
    "The table that the paper seems to use has no usable view count, so we test other titles. "
    "The tiers and the features are ours."
)


def judge_tiers(trial: Trial | None) -> list[ClaimRow]:
    """A1: normalised KNN beats the majority class. A2: it beats KNN on raw features."""
    if trial is None:
        why = "Too few titles have audiences that differ, or enough ratings."
        return [A1.untestable(why), A2.untestable(why)]
    data = f"{len(trial.guesses):,} held-out {trial.data}"
    rows = []
    for claim, other, name in ((A1, MAJORITY, "the majority class"), (A2, RAW, "raw KNN")):
        effect = trial.gain_over(other)
        measure = f"Accuracy of normalised KNN less that of {name}, in points"
        verdict = is_positive(effect, ACCURACY_MARGIN_POINTS)
        rows.append(claim.judged(verdict, effect, measure, data, OTHER_DATA))
    return rows


def judge_ranking(forecast: Forecast | None) -> ClaimRow:
    """A3: the SVD score's rank correlation with the outcome beats every other ranking's."""
    if forecast is None:
        return A3.untestable("Too few titles have audiences that differ.")
    return A3.judged(
        is_positive(forecast.gain, SPEARMAN_MARGIN),
        forecast.gain,
        "Spearman correlation of the SVD score less that of the best other ranking",
        f"{forecast.size:,} {forecast.data}",
        f"The best other ranking is the {forecast.rival}. The score's formula is ours.",
    )
