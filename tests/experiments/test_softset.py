import numpy as np
import pandas as pd
import pytest
from synthetic import catalogue_of, planted

from flixlab import Catalogue
from flixlab.data.datasets import load_catalogue, load_ratings
from flixlab.errors import CannotAnswer
from flixlab.experiments.softset import claims
from flixlab.experiments.softset.as_printed import run_as_printed
from flixlab.experiments.softset.duel import CEILING, KNN, NO_THRESHOLD, SOFT_SET, Duel
from flixlab.experiments.softset.tastes import OWN, PACKAGED, Tastes

UNTESTABLE = "can't be tested on this data"


def listing(*rows):
    frame = pd.DataFrame(rows, columns=["title", "genres", "age_rating", "director"])
    return Catalogue.from_frame(frame.assign(item=frame.index, type="Show"))


def test_the_printed_listing_finds_the_wrong_title_and_then_the_wrong_row():
    titles = listing(
        ("Up", "Drama", "R", None),
        ("Up Again", "Drama", "R", "Lee"),
        ("Jokes", "Comedy", "G", "Lee"),
        ("More Jokes", "Comedy", "G", "Lee"),
        ("Tears", "Drama", "R", "Lee"),
    )
    printed = run_as_printed(Duel(titles, length=1), "up")
    assert printed[:4] == (4, "Up Again", 1, "Jokes")
    assert printed.accuracy.to_dict() == pytest.approx({KNN: 100 / 3, SOFT_SET: 100})
    with pytest.raises(CannotAnswer, match="IndexError"):
        run_as_printed(Duel(titles), "Tears")


@pytest.mark.parametrize(
    ("ages", "interval", "verdict"),
    [("RR", (100 / 3, 100 / 3), "holds"), ("RG", (0, 100 / 3), "inconclusive")],
)
def test_one_query_is_judged_over_the_orders_of_ties(ages, interval, verdict):
    # KNN takes "Crime Drama" for the two genres, and lists it first; Jaccard sees nothing shared.
    titles = listing(
        ("Breaking Bad", "Crime|Drama", "R", None),
        ("Decoy", "Crime Drama", "R", None),
        *((f"Near {age}", "Crime|Drama|War", age, None) for age in ages),
    )
    row = claims.judge_one_query(Duel(titles, length=1))
    expected = [gain - 100 / 9 for gain in interval]
    assert [row["low"], row["high"]] == pytest.approx(expected)
    assert row["verdict"] == verdict


def test_with_genres_alone_the_soft_set_is_not_judged_by_its_own_score():
    ratings = planted()
    films = catalogue_of(ratings)
    duel = Duel(films)
    tastes = Tastes(duel, ratings, films)
    assert claims.judge_one_query(duel)["verdict"] == UNTESTABLE
    assert claims.judge_in_general(duel, tastes)["measure"].startswith("Co-liking")
    assert tastes.most_rated() == ratings.item_counts.argmax()


def test_without_genres_both_claims_have_a_row():
    ratings = planted()
    films = Catalogue.from_frame(pd.DataFrame({"item": ratings.item_ids}))
    duel = Duel(films)
    rows = [
        claims.judge_one_query(duel),
        claims.judge_in_general(duel, Tastes(duel, ratings, films)),
    ]
    assert [row["verdict"] for row in rows] == [UNTESTABLE] * 2


def test_the_printed_listing_on_netflix(mirror, tmp_path):
    printed = run_as_printed(Duel(load_catalogue("netflix-titles", tmp_path)), "Breaking Bad")
    assert printed[:4] == (
        5332,
        "El Camino: A Breaking Bad Movie",
        3428,
        "Albion: The Enchanted Stallion",
    )


def test_every_netflix_title_as_the_query(mirror, tmp_path):
    duel = Duel(load_catalogue("netflix-titles", tmp_path))
    means = duel.every_title.mean()[[KNN, NO_THRESHOLD, CEILING]]
    assert means.tolist() == pytest.approx([78.9, 79.0, 98.2], abs=0.1)
    assert duel.share_with_twins() == pytest.approx(0.92, abs=0.005)


def test_netflix_titles_take_their_fans_from_movielens(mirror, tmp_path):
    ratings = load_ratings("netflix-prize", tmp_path)
    rated = load_catalogue("netflix-prize", tmp_path).select(ratings.item_ids)
    tastes = Tastes(Duel(load_catalogue("netflix-titles", tmp_path)), ratings, rated)
    # A plainer match of title and year finds 69 and 767.
    assert np.allclose(tastes.coverage[[OWN, PACKAGED]], [69, 767], rtol=0.05)
    assert tastes.source == PACKAGED
