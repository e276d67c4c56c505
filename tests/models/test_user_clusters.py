import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score
from synthetic import catalogue_of, pairs, planted, triples

from flixlab import Catalogue, Ratings, create_model
from flixlab.errors import CannotAnswer
from flixlab.models.biases import Biases
from flixlab.models.clusters.genre_clusters import PROFILES, cut


def camps():
    """Even users love even films, which are comedies, and odd users odd films."""
    users, items = np.nonzero(np.random.default_rng(0).random((60, 40)) < 0.6)
    frame = pd.DataFrame({"user": users, "item": items, "rating": 5 - 4 * ((users + items) % 2)})
    films = pd.DataFrame({"item": range(40), "genres": ["Comedy", "Horror"] * 20})
    return Ratings.from_frame(frame), Catalogue.from_frame(films)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("kmeans", {}), ("genre_clusters", {"profile": "tastes", "tree_users": 15})],
)
def test_planted_camps_are_found(name, settings):
    model = create_model(name, clusters=2, shrinkage=0, **settings).fit(*camps())
    assert adjusted_rand_score(np.arange(60) % 2, model.user_clusters_) == 1
    liked = model.recommend_for(pd.DataFrame({"item": [0, 1, 2, 3], "rating": [1, 5, 1, 5]}))
    assert (liked["item"] % 2 == 1).all()


def test_kmeans_adds_the_clusters_shrunk_mean_residual():
    train = planted()
    model = create_model("kmeans", clusters=3, shrinkage=4).fit(train)
    estimate = Biases.fit(train).predict(train.users, train.items)
    residuals = pd.Series(train.values - estimate)
    cells = residuals.groupby([model.user_clusters_[train.users], train.items])
    expected = estimate + cells.transform("sum") / (cells.transform("size") + 4)
    assert model.predict(train) == pytest.approx(expected.clip(1, 5).to_numpy(), abs=1e-5)


def test_genre_clusters_by_hand():
    rows = [
        (1, "a", 2),
        (1, "b", 4),
        (2, "a", 1),
        (3, "c", 5),
        (3, "d", 3),
        (3, "e", 4),
        (3, "x", 1),
    ]
    genres = ["Crime", "Horror", "Crime|Horror", "Comedy", "Comedy|Horror", ""]
    films = Catalogue.from_frame(pd.DataFrame({"item": list("abcdex"), "genres": genres}))
    model = create_model("genre_clusters", normalise="none", shrinkage=0).fit(triples(*rows), films)
    values, fallback = model.predict_with_fallbacks(pairs((2, "c"), (3, "b"), (1, "x")))
    assert values[:2] == pytest.approx([(1.5 + 4) / 2, 4.5])
    assert fallback.tolist() == [False, False, True]


@pytest.mark.parametrize("clusters", [1, 2, 5, 30, 99])
def test_the_cut_matches_scipys_where_merges_only_rise(clusters):
    tree = linkage(np.random.default_rng(0).random((30, 3)), "ward")
    assert adjusted_rand_score(cut(tree, clusters), fcluster(tree, clusters, "maxclust")) == 1


def test_the_cut_follows_the_order_of_merges_where_a_later_one_is_lower():
    tree = linkage([[0, 0], [1, 0], [0.5, 0.9]], "centroid")
    assert tree[1, 2] < tree[0, 2]
    assert adjusted_rand_score(cut(tree, 2), [0, 0, 1]) == 1


@pytest.mark.parametrize("normalise", ["none", "zscore", "bias"])
@pytest.mark.parametrize(
    ("name", "settings"), [("kmeans", {}), *[("genre_clusters", {"profile": p}) for p in PROFILES]]
)
def test_a_newcomer_is_scored_like_a_user_with_the_same_ratings(name, settings, normalise):
    train = planted()
    model = create_model(name, clusters=5, normalise=normalise, **settings)
    listed = model.fit(train, catalogue_of(train)).recommend([3], n=50)
    folded = model.scores_for(train.to_frame().query("user == 3"))[listed["item"]]
    assert folded.to_numpy() == pytest.approx(listed["score"].to_numpy(), abs=1e-4)


@pytest.mark.parametrize("catalogue", [None, Catalogue.from_frame(pd.DataFrame({"item": [101]}))])
def test_no_genres_is_said(catalogue):
    with pytest.raises(CannotAnswer, match="genres"):
        create_model("genre_clusters").fit(planted(), catalogue)


@pytest.mark.parametrize("name", ["kmeans", "genre_clusters"])
def test_a_single_rating(name):
    train = triples((1, 1, 4))
    assert create_model(name).fit(train, catalogue_of(train)).predict(train) == pytest.approx(4)
