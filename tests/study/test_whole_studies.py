"""The whole pipeline with the real notebooks, on tiny synthetic studies."""

import json
import re

import nbformat
import pytest
from study_folder import ROOT, run, stages_run

from flixlab.models.registry import MODELS
from flixlab.reporting.tables import read_csv
from flixlab.study.notebook_source import NotebookSource
from flixlab.study.settings import CHAPTERS

both_studies = pytest.mark.parametrize("which", ["finished", "sparse"])
every_study = pytest.mark.parametrize("which", ["finished", "sparse", "viewed"])


def unanswered(study):
    """Each chapter's reasons for the sections that it skipped."""
    tables = study.reports.glob("own/tables/*/unanswered.csv")
    return {path.parent.name: " ".join(read_csv(path)["reason"]) for path in tables}


def checks(study):
    """What each exercise's check showed."""
    for name in CHAPTERS:
        for cell in nbformat.read(study.reports / f"own/notebooks/{name}.ipynb", 4).cells:
            if "check" in cell.metadata.get("tags", []):
                yield name, json.dumps(cell.outputs)


def test_a_run_ends_with_its_findings_and_the_path_of_the_report(finished):
    assert finished.first_run.splitlines()[-1] == f"Report: {finished.reports / 'index.html'}"
    assert re.search(r"^- \w[\w ]*\. \w", finished.first_run, re.M)
    assert "dvc push" not in finished.first_run
    assert len(list(finished.reports.glob("own/notebooks/*.html"))) == len(CHAPTERS)


@every_study
def test_no_users_id_and_no_path_is_in_a_versioned_file(which, request):
    study = request.getfixturevalue(which)
    files = study.report_bytes() | {path: path.read_bytes() for path in study.root.rglob("*.lock")}
    for private in (b"example.org", str(study.root).encode()):
        assert [name for name, content in files.items() if private in content] == []


@both_studies
def test_every_claim_in_the_notebooks_reaches_the_ledger(which, request):
    code = [text for path in ROOT.glob("notebooks/*.ipynb") for text in NotebookSource(path).code]
    stated = re.findall(r'Claim\(\s*"(\w+)"', "\n".join(code))
    claims = request.getfixturevalue(which).table("claims")
    assert len(stated) > 15 and set(stated) <= set(claims["id"])
    assert claims["id"].is_unique and claims["verdict"].notna().all()


def test_every_model_is_compared_and_so_is_the_example_of_ones_own(finished):
    board = finished.table("11_comparison/leaderboard").set_index("model")
    assert set(board.index) == {*MODELS, "item_mean"}
    own = board.loc["item_mean"]
    assert own["rmse_low"] < own["rmse"] < own["rmse_high"]
    assert own["rmse"] < board.loc["global_mean", "rmse"]


def test_no_section_is_skipped_that_the_data_can_answer(finished):
    assert not re.search("no dates|no genres|memory", " ".join(unanswered(finished).values()))


def test_a_skipped_section_says_what_the_data_lacks(sparse):
    assert "no dates" in unanswered(sparse)["01_eda"]
    assert "no genres" in unanswered(sparse)["01_eda"]


def test_every_solution_passes_its_check(finished):
    solved = list(checks(finished))
    assert {name for name, _ in solved} == set(CHAPTERS) - {"12_your_recommendations"}
    assert [(name, shown) for name, shown in solved if "Correct" not in shown] == []


def test_no_stub_passes_its_check(sparse):
    assert [name for name, shown in checks(sparse) if "Correct" in shown] == []


def test_dvc_shows_the_metrics(finished):
    shown = json.loads(finished.dvc("metrics", "show", "--json"))
    metrics = shown[""]["data"]["reports/metrics/own.json"]["data"]
    board = finished.table("11_comparison/leaderboard").set_index("model")
    assert metrics["rmse"]["bias"] == pytest.approx(board.loc["bias", "rmse"], abs=1e-4)


def test_nothing_reruns_when_nothing_changed(study):
    assert stages_run(study.flixlab("run")) == []


def test_a_full_rerun_on_a_cluster_gives_the_same_bytes(study, finished, scheduler):
    study.set("scheduler", scheduler)
    ran = stages_run(study.dvc("repro", "--force"))
    assert set(ran) == {"data", *CHAPTERS, "own_models", "report", "paper"}
    first, second = finished.report_bytes(costs=False), study.report_bytes(costs=False)
    assert first.keys() == second.keys()
    assert [name for name in first if first[name] != second[name]] == []


def test_a_study_may_leave_chapters_out(study):
    study.set("studies.own.skip", ["01", "02", "09"])
    study.flixlab("run")
    assert [name for name in study.report_bytes() if re.search(r"/0[129]_", name)] == []
    compared = set(study.table("11_comparison/leaderboard")["model"])
    assert "sgd_mf" in compared and not {"bias", "bayes_mf"} & compared


def test_an_experiment_reruns_only_the_stages_that_read_its_setting(study):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run(*git, *command, cwd=study.root)
    (study.root / ".dvc/config.local").unlink()
    author = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
    }
    ran = set(stages_run(study.dvc("exp", "run", "-S", "models.sgd_mf.factors=50", env=author)))
    assert {"05_sgd_mf", "11_comparison", "report", "paper"} <= ran
    assert not {"data", "01_eda", "03_knn", "07_coclustering", "12_your_recommendations"} & ran
