"""The priors that bayes_mf learns: a regression for the vectors, a Gamma for the noise."""

import numpy as np
from scipy.linalg import lapack

from flixlab.models.bayes_features import principal_axes

K = dict(nu=2, s=0.1, gnu=10, gs=0.03, power=1.0, shape=None, mode="full", wn=0.0)


def draw_precision(scatter: np.ndarray, freedom: float, rng: np.random.Generator) -> np.ndarray:
    """A root R of a draw R Rᵀ from Wishart(scatter⁻¹, freedom), by Bartlett's decomposition."""
    size = len(scatter)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett.flat[:: size + 1] = np.sqrt(rng.chisquare(freedom - np.arange(size)))
    return _inverse(np.linalg.cholesky(scatter)).T @ bartlett


def _inverse(lower: np.ndarray) -> np.ndarray:
    return lapack.dtrtri(lower, lower=True)[0]


class Regression:
    """One group of features, turned to orthogonal columns, and its current weights."""

    def __init__(self, features: np.ndarray, size: int, power: float = 1) -> None:
        self.centre = features.mean(axis=0)
        centred = features - self.centre
        axes, squares = principal_axes(centred)
        wanted = squares**power
        self.squares = wanted * len(features) / max(wanted.sum(), 1e-30)
        self.rotation = (axes * np.sqrt(self.squares / squares)).astype(np.float32)
        self.features = centred @ self.rotation
        self.weights = np.zeros((len(squares), size), np.float32)
        self.root = np.eye(size) / np.sqrt(K["gs"])
        self.strength = 3.0

    def draw(self, residuals: np.ndarray, root: np.ndarray, rng: np.random.Generator) -> None:
        """Redraw the weights and their covariance, and keep `residuals` up to date."""
        count, size = self.weights.shape
        squares = self.squares[:, None]
        # In this basis the weights' prior precision is the identity and the residuals' diagonal.
        if K["mode"] == "tied":
            self.root = root * np.sqrt(self.strength)
        whiten = np.linalg.inv(self.root)
        mixed = whiten @ root
        strengths, axes = np.linalg.eigh(mixed @ mixed.T)
        pull = (self.features.T @ residuals + squares * self.weights) @ (self.root @ axes)
        precisions = 1 + squares * strengths
        drawn = pull * strengths / precisions + rng.standard_normal(pull.shape) / precisions**0.5
        weights = (drawn @ (axes.T @ whiten)).astype(np.float32)
        residuals -= self.features @ (weights - self.weights)
        self.weights = weights
        if K["mode"] == "tied":
            self.strength = rng.gamma(1 + weights.size / 2) / (
                0.1 + ((weights @ root) ** 2).sum() / 2
            )
        elif K["mode"] == "diag":
            self.root = np.diag(
                np.sqrt(rng.gamma(1 + count / 2, size=size) / (K["gs"] + (weights**2).sum(0) / 2))
            )
        else:
            self.strength = rng.gamma(1 + size * (size + K["gnu"]) / 2) / (
                1 + (self.root**2).sum() / 2
            )
            scatter = weights.T.astype(float) @ weights + (
                self.strength if K["mode"] == "full" else K["gs"] * K["gnu"]
            ) * np.eye(size)
            self.root = draw_precision(scatter, count + size + K["gnu"], rng)


class VectorPrior:
    """vector ~ N(centre + Σ features × weights, precision⁻¹), with all of these learned."""

    def __init__(self, groups: list[Regression], rows: int, size: int, nu=None, s=None) -> None:
        self.nu, self.s = nu or K["nu"], s or K["s"]
        self.groups = [group for group in groups if len(group.weights)]
        self.means = np.zeros((rows, size), np.float32)
        self.centre = np.zeros(size, np.float32)
        self.precision = np.eye(size) / self.s

    def draw(self, vectors: np.ndarray, rng: np.random.Generator) -> None:
        rows, size = vectors.shape
        residuals = vectors - self.means
        scatter = (residuals.T @ residuals).astype(np.float64)
        scatter += (self.s * self.nu + K["wn"] * rows) * np.eye(size)
        scatter += np.outer(self.centre, self.centre)
        root = draw_precision(scatter, rows + 1 + size + self.nu, rng)
        self.precision = root @ root.T
        centre = (np.ones(rows, np.float32) @ residuals + rows * self.centre) / (rows + 1)
        centre += np.linalg.solve(root.T, rng.standard_normal(size)) / np.sqrt(rows + 1)
        residuals -= centre - self.centre
        self.centre = centre
        for group in self.groups:
            group.draw(residuals, root, rng)
        self.means = vectors - residuals


class NoisePrior:
    """precision ~ Gamma(shape, rate) for each row."""

    def __init__(self, counts: np.ndarray, mean: float) -> None:
        self.counts = counts
        self.shape = K["shape"] or 12.0
        self.rate = self.shape / mean

    def gammas(self, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_gamma(self.shape + self.counts / 2)

    def update(self, precisions: np.ndarray, mean: float | None = None) -> None:
        average = precisions.mean(dtype=np.float64)
        # Near the maximum-likelihood shape, as if twenty more rows had shown a shape of ten.
        spread = np.log(average) - np.log(precisions).mean(dtype=np.float64)
        self.shape = K["shape"] or max(
            (len(precisions) + 20) / (2 * spread * len(precisions) + 2) + 1 / 6, 3
        )
        self.rate = self.shape / (mean or (precisions.sum() + 20) / (len(precisions) + 10))
