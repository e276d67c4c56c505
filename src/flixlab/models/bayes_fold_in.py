"""Someone new, folded into bayes_mf with the items and the priors held fixed."""

import numpy as np
from scipy.special import ndtr

from flixlab.models.bayes_features import bumps
from flixlab.models.bayes_normal import REACH
from flixlab.models.bayes_posterior import Summary

NEWTON_STEPS = 6


def prior_means(posterior: Summary, items: np.ndarray) -> np.ndarray:
    """Runs × size: the vector expected of someone who rated `items`, whatever the ratings."""
    if not len(items) or "projection" not in posterior:
        return posterior["centre"]
    activity = bumps(np.log([len(items)]), posterior["knots"])[0]
    # Nobody in training had fewer ratings than the first knot: don't magnify a shorter list.
    count = max(len(items), np.exp(posterior["knots"][0]))
    reduced = posterior["projection"][items].sum(axis=0) / np.sqrt(count)
    means = posterior["centre"]
    for place, features in enumerate((activity, reduced)):
        turned = (features - posterior[f"centre{place}"]) @ posterior[f"rotation{place}"]
        means = means + turned @ posterior[f"weights{place}"]
    return means


def fold_in(
    posterior: Summary, items: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The vector in each run (runs × size), and its covariance in the last run.

    The score of `items[j]` lies between `low[j]` and `high[j]`, or equals both if they are one
    array. The answer is the posterior's mode and curvature, found by Newton's method.
    """
    design = posterior["items"][items].transpose(1, 0, 2).astype(np.float64)
    biases = design[..., 0].copy()
    design[..., 0] = 1
    noise = posterior["user_noise"].mean() * posterior["item_noise"][items]
    deviation = np.sqrt(noise + posterior["item_doubt"][items])
    vectors = prior = prior_means(posterior, items).astype(np.float64)
    for _ in range(1 if low is high else NEWTON_STEPS):
        scores = biases + np.einsum("rjk,rk->rj", design, vectors)
        if low is high:
            slope, curvature = (low - scores) / deviation, np.ones_like(scores)
        else:
            slope, curvature = _probit_terms(
                (low - scores) / deviation, (high - scores) / deviation
            )
        weighted = design.transpose(0, 2, 1) / deviation
        precision = posterior["precision"] + (weighted * curvature[:, None]) @ weighted.mT
        pull = weighted @ slope[..., None] + posterior["precision"] @ (prior - vectors)[..., None]
        vectors = vectors + np.linalg.solve(precision, pull)[..., 0]
    return vectors, np.linalg.inv(precision[-1])


def _probit_terms(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and minus the curvature of log(Φ(high − x) − Φ(low − x)) at x = 0."""
    low, high = low.clip(-REACH, REACH - 1), high.clip(1 - REACH, REACH)
    chance = np.maximum(ndtr(high) - ndtr(low), 1e-300) * np.sqrt(2 * np.pi)
    at_low, at_high = np.exp(-(low**2) / 2) / chance, np.exp(-(high**2) / 2) / chance
    slope = at_low - at_high
    return slope, (slope**2 + high * at_high - low * at_low).clip(0, 1)
