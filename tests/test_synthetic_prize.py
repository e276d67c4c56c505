import numpy as np
import pytest

from benchmarks.synthetic import NOISE, PRIZE_RATINGS, shape, write_ratings
from flixlab import FlixlabError, create_model, read_ratings
from flixlab.data.splits import split_per_user


def test_the_full_size_is_the_prizes():
    assert shape(PRIZE_RATINGS) == (480_189, 17_770)


@pytest.mark.parametrize("size", [1_000, 30_001])
def test_the_file_reads_back_with_every_rating_user_and_film(tmp_path, size):
    ratings = read_ratings(write_ratings(tmp_path, size))
    assert (len(ratings), ratings.n_users, ratings.n_items) == (size, *shape(size))
    assert np.unique(ratings.values).tolist() == [1, 2, 3, 4, 5]
    assert ratings.timestamps.min() >= np.datetime64("1999-11-11")
    assert ratings.timestamps.max() <= np.datetime64("2005-12-31")


def test_the_seed_decides_the_bytes(tmp_path):
    first, again, other = (write_ratings(tmp_path, 2_000, seed).read_bytes() for seed in (0, 0, 1))
    assert first == again != other


def test_the_ratings_are_skewed_and_hold_more_than_biases(tmp_path):
    ratings = read_ratings(write_ratings(tmp_path, 200_000))
    assert ratings.item_counts.mean() > 3 * np.median(ratings.item_counts)
    assert ratings.user_counts.mean() > 1.3 * np.median(ratings.user_counts)
    split = split_per_user(ratings, validation=0)
    mean, bias, tastes = (
        np.std(create_model(name).fit(split.train).predict(split.test) - split.test.values)
        for name in ("global_mean", "bias", "item_knn")
    )
    assert NOISE < tastes < bias - 0.02 < mean - 0.1


def test_too_few_ratings_are_refused(tmp_path):
    with pytest.raises(FlixlabError, match="1,000 ratings or more"):
        write_ratings(tmp_path, 10)
