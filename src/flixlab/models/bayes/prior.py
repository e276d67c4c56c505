"""The prior that bayes_mf learns for a set of vectors: a Bayesian ridge regression."""

import numpy as np
from scipy.linalg import lapack

from flixlab.models.bayes.features import principal_axes

# Adler's over-relaxation: a normal draw lands on the far side of its mean from the last one.
# The posterior stays the same, and the chain crosses it in fewer sweeps.
RELAXATION = -0.8
FIRST_STRENGTH = 3.0


class Regression:
    """One group of features, its weights, and the strength of the ridge on them.

    The features are turned to orthogonal columns, which makes the rows of weights independent.
    """

    def __init__(self, features: np.ndarray, size: int) -> None:
        self.centre = features.mean(axis=0)
        centred = features - self.centre
        axes, squares = principal_axes(centred)
        unit_rows = len(features) / squares.sum() if len(squares) else 1
        self.squares = (squares * unit_rows).astype(np.float32)[:, None]
        self.rotation = (axes * np.sqrt(unit_rows)).astype(np.float32)
        self.features = centred @ self.rotation
        self.weights = np.zeros((len(squares), size), np.float32)
        self.strength = FIRST_STRENGTH

    def draw(
        self, residuals: np.ndarray, root: np.ndarray, spread: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Redraw the weights and the strength, and keep `residuals` up to date.

        The residuals' precision is root @ root.T, and `spread` is the inverse of `root`.
        """
        precisions = self.squares + self.strength
        mean = (self.features.T @ residuals + self.squares * self.weights) / precisions
        noise = rng.standard_normal(mean.shape, np.float32) @ spread
        noise *= np.sqrt((1 - RELAXATION**2) / precisions)
        weights = mean + RELAXATION * (self.weights - mean) + noise
        residuals -= self.features @ (weights - self.weights)
        self.weights = weights
        squares = float(np.square(weights @ root).sum())
        self.strength = rng.gamma(1 + weights.size / 2) / (0.1 + squares / 2)


class VectorPrior:
    """vector ~ N(centre + Σ features @ weights, precision⁻¹), with a Wishart precision.

    Before any data, the precision is as if `belief` vectors had shown the given `variance`.
    """

    def __init__(
        self, groups: list[Regression], rows: int, centre: np.ndarray, variance: float, belief: int
    ) -> None:
        self.groups = [group for group in groups if len(group.weights)]
        self.centre = centre.astype(np.float32)
        self.means = np.tile(self.centre, (rows, 1))
        self.precision = np.eye(len(centre)) / variance
        self.scatter = np.eye(len(centre)) * variance * belief
        self.freedom = len(centre) + belief + rows + 1 + sum(len(g.weights) for g in self.groups)

    def draw(self, vectors: np.ndarray, rng: np.random.Generator) -> None:
        """Redraw the precision, the centre and each group, given the vectors."""
        rows, size = vectors.shape
        residuals = vectors - self.means
        scatter = self.scatter + residuals.T @ residuals + np.outer(self.centre, self.centre)
        for group in self.groups:
            scatter += group.strength * (group.weights.T @ group.weights)
        root = wishart_root(scatter, self.freedom, rng)
        self.precision = root @ root.T
        spread = np.linalg.inv(root).astype(np.float32)
        centre = (np.ones(rows, np.float32) @ residuals + rows * self.centre) / (rows + 1)
        centre += rng.standard_normal(size, np.float32) @ spread / (rows + 1) ** 0.5
        residuals -= centre - self.centre
        self.centre = centre
        for group in self.groups:
            group.draw(residuals, root, spread, rng)
        self.means = np.subtract(vectors, residuals, out=residuals)


def wishart_root(scatter: np.ndarray, freedom: float, rng: np.random.Generator) -> np.ndarray:
    """A root R of a draw R Rᵀ from Wishart(scatter⁻¹, freedom), by Bartlett's decomposition.

    SciPy's sampler checks its arguments for longer than a small sweep takes.
    """
    size = len(scatter)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett.flat[:: size + 1] = np.sqrt(rng.chisquare(freedom - np.arange(size)))
    return lapack.dtrtri(np.linalg.cholesky(scatter), lower=True)[0].T @ bartlett
