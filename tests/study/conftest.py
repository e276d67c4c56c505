import shutil

import pytest
from study_folder import StudyFolder
from synthetic import catalogue_frame, planted_frame

HOSTILE_TITLES = ["NA", "Ca$h $ale", "<b>Up</b>", "=1+1", "표적", "<script>alert(1)</script>"]


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A tiny study that has run once, outside git and in a path with spaces. Don't change it."""
    files = tmp_path_factory.mktemp("files")
    ratings = planted_frame(users=40, items=30, density=0.4)
    ratings.to_csv(files / "my ratings.csv", index=False)
    titles = catalogue_frame(sorted(ratings["item"].unique()))
    titles["title"] = [f"{title} {n}" if n else title for n in range(5) for title in HOSTILE_TITLES]
    titles.to_csv(files / "titles.csv", index=False)
    study = StudyFolder.init(
        files / "a study", "--ratings", files / "my ratings.csv", "--titles", files / "titles.csv"
    )
    study.set("own_models", {"item_mean": {"class": "ItemMean", "shrinkage": 3}})
    study.first_run = study.flixlab("run")
    return study


@pytest.fixture
def study(finished, tmp_path):
    """A copy of the finished study, to change."""
    return StudyFolder(shutil.copytree(finished.root, tmp_path / "a copy"))
