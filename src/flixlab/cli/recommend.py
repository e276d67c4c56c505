"""`flixlab recommend`: a top ten from your own ratings."""

from pathlib import Path
from typing import Annotated

import typer


def recommend(
    my_ratings: Annotated[
        Path,
        typer.Argument(
            help="Titles and ratings, or a Letterboxd, IMDb, MovieLens or Netflix export."
        ),
    ],
    study: Annotated[str | None, typer.Option(help="The study whose model answers.")] = None,
    genre: Annotated[
        list[str] | None, typer.Option(help="List only this genre. Repeat it to require several.")
    ] = None,
    from_year: Annotated[int | None, typer.Option(help="List no film older than this.")] = None,
    to_year: Annotated[int | None, typer.Option(help="List no film newer than this.")] = None,
    count: Annotated[int, typer.Option(min=1, max=1000, help="How many films to list.")] = 10,
    scale: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The scale of your ratings, if it is unclear."),
    ] = None,
    profile: Annotated[
        str | None, typer.Option(help="Whose titles to read, if the file has several people's.")
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="Show what became of every title, not a few examples.")
    ] = False,
    download: Annotated[
        bool,
        typer.Option(
            "--download", help="For a Netflix file: fetch Netflix's list of titles, for its years."
        ),
    ] = False,
) -> None:
    """Recommend films from MY_RATINGS. Nothing of yours is saved."""
    from flixlab.personal.advice import LEVEL, Wishes
    from flixlab.personal.exports import read_personal
    from flixlab.study.paths import StudyPaths, find_root
    from flixlab.study.personal import load_adviser
    from flixlab.study.settings import load_settings

    root = find_root()
    adviser = load_adviser(StudyPaths(root, load_settings(root).study_name(study)))
    person = read_personal(my_ratings, adviser.matcher.is_title, scale, profile, download=download)
    advice = adviser.advise(person, Wishes(count, tuple(genre or ()), from_year, to_year))

    # The picks come last, so that they stay on the screen.
    typer.echo(advice.summary)
    for group in advice.groups:
        typer.echo(group.text(whole=show_all))
    if not show_all and any(len(group.lines) > group.shown for group in advice.groups):
        typer.echo("--all shows every title.")
    if adviser.rater:
        low, high = adviser.rater.train_.scale
        typer.echo(f"\nPredicted ratings are on {low:g} to {high:g}, with an {LEVEL:.0%} interval.")
    else:
        typer.echo("\nThis study has no ratings, so none are predicted.")
    for pick in advice.picks.itertuples():
        line = f"{pick.rank:>2}. {pick.title}"
        if adviser.rater:
            line += f"  {pick.prediction:.1f} ({pick.low:.1f} to {pick.high:.1f})"
        typer.echo(line)
        if pick.because:
            typer.echo(f"      because of {pick.because}")
