"""Claims B1 to B3 and their rules."""

from flixlab.evaluation.claims import (
    OUR_QUESTION,
    RMSE_MARGIN,
    Claim,
    ClaimRow,
    all_of,
    is_negative,
)
from flixlab.experiments.neighbours.clusters import AS_PUBLISHED, CONTROL, GenreTrial
from flixlab.experiments.neighbours.distances import ARTICLE_DISTANCES, DistanceTrial

AUTHOR = "Rajasekaran, Clustering Algorithm"
B1 = Claim("B1", "Z-scores make user KNN more accurate", AUTHOR, "Section 1, on normalising")
B2 = Claim(
    "B2", "Nearer neighbours should weigh more, and the distance matters", AUTHOR, "Section 1"
)
B3 = Claim("B3", "Genre clusters predict ratings better than biases alone", OUR_QUESTION)


def judge_z_scores(trial: DistanceTrial, data: str) -> ClaimRow:
    effect = trial.effect_of("z_scores")
    return B1.judged(
        is_negative(effect, RMSE_MARGIN),
        effect,
        "RMSE with z-scores less RMSE without, over the article's four distances",
        data,
        f"The article gives no figure, so this tests the effect, on {trial.scored}.",
    )


def judge_weights(trial: DistanceTrial, data: str) -> ClaimRow:
    effect, gap = trial.effect_of("weighted"), trial.best_less_worst()
    parts = is_negative(effect, RMSE_MARGIN), is_negative(gap, RMSE_MARGIN)
    apart = ", ".join(
        f"{d} {trial.effect_of('weighted', (d,)).value:+z.4f}" for d in ARTICLE_DISTANCES
    )
    return B2.judged(
        all_of(*parts),
        effect,
        "RMSE with weights less RMSE without, over the article's four distances",
        data,
        f"Weights help: {parts[0]} ({apart}). "
        f"The distance matters: {parts[1]}; the best on validation "
        f"({trial.ranking[0]}) less the worst ({trial.ranking[-1]}) is {gap:+z.4f}. "
        "The article gives no formula for the weights; 1 / (1 + d²) is ours.",
    )


def judge_genres(trial: GenreTrial, data: str) -> ClaimRow:
    gap = trial.gaps[trial.chosen]
    return B3.judged(
        is_negative(gap, RMSE_MARGIN),
        gap,
        f"RMSE of the best variant on validation ({trial.chosen}) less the biases'",
        data,
        f"As published: {trial.gaps[AS_PUBLISHED].value:+z.4f}. Genres without clusters: "
        f"{trial.gaps[CONTROL].value:+z.4f}. Genres are known for {trial.coverage:.0%} of the "
        "ratings.",
    )
