"""`flixlab rank`: any model's lists, for every user."""

import sys
from typing import Annotated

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
from flixlab.cli.model_options import Settings, make_model

ROWS_AT_ONCE = 50_000


def rank(
    train: Annotated[str, typer.Argument(help="Ratings, views or counts: a file or a data set.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="Such as ease, sequence or bias.")],
    count: Annotated[int, typer.Option(min=1, help="The length of each list.")] = 10,
    settings: Settings = None,
    titles: Titles = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    scale: Scale = None,
    missing: Missing = None,
    feedback: Feedback = None,
    hit: Hit = None,
) -> None:
    """Train on TRAIN, and print each user's best unseen items as CSV: user,rank,item,score."""
    from flixlab.data.datasets import read_source, with_titles
    from flixlab.progress import track

    recommender = make_model(model, settings)
    found = read_source(train, None, reading(columns, date_order, scale, missing, feedback, hit))
    ratings, catalogue, notes = with_titles(found, titles)
    for note in notes:
        typer.echo(note, err=True)
    recommender.fit(ratings, catalogue if titles else None)
    if recommender.caveat:
        typer.echo(f"{model}: {recommender.caveat}.", err=True)

    step = max(ROWS_AT_ONCE // min(count, ratings.n_items), 1)
    for first in track(range(0, ratings.n_users, step), "Ranking"):
        lists = recommender.recommend(ratings.user_ids[first : first + step], count)
        for role, spellings in found.spellings.items():
            if spellings:
                names = lists[role].astype(str)
                lists[role] = names.map(spellings).fillna(names)
        lists.to_csv(sys.stdout.buffer, header=not first, index=False, lineterminator="\n")
    sys.stdout.buffer.flush()
