"""`flixlab compare`: models side by side, with intervals and paired tests."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flixlab.cli.file_options import (
    Columns,
    DateOrder,
    Feedback,
    Hit,
    Missing,
    Scale,
    Titles,
    reading,
)
from flixlab.cli.model_options import from_study_folder, parse_model
from flixlab.errors import FlixlabError

if TYPE_CHECKING:
    import pandas as pd


def compare(
    data: Annotated[
        list[str], typer.Argument(help="Files of ratings, views or counts, or names of data sets.")
    ],
    model: Annotated[
        list[str],
        typer.Option(
            metavar="NAME",
            help="A model, such as bias or sgd_mf:factors=5,epochs=40. Repeat for more.",
        ),
    ],
    test: Annotated[
        Path | None, typer.Option(help="Test ratings. DATA is then the training part.")
    ] = None,
    outside: Annotated[
        list[Path] | None,
        typer.Option(
            help="With --test: another tool's file of user,item,prediction or of user,rank,item."
        ),
    ] = None,
    split: Annotated[
        str, typer.Option(help="per_user, random, kfold, latest, leave_one_out or date.")
    ] = "per_user",
    repeats: Annotated[int, typer.Option(min=1, help="Each has its own split and seed.")] = 1,
    trials: Annotated[int, typer.Option(min=0, help="Tunes the settings that are not given.")] = 0,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            help="rmse, mae, or ndcg, precision, recall, map, hit_rate, mrr or disliked with a "
            "length, such as ndcg@10. Repeat for more."
        ),
    ] = None,
    known_and_new: Annotated[
        bool,
        typer.Option("--known-and-new", help="Score users with and without training rows apart."),
    ] = False,
    baseline: Annotated[str | None, typer.Option(help="By default, the first model.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    latex: Annotated[bool, typer.Option("--latex", help="Print a booktabs table.")] = False,
    titles: Titles = None,
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask address. By default, that of params.yaml.")
    ] = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    scale: Scale = None,
    missing: Missing = None,
    feedback: Feedback = None,
    hit: Hit = None,
) -> None:
    """Compare models on DATA, and print the table as CSV."""
    from flixlab.data.datasets import load_rated, load_ratings
    from flixlab.evaluation.compare import compare
    from flixlab.evaluation.contenders import tunable
    from flixlab.evaluation.parallel import connect
    from flixlab.reporting.tables import write_csv

    if test and len(data) > 1:
        raise FlixlabError("--test belongs to one file of training ratings, so give just one.")
    own, address = from_study_folder()
    models: dict[str, Any] = {}
    for text in model:
        name, given = parse_model(text)
        kind, fixed = own.get(name, (name, {}))
        models[text] = tunable(kind, **fixed | given)
    models |= {str(path): _read_outside(path) for path in outside or []}
    options = reading(columns, date_order, scale, missing, feedback)
    rated = {source: load_rated(source, titles, **options) for source in data}
    for note in (note for one in rated.values() for note in one.notes):
        typer.echo(note, err=True)
    ratings = {source: one.ratings for source, one in rated.items()}
    with connect(scheduler or address) if scheduler or address else nullcontext():
        result = compare(
            models,
            ratings,
            split=split,
            test=test and load_ratings(test, **options),
            repeats=repeats,
            trials=trials,
            seed=seed,
            metrics=[name for option in metric or [] for name in option.split(",")],
            baseline=baseline,
            hit=hit,
            catalogue={source: one.catalogue for source, one in rated.items()} if titles else None,
        )
    if latex and known_and_new:
        for group in result.known_and_new()["users"].unique():
            typer.echo(f"% {group} users\n{result.for_users(group).to_latex()}", nl=False)
    elif latex:
        typer.echo(result.to_latex(), nl=False)
    else:
        write_csv(result.known_and_new() if known_and_new else result.table, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _read_outside(path: Path) -> "pd.DataFrame":
    import pandas as pd

    from flixlab.data.formats import column_names
    from flixlab.data.formats.tables import Layout, read_table

    numbers = {"rank": ("rank", "position"), "prediction": ("prediction", "est", "score", "rating")}
    names = {"user": column_names.USER, "item": column_names.ITEM, **numbers}
    table = read_table(path, Layout(names, ("user", "item"), what="predictions or lists"))
    return pd.DataFrame(
        {
            role: table.numbers(role) if role in numbers else table.ids(role)
            for role in names
            if role in table
        }
    )
