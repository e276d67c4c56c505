"""What each step before modelling removes, and what it does to the measured error."""

from contextlib import suppress

import numpy as np
import pandas as pd

from flixlab.data.filters import filter_activity
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split, split_by, split_folds
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import rmse_interval
from flixlab.models.registry import create_model

METHODS = {
    "per_user": "some ratings of each user",
    "random": "random ratings",
    "latest": "the latest of each user",
    "date": "all ratings after one date",
}


def rows_dropped(ratings: Ratings) -> pd.DataFrame:
    steps = {
        "read": len(ratings) + sum(ratings.dropped.values()),
        **{f"dropped: {reason}": count for reason, count in ratings.dropped.items()},
        "kept": len(ratings),
    }
    return pd.DataFrame({"step": steps.keys(), "rows": steps.values()})


def filter_costs(ratings: Ratings, limits: tuple[int, ...] = (1, 2, 5, 10, 20, 50)) -> pd.DataFrame:
    """The percentage of ratings, users and items that each k-core keeps."""
    whole = _sizes(ratings)
    rows = []
    for limit in limits:
        kept = dict.fromkeys(whole, 0)
        with suppress(CannotAnswer):
            ratings = filter_activity(ratings, limit, limit)
            kept = _sizes(ratings)
        rows.append({"least_ratings": limit} | {key: 100 * kept[key] / whole[key] for key in whole})
    return pd.DataFrame(rows)


def parts(split: Split) -> pd.DataFrame:
    named = {"training": split.train, "validation": split.validation, "test": split.test}
    return pd.DataFrame({"part": name, **_sizes(part)} for name, part in named.items())


def split_costs(ratings: Ratings, share: float, seed: int) -> pd.DataFrame:
    """The bias model's error under each way of holding out `share` that the data allows."""
    found: dict[str, Split] = {}
    for method, label in METHODS.items():
        with suppress(CannotAnswer):
            found[label] = split_by(method, ratings, share, 0, seed)
    found["the ratings of one fold in five"] = split_folds(ratings, 5, 0, seed)[0]
    rows = []
    for label, split in found.items():
        model = create_model("bias").fit(split.train)
        predicted, fallback = model.predict_with_fallbacks(split.test)
        rows.append(
            {"held_out": label, "ratings": len(split.test)}
            | {"unknown_percent": 100 * fallback.mean()}
            | rmse_interval(split.test, predicted).columns("rmse")
        )
    return pd.DataFrame(rows)


def _sizes(ratings: Ratings) -> dict[str, int]:
    return {
        "ratings": len(ratings),
        "users": int(np.count_nonzero(ratings.user_counts)),
        "items": int(np.count_nonzero(ratings.item_counts)),
    }
