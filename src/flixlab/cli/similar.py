"""`flixlab similar`: titles like a given one, and why."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flixlab.errors import FlixlabError

if TYPE_CHECKING:
    from flixlab.data.catalogue import Catalogue

NETFLIX_TITLES = "netflix-titles"


class Method(StrEnum):
    SOFTSET = "softset"
    KNN = "knn"
    WEIGHTED = "weighted"


def similar(
    title: Annotated[str, typer.Argument(help="A title, with its (year) if there are several.")],
    titles: Annotated[
        Path | None, typer.Option(help="A catalogue file to search instead of Netflix's.")
    ] = None,
    method: Annotated[
        Method,
        typer.Option(help="Compare genre sets, genre words, or all attributes by their rarity."),
    ] = Method.SOFTSET,
    study: Annotated[str | None, typer.Option(help="Search this study's catalogue.")] = None,
    count: Annotated[int, typer.Option(min=1, help="How many titles to list.")] = 5,
) -> None:
    """List the titles most like TITLE, and why each one matched."""
    from flixlab.data.title_search import find_title
    from flixlab.titles.matches import explain_matches

    catalogue = _load(titles, study)
    item = find_title(catalogue, title)
    matches = explain_matches(catalogue, item, method, count)
    genres = ", ".join(catalogue.frame.loc[item, "genres"])
    typer.echo(f"Titles like {catalogue.labels([item])[0]}{': ' if genres else ''}{genres}\n")
    if not matches:
        typer.echo("No other title has anything in common with it.")
    for rank, match in enumerate(matches, 1):
        typer.echo(f"{rank:>2}. {match.label}")
        for reason in match.reasons:
            typer.echo(f"      {reason}")


def _load(file: Path | None, study: str | None) -> "Catalogue":
    from flixlab.data.catalogue_files import read_catalogue
    from flixlab.data.datasets import load_catalogue
    from flixlab.study.paths import find_root

    if file and study:
        raise FlixlabError("Give --titles or --study, not both.")
    if file:
        return read_catalogue(file)
    if study is None:
        return load_catalogue(NETFLIX_TITLES, _download_folder())
    from flixlab.study.settings import load_settings

    root = find_root()
    settings = load_settings(root)
    sources = settings.studies[settings.study_name(study)]
    source = sources.listing or sources.titles
    if source is None:
        raise FlixlabError(f"The study {study} has no titles. Give a catalogue with --titles.")
    return load_catalogue(source, root / sources.folder)


def _download_folder() -> Path:
    """The study folder's raw data; outside a study folder, the user's cache."""
    from flixlab.study.paths import find_root

    try:
        return find_root() / "data" / "raw"
    except FlixlabError:
        import pooch

        return pooch.os_cache("flixlab")
