from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from synthetic import catalogue_frame, planted, triples

from flixlab import Catalogue
from flixlab.errors import CannotAnswer
from flixlab.titles import likeness
from flixlab.titles.co_liking import co_liking
from flixlab.titles.likeness import Likeness
from flixlab.titles.lists import best_matches, expected_quality, list_chances
from flixlab.titles.soft_set import SoftSet


def catalogue(**columns):
    return Catalogue.from_frame(pd.DataFrame(columns).rename_axis("item").reset_index())


def scoring(scores, threshold=-np.inf):
    return Likeness(lambda query: np.array(scores, float), np.arange(len(scores)), threshold)


def matrix(method):
    return np.array([method.to(query) for query in range(len(method.profiles))])


@pytest.fixture
def films():
    rng = np.random.default_rng(0)
    fields = {"type": rng.choice(["Film", "Show"], 60), "age_rating": rng.choice(["G", "R"], 60)}
    return Catalogue.from_frame(catalogue_frame(range(60)).assign(**fields))


def test_a_soft_set_maps_parameters_to_titles():
    houses = SoftSet.from_lists([["cheap", "wooden"], ["cheap"], ["green", "wooden", "cheap"], []])
    assert houses["wooden"] == {0, 2}
    choice = houses.parameters.get_indexer(["green", "wooden"])
    assert houses.table(np.arange(4), choice).to_numpy().tolist() == [
        [0, 1],
        [0, 0],
        [1, 1],
        [0, 0],
    ]
    assert houses.choice_values(choice).tolist() == [1, 0, 2, 0]
    assert houses.choice_values(choice, houses.rarity) == pytest.approx(np.log([2, 1, 8, 1]))
    assert houses.shared(0, 2) == ["wooden", "cheap"]


def test_attributes_become_parameters_and_gaps_do_not():
    titles = catalogue(genres=["Drama", None], year=[1999, None], cast=["Ann Lee, Bo,", None])
    parameters = SoftSet.of_attributes(titles).parameters.tolist()
    assert parameters == ["cast: Ann Lee", "cast: Bo", "decade: 1990s", "genre: Drama"]


def test_jaccard_and_accuracy_match_scipy(films):
    genres = films.genre_table().to_numpy()
    jaccard = 1 - cdist(genres, genres, "jaccard")
    same = sum(
        np.equal.outer(*[films.frame[name].to_numpy(object)] * 2).astype(int)
        for name in ("type", "age_rating")
    )
    assert matrix(likeness.genre_jaccard(films)) == pytest.approx(jaccard)
    assert matrix(likeness.paper_accuracy(films)) == pytest.approx(100 * (same + jaccard) / 3)


def test_cosine_matches_tfidf_of_every_row(films):
    vectors = TfidfVectorizer(stop_words="english").fit_transform(
        films.frame["genres"].map(" ".join)
    )
    assert matrix(likeness.tfidf_cosine(films)) == pytest.approx(cosine_similarity(vectors))


def test_genres_without_words_are_named_as_the_cause():
    with pytest.raises(CannotAnswer, match="no words"):
        likeness.tfidf_cosine(catalogue(genres=["A", "B|Other"]))


def test_only_a_gap_in_a_needed_field_drops_a_title():
    titles = catalogue(
        genres=["Drama", "Drama", None, "War"],
        age_rating=["R", None, "R", "G"],
        director=[None, "Lee", "Lee", None],
    )
    assert likeness.comparable(titles).frame.index.tolist() == [0, 3]


def test_a_list_leaves_out_the_query_even_when_an_earlier_title_ties_with_it():
    assert best_matches(scoring([1, 1, 0.2, 1]), 1, 5).tolist() == [0, 3, 2]
    assert best_matches(scoring([1, 1, 0.2, 1]), 1, 1, np.array([3, 2, 1, 0])).tolist() == [3]


def test_the_threshold_is_inclusive_and_an_empty_list_scores_zero():
    assert best_matches(scoring([1, 3 / 5, 0.5], 0.6), 0, 2).tolist() == [1]
    alone = scoring([1, 0.5, 0.5], 0.6)
    assert expected_quality(alone, scoring([9, 9, 9]), np.array([0]), 2).tolist() == [0]


@given(st.lists(st.integers(0, 2), min_size=2, max_size=5), st.integers(1, 5), st.integers(0, 2))
def test_chances_are_the_average_over_every_order_of_ties(scores, length, threshold):
    orders = list(permutations(range(1, len(scores))))
    listed = np.zeros(len(scores))
    for order in orders:
        best = sorted(order, key=lambda title: -scores[title])[:length]
        listed[[title for title in best if scores[title] >= threshold]] += 1
    assert list_chances(scoring(scores, threshold), 0, length) == pytest.approx(
        listed / len(orders)
    )


def test_titles_with_one_profile_share_their_result_rightly(films):
    queries, measure = np.arange(len(films)), likeness.paper_accuracy(films)
    weighted = likeness.choice_value(SoftSet.of_attributes(films), weighted=True)
    for method in (likeness.tfidf_cosine(films), weighted, likeness.chance(films)):
        one_by_one = [
            np.average(measure.to(query), weights=list_chances(method, query, 5))
            for query in queries
        ]
        assert expected_quality(method, measure, queries, 5) == pytest.approx(one_by_one)


def test_co_liking_is_the_cosine_of_fans():
    ratings = planted()
    table = ratings.to_frame().pivot(index="user", columns="item", values="rating")
    fans = table.gt(table.mean(axis=1), axis=0).to_numpy()
    titles, measure = co_liking(ratings, np.append(np.arange(ratings.n_items), -1))
    assert titles.tolist() == np.flatnonzero(fans.sum(axis=0) >= 5).tolist()
    assert matrix(measure) == pytest.approx(100 * cosine_similarity(fans[:, titles].T))


def test_users_with_one_rating_are_nobodys_fans():
    with pytest.raises(CannotAnswer, match="fans"):
        co_liking(triples((1, 10, 5), (2, 20, 4), (3, 30, 1)), np.arange(3))
