"""A newcomer's order of all items: a few ratings say little, so it leans on popularity."""

import numpy as np
import pandas as pd
from scipy import sparse

from flixlab.data import ids
from flixlab.models.base import Model
from flixlab.models.ranking.endorsements import endorsement_matrix, endorsement_range, endorsements
from flixlab.models.ranking.popularity import Popularity
from flixlab.models.ranking.products import dense_product

# Both were chosen on validation newcomers of the MovieLens and Netflix studies.
POPULARITY_WEIGHT = 3
RANK_OFFSET = 50
# A cosine this small decides nothing, and the power says how hard a dislike bites.
FAINT_LIKENESS, DISLIKE_POWER = 0.1, 2


class Picker:
    """Orders items for someone new by n / (50 + rank by `model`) + w / (50 + rank by popularity).

    n is the number of ratings that the person gave, and w the `popularity_weight`. Ranks make it
    serve any fitted model's scores. An item whose fans are more like those of the person's disliked
    items than those of their liked ones is marked down, by the square of the ratio. With a log or
    counts, a value of 0 says that an item is disliked.
    """

    def __init__(self, model: Model, popularity_weight: float = POPULARITY_WEIGHT) -> None:
        self.model = model
        popular = best_first(Popularity().fit(model.train_).totals_)
        self._prior = popularity_weight * _rank_scores(popular)
        self._span = endorsement_range(model.train_)
        fans = endorsement_matrix(model.train_, self._span)
        fans.data /= np.sqrt(fans.power(2).sum(axis=0))[fans.indices]
        self._by_user, self._by_item = fans, fans.T.tocsr()

    def order(self, history: pd.DataFrame, length: int | None = None) -> np.ndarray:
        """The codes of the best `length` items, or of all, for a history as `scores_for` takes."""
        own = best_first(self.model.scores_for(history).to_numpy())
        values = history["rating"].to_numpy(np.float32)
        fused = np.count_nonzero(~np.isnan(values)) * _rank_scores(own) + self._prior
        fused *= self._spared(history, values)
        last = -min(length or len(fused), len(fused))
        contenders = np.flatnonzero(fused >= np.partition(fused, last)[last])
        return contenders[best_first(fused[contenders])][:length]

    def _spared(self, history: pd.DataFrame, values: np.ndarray) -> np.ndarray | float:
        """The share of each item's score that the person's dislikes leave."""
        train = self.model.train_
        is_low = values <= (train.disliked_to if train.feedback == "ratings" else 0)
        if not is_low.any():
            return 1
        codes = ids.lookup(train.item_ids, history["item"])
        known = (codes >= 0) & ~np.isnan(values)
        sides = np.array([endorsements(values[known], self._span), is_low[known]])
        audiences = sparse.csr_array(sides) @ self._by_item[codes[known]]
        liked, disliked = dense_product(audiences, self._by_user) + FAINT_LIKENESS
        return np.minimum(liked / disliked, 1) ** DISLIKE_POWER


def best_first(scores: np.ndarray) -> np.ndarray:
    """Positions by falling score, ties by position: a stable argsort, but several times faster."""
    order = np.argsort(-scores)
    ranked = scores[order]
    tie_group = np.cumsum(np.r_[False, ranked[1:] != ranked[:-1]])
    return np.sort(tie_group * len(scores) + order) % len(scores)


def _rank_scores(order: np.ndarray) -> np.ndarray:
    result = np.empty(len(order))
    result[order] = 1 / (RANK_OFFSET + np.arange(len(order)))
    return result
