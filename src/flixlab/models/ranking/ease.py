"""EASE: Steck, "Embarrassingly Shallow Autoencoders for Sparse Data"."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy import sparse

from flixlab.data.ratings import Ratings
from flixlab.models.base import Model, Side
from flixlab.models.compiled import kernel
from flixlab.models.ranking.endorsements import (
    endorsement_matrix,
    endorsement_range,
    endorsement_row,
    tie_breaks,
)
from flixlab.models.ranking.products import ROWS_PER_TASK, Rows, damped, lower_gram, rows_of
from flixlab.models.ridge import ridge_inverse
from flixlab.threads import each_span

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(kw_only=True, eq=False)
class Ease(Model):
    """s_u = x_u B, where B minimises Σ_u w_u ‖x_u − x_u B‖² + penalty ‖B‖² with a zero diagonal.

    With P = (XᵀWX + penalty I)⁻¹, B_ij = −P_ij / P_jj. The weight w_u is proportional to the
    user's count of endorsements to the power −activity_damping; the published model has 0.

    No matrix larger than `max_size` squared is inverted. With that many users or fewer, and more
    items than users, Woodbury's identity gives the same scores from a users × users matrix.
    Otherwise only the `max_size` most endorsed items take part, the rest score zero, and `caveat`
    says so. The default takes up to 1.6 GB, and holds all of the Netflix Prize's films.
    """

    penalty: PositiveFloat = 100
    activity_damping: Annotated[float, Field(ge=0, le=1)] = 0
    max_size: PositiveInt = 20_000

    predicts_ratings: ClassVar[bool] = False

    @property
    def caveat(self) -> str:
        endorsed = np.count_nonzero(self.tie_breaks_)
        if self.through_users_ or endorsed <= len(self.kept_):
            return ""
        return f"EASE on only {len(self.kept_):,} of {endorsed:,} liked items"

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self.span_ = endorsement_range(ratings)
        self.liked_ = endorsement_matrix(ratings, self.span_)
        self.tie_breaks_ = tie_breaks(self.liked_)
        weighted, roots = damped(self.liked_, self.activity_damping)
        self.through_users_ = ratings.n_users <= min(ratings.n_items - 1, self.max_size)
        if self.through_users_:
            self._fit_users(weighted, roots)
        else:
            self._fit_items(weighted)

    def _fit_items(self, weighted: sparse.csr_array) -> None:
        self.kept_ = np.sort(np.argsort(-self.tie_breaks_, kind="stable")[: self.max_size])
        if len(self.kept_) < weighted.shape[1]:
            weighted = weighted[:, self.kept_]
        self.weights_ = ease_weights(lower_gram(weighted), self.penalty)
        np.fill_diagonal(self.weights_, 0)

    def _fit_users(self, weighted: sparse.csr_array, roots: np.ndarray) -> None:
        """penalty · P = I − XᵀMX. Keep M, and the diagonal h of XᵀMX."""
        self.weights_ = ridge_inverse(lower_gram(weighted.T.tocsr()), self.penalty)
        self.weights_ *= roots
        self.weights_ *= roots[:, None]
        by_item = rows_of(self.liked_.T.tocsr())
        leverage = np.zeros(self.liked_.shape[1])
        each_span(_fill_leverage, len(leverage), ROWS_PER_TASK, leverage, by_item, self.weights_)
        self.leverage_ = leverage.astype(np.float32)

    def _scores(self, users: np.ndarray) -> np.ndarray:
        rows = self.liked_[users]
        return np.vstack(
            each_span(
                lambda first, end: self._score_rows(rows[first:end]), len(users), ROWS_PER_TASK
            )
        )

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._score_rows(endorsement_row(items, values, self.span_, self.train_.n_items))[0]

    def _score_rows(self, rows: sparse.csr_array) -> np.ndarray:
        if self.through_users_:
            dense = rows.toarray()
            scores = (dense @ self.liked_.T) @ self.weights_ @ self.liked_
            scores = (scores - dense * self.leverage_) / (1 - self.leverage_)
        elif len(self.kept_) == rows.shape[1]:
            scores = rows @ self.weights_
        else:
            scores = np.zeros(rows.shape, np.float32)
            scores[:, self.kept_] = rows[:, self.kept_] @ self.weights_
        scores += self.tie_breaks_
        return scores

    def _memory_needed(self, ratings: Ratings) -> int:
        size = min(ratings.n_users, ratings.n_items)
        return 4 * min(size, self.max_size) ** 2 + 32 * len(ratings)

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {
            "penalty": trial.suggest_float("penalty", 15, 1500, log=True),
            "activity_damping": trial.suggest_float("activity_damping", 0, 1),
        }


def ease_weights(gram: np.ndarray, penalty: float) -> np.ndarray:
    """B with −1 on its diagonal, in place of the lower triangle of XᵀX."""
    weights = ridge_inverse(gram, penalty)
    weights /= -weights.diagonal()
    return weights


@kernel()
def _fill_leverage(
    first: int, end: int, leverage: np.ndarray, by_item: Rows, middle: np.ndarray
) -> None:
    """x_iᵀ M x_i for each item i, where M is symmetric."""
    starts, users, values = by_item
    for item in range(first, end):
        for entry in range(starts[item], starts[item + 1]):
            row, before = middle[users[entry]], 0.0
            for other in range(starts[item], entry):
                before += row[users[other]] * values[other]
            leverage[item] += values[entry] * (2 * before + row[users[entry]] * values[entry])
