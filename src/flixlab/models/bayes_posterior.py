"""What bayes_mf keeps of its chain: averages over runs of sweeps, in place of every draw.

The factors can rotate freely, so an average over the whole chain would wash them out. Over a
short run they hardly turn, and the average of each side stands in for the run's draws.
"""

from collections import defaultdict

import numpy as np

from flixlab.models.bayes_sampler import Half, Sampler

Summary = dict[str, np.ndarray]


class Averages:
    """Running means of named arrays."""

    def __init__(self) -> None:
        self.sums: dict[str, np.ndarray] = {}
        self.counts: dict[str, int] = defaultdict(int)

    def add(self, **arrays: np.ndarray | float) -> None:
        for name, array in arrays.items():
            if name in self.sums:
                self.sums[name] += array
            else:
                self.sums[name] = np.array(array, np.float32)
            self.counts[name] += 1

    def means(self) -> Summary:
        return {name: np.asarray(sums / self.counts[name]) for name, sums in self.sums.items()}


class Recorder:
    """Call `record` after each kept sweep and `end_run` after each run, then `summary`."""

    def __init__(self, sampler: Sampler, runs: int) -> None:
        self.sampler = sampler
        self.whole, self.run = Averages(), Averages()
        self.runs: list[Summary] = []
        shape = (runs, sampler.users.size)
        self.users = np.empty((len(sampler.users.vectors.draws), *shape), np.float16)
        self.items = np.empty((len(sampler.items.vectors.draws), *shape), np.float16)

    def record(self) -> None:
        sampler = self.sampler
        users, items = sampler.users, sampler.items
        self.run.add(
            users=users.vectors.means,
            items=items.vectors.means,
            centre=users.prior.centre,
            precision=users.prior.precision,
            **{f"weights{place}": group.weights for place, group in enumerate(users.implicit)},
        )
        self.whole.add(
            user_noise=1 / users.vectors.precisions,
            item_noise=1 / items.vectors.precisions,
            cuts=sampler.scale.cuts[:, 1:-1],
            day_offsets=sampler.visits.offsets,
            day_variance=1 / sampler.day_precision,
        )
        if sampler.sweeps % 4 == 0 or "user_doubt" not in self.whole.sums:
            self.whole.add(user_doubt=_doubt(users, items), item_doubt=_doubt(items, users))

    def end_run(self) -> None:
        means, size = self.run.means(), self.sampler.users.size
        self.users[:, len(self.runs)] = means.pop("users")[:, :size]
        self.items[:, len(self.runs)] = means.pop("items")[:, :size]
        self.runs.append(means)
        self.run = Averages()

    def summary(self) -> Summary:
        stacked = {name: np.stack([run[name] for run in self.runs]) for name in self.runs[0]}
        return {"users": self.users, "items": self.items, **self.whole.means(), **stacked}


def _doubt(own: Half, other: Half) -> np.ndarray:
    """The squared change in each row's score with a typical partner, from its mean to its draw."""
    partners = other.vectors.draws.copy()
    partners[:, 0] = 1
    shares = (other.noise.counts / other.noise.counts.sum()).astype(np.float32)
    moment = (partners.T * shares) @ partners
    away = own.vectors.draws - own.vectors.means
    return np.einsum("rk,rk->r", away @ moment, away)
