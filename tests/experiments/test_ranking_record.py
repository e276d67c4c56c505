"""The protocol of the top-ten record."""

import numpy as np
import pytest
from synthetic import planted

from flixlab.data.datasets import load_ratings
from flixlab.experiments.records.ranking import compare_with_ease, ranking_split


def test_the_protocol_keeps_a_core_of_likes_and_the_verdict_follows_the_figures():
    ratings = planted(users=150, items=80, density=0.6)
    split = ranking_split(ratings)
    kept = split.ratings.to_frame().merge(ratings.to_frame(), on=["user", "item"])
    assert (kept["rating_x"] == 1).all() and (kept["rating_y"] >= 4).all()
    assert min(split.ratings.user_counts.min(), split.ratings.item_counts.min()) >= 10
    assert len(split.test) / len(split.ratings) == pytest.approx(0.2, abs=0.01)
    record = compare_with_ease(split)
    assert record["target"] == pytest.approx(1.03 * record["peer"])
    assert record["reached"] == (record["ours"] >= record["target"])
    assert record["low"] < record["ours"] < record["high"]


def test_the_real_core_has_the_expected_size(mirror, tmp_path):
    likes = ranking_split(load_ratings("ml-1m-undated", tmp_path)).ratings
    assert np.array_equal([len(likes), likes.n_users, likes.n_items], [571_531, 5_949, 2_810])
