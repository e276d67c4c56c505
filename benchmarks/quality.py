"""One scoring of every tool's output. It runs in both environments, so it needs only NumPy."""

from typing import Any

import numpy as np

LENGTH = 10
RMSE, NDCG = "RMSE", f"nDCG@{LENGTH}"


def rmse_of(predictions: Any, data: Any) -> float:
    """The error of predictions clipped to the scale. A missing one counts as the mean."""
    stars = data["train_values"]
    filled = np.nan_to_num(np.asarray(predictions, float), nan=stars.mean())
    errors = filled.clip(stars.min(), stars.max()) - data["test_values"]
    return float(np.sqrt(np.mean(errors**2)))


def best_unseen(scores: np.ndarray, data: Any) -> np.ndarray:
    """Each user's list, from users × items scores, which it overwrites."""
    scores[data["train_users"], data["train_items"]] = -np.inf
    best = np.argpartition(scores, -LENGTH)[:, -LENGTH:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)


def ndcg_of(lists: np.ndarray, data: Any) -> float:
    """The mean over users with held-out rows, all of which are hits. Row u is user u's list."""
    wanted = np.zeros(data["shape"], bool)
    wanted[data["test_users"], data["test_items"]] = True
    counts = np.minimum(wanted.sum(axis=1), LENGTH)
    discounts = 1 / np.log2(np.arange(LENGTH) + 2)
    gains = np.take_along_axis(wanted, lists, 1) @ discounts
    return float(np.mean(gains[counts > 0] / discounts.cumsum()[counts[counts > 0] - 1]))
