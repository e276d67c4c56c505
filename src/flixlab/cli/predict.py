"""`flixlab predict`: any model's predictions for a file of pairs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from flixlab.cli.file_options import Columns, DateOrder, Missing, Scale, Titles, parse_columns
from flixlab.cli.model_options import Settings, make_model
from flixlab.errors import FlixlabError


def predict(
    train: Annotated[Path, typer.Argument(help="The ratings to learn from.")],
    pairs: Annotated[Path, typer.Argument(help="Users and items, with dates if you have them.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="Such as bias, sgd_mf or bayes_mf.")],
    settings: Settings = None,
    users: Annotated[
        Path | None, typer.Option(help="A file of users' age, gender and occupation.")
    ] = None,
    titles: Titles = None,
    columns: Columns = None,
    pair_columns: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=COLUMN,...", help="The columns of PAIRS, if unlike TRAIN's."),
    ] = None,
    date_order: DateOrder = None,
    scale: Scale = None,
    missing: Missing = None,
) -> None:
    """Train on TRAIN, and print user,item,prediction as CSV for each row of PAIRS, in order."""
    from flixlab.data import ids
    from flixlab.data.catalogue_files import read_users
    from flixlab.data.datasets import load_rated
    from flixlab.data.rating_files import read_pairs

    recommender = make_model(model, settings)
    if not recommender.predicts_ratings:
        raise FlixlabError(f"{model} ranks items; it does not predict ratings.")
    named = parse_columns(columns)
    shared = {
        role: column for role, column in named.items() if role in ("user", "item", "timestamp")
    }
    asked = read_pairs(
        pairs, columns=parse_columns(pair_columns) or shared, date_order=date_order, written=True
    )
    ratings, catalogue, notes = load_rated(
        train, titles, columns=named, scale=scale, date_order=date_order, missing=missing
    )
    for note in notes:
        typer.echo(note, err=True)
    people = None if users is None else read_users(users)
    if people is not None and (ids.lookup(people.index, ratings.user_ids) < 0).all():
        raise FlixlabError(f"{users} lists none of the users in {train}.")

    recommender.fit(ratings, catalogue if titles else None, people)
    values, fallback = recommender.predict_with_fallbacks(asked)
    if fallback.any():
        typer.echo(
            f"{fallback.sum():,} of {len(values):,} pairs got the bias estimate: "
            "the user or item is new, or the model has no evidence.",
            err=True,
        )
    answer = asked[["written_user", "written_item"]].assign(prediction=values.round(6))
    answer.to_csv(
        sys.stdout.buffer, header=["user", "item", "prediction"], index=False, lineterminator="\n"
    )
    sys.stdout.buffer.flush()
