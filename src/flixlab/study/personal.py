"""Where the models behind `flixlab recommend` are kept. This module must stay quick to import."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from pyarrow import ArrowInvalid

from flixlab.data.catalogue import Catalogue
from flixlab.errors import FlixlabError
from flixlab.experiments.personal.advice import Adviser
from flixlab.models.storage import load_model, save_model
from flixlab.study.paths import StudyPaths

if TYPE_CHECKING:
    from flixlab.models.bayes.model import BayesMf

CHAPTER = "11_your_recommendations"
RANKER, RATER, TITLES = "ranker.npz", "rater.npz", "titles.parquet"


def save_adviser(adviser: Adviser, folder: Path) -> None:
    save_model(adviser.ranker, folder / RANKER)
    save_model(adviser.rater, folder / RATER)
    adviser.catalogue.frame.to_parquet(folder / TITLES)


def load_adviser(paths: StudyPaths) -> Adviser:
    """What the pipeline's run of the chapter saved."""
    folder = paths.processed / CHAPTER
    if not all((folder / name).is_file() for name in (RANKER, RATER, TITLES)):
        raise FlixlabError(f"The study {paths.study} has no saved model yet. Run: {paths.command}")
    try:
        titles = Catalogue.load(folder / TITLES)
        ranker, rater = load_model(folder / RANKER), cast("BayesMf", load_model(folder / RATER))
    except (FlixlabError, ArrowInvalid) as error:
        raise FlixlabError(f"{error} Remove {folder} and run: {paths.command}") from None
    return Adviser(ranker, rater, titles)
