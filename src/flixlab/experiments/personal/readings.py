"""The figure and the sentences about the newcomers' lists."""

import pandas as pd
from matplotlib.figure import Figure

from flixlab.experiments.personal.advice import LEVEL
from flixlab.experiments.personal.fold_in import Lists
from flixlab.reporting import charts


def curves_figure(lists: Lists, length: int) -> Figure:
    curves = lists.curves()
    most = curves["known_ratings"].max()
    last = curves[curves["known_ratings"] == most].set_index("model")["ndcg"]
    title = f"From {_ratings(most)}, {lists.chosen} scores {last[lists.chosen]:.3f}"
    if lists.chosen != "popularity":
        title += f" and popularity {last['popularity']:.3f}"
    figure = charts.lines(
        curves,
        "known_ratings",
        "ndcg",
        "model",
        title=title,
        xlabel="Ratings that each test newcomer gave",
        ylabel=f"nDCG@{length}, with 95% interval",
    )
    figure.axes[0].set_xticks(curves["known_ratings"].unique())
    return figure


def describe_gains(lists: Lists, length: int) -> str:
    if lists.chosen == "popularity":
        return "For newcomers, no personal list scored above the most popular films in validation."
    gains = lists.gains()
    last = gains.iloc[-1]
    sentence = (
        f"For someone new who gives {_ratings(last.known_ratings)}, the nDCG@{length} of "
        f"{lists.chosen} differs from that of a list of popular films by {last.gain:+.3f} "
        f"(95% interval {last.low:+.3f} to {last.high:+.3f})."
    )
    ahead, behind = gains["low"] > 0, gains["high"] < 0
    verdicts = {"is ahead": ahead, "is behind": behind, "can't be told apart": ~ahead & ~behind}
    parts = [
        f"{verdict} with {', '.join(map(str, gains['known_ratings'][where]))}"
        for verdict, where in verdicts.items()
        if where.any()
    ]
    return f"{sentence} By the number of ratings given, it {'; it '.join(parts)}."


def describe_predictions(checks: pd.DataFrame) -> str:
    last = checks.iloc[-1]
    return (
        f"With {_ratings(last.known_ratings)} given, a prediction is off by {last.mae:.2f} on "
        f"average. Its {LEVEL:.0%} interval is {last.width:.1f} wide and holds {last.coverage:.0%} "
        "of a newcomer's hidden ratings."
    )


def _ratings(count: float) -> str:
    return f"{count:.0f} rating{'' if count == 1 else 's'}"
