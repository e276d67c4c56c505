"""Running bayes_mf's sampler, and averaging its sweeps into a `Posterior`."""

import numpy as np

from flixlab.models.bayes.averages import Averages, ProductSum
from flixlab.models.bayes.posterior import Posterior
from flixlab.models.bayes.sampler import Half, Sampler
from flixlab.progress import track

BURN_IN = 0.15
# Within a run of a few sweeps the factors hardly turn, so each side may be averaged by itself.
SWEEPS_PER_RUN = 4
# The rank of the kept product, as a multiple of the factors; less on data past KEPT_VALUES.
RANK_PER_FACTOR = 4
KEPT_VALUES = 1 << 23
FOLD_IN_RUNS = 8


def run_chain(sampler: Sampler, sweeps: int) -> Posterior:
    users, items, visits = sampler.users, sampler.items, sampler.visits
    burn_in, factors = int(sweeps * BURN_IN), users.size - 1
    kept = sweeps - burn_in
    affordable = KEPT_VALUES // (len(users.counts) + len(items.counts))
    rank = min(max(affordable, factors), RANK_PER_FACTOR * factors)
    whole, product = Averages(), ProductSum(users.counts, items.counts, rank)
    runs = -(-kept // SWEEPS_PER_RUN)
    fold_in_runs = set(np.linspace(runs - 1, 0, FOLD_IN_RUNS, endpoint=False).astype(int))
    run, fold_ins = Averages(), []
    for sweep in track(range(-burn_in, kept), "Sampling"):
        sampler.sweep()
        if sweep < 0:
            continue
        _record(sampler, whole, run)
        if (sweep + 1) % SWEEPS_PER_RUN == 0 or sweep + 1 == kept:
            means, share, run = run.finish(), run.counts["users"] / kept, Averages()
            product.add(share * means.pop("users")[:, 1:], means["items"][:, 1:])
            whole.add(user_doubt=_doubt(users, items), item_doubt=_doubt(items, users))
            if sweep // SWEEPS_PER_RUN in fold_in_runs:
                fold_ins.append(means)
    overall, (user_factors, item_factors) = whole.finish(), product.finish()
    centres = [group.centre for group in users.implicit]
    return Posterior(
        **overall,
        **{name: np.stack([means[name] for means in fold_ins]) for name in fold_ins[0]},
        user_factors=user_factors,
        item_factors=item_factors,
        visits=visits.of_user,
        visit_days=visits.days,
        usual_offsets=_usual_offsets(sampler, overall["day_offsets"]),
        feature_centre=np.concatenate([np.empty(0, np.float32), *centres]),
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
        user_biases=users.vectors.means[:, 0],
        item_biases=items.vectors.means[:, 0],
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
