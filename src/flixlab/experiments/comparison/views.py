"""The leaderboard from other sides: by activity, by popularity, after one date, and as lists."""

import numpy as np
import pandas as pd

from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import rmse_difference, rmse_interval
from flixlab.evaluation.leaderboard import Leaderboard, describe_settings
from flixlab.evaluation.metrics import rmse

BAND_EDGES = np.array([0, 1, 5, 20, 100, 500, 2500])
MIN_BAND_RATINGS = 20
REFERENCES = ("bias", "surprise_svd", "item_knn")


def chosen_settings(board: Leaderboard) -> pd.DataFrame:
    entries = map(board.entry, board.table["model"])
    return pd.DataFrame(
        {"model": entry.name, "trials": entry.trials, "settings": describe_settings(entry)}
        for entry in entries
    )


def leader_and_references(board: Leaderboard) -> list[str]:
    """The best model and a few familiar ones: as many lines as one chart can hold."""
    names = board.ranked("rmse")["model"].tolist()
    return [name for name in names if name == names[0] or name in REFERENCES]


def error_by_support(board: Leaderboard, side: str) -> pd.DataFrame:
    """Test RMSE by how many ratings of the `user` or the `item` the models could learn from."""
    known, test = board.contest.split.known, board.contest.split.test
    support = known.user_counts[test.users] if side == "user" else known.item_counts[test.items]
    bands = np.searchsorted(BAND_EDGES, support, side="right") - 1
    rows = [
        {"model": name, "known_ratings": _band_name(band), "test_ratings": np.sum(bands == band)}
        | rmse_interval(
            test.take(bands == band), board.entry(name).predicted[bands == band]
        ).columns("rmse")
        for band in np.flatnonzero(np.bincount(bands) >= MIN_BAND_RATINGS).tolist()
        for name in board.ranked("rmse")["model"]
    ]
    if not rows:
        raise CannotAnswer(f"No band of {side}s holds {MIN_BAND_RATINGS} test ratings.")
    return pd.DataFrame(rows)


def after_date(board: Leaderboard) -> pd.DataFrame:
    """Each model's RMSE when it is fitted up to one date and tested after it, best first."""
    if board.contest.date_split is None:
        raise CannotAnswer("It needs ratings on several dates.")
    train, test = board.contest.date_split.train, board.contest.date_split.test
    familiar = (train.user_counts[test.users] > 0) & (train.item_counts[test.items] > 0)
    baseline = board.entry("bias").dated_predictions
    assert baseline is not None
    rows = []
    for name in board.ranked("rmse")["model"]:
        if (dated := board.entry(name).dated_predictions) is None:
            continue
        predicted = dated["prediction"].to_numpy()
        gap = rmse_difference(test, predicted, baseline["prediction"])
        rows.append(
            {"model": name, "rmse": rmse(test.values, predicted), **gap.columns("less_bias")}
            | {"fallback_rate": dated["fallback"].mean()}
            | {
                "rmse_if_known": rmse(test.values[familiar], predicted[familiar])
                if familiar.any()
                else np.nan
            }
        )
    return pd.DataFrame(rows).sort_values("rmse", kind="stable")


def shared_orders(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The first metric of two rankings, for the models that are in both."""
    left, right = (frame.set_index("model").iloc[:, 0] for frame in (first, second))
    return left[left.index.isin(right.index)], right[right.index.isin(left.index)]


def places_changed(left: pd.Series, right: pd.Series) -> int:
    return int((left.index != right.index).sum())


def _band_name(band: int) -> str:
    low = BAND_EDGES[band]
    if band == len(BAND_EDGES) - 1:
        return f"{low:,}+"
    high = BAND_EDGES[band + 1] - 1
    return f"{low}" if low == high else f"{low}–{high:,}"
