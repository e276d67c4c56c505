import json
import math
import threading

import numpy as np
import pandas as pd
import pytest

from benchmarks import document, inputs, speed
from benchmarks.bench import Bench
from benchmarks.quality import best_unseen, ndcg_of
from benchmarks.search import Search
from benchmarks.worker import WATCH_SECONDS, Task, timed, tune_task, watched
from benchmarks.works import WORKS
from flixlab.evaluation import list_metrics
from flixlab.reporting.site.speed import US, read_speed


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "reports", tmp_path, quick=True)


def learner(settings):
    """The loss falls with epochs × rate, and too high a rate raises its floor."""
    epochs, rate = settings["epochs"], settings["rate"]
    return 1 / (epochs * rate) + max(rate - 1, 0), float(epochs)


def test_the_search_trades_a_higher_rate_for_fewer_epochs():
    chosen = Search(learner, {"epochs": 64, "rate": 0.25}).quickest(goal=0.1, budget=60)
    assert chosen.settings == {"epochs": 10, "rate": 1.0}


def test_a_tool_that_cannot_reach_the_goal_gets_its_most_accurate_settings():
    chosen = Search(learner, {"epochs": 8, "rate": 0.25}).quickest(goal=0, budget=60)
    assert chosen.settings == {"epochs": 200, "rate": 1.0}


def test_the_search_leaves_a_start_that_diverges():
    def run(settings):
        return (math.nan, 1) if settings["rate"] > 1 else learner(settings)

    assert Search(run, {"epochs": 20, "rate": 1.2}).quickest(0.1, 60).loss <= 0.1


def test_a_spent_budget_ends_the_search():
    search = Search(learner, {"epochs": 64, "rate": 0.25})
    search.quickest(goal=0.1, budget=0)
    assert len(search.trials) == 1


def test_the_goal_is_the_first_peers_best_less_the_margin():
    def prepare(epochs):
        return Task(lambda: 0.5 - abs(epochs - 8) / 100, quality=float)

    options = {"margin": 0.001, "sign": -1, "budget": 60, "compiles": False}
    first = tune_task(prepare, {"epochs": 3}, None, **options)
    assert first["goal"] == pytest.approx(0.499)
    assert (first["reached"], json.loads(first["settings"])) == (True, {"epochs": 8})
    assert not tune_task(prepare, {"epochs": 3}, 0.6, **options)["reached"]


def test_a_deadlocked_attempt_is_repeated_and_not_timed(monkeypatch):
    monkeypatch.setattr("time.process_time", lambda: 0.0)  # Other tests leave busy threads.
    never = threading.Event()
    attempts = [lambda: None, never.wait]
    _, seconds = timed(lambda: watched(attempts.pop()))
    never.set()
    assert not attempts and seconds < WATCH_SECONDS


def test_the_search_sees_no_test_rating(bench):
    def pairs(validation, part):
        data = np.load(inputs.data_file(bench, inputs.SYNTHETIC, validation))
        return set(zip(data[f"{part}_users"], data[f"{part}_items"], strict=True))

    fitted, scored = pairs(True, "train"), pairs(True, "test")
    assert scored and not fitted & scored
    assert fitted | scored == pairs(False, "train")
    assert not pairs(False, "test") & (fitted | scored)


def test_the_peers_ndcg_is_the_librarys():
    rng = np.random.default_rng(0)
    part = rng.choice(3, (30, 40), p=[0.5, 0.25, 0.25])
    part[0] = 0
    data = {"shape": part.shape}
    for code, name in ((1, "train"), (2, "test")):
        data[f"{name}_users"], data[f"{name}_items"] = np.nonzero(part == code)
    scores = rng.random(part.shape)
    expected = np.argsort(np.where(part == 1, 1, -scores))[:, :10]
    users, ranks = np.indices(expected.shape).reshape(2, -1)
    lists = pd.DataFrame({"user": users, "rank": ranks + 1, "item": expected.ravel()})
    wanted = pd.DataFrame({"user": data["test_users"], "item": data["test_items"]})
    ours = list_metrics(lists, wanted)["ndcg"].mean()
    assert ndcg_of(best_unseen(scores, data), data) == pytest.approx(ours)


def record(bench, work, missed_goal=(), **tools):
    """Save a work from each tool's seconds and quality. None is a failure."""
    measured = {
        tool: {"seconds": pair[0], "quality": pair[1], "note": ""} if pair else {}
        for tool, pair in tools.items()
    }
    measured[US] |= {"first_call_seconds": 4.0}
    chosen = {tool: {"reached": tool not in missed_goal} for tool in tools}
    rows = speed.result_rows(WORKS[work], measured, chosen)
    bench.save("speed/speed_cost.csv", [{"work": work, **row} for row in rows], key="work")
    return read_speed(bench.reports)


def test_the_headline_uses_the_quickest_peer_that_reached_the_goal(bench):
    peers = {"LIBMF": (3, 0.85), "Cornac": (2, 0.9), "cmfrec": None, "Surprise": (90, 0.85)}
    record(bench, "sgd_mf-1m", ["Cornac"], flixlab=(1, 0.85), **peers)
    record(bench, "rank_blend", flixlab=(4, None))
    result = record(bench, "ials", flixlab=(1, 0.34), irspack=(7, 0.33))
    assert list(result.summary["strongest_peer"]) == ["LIBMF", "irspack"]
    assert result.headline.startswith("In 1 of 2 jobs, flixlab is at least 5 times")
    assert "smallest lead is 3.0 times, and the median 5.0" in result.headline
    assert "slower than the peer in 1 of" in result.headline
    assert list(result.targets["outcome"]) == ["missed", "met", "met"]


@pytest.mark.parametrize(("quality", "missed_goal"), [(0.33, []), (0.34, [US])])
def test_speed_at_a_lower_quality_is_a_miss(bench, quality, missed_goal):
    result = record(bench, "ials", missed_goal, flixlab=(1, quality), irspack=(9, 0.34))
    assert result.headline.startswith("In 0 of 1 jobs")
    assert "in 1 more at a lower one" in result.headline
    assert list(result.targets["outcome"]) == ["missed: lower quality"]


def test_a_rerun_keeps_the_order_of_the_rows(bench):
    for steps, seconds in (("bac", 1), ("db", 2)):
        bench.save("steps.csv", [{"step": step, "seconds": seconds} for step in steps], key="step")
    assert bench.saved("steps.csv").values.tolist() == [["b", 2], ["a", 1], ["c", 1], ["d", 2]]


def test_a_rerun_replaces_its_own_rows_and_an_earlier_releases(bench):
    bench.save("speed/speed_cost.csv", [{"work": "old", "tool": US, "seconds": 1}])
    assert read_speed(bench.reports) is None
    record(bench, "ease", flixlab=(1, 0.3), irspack=(2, 0.3))
    record(bench, "ials", flixlab=(1, 0.3), irspack=(2, 0.3))
    result = record(bench, "ials", flixlab=(1, 0.3), irspack=(6, 0.3))
    assert list(result.timings["work"]) == ["ease", "ease", "ials", "ials"]
    assert list(result.summary["speedup"]) == [2, 6]


def test_the_page_shows_what_was_measured_and_nothing_else(bench):
    record(bench, "ials", flixlab=(1, 0.34), irspack=(7, 0.33))
    about = dict.fromkeys(["cpu", "cores", "memory_gb", "system", "python"], "?")
    about |= {"versions": {"flixlab": "9"}, "peers": {"irspack": "8"}}
    (bench.reports / "speed" / "machine.json").write_text(json.dumps(about))
    page = document.with_current_figures(bench.reports)
    assert "| ials | irspack | 7 |" in page
    assert "flixlab 9. The peers: irspack 8." in page
    assert f"<!-- full_size -->\n\n{document.UNMEASURED}" in page
