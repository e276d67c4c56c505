"""The whole pipeline, on tiny synthetic studies."""

import json

import nbformat
import numpy as np
import pandas as pd
import pytest
from study_folder import StudyFolder, run, stages_run
from synthetic import planted_frame

from flixlab.evaluation.claims import Verdict
from flixlab.models.registry import MODELS

CLAIMS = "A1 A2 A3 B1 B2 B3 C1 C2 D1 D2 D3 D4 D5 D6 E1 E2 E3"


def test_a_run_ends_with_the_path_of_the_report(finished):
    assert finished.first_run.splitlines()[-1] == f"Report: {finished.reports / 'index.html'}"
    assert len(list(finished.reports.glob("own/notebooks/*.html"))) == 11
    assert not any(str(finished.root).encode() in text for text in finished.report_bytes().values())


def test_every_claim_has_a_verdict(finished):
    claims = finished.table("claims")
    assert " ".join(claims["id"]) == CLAIMS
    assert set(claims["verdict"]) <= set(Verdict)


def test_every_model_is_compared_and_so_is_the_example_of_ones_own(finished):
    board = finished.table("10_comparison/leaderboard").set_index("model")
    assert set(board.index) == {*MODELS, "item_mean"}
    own = board.loc["item_mean"]
    assert own["rmse_low"] < own["rmse"] < own["rmse_high"]
    assert own["rmse"] < board.loc["global_mean", "rmse"]


def test_dvc_shows_the_metrics(finished):
    shown = json.loads(finished.dvc("metrics", "show", "--json"))
    metrics = shown[""]["data"]["reports/metrics/own.json"]["data"]
    board = finished.table("10_comparison/leaderboard").set_index("model")
    assert metrics["rmse"]["bias"] == pytest.approx(board.loc["bias", "rmse"], abs=1e-4)


def test_nothing_reruns_when_nothing_changed(study):
    assert stages_run(study.flixlab("run")) == []


@pytest.mark.parametrize("where", ["here", "on a cluster"])
def test_a_full_rerun_gives_the_same_bytes(study, finished, where, request):
    if where == "on a cluster":
        study.set("scheduler", request.getfixturevalue("scheduler"))
    assert len(stages_run(study.dvc("repro", "--force"))) == 15
    first, second = finished.report_bytes(costs=False), study.report_bytes(costs=False)
    assert first.keys() == second.keys()
    assert [name for name in first if first[name] != second[name]] == []


def test_a_change_reruns_only_its_stage_and_those_after(study):
    study.set("coclustering.sizes", [2, 3])
    study.set("models.cocluster", {"row_clusters": 4, "column_clusters": 7})
    expected = ["settings", "07_coclustering", "10_comparison", "report", "paper"]
    assert stages_run(study.dvc("repro")) == expected


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("coclustering.sises", [2], "coclustering.sises"),
        ("preprocessing.test", 1.5, "preprocessing.test"),
        ("models.sgd_mf", {"factros": 3}, "factros"),
        ("own_models.item_mean.class", "Missing", "Missing"),
        ("studies.own.ratings", "absent.csv", "absent.csv"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_lost(study, key, value, named):
    before = study.report_bytes()
    study.set(key, value)
    message = study.flixlab("run", check=False)
    assert named in message and len(message.splitlines()) == 1
    assert named in study.dvc("repro", check=False)
    assert study.report_bytes() == before


def test_a_changed_ratings_file_is_read_again(study):
    before = study.report_bytes()
    with (study.root / "data/raw/my ratings.csv").open("a") as ratings:
        ratings.write("1,101,five,1500000000\n")
    assert "five" in study.dvc("repro", check=False)
    assert study.report_bytes() == before


def test_a_failing_notebook_is_named_with_its_cell_and_the_next_run_finishes(study):
    path = study.root / "notebooks/01_eda.ipynb"
    original, before = path.read_bytes(), study.report_bytes(costs=False)
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(3, nbformat.v4.new_code_cell("1 / 0"))
    nbformat.write(notebook, path)
    assert "01_eda.ipynb failed in cell 4 (1 / 0)" in study.flixlab("run", check=False)
    path.write_bytes(original)
    study.flixlab("run")
    assert study.report_bytes(costs=False) == before


def test_jupyter_leaves_the_reports_alone_and_results_of_another_split_are_refused(study):
    before = study.report_bytes()
    notebooks = study.root / "notebooks"
    run("jupyter", "execute", "02_preprocessing.ipynb", "10_comparison.ipynb", cwd=notebooks)
    assert study.report_bytes() == before
    study.set("seed", 1)
    study.flixlab("stage", "data")
    assert "different split" in study.flixlab("stage", "10_comparison", check=False)


def test_bare_ratings_run_and_say_what_they_cannot_answer(tmp_path):
    """Text ids, a scale below zero, no dates, no titles, and many users with one rating."""
    rng = np.random.default_rng(0)
    single = {"user": range(100, 160), "item": rng.integers(101, 140, 60), "rating": 4}
    frame = pd.concat([planted_frame(users=25, items=30), pd.DataFrame(single)])
    frame = frame.assign(user="u" + frame["user"].astype(str), item="m" + frame["item"].astype(str))
    frame["rating"] = (frame["rating"] - 3) * 5 + rng.normal(0, 0.7, len(frame)).round(2)
    frame.drop(columns="timestamp").to_csv(tmp_path / "bare.csv", index=False)
    study = StudyFolder.init(tmp_path / "study", "--ratings", tmp_path / "bare.csv")
    study.flixlab("run")
    page = (study.reports / "own/notebooks/01_eda.html").read_text(encoding="utf-8")
    assert "have no dates" in page and "have no genres" in page
    assert " ".join(study.table("claims")["id"]) == CLAIMS
