"""Running bayes_mf's sampler, and averaging its sweeps into a `Posterior`."""

from collections import Counter

import numpy as np

from flixlab.models.bayes_posterior import Posterior
from flixlab.models.bayes_sampler import Half, Sampler
from flixlab.progress import track

BURN_IN = 0.15
MAX_RUNS = 8
# Large data keeps fewer runs, to stay near this many numbers.
KEPT_VALUES = 1 << 23
SWEEPS_PER_DOUBT = 4


class Averages:
    """Running means of named arrays."""

    def __init__(self) -> None:
        self.sums: dict[str, np.ndarray] = {}
        self.counts: Counter[str] = Counter()

    def add(self, **arrays: np.ndarray | float) -> None:
        for name, array in arrays.items():
            if name in self.sums:
                self.sums[name] += array
            else:
                self.sums[name] = np.array(array, np.float32, order="C")
            self.counts[name] += 1

    def finish(self) -> dict[str, np.ndarray]:
        for name, sums in self.sums.items():
            sums /= self.counts[name]
        return self.sums


def run_chain(sampler: Sampler, sweeps: int) -> Posterior:
    users, items, visits = sampler.users, sampler.items, sampler.visits
    burn_in = int(sweeps * BURN_IN)
    affordable = KEPT_VALUES // ((len(users.counts) + len(items.counts)) * users.size)
    count = min(max(affordable, 2), MAX_RUNS, sweeps - burn_in)
    whole, runs = Averages(), [Averages() for _ in range(count)]
    for kept in track(range(-burn_in, sweeps - burn_in), "Sampling"):
        sampler.sweep()
        if kept >= 0:
            _record(sampler, whole, runs[kept * count // (sweeps - burn_in)])
            if kept % SWEEPS_PER_DOUBT == 0:
                whole.add(user_doubt=_doubt(users, items), item_doubt=_doubt(items, users))
    overall, each = whole.finish(), [run.finish() for run in runs]
    nothing = np.empty(0, np.float32)
    return Posterior(
        **overall,
        **{name: np.stack([run[name] for run in each], axis=1) for name in ("users", "items")},
        **{
            name: np.stack([run[name] for run in each])
            for name in ("centre", "weights", "precision")
        },
        visits=visits.of_user,
        visit_days=visits.days,
        usual_offsets=_usual_offsets(sampler, overall["day_offsets"]),
        feature_centre=np.concatenate([nothing, *(group.centre for group in users.implicit)]),
        knots=users.knots,
        projection=users.projection,
    )


def _record(sampler: Sampler, whole: Averages, run: Averages) -> None:
    users, items = sampler.users, sampler.items
    weights = [group.rotation @ group.weights for group in users.implicit]
    # Averaging the means that vectors were drawn around, not the draws, leaves less noise.
    run.add(
        users=users.vectors.means[:, : users.size],
        items=items.vectors.means[:, : items.size],
        centre=users.prior.centre,
        weights=np.vstack([np.empty((0, users.size)), *weights]),
        precision=users.prior.precision,
    )
    whole.add(
        user_noise=1 / users.vectors.precisions,
        item_noise=1 / items.vectors.precisions,
        cuts=sampler.cutpoints.cuts[:, 1:-1],
        day_offsets=sampler.visits.offsets,
        day_variance=1 / sampler.day_precision,
    )


def _doubt(own: Half, other: Half) -> np.ndarray:
    """The squared change in each row's score with a typical partner, from its mean to its draw."""
    partners = other.vectors.draws.copy()
    partners[:, 0] = 1
    shares = (other.counts / other.counts.sum()).astype(np.float32)
    moment = (partners.T * shares) @ partners
    away = own.vectors.draws - own.vectors.means
    return np.einsum("rk,rk->r", away @ moment, away)


def _usual_offsets(sampler: Sampler, day_offsets: np.ndarray) -> np.ndarray:
    """Each user's day offset, averaged over their ratings."""
    visits, counts = sampler.visits, sampler.users.counts
    if not len(day_offsets):
        return np.zeros(len(counts), np.float32)
    totals = np.subtract(visits.starts[1:], visits.starts[:-1]).astype(np.float32)
    totals *= day_offsets
    return (np.add.reduceat(totals, visits.of_user[:-1]) / counts).astype(np.float32)
