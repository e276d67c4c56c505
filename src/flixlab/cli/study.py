"""Commands that lay out and run a study."""

from pathlib import Path
from typing import Annotated

import typer

from flixlab.cli.file_options import Columns, DateOrder, Scale, parse_columns


def run(
    study: Annotated[str | None, typer.Argument(help="A study in params.yaml.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Rerun every stage.")] = False,
) -> None:
    """Bring a study's notebooks and report up to date."""
    from flixlab.study.pipeline import run_study

    typer.echo(f"Report: {run_study(study, force=force)}")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    ratings: Annotated[Path | None, typer.Option(help="Your ratings. Default: MovieLens.")] = None,
    titles: Annotated[Path | None, typer.Option(help="Titles, years and genres.")] = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    scale: Scale = None,
) -> None:
    """Lay out a new study folder, with the notebooks and the pipeline."""
    from flixlab.study.template import lay_out

    options = {"columns": parse_columns(columns), "date_order": date_order, "scale": scale}
    lay_out(folder, ratings, titles, {key: value for key, value in options.items() if value})
    typer.echo(f"The study is in {folder}. Go there, and run: flixlab run")


def stage(name: str, study: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run one stage. DVC calls this."""
    from flixlab.study.stages import run_stage

    run_stage(name, study)
