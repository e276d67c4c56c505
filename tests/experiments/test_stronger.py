"""The ablation, the calibration table and the records' plumbing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import planted

from flixlab import FlixlabError, read_ratings
from flixlab.data.splits import split_folds, split_per_user
from flixlab.errors import CannotAnswer
from flixlab.evaluation.contest import Contest
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.experiments.records import holdouts, table
from flixlab.experiments.records.ratings import RATING_RECORDS, mean_rmse
from flixlab.experiments.stronger import ablation, calibration
from flixlab.reporting.tables import read_csv

QUICK = {"factors": 3, "sweeps": 30}


@pytest.fixture(scope="module")
def contest():
    return Contest(split_per_user(planted(users=150).without_times(), 0.2, 0.2))


def test_the_ablation_names_the_planted_part_and_skips_what_the_data_lacks(contest):
    parts = ablation.ablate(contest.validation, QUICK)
    assert not {"day offsets", "side features"} & set(parts["removed"])
    assert "without its factors" in " ".join(ablation.ablation_figure(parts).get_suptitle().split())
    assert ablation.describe_ablation(parts).startswith("Clearly useful: factors")
    with pytest.raises(CannotAnswer, match="no dates"):
        ablation.without_days(contest, contest.enter("bayes_mf", "bayes_mf", 0, QUICK))


def test_coverage_counts_the_ratings_inside(contest):
    model, held_out = contest.test.fit("bayes_mf", QUICK), contest.split.test
    covered = calibration.coverage(model, held_out).set_index("promised")
    ends = model.predict_interval(held_out, 0.8)
    inside = pd.Series(held_out.values).between(ends["low"], ends["high"])
    assert covered.loc[80, "inside"] == pytest.approx(100 * inside.mean())
    assert covered["width"].is_monotonic_increasing


def test_the_mean_over_splits_is_the_mean_of_their_rmses():
    splits = [Holdout(split.known, split.test) for split in split_folds(planted(), 2)]
    estimate = mean_rmse(splits, [splits[0].held_out.values + 1, splits[1].held_out.values - 3])
    assert estimate[:3] == pytest.approx((2, 2, 2))


def test_rows_run_apart_keep_each_other_and_their_order(contest, tmp_path, monkeypatch):
    for name in ("prize", "u1-no-days", "u1", "u1"):
        small = replace(RATING_RECORDS[name], load=lambda _: [contest.test], settings=QUICK)
        monkeypatch.setitem(table.RECORDS, name, small)
        table.run_record(name, tmp_path, tmp_path / "records")
    rows = read_csv(tmp_path / "records" / "records.csv")
    works = [RATING_RECORDS[name].work for name in ("u1", "u1-no-days", "prize")]
    assert rows["work"].tolist() == works
    assert read_csv(tmp_path / "records" / "cost.csv")["work"].tolist() == works
    expected = rmse(contest.split.test.values, contest.test.predict("blend", QUICK))
    assert rows["ours"].tolist() == pytest.approx([expected] * 3, abs=1e-6)
    assert rows["target"][2] == pytest.approx(0.94 * rows["peer"][2], abs=1e-5)
    assert rows["reached"][0] == (expected <= 0.868) and pd.isna(rows["reached"][1])


def test_records_are_chosen_by_name():
    assert table.choose_records(["prize", "u1"]) == ["u1", "prize"]
    assert table.choose_records([]) == list(table.RECORDS)
    with pytest.raises(FlixlabError, match="no record 'u9'"):
        table.choose_records(["u9"])


def test_u1_is_the_published_split(mirror, tmp_path):
    (split,) = holdouts.ml_100k(tmp_path, range(1, 2))
    for ours, name in ((split.train, "u1.base"), (split.held_out, "u1.test")):
        frame = ours.to_frame().sort_values(["user", "item"], ignore_index=True)
        pd.testing.assert_frame_equal(frame, read_ratings(mirror / "ml-100k" / name).to_frame())


def test_the_ml_1m_fold_is_myfms(mirror, tmp_path):
    rows = np.arange(1_000_209)
    np.random.RandomState(0).shuffle(rows)
    expected = pd.read_csv(mirror / "ml-1m" / "ratings.csv").iloc[np.sort(rows[:100_021]), :3]
    (split,) = holdouts.ml_1m(tmp_path)
    assert np.array_equal(split.held_out.to_frame(), expected)
