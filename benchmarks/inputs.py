"""The data of each benchmark, saved once as plain arrays that both environments can read."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bench import ROOT, Bench
from benchmarks.synthetic import write_ratings
from flixlab.data.datasets import load_catalogue, load_ratings, load_users
from flixlab.data.rating_files import read_ratings
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split, split_per_user
from flixlab.evaluation.records.splits import anelli, ml_1m, ml_100k

RAW = ROOT / "data" / "raw"
QUICK_RATINGS = 5_000
U1, ML_1M, PRIZE = "ML-100K u1", "ML-1M", "Prize sample"
SYNTHETIC, SYNTHETIC_TEXT = "synthetic, 9M training ratings", "synthetic, 10M lines"
ANELLI = "ML-1M, Anelli's first fold"
# item_knn keeps every item's neighbours while they fit its budget: surely up to 17,888 items.
WIDE = {f"synthetic, 1M ratings of {films:,} items": films for films in (17_800, 18_000)}
VALIDATION_SHARE = 0.1


def synthetic_file(bench: Bench, ratings: int) -> Path:
    return _written(bench.scratch, ratings)


def data_file(bench: Bench, name: str, validation: bool = False) -> Path:
    """The file of one of the names above, or of `ML-100K u2` to `u5`.

    With `validation` it holds no test rating: a share of the training ratings takes their place.
    """
    if name == SYNTHETIC_TEXT:
        return synthetic_file(bench, bench.size(10_000_000, QUICK_RATINGS))
    path = bench.scratch / f"{name}{', validation' * validation}.npz"
    if path.exists():
        return path
    split = _split(bench, name)
    split = split.within(QUICK_RATINGS if bench.quick else None)
    if validation:
        split = split.with_validation(VALIDATION_SHARE).for_validation()
    ratings = split.ratings
    arrays = {"shape": np.array([ratings.n_users, ratings.n_items])}
    if name.startswith("ML-100K"):
        arrays |= _side_features(ratings)
    for label, part in (("train", split.known), ("test", split.test)):
        arrays |= {f"{label}_{key}": getattr(part, key) for key in ("users", "items", "values")}
        if part.timestamps is not None:
            arrays[f"{label}_times"] = part.timestamps
    np.savez(path, **arrays)  # type: ignore[arg-type]
    return path


def _split(bench: Bench, name: str) -> Split:
    if name.startswith("ML-100K"):
        number = int(name[-1])
        return ml_100k(RAW, range(number, number + 1))[0]
    if name in (ML_1M, ANELLI):
        return (ml_1m if name == ML_1M else anelli)(RAW)[0]
    if name == PRIZE:
        return split_per_user(load_ratings("netflix-prize", RAW), validation=0)
    if name in WIDE and not bench.quick:
        path = write_ratings(bench.scratch / name, 1_000_000, films=WIDE[name])
    else:
        path = data_file(bench, SYNTHETIC_TEXT)
    return split_per_user(read_ratings(path).without_times(), validation=0)


@cache
def _written(folder: Path, ratings: int) -> Path:
    return write_ratings(folder, ratings)


def _side_features(ratings: Ratings) -> dict[str, np.ndarray]:
    """One-hot groups: users' age in five-year bands, gender and occupation; year and genres."""
    users = load_users("ml-100k", RAW).loc[ratings.user_ids]
    films = load_catalogue("ml-100k", RAW).select(ratings.item_ids)
    groups = {
        "users_age": pd.get_dummies(users["age"] // 5),
        "users_gender": pd.get_dummies(users["gender"]),
        "users_occupation": pd.get_dummies(users["occupation"]),
        "items_year": pd.get_dummies(films.frame["year"]),
        "items_genres": films.genre_table(),
    }
    return {f"side_{name}": table.to_numpy(bool) for name, table in groups.items()}
