from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import catalogue_of, planted, planted_frame

from flixlab import Catalogue, Ratings, create_model
from flixlab.data.splits import split_per_user, split_random
from flixlab.errors import CannotAnswer
from flixlab.evaluation.metrics import rmse
from flixlab.experiments.neighbours import claims, clusters, distances
from flixlab.experiments.overlap import if_overlapping
from flixlab.reporting.style import to_svg


@pytest.fixture(scope="module")
def trial():
    """Users differ far more in generosity than in anything else."""
    frame = planted_frame(users=150)
    frame["rating"] += frame["user"] * 7 % 31
    return distances.DistanceTrial.run(split_per_user(Ratings.from_frame(frame)), 40)


def test_z_scores_help_where_generosity_differs(trial):
    assert len(trial.table()) == 24
    assert len(trial.effects()) == 12
    assert claims.judge_z_scores(trial, "")["verdict"] == "holds"


@pytest.mark.parametrize(
    ("unweighted", "worst", "verdict"),
    [(1, 1, "holds"), (0.5, 1, "does not hold"), (1, 0.5, "does not hold")],
)
def test_b2_needs_both_of_its_parts(trial, unweighted, worst, verdict):
    def error(variant):
        size = worst if variant.distance == trial.ranking[-1] else 0.5
        return size if variant.weighted else size * unweighted * 2

    predicted = {v: trial.test.held_out.values + error(v) for v in trial.predicted}
    assert claims.judge_weights(replace(trial, predicted=predicted), "")["verdict"] == verdict


def test_the_ladder_runs_from_the_article_to_the_defaults(trial):
    errors, held_out = trial.ladder()["rmse"], trial.test.held_out
    published = trial.predicted[distances.Variant("euclidean")]
    assert errors.iloc[0] == rmse(held_out.values, published)
    assert errors.iloc[-2] == rmse(held_out.values, trial.test.predict("user_knn", {}))
    assert errors.iloc[-1] == rmse(held_out.values, trial.test.predict("item_knn", {}))


def test_genre_clusters_win_where_genres_decide():
    users, items = np.nonzero(np.random.default_rng(0).random((60, 40)) < 0.6)
    frame = pd.DataFrame({"user": users, "item": items, "rating": 5 - 4 * ((users + items) % 2)})
    films = Catalogue.from_frame(pd.DataFrame({"item": range(30), "genres": ["A", "B"] * 15}))
    split = split_per_user(Ratings.from_frame(frame))
    genres = clusters.GenreTrial.run(split, films, 2)
    assert genres.chosen.startswith("tastes")
    assert claims.judge_genres(genres, "")["verdict"] == "holds"
    assert genres.coverage == pytest.approx(np.mean(split.known.items < 30))
    assert genres.members()["users"].sum() == 60
    assert "of 60 in the tree" in to_svg(genres.dendrogram())


def test_kmeans_pools_five_seeds(monkeypatch):
    monkeypatch.setattr(clusters, "KMEANS_SIZES", [4])
    split = split_per_user(planted())
    models = [create_model("kmeans", clusters=4, seed=seed) for seed in range(5)]
    *pooled, biases = (
        m.fit(split.train).predict(split.validation) for m in [*models, create_model("bias")]
    )
    expected = rmse(split.validation.values, pooled) - rmse(split.validation.values, biases)
    assert clusters.kmeans_sizes(split)["less_biases"].item() == pytest.approx(expected)


def test_no_genres():
    split = split_per_user(planted())
    with pytest.raises(CannotAnswer, match="genres"):
        clusters.GenreTrial.run(split, Catalogue.from_frame(pd.DataFrame({"item": [101]})), 2)


@pytest.mark.filterwarnings("error")
def test_users_with_one_rating_each_settle_nothing():
    ratings = Ratings.from_frame(planted_frame().drop_duplicates("user"))
    split = split_random(ratings)
    lonely = distances.DistanceTrial.run(split, 40)
    genres = clusters.GenreTrial.run(split, catalogue_of(ratings), 2)
    to_svg(genres.dendrogram())
    for row in (claims.judge_z_scores(lonely, ""), claims.judge_genres(genres, "")):
        assert if_overlapping(split, row)["verdict"] == "can't be tested on this data"
        assert if_overlapping(split_per_user(planted()), row) is row
