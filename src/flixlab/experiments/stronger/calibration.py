"""Whether predictive intervals hold as many ratings as they promise."""

import pandas as pd
from matplotlib.figure import Figure

from flixlab.data.filters import users_within
from flixlab.data.ratings import Ratings
from flixlab.evaluation.intervals import rate_interval
from flixlab.models.bayes.model import BayesMf
from flixlab.reporting import charts
from flixlab.reporting.style import GREY

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
MAX_RATINGS = 100_000


def coverage(model: BayesMf, held_out: Ratings) -> pd.DataFrame:
    """For each promised share, the share of ratings inside, in percent, and the mean width."""
    held_out = held_out.take(users_within(held_out, MAX_RATINGS)[held_out.users])
    rows = []
    for level in LEVELS:
        ends = model.predict_interval(held_out, level)
        inside = (ends["low"] <= held_out.values) & (held_out.values <= ends["high"])
        share = rate_interval(held_out, 100.0 * inside.to_numpy()).columns("inside")
        width = (ends["high"] - ends["low"]).mean()
        rows.append({"promised": round(100 * level), **share, "width": width})
    return pd.DataFrame(rows)


def calibration_figure(table: pd.DataFrame) -> Figure:
    inside = table.set_index("promised")["inside"]
    figure = charts.lines(
        table,
        "promised",
        "inside",
        title=f"bayes_mf's 90% intervals hold {inside[90]:.1f}% of the test ratings",
        xlabel="Promised share (%)",
        ylabel="Test ratings inside (%)",
    )
    axes = figure.axes[0]
    axes.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=1, label="as promised")
    axes.set(xticks=range(0, 101, 20), yticks=range(0, 101, 20))
    charts.legend_below(figure, axes)
    return figure


def describe_coverage(table: pd.DataFrame) -> str:
    rows = table.set_index("promised")
    worst = (rows["inside"] - rows.index).abs().idxmax()
    return (
        f"A 90% interval is {rows.loc[90, 'width']:.2f} rating points wide on average. The largest "
        f"miss is at {worst}%, where {rows.loc[worst, 'inside']:.1f}% of the ratings lie inside."
    )
