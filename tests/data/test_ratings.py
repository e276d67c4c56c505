import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted, triples

from flixlab import Catalogue, FlixlabError, Ratings
from flixlab.data import ids
from flixlab.data.filters import filter_activity, sample_users
from flixlab.data.ratings import DUPLICATE

rows = st.lists(
    st.tuples(st.integers(0, 5), st.sampled_from("abcd"), st.integers(-2, 5)), min_size=1
)


@given(rows)
def test_the_last_rating_of_a_pair_stands_and_every_row_is_accounted_for(given_rows):
    ratings = triples(*given_rows)
    expected = {(user, item): rating for user, item, rating in given_rows}
    assert {(u, i): r for u, i, r in ratings.to_frame().itertuples(index=False)} == expected
    assert len(ratings) + ratings.dropped.get(DUPLICATE, 0) == len(given_rows)


def test_the_later_time_wins_over_the_later_row():
    frame = pd.DataFrame(
        {"user": 1, "item": 10, "rating": [5, 1], "timestamp": ["2021-01-01", "2020-01-01"]}
    )
    assert Ratings.from_frame(frame).values.tolist() == [5]


def test_empty_cells_are_dropped_and_counted():
    ratings = triples((1, 1, 4), (2, 1, None), (None, 1, 3))
    assert ratings.dropped == {"no rating": 1, "no user or item": 1}
    assert ratings.user_ids.tolist() == [1]
    assert ratings.scale == (4, 4)


@pytest.mark.parametrize("value", ["five", np.inf])
def test_a_rating_that_is_no_number_is_an_error(value):
    with pytest.raises(FlixlabError, match=f"Row 1.*{value}"):
        triples((1, 1, 4), (2, 1, value))


def test_ratings_outside_a_stated_scale_are_an_error():
    with pytest.raises(FlixlabError, match="outside the scale"):
        triples((1, 1, 8), scale=(1, 5))


def test_zero_is_stored():
    assert triples((7, 1, 0), (8, 1, 3)).by_item.nnz == 2


def test_an_id_is_its_text():
    ratings = triples(("007", 1, 3), ("7", 1, 4), (7, 2, 5))
    assert ratings.user_ids.tolist() == ["007", "7"]
    assert ids.lookup(ratings.user_ids, [7, 8]).tolist() == [1, -1]
    assert ids.lookup(ratings.item_ids, ["2", "02", 1.0, None]).tolist() == [1, -1, 0, -1]


def test_the_filter_repeats_until_both_limits_hold():
    ratings = triples((1, 1, 3), (1, 2, 3), (2, 1, 3), (2, 2, 3), (3, 2, 3), (3, 3, 3))
    assert len(filter_activity(ratings, 2, 2, repeat=False)) == 5
    core = filter_activity(ratings, 2, 2)
    assert core.user_ids.tolist() == [1, 2]
    assert core.dropped == {"item has under 2 ratings": 1, "user has under 2 ratings": 1}


def test_a_sample_keeps_whole_users():
    ratings = planted()
    sample = sample_users(ratings, 10, seed=3)
    assert sample.n_users == 10
    assert np.array_equal(
        sample.user_counts, ratings.user_counts[ratings.user_ids.isin(sample.user_ids)]
    )


def test_a_catalogue_follows_the_order_asked_for():
    frame = pd.DataFrame(
        {"item": ["1", "2"], "title": ["NA", "Up"], "year": [None, 2009], "genres": ["A|B", None]}
    )
    catalogue = Catalogue.from_frame(frame)
    assert catalogue.labels([2, 3, 1]) == ["Up (2009)", "Item 3", "NA"]
    assert catalogue.select([2, 3, 1]).genre_table().to_numpy().tolist() == [[0, 0], [0, 0], [1, 1]]
