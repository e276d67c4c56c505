"""The kinds of chart that the study uses. Each takes a tidy frame and returns a figure.

Where a frame has the columns `low` and `high`, they are drawn as the interval.
"""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import offset_copy

from flixlab.reporting.ledger import Verdict
from flixlab.reporting.names import colour, readable
from flixlab.reporting.style import (
    GREY,
    INK,
    MARKERS,
    PALETTE,
    blank_figure,
    colours,
    log_scale,
    new_figure,
)

LABEL_COLUMNS = 36
ROUND_STEPS = [1, 2, 5, 10]
VERDICT_COLOURS = {Verdict.HOLDS: PALETTE[0], Verdict.FAILS: PALETTE[1], Verdict.TOO_SMALL: INK}
SHORT_VERDICTS = {Verdict.TOO_SMALL: "too small", Verdict.UNTESTABLE: "not tested"}


def dots(
    frame: pd.DataFrame,
    label: str,
    value: str,
    *,
    title: str,
    xlabel: str,
    reference: float | None = None,
    digits: int = 3,
) -> Figure:
    """One labelled row for each line of `frame`: a dot, its interval and its value."""
    panel = frame.assign(model=frame[label], value=frame[value])
    return dot_panels({xlabel: panel}, title=title, reference=reference, digits=digits)


def dot_panels(
    panels: Mapping[str, pd.DataFrame],
    *,
    title: str,
    reference: float | None = None,
    digits: int = 4,
) -> Figure:
    """`dots` for several frames of model, value, each under the name of its axis."""
    names = [_row_names(frame["model"], frame.get("note")) for frame in panels.values()]
    heights = [0.7 + _rows_height(rows) for rows in names]
    figure = blank_figure(title, 0.8 + sum(heights))
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for (xlabel, frame), labels, (axes,) in zip(panels.items(), names, grid, strict=True):
        rows, shades = _label_rows(axes, labels, xlabel), _shades(frame["model"])
        if _has_interval(frame):
            axes.hlines(rows, frame["low"], frame["high"], colors=shades, linewidth=2)
        axes.scatter(frame["value"], rows, c=shades, zorder=3, s=36)
        if reference is not None:
            axes.axvline(reference, color=GREY, linestyle="--", linewidth=1)
        _write_values(axes, [f"{number:z,.{digits}f}" for number in frame["value"]])
    return figure


def verdicts(frame: pd.DataFrame, *, title: str, xlabel: str, margin: float) -> Figure:
    """A claim's `effect` and `verdict` under each `choice`, over the band of the margin."""
    names = _row_names(frame["choice"])
    figure, axes = new_figure(title, "", "", 1.7 + _rows_height(names))
    rows = _label_rows(axes, names, xlabel, 44)
    axes.set_xlabel(f"{axes.get_xlabel()}\n(the band is the margin, ±{margin:g})")
    shades = [VERDICT_COLOURS.get(verdict, GREY) for verdict in frame["verdict"]]
    axes.axvspan(-margin, margin, color=GREY, alpha=0.13, linewidth=0)
    axes.axvline(0, color=GREY, linestyle="--", linewidth=1)
    axes.hlines(rows, frame["low"], frame["high"], colors=shades, linewidth=2)
    axes.scatter(frame["effect"], rows, c=shades, zorder=3, s=36)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
    _write_values(axes, [SHORT_VERDICTS.get(verdict, verdict) for verdict in frame["verdict"]])
    return figure


def bars(
    frame: pd.DataFrame, label: str, value: str, *, title: str, xlabel: str, digits: int = 0
) -> Figure:
    """Horizontal bars from zero, for counts and shares."""
    names = _row_names(frame[label])
    figure, axes = new_figure(title, "", "", 1.5 + _rows_height(names))
    rows = _label_rows(axes, names, xlabel)
    axes.barh(rows, frame[value], color=_shades(frame[label]), height=0.7)
    if _has_interval(frame):
        axes.hlines(rows, frame["low"], frame["high"], colors=INK, linewidth=1.2)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
    _write_values(axes, [f"{number:z,.{digits}f}" for number in frame[value]])
    return figure


def lines(
    frame: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = None,
    *,
    title: str,
    xlabel: str,
    ylabel: str,
    log: str = "",
    reference: tuple[str, float] | None = None,
) -> Figure:
    """One line for each value of `by`. `log` names the logarithmic axes: `x`, `y` or `xy`."""
    series = list(frame.groupby(by, sort=False)) if by else [("", frame)]
    legend_height = 0.15 * max(len(series), 4) if by else 0
    figure, axes = new_figure(title, xlabel, ylabel, 3.6 + legend_height)
    shades = colours(name for name, _ in series)
    for place, ((name, points), shade) in enumerate(zip(series, shades, strict=True)):
        marker = MARKERS[place % len(MARKERS)] if len(points) <= 25 else None
        (line,) = axes.plot(
            points[x], points[y], color=shade, marker=marker, markersize=4.5, label=readable(name)
        )
        if not _has_interval(points):
            continue
        interval = points[x], points["low"], points["high"]
        if len(series) > 2 and marker:
            # Many bands would merge into one, so each series gets bars, set a little apart.
            aside = (place - (len(series) - 1) / 2) * 2.5
            shifted = offset_copy(axes.transData, figure, x=aside, units="points")
            axes.vlines(*interval, color=shade, linewidth=1, alpha=0.7).set_transform(shifted)
            line.set_transform(shifted)
        else:
            axes.fill_between(*interval, color=shade, alpha=0.13, linewidth=0)
    if reference is not None:
        axes.axhline(reference[1], color=GREY, linestyle="--", linewidth=1, label=reference[0])
    if frame[x].dtype.kind in "iu":
        axes.xaxis.set_major_locator(MaxNLocator(8, steps=ROUND_STEPS, integer=True))
    log_scale(axes, log)
    if by or reference:
        legend_below(figure, axes)
    return figure


def heatmap(
    table: pd.DataFrame, *, title: str, xlabel: str, ylabel: str, unit: str, digits: int = 3
) -> Figure:
    """A small table of numbers as shaded, labelled cells."""
    import seaborn as sns  # It takes a second to load, which most notebooks can save.

    figure, axes = new_figure(title, xlabel, ylabel, 1.8 + 0.32 * len(table))
    labels = axes.get_xlabel(), axes.get_ylabel()
    signed = table.min(axis=None) < 0 < table.max(axis=None)
    sns.heatmap(
        table,
        ax=axes,
        annot=True,
        fmt=f"z.{digits}f",
        annot_kws={"size": 8.5},
        cmap="RdBu" if signed else "cividis",
        center=0 if signed else None,
        linewidths=0.5,
        xticklabels=True,
        yticklabels=True,
        cbar_kws={"label": unit},
    )
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.tick_params(axis="y", rotation=0)
    return figure


def legend_below(figure: Figure, axes: Axes) -> None:
    """Put the legend under the plot, where it can cover nothing."""
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        columns = max(min(80 // (max(map(len, labels)) + 7), len(labels)), 1)
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def _has_interval(frame: pd.DataFrame) -> bool:
    return "low" in frame and "high" in frame


def _row_names(labels: pd.Series, notes: pd.Series | None = None) -> list[str]:
    names = [readable(name) for name in labels]
    if notes is not None:
        pairs = zip(names, notes.fillna(""), strict=True)
        names = [f"{name} ({note})" if note else name for name, note in pairs]
    return [textwrap.fill(name, LABEL_COLUMNS, max_lines=2, placeholder="…") for name in names]


def _rows_height(names: list[str]) -> float:
    return len(names) * (0.38 if any("\n" in name for name in names) else 0.26)


def _shades(labels: pd.Series) -> list[str]:
    return [colour(name) or PALETTE[0] for name in labels]


def _label_rows(axes: Axes, names: list[str], xlabel: str, columns: int = 52) -> np.ndarray:
    rows = np.arange(len(names))
    axes.set_xlabel(textwrap.fill(xlabel, columns))
    axes.set_yticks(rows, names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=ROUND_STEPS))
    return rows


def _write_values(axes: Axes, texts: list[str]) -> None:
    """Values stand in a column to the right of the plot, clear of every mark."""
    column = axes.secondary_yaxis("right")
    column.set_yticks(range(len(texts)), [text.replace("-", "−") for text in texts])
    column.tick_params(length=0)
    column.spines["right"].set_visible(False)
