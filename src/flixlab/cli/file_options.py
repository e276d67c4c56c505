"""The options that say how to read a file of ratings."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from flixlab.errors import FlixlabError

# A value may hold a comma, so a list of KEY=VALUE is split only before the next key.
BEFORE_KEY = re.compile(r",\s*(?=\w+\s*=)")

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="ROLE=COLUMN,...",
        help="The columns for user, item, rating (or count) or timestamp, by name or by number "
        "from 1, such as user=Who,item=2,timestamp=none.",
    ),
]
Titles = Annotated[Path | None, typer.Option(help="A file of titles, years and genres.")]
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/2020."),
]
Scale = Annotated[
    tuple[float, float] | None,
    typer.Option(
        metavar="LOW HIGH", help="The lowest and highest rating. By default, those that occur."
    ),
]
Missing = Annotated[
    list[float] | None,
    typer.Option(
        metavar="VALUE", help="A value that means 'not rated', such as -1. Repeat for more."
    ),
]
Feedback = Annotated[
    str | None,
    typer.Option(
        metavar="ratings|log|counts",
        help="What the rows are: ratings, a log of views, or counts such as plays. "
        "By default, the file shows it.",
    ),
]
Hit = Annotated[
    float | None,
    typer.Option(
        metavar="VALUE",
        help="The lowest rating or count that a list should find. By default, the top quarter "
        "of a scale, and any row of a log or of counts.",
    ),
]


def reading(
    columns: list[str] | None,
    date_order: str | None,
    scale: tuple[float, float] | None,
    missing: list[float] | None,
    feedback: str | None,
    hit: float | None = None,
) -> dict[str, Any]:
    """The options that were given, as `read_ratings` and params.yaml name them."""
    options = {
        "columns": parse_columns(columns) or None,
        "date_order": date_order,
        "scale": scale,
        "missing": missing or None,
        "feedback": feedback,
        "hit": hit,
    }
    return {key: value for key, value in options.items() if value is not None}


def parse_columns(options: list[str] | None) -> dict[str, str]:
    parts = [part for option in options or [] for part in BEFORE_KEY.split(option)]
    return parse_assignments(parts, "--columns takes ROLE=COLUMN, such as user=Who")


def parse_assignments(parts: list[str], usage: str) -> dict[str, str]:
    assigned = {}
    for part in parts:
        key, _, value = (piece.strip() for piece in part.partition("="))
        if not key or not value:
            raise FlixlabError(f"{usage}, not '{part}'.")
        assigned[key] = value
    return assigned
