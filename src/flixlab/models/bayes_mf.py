"""Bayesian matrix factorization."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, PositiveInt
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from flixlab.data import ids
from flixlab.data.ratings import Ratings
from flixlab.errors import FlixlabError
from flixlab.models.base import Model, Pairs, Side
from flixlab.models.bayes_features import item_features, table_features
from flixlab.models.bayes_fold_in import fold_in
from flixlab.models.bayes_layout import find_visits
from flixlab.models.bayes_posterior import Recorder
from flixlab.models.bayes_sampler import Sampler
from flixlab.models.bayes_scale import expected_ratings, ordered_levels, rating_quantile
from flixlab.progress import track

K = dict(rank=128, runs=16, burn=0.15)
KEPT_VALUES = 1 << 24
PAIRS_PER_BLOCK = 1 << 11


class Belief(NamedTuple):
    """Normal latent scores, rows × columns, and the cutpoints of each row."""

    means: np.ndarray
    variances: np.ndarray
    cuts: np.ndarray


@dataclass(kw_only=True, eq=False)
class BayesMf(Model):
    """z = b_u + b_i + p_u·q_i + d_ut + ε, with ε ~ N(0, 1 / (τ_u τ_i)), by Gibbs sampling.

    The rating is the level between whose cutpoints z falls; each user has their own cutpoints.
    (b_u, p_u) is normal around a regression on which items the user rated (`implicit`) and on the
    user's features (`side`); likewise (b_i, q_i). d_ut is the user's offset on day t (`days`).
    Every variance and regression weight is learned, and r̂ is the rating's posterior mean.
    Without `ordinal`, or on a scale with many levels, z is the standardised rating itself.
    """

    factors: Annotated[int, Field(ge=0, le=255)] = 31
    sweeps: PositiveInt = 300
    implicit: bool = True
    side: bool = True
    days: bool = True
    ordinal: bool = True

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self.levels_ = ordered_levels(ratings.values if self.ordinal else ratings.values[:0])
        self.deviation_ = float(ratings.values.std())
        burn_in = int(self.sweeps * K["burn"])
        runs = KEPT_VALUES // ((ratings.n_users + ratings.n_items) * (self.factors + 1))
        runs = min(max(runs, 2), K["runs"], self.sweeps - burn_in)
        ends = np.linspace(burn_in, self.sweeps, runs + 1).round()[1:]
        # One BLAS thread: its products are small, and its sums then have one order.
        with threadpool_limits(1, "blas"):
            sampler = Sampler(
                ratings,
                (ratings.mean, self.deviation_ or 1),
                self.levels_,
                self.factors,
                K["rank"] if self.implicit else 0,
                table_features(side.users) if self.side else [],
                item_features(side.catalogue) if self.side else [],
                self.days,
                np.random.default_rng(self.seed),
            )
            recorder = Recorder(sampler, runs)
            for sweep in track(range(1, self.sweeps + 1), "Sampling"):
                sampler.sweep()
                if sweep > burn_in:
                    recorder.record()
                if sweep in ends:
                    recorder.end_run()
        self.posterior_ = post = recorder.summary()
        K["last"] = sampler
        users, visits = sampler.users, sampler.visits
        if self.implicit:
            post.update(projection=users.projection, knots=users.knots)
            for place, group in enumerate(users.implicit):
                post[f"centre{place}"], post[f"rotation{place}"] = group.centre, group.rotation
        post["usual_offsets"] = np.zeros(ratings.n_users, np.float32)
        if len(visits.days):
            post.update(visits=visits.of_user, visit_days=visits.days)
            sums = np.add.reduceat(
                post["day_offsets"] * np.diff(visits.starts), visits.of_user[:-1]
            )
            post["usual_offsets"][:] = sums / ratings.user_counts

    def _predict(self, pairs: Pairs) -> np.ndarray:
        return self._expected(self._belief(pairs))[:, 0]

    def _scores(self, users: np.ndarray) -> np.ndarray:
        post = self.posterior_
        means = self._all_items(post["users"][users]) + post["usual_offsets"][users, None]
        variances = self._variances(users[:, None], slice(None))
        return self._expected(Belief(means, variances, post["cuts"][users]))

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._expected(self._belief_for(items, values))[0]

    def _memory_needed(self, ratings: Ratings) -> int:
        rows = ratings.n_users + ratings.n_items
        return 26 * len(ratings) + rows * (40 * (self.factors + 8) + 12 * 128)

    def predict_interval(self, pairs: pd.DataFrame | Ratings, level: float = 0.9) -> pd.DataFrame:
        """prediction, low, high: about `level` of the ratings should lie from low to high."""
        _check_level(level)
        predictions, fallback = self.predict_with_fallbacks(pairs)
        users, items, days = self._encode(pairs)
        known = ~fallback
        belief = self._belief(
            Pairs(users[known], items[known], None if days is None else days[known])
        )
        return self._intervals(predictions, known, belief, level)

    def interval_for(
        self, history: pd.DataFrame, items: ArrayLike, level: float = 0.9
    ) -> pd.DataFrame:
        """`predict_interval` for `items`, for someone new with a frame of item, rating."""
        _check_level(level)
        rated, values = self._encode_history(history)
        codes = ids.lookup(self.train_.item_ids, items)
        known = codes >= 0
        means, variances, cuts = self._belief_for(rated, values)
        cuts = cuts.repeat(known.sum(), axis=0)
        belief = Belief(means.T[codes[known]], variances.T[codes[known]], cuts)
        predictions = np.full(len(codes), self.biases.mean + self.biases.offset_for(rated, values))
        predictions[known] = self._expected(belief)[:, 0]
        return self._intervals(predictions.clip(*self.train_.scale), known, belief, level)

    def _belief(self, pairs: Pairs) -> Belief:
        """One row for each pair."""
        post = self.posterior_
        means = post["usual_offsets"][pairs.users]
        variances = self._variances(pairs.users, pairs.items)
        if pairs.days is not None and "visits" in post:
            days = pairs.days.view(np.int64)
            visits = find_visits(post["visits"], post["visit_days"], pairs.users, days)
            new_day = (visits < 0) & ~np.isnat(pairs.days)
            means = np.where(visits >= 0, post["day_offsets"][visits], means * ~new_day)
            variances += new_day * post["day_variance"]
        for first in range(0, len(means), PAIRS_PER_BLOCK):
            block = slice(first, first + PAIRS_PER_BLOCK)
            users = post["users"][pairs.users[block]].astype(np.float32)
            items = post["items"][pairs.items[block]].astype(np.float32)
            products = np.einsum("prk,prk->pr", users[..., 1:], items[..., 1:])
            means[block] += (products + users[..., 0] + items[..., 0]).mean(axis=1)
        return Belief(means[:, None], variances[:, None], post["cuts"][pairs.users])

    def _belief_for(self, items: np.ndarray, values: np.ndarray) -> Belief:
        """One row, for someone new with the average cutpoints and noise."""
        post = self.posterior_
        cuts = post["cuts"].mean(axis=0)
        if len(self.levels_):
            # A rating between two levels spans both.
            place = np.interp(values, self.levels_, np.arange(len(self.levels_)))
            edges = np.r_[-np.inf, cuts, np.inf]
            low, high = edges[np.floor(place).astype(int)], edges[np.ceil(place).astype(int) + 1]
        else:
            low = high = (values - self.train_.mean) / (self.deviation_ or 1)
        vectors, covariance = fold_in(post, items, low, high)
        design = post["items"][:, -1].astype(np.float32)
        design[:, 0] = 1
        variances = post["user_noise"].mean() * post["item_noise"] + post["item_doubt"]
        variances += np.einsum("ik,ik->i", design @ covariance.astype(np.float32), design)
        return Belief(self._all_items(vectors[None]), variances[None], cuts[None])

    def _all_items(self, vectors: np.ndarray) -> np.ndarray:
        """Latent means, rows × items, for rows × runs × size `vectors`."""
        items = self.posterior_["items"].astype(np.float32)
        vectors = vectors.astype(np.float32)
        biases = vectors[..., 0].mean(axis=1, keepdims=True)
        vectors[..., 0] = 1
        sums = vectors.reshape(len(vectors), -1) @ items.reshape(len(items), -1).T
        return sums / items.shape[1] + biases

    def _variances(self, users: np.ndarray, items: np.ndarray | slice) -> np.ndarray:
        post = self.posterior_
        noise = post["user_noise"][users] * post["item_noise"][items]
        return noise + post["user_doubt"][users] + post["item_doubt"][items]

    def _expected(self, belief: Belief) -> np.ndarray:
        if len(self.levels_):
            return expected_ratings(*belief, self.levels_)
        return self.train_.mean + self.deviation_ * belief.means

    def _intervals(
        self, predictions: np.ndarray, known: np.ndarray, belief: Belief, level: float
    ) -> pd.DataFrame:
        """`belief` has a row for each known pair. The rest get the spread of all ratings."""
        means, variances = belief.means[:, 0], belief.variances[:, 0]
        ends = []
        for share in ((1 - level) / 2, (1 + level) / 2):
            end = predictions + ndtri(share) * self.deviation_
            if len(self.levels_):
                end[known] = rating_quantile(share, means, variances, belief.cuts, self.levels_)
            else:
                scores = means + ndtri(share) * np.sqrt(variances)
                end[known] = self.train_.mean + self.deviation_ * scores
            ends.append(end.clip(*self.train_.scale))
        low, high = np.minimum(ends[0], predictions), np.maximum(ends[1], predictions)
        return pd.DataFrame({"prediction": predictions, "low": low, "high": high})


def _check_level(level: float) -> None:
    if not 0 < level < 1:
        raise FlixlabError(f"An interval's level lies between 0 and 1, such as 0.9, not {level}.")
