"""The real notebooks run on three tiny studies: rich, sparse, and a log. Don't change them."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from study_folder import StudyFolder
from synthetic import catalogue_frame, planted_frame

from flixlab.study.settings import CHAPTERS

# The other cores run other tests. The log and the rerun on a cluster use them all.
ONE_CORE = {"NUMBA_NUM_THREADS": "1"}
HOSTILE_TITLES = ["NA", "Ca$h $ale", "<b>Up</b>", "=1+1", "표적", "<script>alert(1)</script>"]


def solve_exercises(study):
    for name in CHAPTERS:
        notebook = study.read(name)
        for number, cell in enumerate(notebook.cells):
            if "exercise" in cell.metadata.get("tags", []):
                later = notebook.cells[number:]
                solution = next(one for one in later if "solution" in one.metadata.get("tags", []))
                cell.source = re.search(r"```python\n(.*?)```", solution.source, re.S)[1]
        study.save(name, notebook)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Dates, titles and solved exercises, outside git and in a path with spaces."""
    files = tmp_path_factory.mktemp("files")
    ratings = planted_frame(users=200, items=60, density=0.4)
    ratings = ratings.assign(user=[f"user{number}@example.org" for number in ratings["user"]])
    ratings.to_csv(files / "my ratings.csv", index=False)
    titles = catalogue_frame(sorted(ratings["item"].unique()))
    titles["title"] = [
        f"{title} {n}" if n else title for n in range(10) for title in HOSTILE_TITLES
    ]
    titles.to_csv(files / "titles.csv", index=False)
    study = StudyFolder.init(files / "a study", files / "my ratings.csv", files / "titles.csv")
    study.set("own_models", {"item_mean": {"class": "ItemMean", "shrinkage": 3}})
    study.set("coclustering", {"sizes": [2, 5], "ranks": [1, 2, 3], "active_user_ratings": 20})
    solve_exercises(study)
    study.first_run = study.flixlab("run", env=ONE_CORE)
    return study


@pytest.fixture(scope="session")
def sparse(tmp_path_factory):
    """No header, dates or titles, a scale below zero, many ids with one rating.

    The users' ids stand in the second column, so they are taken for the items.
    """
    files, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    single = {"user": range(100, 160), "item": rng.integers(101, 140, 60), "rating": 4}
    frame = pd.concat([planted_frame(users=25, items=30), pd.DataFrame(single)])
    pd.DataFrame(
        {
            "film": [f"m{number}" for number in frame["user"]],
            "person": [f"k{number}.example.org" for number in frame["item"]],
            "rating": (frame["rating"] - 3) * 5 + rng.normal(0, 0.7, len(frame)).round(2),
        }
    ).to_csv(files / "bare.csv", index=False, header=False)
    study = StudyFolder.init(files / "study", files / "bare.csv")
    study.set("coclustering.sizes", [2, 5])
    study.first_run = study.flixlab("run", env=ONE_CORE)
    return study


@pytest.fixture(scope="session")
def viewed(tmp_path_factory):
    """A dated log of views, some of them repeated, split by time."""
    files = tmp_path_factory.mktemp("files")
    log = planted_frame(users=60, items=40).drop(columns="rating")
    log = log.assign(user=[f"user{number}@example.org" for number in log["user"]])
    pd.concat([log, log.head(50)]).to_csv(files / "views.csv", index=False)
    study = StudyFolder.init(files / "study", files / "views.csv")
    study.set("studies.own.split", "latest")
    study.first_run = study.flixlab("run")
    return study


@pytest.fixture
def study(finished, tmp_path):
    """A copy of the finished study, to change."""
    return StudyFolder(shutil.copytree(finished.root, tmp_path / "a copy"))
