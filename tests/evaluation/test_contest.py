from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from synthetic import planted

from flixlab.data.splits import TEST, Split, split_per_user
from flixlab.errors import Diverged
from flixlab.evaluation.contest import Contest
from flixlab.evaluation.entry import Entry
from flixlab.evaluation.leaderboard import Leaderboard
from flixlab.evaluation.tuning import tune
from flixlab.models.baselines import Bias

SPLIT = split_per_user(planted())


@dataclass(kw_only=True)
class Unscalable(Bias):
    max_study_ratings = 600


def test_tuning_finds_a_planted_optimum_and_respects_fixed_settings():
    def loss(settings):
        shrinkage = settings.get("user_shrinkage", 15)
        if shrinkage > 20:
            raise Diverged
        return abs(np.log(shrinkage / 3))

    settings, trials = tune(Bias, loss, 30, {"item_shrinkage": 7})
    assert trials == 30
    assert settings == {"user_shrinkage": pytest.approx(3, rel=0.2), "item_shrinkage": 7}


def test_the_defaults_win_unless_a_trial_beats_them():
    assert tune(Bias, len, 5, {}).settings == {}


def test_an_entry_from_another_process_is_the_same(monkeypatch):
    monkeypatch.setattr(Bias, "max_study_ratings", 600)
    contest, terms = Contest(SPLIT), ("small", "bias", 3, {})
    finish = contest.start(*terms)
    here, there = contest.enter(*terms), finish()
    assert (there.max_ratings, there.fingerprint) == (600, SPLIT.fingerprint)
    assert there.settings == here.settings
    pd.testing.assert_frame_equal(there.predictions, here.predictions)
    pd.testing.assert_frame_equal(there.model.recommend([1, 2]), here.model.recommend([1, 2]))


def test_a_failure_in_another_process_keeps_its_message():
    finish = Contest(SPLIT).start("sgd_mf", "sgd_mf", 0, {"learning_rate": 50})
    with pytest.raises(Diverged, match="Lower learning_rate"):
        finish()


@pytest.mark.parametrize("name", ["bias", "sgd_mf", "ease"])
def test_test_ratings_change_no_setting_and_no_prediction(name):
    values = np.where(SPLIT.part == TEST, 6 - SPLIT.ratings.values, SPLIT.ratings.values)
    flipped = Split(replace(SPLIT.ratings, values=values), SPLIT.part, SPLIT.method)
    first, second = (Contest(split).enter(name, name, 4, {}) for split in (SPLIT, flipped))
    assert first.settings == second.settings
    pd.testing.assert_frame_equal(first.model.recommend([1, 2]), second.model.recommend([1, 2]))
    if first.predictions is not None:
        assert np.array_equal(first.predicted, second.predicted)


def test_a_sampled_model_is_marked_and_never_ranked(tmp_path):
    contest = Contest(SPLIT)
    for name, kind in [("global_mean", "global_mean"), ("bias", "bias"), ("small", Unscalable)]:
        contest.enter(name, kind, 0, {}).save(tmp_path / name)
    board = Leaderboard([Entry.load(folder) for folder in sorted(tmp_path.iterdir())], contest)
    table = board.table.set_index("model")
    assert table["rank"].dropna().to_dict() == {"bias": 1, "global_mean": 2}
    assert table.loc["small", "ran_on"].startswith("a sample of")
    expected = np.sqrt(np.mean((SPLIT.test.values - SPLIT.known.mean) ** 2))
    assert table.loc["global_mean", "rmse"] == pytest.approx(expected)
    assert board.differences("rmse")[["model", "against"]].to_numpy().tolist() == [
        ["global_mean", "bias"]
    ]
