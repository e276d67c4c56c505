"""The claims E1 to E3, and the rule for each."""

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.claims import (
    OUR_QUESTION,
    RMSE_MARGIN,
    Claim,
    ClaimRow,
    Verdict,
    is_negative,
    is_within,
)
from flixlab.evaluation.intervals import rmse_difference, rmse_interval
from flixlab.experiments.factorization import article
from flixlab.experiments.factorization.activity import RECIPE, Sweep
from flixlab.experiments.factorization.article import Replication

SCRATCH_RMSE, SURPRISE_RMSE = 0.829, 0.741
THEIR_DATA = f"The article has {article.USERS:,} users and {article.ITEMS:,} films, 44% dense"

E1 = Claim(
    "E1",
    f"Matrix factorization from scratch scores an RMSE of {SCRATCH_RMSE}",
    article.AUTHOR,
    "Evaluating The Prediction Performance",
    f"RMSE {SCRATCH_RMSE}",
)
E2 = Claim(
    "E2",
    "Surprise's SVD with its defaults beats the model from scratch",
    article.AUTHOR,
    "The notebook that accompanies the article",
    f"RMSE {SURPRISE_RMSE} against {SCRATCH_RMSE}",
)
E3 = Claim("E3", "An activity filter lowers the RMSE by itself", OUR_QUESTION)


def judge_digit(sweep: Sweep, all_ratings: Ratings, data: str) -> ClaimRow:
    """E1 is tested only on a table like the article's. Elsewhere our figure stands beside it."""
    study, measure = sweep.replication, "RMSE of the recipe, five seeds"
    try:
        split = article.like_the_articles(all_ratings, study.seed)
    except CannotAnswer as unlike:
        try:
            ours = rmse_interval(study.densest.split.test, sweep.predictions[-1][RECIPE])
        except CannotAnswer as reason:
            return E1.untestable(f"{unlike} {reason}", data)
        note = f"{unlike} Our figure is for {study.densest}."
        return E1.judged(Verdict.UNTESTABLE, ours, measure, data, note)
    ours = rmse_interval(split.test, study.predict(split, "sgd_mf", article.recipe(study.factors)))
    verdict = is_within(ours, RMSE_MARGIN, of=SCRATCH_RMSE)
    return E1.judged(verdict, ours, measure, data, "Under the article's own filter.")


def judge_ordering(study: Replication, data: str) -> ClaimRow:
    """E2 holds if Surprise's RMSE is the lower on the densest cut, over five seeds of each."""
    try:
        split = study.densest.split
    except CannotAnswer as reason:
        return E2.untestable(str(reason), data)
    theirs = study.predict(split, "surprise_svd", {})
    scratch = study.predict(split, "sgd_mf", article.recipe(study.factors))
    gap = rmse_difference(split.test, theirs, scratch)
    note = (
        f"RMSE {rmse_interval(split.test, theirs).value:.3f} against "
        f"{rmse_interval(split.test, scratch).value:.3f}, for {study.densest}. "
        f"{THEIR_DATA}, so this tests the ordering and not the digits."
    )
    measure = "RMSE of Surprise's SVD less the recipe's, five seeds"
    return E2.judged(is_negative(gap, RMSE_MARGIN), gap, measure, data, note)


def judge_filter(sweep: Sweep, data: str) -> ClaimRow:
    """E3 holds if sgd_mf's RMSE is lower under the strongest filter than under none."""
    try:
        effect = sweep.effect
    except CannotAnswer as reason:
        return E3.untestable(str(reason), data)
    measure = "RMSE of sgd_mf under the strongest filter less under none, five seeds"
    note = f"The filter keeps {sweep.replication.densest}."
    return E3.judged(is_negative(effect, RMSE_MARGIN), effect, measure, data, note)
