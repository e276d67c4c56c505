from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted, triples

from flixlab import FlixlabError
from flixlab.data.splits import TEST, Split, make_splits, split_folds, split_latest, split_per_user
from flixlab.errors import CannotAnswer

RATINGS = planted()


@given(
    st.sampled_from(["per_user", "random", "latest", "date"]),
    st.floats(0.05, 0.4),
    st.integers(0, 99),
)
def test_parts_cover_the_ratings_once_in_the_shares_asked_for(method, share, seed):
    split = make_splits(RATINGS, method, 1, share, 0.1, seed)[0]
    keys = np.concatenate(
        [part.pair_keys() for part in (split.train, split.validation, split.test)]
    )
    assert np.array_equal(np.sort(keys), np.sort(RATINGS.pair_keys()))
    assert len(split.test) / len(RATINGS) == pytest.approx(share, abs=0.015)
    assert len(split.validation) / len(RATINGS) == pytest.approx(0.1, abs=0.015)
    assert split.fingerprint == make_splits(RATINGS, method, 1, share, 0.1, seed)[0].fingerprint


def test_each_user_gives_their_share_and_keeps_a_rating():
    split = split_per_user(RATINGS, 0.45, 0.45)
    assert split.train.user_counts.all()
    assert np.abs(split.test.user_counts - 0.45 * RATINGS.user_counts).max() <= 1
    assert split.fingerprint != split_per_user(RATINGS, 0.45, 0.45, seed=1).fingerprint


def test_latest_holds_out_the_end_of_each_history():
    split = split_latest(RATINGS, 0.2, 0.2)
    known, test = (
        part.to_frame().groupby("user")["timestamp"] for part in (split.known, split.test)
    )
    assert (known.max()[test.min().index] <= test.min()).all()


@pytest.mark.parametrize("step", [1, 10**18])
def test_latest_orders_tied_and_undated_ratings_as_a_full_sort_does(step):
    times = (np.random.default_rng(1).integers(-3, 4, len(RATINGS)) * step).astype("M8[s]")
    times[::3] = np.datetime64("NaT")
    ratings = replace(RATINGS, timestamps=times).take(RATINGS.users > 0)
    part = split_latest(ratings, 0.3, 0.4, seed=5).part
    draws = np.random.default_rng(5).random(2 * ratings.n_users + len(ratings))[-len(ratings) :]
    order = np.lexsort((draws, ratings.timestamps.view(np.int64), ratings.users))
    assert (np.diff(3 * ratings.users[order] + part[order]) >= 0).all()


def test_an_overlap_is_found_across_blocks(monkeypatch):
    monkeypatch.setattr("flixlab.data.splits.BLOCK", 1)
    twice = RATINGS.take(np.array([0, 1, 1]))
    Split.of(twice, np.array([True, False, False]))
    with pytest.raises(FlixlabError, match="two parts"):
        Split.of(twice, np.array([False, False, True]))


def test_one_date_divides_everyone():
    split = make_splits(RATINGS, "date", 1, 0.2, 0.2)[0]
    assert split.train.timestamps.max() < split.validation.timestamps.min()
    assert split.validation.timestamps.max() < split.test.timestamps.min()


def test_each_rating_is_tested_in_one_fold():
    folds = split_folds(RATINGS, 4)
    assert (sum(fold.part == TEST for fold in folds) == 1).all()
    assert all(len(fold.validation) for fold in folds)


def test_a_pair_in_two_parts_is_refused():
    repeated = triples((1, 1, 3), (1, 2, 4)).take(np.array([0, 1, 0]))
    with pytest.raises(FlixlabError, match="two parts"):
        Split(repeated, np.array([0, 0, TEST], np.int8), "given")


def test_a_split_by_time_needs_dates():
    with pytest.raises(CannotAnswer, match="no dates"):
        split_latest(RATINGS.without_times())


def test_leave_one_out_holds_out_each_users_last_rating_and_the_one_before():
    (split,) = make_splits(RATINGS, "leave_one_out")
    times = split.ratings.to_frame().assign(part=split.part).groupby(["part", "user"])["timestamp"]
    assert (times.size()[1] == 1).all() and (times.size()[2] == 1).all()
    assert (times.max()[0] <= times.max()[1]).all() and (times.max()[1] <= times.max()[2]).all()


def test_repeats_differ_and_no_other_seed_shares_one():
    prints = [
        one.fingerprint for seed in (0, 1) for one in make_splits(RATINGS, repeats=3, seed=seed)
    ]
    assert len(set(prints)) == 6
