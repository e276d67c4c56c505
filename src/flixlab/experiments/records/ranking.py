"""The top-ten record on MovieLens 1M, under the protocol of Anelli et al. (2022)."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from flixlab.data.datasets import load_ml_1m_without_times
from flixlab.data.filters import filter_activity
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split, split_per_user
from flixlab.evaluation.intervals import bootstrap, mean_interval
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.ranking import list_metrics
from flixlab.evaluation.scoring import Holdout

PUBLISHED = 0.336
MARGIN = 0.03
PENALTIES = [100, 200, 350, 500, 750, 1100, 1600]


def ranking_record(folder: Path) -> dict[str, Any]:
    """`rank_blend` at its defaults, beside an EASE that is tuned on the validation ratings."""
    return compare_with_ease(ranking_split(load_ml_1m_without_times(folder)))


def ranking_split(ratings: Ratings) -> Split:
    """Ratings of 4 and 5 as plain likes, a 10-core, and a random fifth of each user's to test."""
    likes = ratings.take(ratings.values >= 4).without_times()
    likes = replace(likes, values=np.ones(len(likes), np.float32), scale=(1.0, 1.0))
    return split_per_user(filter_activity(likes, 10, 10), test=0.2, validation=0.12)


def compare_with_ease(split: Split) -> dict[str, Any]:
    grid = [("ease", {"penalty": penalty}) for penalty in PENALTIES]
    tried = run_jobs(_ndcg, grid, Holdout(split.train, split.validation))
    tuned = grid[int(np.argmax([scores.mean() for scores in tried]))]
    peer, ours = run_jobs(_ndcg, [tuned, ("rank_blend", {})], Holdout(split.known, split.test))
    gain = bootstrap(lambda users: ours[users].sum() / peer[users].sum() - 1, len(ours))
    is_close = gain.low < MARGIN < gain.high
    target = float(peer.mean() * (1 + MARGIN))
    return {
        "work": "ML-1M, top ten",
        "measure": "nDCG@10",
        "published": PUBLISHED,
        "peer": float(peer.mean()),
        "target": target,
        **mean_interval(ours).columns("ours"),
        "reached": bool(ours.mean() >= target),
        "model": "rank_blend",
        "settings": "defaults",
        "note": (
            f"The peer is EASE on the same split, with the best of {len(grid)} penalties on "
            f"validation data ({tuned[1]['penalty']}). The paired gain over it is {gain:+.1%}"
            + (", so chance could put it on either side of the target." if is_close else ".")
        ),
    }


def _ndcg(holdout: Holdout, job: tuple[str, dict[str, Any]]) -> np.ndarray:
    """One value for each user who has held-out likes."""
    relevant = holdout.held_out.to_frame()
    lists = holdout.fit(*job).recommend(relevant["user"].unique())
    return list_metrics(lists, relevant)["ndcg"].to_numpy()
