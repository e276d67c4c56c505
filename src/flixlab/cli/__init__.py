"""The command line. Each command imports what it needs when it runs, so that starting is quick."""

import gc
import io
import os
import sys

import typer

from flixlab.cli import compare, inspect, predict, rank, recommend, records, similar, study
from flixlab.errors import FlixlabError
from flixlab.garbage import collect_rarely

app = typer.Typer(
    help="A reproducible study of Netflix-style recommenders.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    study.run,
    study.init,
    study.upgrade,
    inspect.inspect,
    predict.predict,
    rank.rank,
    compare.compare,
    similar.similar,
    recommend.recommend,
    records.records,
):
    app.command()(command)
app.command(hidden=True)(study.stage)


def main() -> None:
    collect_rarely()
    # Models run BLAS on one thread, so the others would only be started, spin and sleep.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or pipe its code page, which lacks most of the world's letters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        app(prog_name="flixlab")
    except (FlixlabError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # Otherwise Python searches every object for garbage at exit.
