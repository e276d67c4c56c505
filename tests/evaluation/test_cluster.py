"""Jobs on a real Dask scheduler with two worker processes, on loopback."""

import os

import numpy as np
import pytest
from distributed import LocalCluster
from synthetic import planted

from flixlab import FlixlabError
from flixlab.data.splits import split_per_user
from flixlab.evaluation.contest import Contest
from flixlab.evaluation.parallel import connect, run_jobs

CONTEST = Contest(split_per_user(planted()))
GRID = [{"factors": factors, "epochs": 5} for factors in range(1, 9)]


def test_a_cluster_tunes_to_the_same_settings(scheduler):
    local = CONTEST.tune("sgd_mf", 7, {})
    with connect(scheduler):
        assert CONTEST.tune("sgd_mf", 7, {}) == local
        assert os.getpid() not in run_jobs(lambda _: os.getpid(), range(4))
    assert run_jobs(lambda _: os.getpid(), [0]) == [os.getpid()]


def test_a_worker_killed_midway_changes_nothing(scheduler, tmp_path):
    killed = tmp_path / "killed"

    def predict(holdout, settings):
        if settings["factors"] == 5 and not killed.exists():
            killed.touch()
            os._exit(1)
        return holdout.predict("sgd_mf", settings)

    with connect(scheduler):
        remote = run_jobs(predict, GRID, CONTEST.validation)
    assert killed.exists()
    assert np.array_equal(remote, CONTEST.validation.predict_each("sgd_mf", GRID))


def test_a_scheduler_without_workers_is_a_clear_error():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, **options) as empty,
        pytest.raises(FlixlabError, match="No Dask"),
    ):
        connect(empty.scheduler_address, patience=0.3)
