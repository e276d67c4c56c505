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
) -> None:
    """Recommend films from MY_RATINGS. Nothing is saved."""
    from flixlab.data.personal import read_personal
    from flixlab.experiments.personal.advice import LEVEL, Wishes
    from flixlab.study.paths import StudyPaths, find_root
    from flixlab.study.personal import load_adviser
    from flixlab.study.settings import load_settings

    person = read_personal(my_ratings, scale)
    root = find_root()
    adviser = load_adviser(StudyPaths(root, load_settings(root).study_name(study)))
    advice = adviser.advise(person, Wishes(count, tuple(genre or ()), from_year, to_year))

    # A long list of misses comes first, so that the picks stay on the screen.
    for heading, titles in advice.left_out.items():
        typer.echo("\n  ".join([f"{heading}:", *titles]) + "\n")
    low, high = adviser.rater.train_.scale
    typer.echo(advice.summary)
    typer.echo(f"Predicted ratings are on {low:g} to {high:g}, with an {LEVEL:.0%} interval.\n")
    for pick in advice.picks.itertuples():
        rating = f"{pick.prediction:.1f} ({pick.low:.1f} to {pick.high:.1f})"
        typer.echo(f"{pick.rank:>2}. {pick.title}  {rating}")
        if pick.because:
            typer.echo(f"      because of {'; '.join(pick.because)}")
