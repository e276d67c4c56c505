"""The state of bayes_mf's Markov chain, and one sweep over it."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from flixlab.data.ratings import Ratings
from flixlab.models import bayes_features as features
from flixlab.models.bayes_kernel import Links, Vectors, draw_vectors
from flixlab.models.bayes_layout import lay_out
from flixlab.models.bayes_prior import NoisePrior, Regression, VectorPrior
from flixlab.models.bayes_ratings_kernel import FAR, Cutpoints, draw_targets
from flixlab.models.lanes import padded

K = dict(
    relax=-0.5,
    power=1.0,
    gapfeat=False,
    cuts=True,
    init=0.1,
    gapnu=10,
    gaps=0.05,
    merge=False,
    warm=3,
    extra=None,
)


class Half:
    """The users or the items: their vectors, and the priors on them."""

    def __init__(
        self,
        links: Links,
        partners: int,
        size: int,
        implicit: int,
        side: list[np.ndarray],
        noise_precision: float,
        rng: np.random.Generator,
    ) -> None:
        counts = np.diff(links.starts)
        self.links, self.size = links, size
        self.knots = features.knots_of(np.log(counts))
        self.implicit: list[Regression] = []
        self.projection = np.empty((partners, 0), np.float32)
        if implicit:
            ones = np.ones(len(links.partners), np.float32)
            rated = sparse.csr_array((ones, links.partners, links.starts), (len(counts), partners))
            reduced, self.projection = features.implicit_features(rated, implicit, rng)
            activity = features.bumps(np.log(counts), self.knots)
            self.implicit = [Regression(activity, size), Regression(reduced, size, K["power"])]
            if K["extra"]:
                self.implicit += K["extra"](reduced, rated, size, rng, side)
        if K["merge"] and side:
            side = [np.hstack(side)]
        groups = self.implicit + [Regression(block, size) for block in side]
        self.prior = VectorPrior(groups, len(counts), size)
        self.noise = NoisePrior(counts, noise_precision)
        draws = np.zeros((len(counts), padded(size)), np.float32)
        draws[:, 1:size] = rng.normal(0, K["init"], (len(counts), size - 1))
        precisions = np.full(len(counts), noise_precision, np.float32)
        self.vectors = Vectors(draws, np.zeros_like(draws), precisions)

    def draw(self, targets: np.ndarray, other: "Half", rng: np.random.Generator, warm) -> None:
        size, width = self.size, padded(self.size)
        precision = np.zeros((width, width), np.float32)
        precision[:size, :size] = self.prior.precision
        draw_vectors(
            self.links,
            targets,
            self.vectors,
            other.vectors,
            precision,
            self.prior.means @ precision[:size],
            size,
            self.noise.gammas(rng),
            float(self.noise.rate),
            K["relax"] if warm else 0.0,
            int(rng.integers(2**63)),
        )
        self.prior.draw(self.vectors.draws[:, :size], rng)


class Sampler:
    """Works on a standard scale: latent scores if `levels` are given, else z-scores."""

    def __init__(
        self,
        ratings: Ratings,
        standard: tuple[float, float],
        levels: np.ndarray,
        factors: int,
        implicit: int,
        user_side: list[np.ndarray],
        item_side: list[np.ndarray],
        days: bool,
        rng: np.random.Generator,
    ) -> None:
        size = factors + 1
        self.rng, self.sweeps = rng, 0
        order, by_user, by_item, self.visits = lay_out(ratings, days, size)
        self.targets = ratings.values[order]
        del order
        self.scale = _first_cutpoints(self.targets, levels, ratings.n_users)
        self.targets -= standard[0]
        self.targets /= standard[1]
        self.users = Half(by_user, ratings.n_items, size, implicit, user_side, 1.7, rng)
        self.items = Half(by_item, ratings.n_users, size, implicit, item_side, 1.0, rng)
        self.day_precision = 30.0
        gaps = self.scale.gap_means
        groups = (
            [Regression(g.features, gaps.shape[1]) for g in self.users.implicit]
            if K["gapfeat"]
            else []
        )
        self.gap_prior = VectorPrior(groups, *gaps.shape, K["gapnu"], K["gaps"])
        self.gap_prior.means, self.gap_prior.centre = gaps.copy(), gaps[0].copy()
        if len(levels):
            self.scale.gap_precision[:] = self.gap_prior.precision
            self._draw_targets()

    def sweep(self) -> None:
        warm = self.sweeps >= K["warm"]
        self.items.draw(self.targets, self.users, self.rng, warm)
        self.users.draw(self.targets, self.items, self.rng, warm)
        self.items.noise.update(self.items.vectors.precisions, mean=1)
        self.users.noise.update(self.users.vectors.precisions)
        self.sweeps += 1
        if len(self.scale.levels) or len(self.visits.days):
            self._draw_targets()
        if len(self.visits.days):
            offsets = self.visits.offsets
            squares = float(offsets @ offsets)
            self.day_precision = self.rng.gamma(2 + len(offsets) / 2) / (0.05 + squares / 2)
        if len(self.scale.levels) and self.sweeps > 5:
            gaps = np.log(np.diff(self.scale.cuts[:, 1:-1])).astype(np.float32)
            self.gap_prior.draw(gaps, self.rng)
            self.scale.gap_means[:] = self.gap_prior.means
            self.scale.gap_precision[:] = self.gap_prior.precision

    def _draw_targets(self) -> None:
        draw_targets(
            self.users.links,
            self.targets,
            self.users.vectors,
            self.items.vectors,
            self.visits,
            self.day_precision,
            self.scale,
            self.sweeps % 2,
            self.rng.integers(2**63, size=4),
        )


def _first_cutpoints(values: np.ndarray, levels: np.ndarray, users: int) -> Cutpoints:
    """Every user starts with the cutpoints that give a standard normal the ratings' shares."""
    codes = np.zeros(len(values) if len(levels) else 0, np.uint8)
    shares = []
    for level in levels[:-1]:
        above = values > level
        codes += above
        shares.append(1 - np.count_nonzero(above) / len(values))
    inner = ndtri(np.array(shares))
    anchor = int(np.abs(inner).argmin()) if shares else 0
    inner -= inner[anchor : anchor + 1]
    gaps = np.log(np.diff(inner)).astype(np.float32)
    cuts = np.tile(np.r_[-FAR, inner, FAR], (users, 1))
    return Cutpoints(codes, cuts, anchor + 1, np.tile(gaps, (users, 1)), np.eye(len(gaps)))
