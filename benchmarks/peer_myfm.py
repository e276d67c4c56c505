"""myFM with the features of its own MovieLens benchmark, in its fast relational format.

A rating's features are its day, its user and the films that user rated, and its film and that
film's raters. Only training pairs count as rated. Side features join the user's and film's own.
"""

from typing import Any

import myfm
import numpy as np
from scipy import sparse

from benchmarks.peers import THREADS
from benchmarks.quality import rmse_of
from benchmarks.worker import Task

DISCARDED_SAMPLES = 5


def fit_predict(path: str, rank: int, sweeps: int, ordered: bool, side: bool) -> Task:
    data = np.load(path)
    pairs = (data["train_users"], data["train_items"])
    rated = sparse.csr_matrix((np.ones(len(pairs[0])), pairs), shape=tuple(data["shape"]))
    groups = {"users": _groups(rated), "items": _groups(rated.T.tocsr())}
    if side:
        for kind, own in groups.items():
            names = sorted(name for name in data if name.startswith(f"side_{kind}"))
            own += [sparse.csr_matrix(data[name], dtype=float) for name in names]
    blocks = {
        part: [
            myfm.RelationBlock(data[f"{part}_{kind}"], sparse.hstack(own, format="csr"))
            for kind, own in groups.items()
        ]
        for part in ("train", "test")
    }
    sizes = [group.shape[1] for own in groups.values() for group in own]
    days: dict[str, Any] = {"train": None, "test": None}
    if "train_times" in data:
        days = _days(data)
        sizes.insert(0, days["train"].shape[1])
    stars = data["train_values"].astype(float)
    options = {
        "X_rel": blocks["train"],
        "n_iter": sweeps,
        "n_kept_samples": max(sweeps - DISCARDED_SAMPLES, 1),
        "group_shapes": sizes,
    }

    def regression() -> np.ndarray:
        model = myfm.MyFMRegressor(rank).fit(days["train"], stars, **options)
        return model.predict(days["test"], blocks["test"], n_workers=THREADS)

    def ordered_probit() -> np.ndarray:
        levels, classes = np.unique(stars, return_inverse=True)
        model = myfm.MyFMOrderedProbit(rank).fit(days["train"], classes, **options)
        return model.predict_proba(days["test"], blocks["test"]) @ levels

    return Task(ordered_probit if ordered else regression, lambda values: rmse_of(values, data))


def _groups(rated: sparse.csr_matrix) -> list[sparse.csr_matrix]:
    """Each row's own id, and what it is linked to, divided by the root of their number."""
    shrink = sparse.diags(np.maximum(np.diff(rated.indptr), 1) ** -0.5)
    return [sparse.identity(rated.shape[0], format="csr"), shrink @ rated]


def _days(data: Any) -> dict[str, sparse.csr_matrix]:
    days = {part: data[f"{part}_times"].astype("datetime64[D]") for part in ("train", "test")}
    calendar = np.union1d(*days.values())
    one_hot = sparse.identity(len(calendar), format="csr")
    return {part: one_hot[np.searchsorted(calendar, dates)] for part, dates in days.items()}
