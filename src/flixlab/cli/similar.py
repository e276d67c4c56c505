"""`flixlab similar`: titles like a given one, and why."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flixlab.errors import CannotAnswer, FlixlabError

if TYPE_CHECKING:
    from flixlab.data.catalogue import Catalogue


class Method(StrEnum):
    SOFTSET = "softset"
    KNN = "knn"
    WEIGHTED = "weighted"


def similar(
    title: Annotated[str, typer.Argument(help="A title, with its (year) if there are several.")],
    titles: Annotated[Path | None, typer.Option(help="A catalogue file to search.")] = None,
    method: Annotated[
        Method,
        typer.Option(help="Compare genre sets, genre words, or all attributes by their rarity."),
    ] = Method.WEIGHTED,
    study: Annotated[str | None, typer.Option(help="Search this study's catalogue.")] = None,
    count: Annotated[int, typer.Option(min=1, help="How many titles to list.")] = 5,
) -> None:
    """List the titles most like TITLE, and why each one matched.

    By default the catalogue is the study folder's own titles, if it has any, or else Netflix's.
    """
    from flixlab.data.title_search import find_title
    from flixlab.titles.matches import explain_matches

    catalogue, name = _load(titles, study)
    for note in catalogue.notes:
        typer.echo(note, err=True)
    try:
        item = find_title(catalogue, title)
    except CannotAnswer as error:
        raise CannotAnswer(
            f"{error} The catalogue is {name}; choose another with --study NAME or --titles FILE."
        ) from None
    matches = explain_matches(catalogue, item, method, count)
    genres = ", ".join(catalogue.frame.loc[item, "genres"])
    typer.echo(f"Titles like {catalogue.labels([item])[0]}{': ' if genres else ''}{genres}\n")
    if not matches:
        typer.echo("No other title has anything in common with it.")
    for rank, match in enumerate(matches, 1):
        typer.echo(f"{rank:>2}. {match.label}")
        for reason in match.reasons:
            typer.echo(f"      {reason}")


def _load(file: Path | None, study: str | None) -> tuple["Catalogue", str]:
    """The catalogue to search, and its name."""
    from flixlab.data.catalogue_files import read_catalogue
    from flixlab.data.datasets import load_catalogue
    from flixlab.data.sources import DATA_SETS, NETFLIX_TITLES
    from flixlab.study.paths import find_root

    if file and study:
        raise FlixlabError("Give --titles or --study, not both.")
    if file:
        return read_catalogue(file), file.name
    try:
        root = find_root()
    except FlixlabError:
        if study:
            raise
        return load_catalogue(NETFLIX_TITLES), NETFLIX_TITLES
    from flixlab.study.settings import load_settings

    settings = load_settings(root)
    sources = settings.studies[settings.study_name(study)]
    source, folder = sources.listing or sources.titles, root / sources.folder
    if study is None and (source is None or source in DATA_SETS):
        source, folder = NETFLIX_TITLES, root / "data" / "raw"
    if source is None:
        raise FlixlabError(f"The study {study} has no titles. Give a catalogue with --titles.")
    return load_catalogue(source, folder), source
