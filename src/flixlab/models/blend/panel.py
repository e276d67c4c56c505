"""The fitted models under a blend, and the evidence that they give about pairs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from flixlab.models.base import Model, Pairs
from flixlab.models.bayes.model import BayesMf


class Panel(NamedTuple):
    """bayes_mf under both likelihoods, whose mean is the base, and the other members.

    All were fitted on the same ratings, so they share one set of codes.
    """

    ordinal: BayesMf
    plain: BayesMf
    members: list[Model]

    def base(self, pairs: Pairs) -> np.ndarray:
        return (self.ordinal._predict(pairs) + self.plain._predict(pairs)) / 2

    def opinions(self, pairs: Pairs) -> np.ndarray:
        """Models × pairs, NaN where a member abstains."""
        return np.array([model._predict(pairs) for model in self._models()], np.float32)

    def opinions_of(self, users: np.ndarray) -> np.ndarray:
        """`opinions` for every item of each of `users` in turn."""
        return np.array([model._scores(users).ravel() for model in self._models()], np.float32)

    def facts(self, pairs: Pairs, opinions: np.ndarray) -> np.ndarray:
        """Facts × pairs, in units that don't depend on the scale. The stack's gates come first."""
        users, items, _ = pairs
        train, posterior, biases = self.ordinal.train_, self.ordinal.posterior, self.ordinal.biases
        unit = self.ordinal.scale.deviation
        base = base_of(opinions)
        of_users = [np.log(train.user_counts), biases.user / unit, posterior.user_noise]
        of_items = [
            np.log(train.item_counts),
            biases.item / unit,
            posterior.item_noise,
            posterior.item_doubt,
        ]
        by_user = np.array(of_users, np.float32).take(users, axis=1)
        by_item = np.array(of_items, np.float32).take(items, axis=1)
        dissent = np.nan_to_num(opinions[1:] - base) / unit
        level = (base - train.mean) / unit
        return np.vstack([level, by_user[0], by_item, by_user[1:], dissent])

    def _models(self) -> list[Model]:
        return [self.ordinal, self.plain, *self.members]


def base_of(opinions: np.ndarray) -> np.ndarray:
    return (opinions[0] + opinions[1]) / 2
