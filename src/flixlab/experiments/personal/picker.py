"""A newcomer's order of all items: a few ratings say little, so it leans on popularity."""

import numpy as np
import pandas as pd

from flixlab.models.base import Model
from flixlab.models.ranking.popularity import Popularity

# Both were chosen on validation newcomers of the MovieLens and Netflix studies.
POPULARITY_WEIGHT = 3
RANK_OFFSET = 50


class Picker:
    """Reciprocal rank fusion, n / (50 + rank by the model) + 3 / (50 + rank by popularity).

    n is the number of ratings that the person gave. Ranks make it serve any model's scores.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.popular = _rank_scores(Popularity().fit(model.train_).totals_)

    def orders(self, history: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """All item codes, best first: leaning on popularity, and by the model alone."""
        own = _rank_scores(self.model.scores_for(history).to_numpy())
        fused = history["rating"].count() * own + POPULARITY_WEIGHT * self.popular
        return best_first(fused), np.argsort(-own)


def best_first(scores: np.ndarray) -> np.ndarray:
    """Positions by falling score, ties by position: a stable argsort, but several times faster."""
    order = np.argsort(-scores)
    ranked = scores[order]
    tie_group = np.cumsum(np.r_[False, ranked[1:] != ranked[:-1]])
    return np.sort(tie_group * len(scores) + order) % len(scores)


def _rank_scores(scores: np.ndarray) -> np.ndarray:
    result = np.empty(len(scores))
    result[best_first(scores)] = 1 / (RANK_OFFSET + np.arange(len(scores)))
    return result
