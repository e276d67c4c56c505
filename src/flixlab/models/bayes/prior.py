"""The prior that bayes_mf learns for a set of vectors: a Bayesian ridge regression."""

from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from flixlab.models.bayes.features import principal_axes
from flixlab.models.bayes.products import cross_product, tall_product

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
        axes, squares = principal_axes(features - self.centre)
        unit_rows = len(features) / squares.sum() if len(squares) else 1
        self.squares = (squares * unit_rows).astype(np.float32)[:, None]
        self.rotation = (axes * np.sqrt(unit_rows)).astype(np.float32)
        self.weights = np.zeros((len(squares), size), np.float32)
        self.strength = FIRST_STRENGTH

    def draw(
        self, pull: np.ndarray, root: np.ndarray, spread: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Redraw the weights and the strength, and return the change in the weights.

        `pull` is the turned features' product with the residuals. The residuals' precision is
        root @ root.T, and `spread` is the inverse of `root`.
        """
        precisions = self.squares + self.strength
        mean = (pull + self.squares * self.weights) / precisions
        noise = rng.standard_normal(mean.shape, np.float32) @ spread
        noise *= np.sqrt((1 - RELAXATION**2) / precisions)
        before = self.weights
        self.weights = mean + RELAXATION * (before - mean) + noise
        squares = float(np.square(self.weights @ root).sum())
        self.strength = rng.gamma(1 + before.size / 2) / (0.1 + squares / 2)
        return self.weights - before


class VectorPrior:
    """vector ~ N(centre + Σ features @ weights, precision⁻¹), with a Wishart precision.

    Before any data, the precision is as if `belief` vectors had shown the given `variance`.
    """

    def __init__(
        self, groups: list[np.ndarray], rows: int, centre: np.ndarray, variance: float, belief: int
    ) -> None:
        self.regressions = [Regression(features, len(centre)) for features in groups]
        ends = np.cumsum([1, *(len(group.weights) for group in self.regressions)])
        # Ones for the centre, then every group side by side: a draw passes over the rows twice.
        self.features = np.ones((rows, ends[-1]), np.float32)
        self.fitted: list[tuple[Regression, slice]] = []
        for group, features, ends_of_group in zip(
            self.regressions, groups, pairwise(ends), strict=True
        ):
            if len(group.weights):
                columns = slice(*ends_of_group)
                self.features[:, columns] = (features - group.centre) @ group.rotation
                self.fitted.append((group, columns))
        self.overlaps = self.features.T @ self.features
        self.centre = centre.astype(np.float32)
        self.means = np.tile(self.centre, (rows, 1))
        self.precision = np.eye(len(centre)) / variance
        self.scatter = np.eye(len(centre)) * variance * belief
        self.freedom = len(centre) + belief + rows + self.features.shape[1]

    def draw(self, vectors: np.ndarray, rng: np.random.Generator) -> None:
        """Redraw the precision, the centre and each group, given the vectors."""
        rows, size = vectors.shape
        residuals = vectors - self.means
        scatter = self.scatter + residuals.T @ residuals + np.outer(self.centre, self.centre)
        for group, _ in self.fitted:
            scatter += group.strength * (group.weights.T @ group.weights)
        root = wishart_root(scatter, self.freedom, rng)
        self.precision = root @ root.T
        spread = np.linalg.inv(root).astype(np.float32)
        pulls = cross_product(self.features, residuals)
        # The groups' features are centred, so a new centre does not change their pulls.
        self.centre = (pulls[0] + rows * self.centre) / (rows + 1)
        self.centre += rng.standard_normal(size, np.float32) @ spread / (rows + 1) ** 0.5
        for group, columns in self.fitted:
            pulls -= self.overlaps[:, columns] @ group.draw(pulls[columns], root, spread, rng)
        weights = np.vstack([self.centre, *(group.weights for group, _ in self.fitted)])
        self.means = tall_product(self.features, weights)


def wishart_root(scatter: np.ndarray, freedom: float, rng: np.random.Generator) -> np.ndarray:
    """A root R of a draw R Rᵀ from Wishart(scatter⁻¹, freedom), by Bartlett's decomposition.

    SciPy's sampler checks its arguments for longer than a small sweep takes.
    """
    size = len(scatter)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett.flat[:: size + 1] = np.sqrt(rng.chisquare(freedom - np.arange(size)))
    return lapack.dtrtri(np.linalg.cholesky(scatter), lower=True)[0].T @ bartlett
