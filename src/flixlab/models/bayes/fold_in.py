"""Someone new, folded into bayes_mf with the items and the priors held fixed."""

import numpy as np
from scipy.special import log_ndtr

from flixlab.models.bayes.features import bumps
from flixlab.models.bayes.posterior import Posterior
from flixlab.models.bayes.scale import Belief, Scale

NEWTON_STEPS = 6
# In deviations: as good as infinite, while its square times a zero density is still zero.
FAR = 1e3


def fold_in(posterior: Posterior, scale: Scale, items: np.ndarray, values: np.ndarray) -> Belief:
    """One row for all items, for a user with the average cutpoints and noise.

    In each run, Newton's method finds the mode and the curvature of the user's posterior.
    """
    cuts = posterior.cuts.mean(axis=0)
    variances = posterior.user_noise.mean() * posterior.item_noise + posterior.item_doubt
    deviations = np.sqrt(variances[items])
    low, high = scale.bounds(values, cuts)
    every, item_biases = posterior.items.copy(), posterior.items[..., 0]
    every[..., 0] = 1
    design, biases = every[:, items].astype(np.float64), item_biases[:, items]
    weighted = design.mT / deviations
    vectors = prior = prior_means(posterior, items).astype(np.float64)
    for _ in range(NEWTON_STEPS if scale.is_ordinal else 1):
        scores = biases + np.einsum("rjk,rk->rj", design, vectors)
        slope, curvature = (low - scores) / deviations, np.ones_like(scores)
        if scale.is_ordinal:
            slope, curvature = probit_terms(slope, (high - scores) / deviations)
        precision = posterior.precision + (weighted * curvature[:, None]) @ weighted.mT
        pull = weighted @ slope[..., None] + posterior.precision @ (prior - vectors)[..., None]
        vectors = vectors + np.linalg.solve(precision, pull)[..., 0]
    means = (every @ vectors[..., None].astype(np.float32))[..., 0] + item_biases
    variances += np.einsum("ik,ik->i", every[-1] @ np.linalg.inv(precision[-1]), every[-1])
    return Belief(means.mean(axis=0)[None], variances[None], cuts[None])


def prior_means(posterior: Posterior, items: np.ndarray) -> np.ndarray:
    """Runs × size: the vector expected of someone who rated `items`, whatever the ratings."""
    if not len(items) or not len(posterior.feature_centre):
        return posterior.centre
    # A list shorter than any in training is filled up with average items, not magnified.
    count = max(len(items), np.exp(posterior.knots[0]))
    average = posterior.feature_centre[len(posterior.knots) :]
    reduced = posterior.projection[items].sum(axis=0) / np.sqrt(count)
    reduced += (1 - len(items) / count) * average
    features = np.append(bumps(np.log([count]), posterior.knots), reduced)
    return posterior.centre + (features - posterior.feature_centre) @ posterior.weights


def probit_terms(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and minus the curvature of log(Φ(high − x) − Φ(low − x)) at x = 0."""
    low, high = np.maximum(low, -FAR), np.minimum(high, FAR)
    # Mirror an interval into the lower tail, where the logs of small chances are exact.
    near, far = np.minimum(high, -low), np.minimum(low, -high)
    log_chance = log_ndtr(near) + np.log(-np.expm1(log_ndtr(far) - log_ndtr(near)))
    at_low, at_high = (np.exp(-(x**2) / 2 - log_chance) / np.sqrt(2 * np.pi) for x in (low, high))
    slope = at_low - at_high
    return slope, (slope**2 + high * at_high - low * at_low).clip(0, 1)
