import numpy as np
import pytest
from synthetic import catalogue_of, planted, triples

from flixlab import create_model
from flixlab.data.datasets import load_ratings
from flixlab.data.splits import split_given, split_per_user
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.experiments.surprise_study import lists
from flixlab.experiments.surprise_study.cross_validation import CrossValidation
from flixlab.experiments.surprise_study.grid import GridSearch
from flixlab.models.knn.model import LIKE_SURPRISE


def test_each_rating_is_predicted_from_the_other_folds_only():
    ratings = triples((1, 1, 1), (1, 2, 2), (2, 1, 3), (2, 2, 6))
    folds = CrossValidation(
        ratings, {"mean": ("bias", {"user_shrinkage": 1e9, "item_shrinkage": 1e9})}, 4
    )
    assert folds.predictions["mean"] == pytest.approx([11 / 3, 10 / 3, 3, 2])
    assert folds.table.loc[0, ["best_fold", "worst_fold"]].tolist() == pytest.approx(
        [0, 4], abs=1e-6
    )


def test_the_grid_measures_changes_from_the_defaults():
    split = split_per_user(planted(), 0.2, 0)
    holdout = Holdout(split.train, split.test)
    table = GridSearch(holdout).table
    defaults = rmse(split.test.values, holdout.predict("surprise_svd", {}))
    assert table["change"].to_numpy() == pytest.approx(table["rmse"].to_numpy() - defaults)


def test_the_example_list_names_titles_and_no_user():
    ratings = planted()
    shown = lists.example_list(create_model("bias").fit(ratings), catalogue_of(ratings))
    assert shown.columns.tolist() == ["rank", "title", "predicted_rating", "raters"]
    assert len(shown) == 10 and shown["title"].str.startswith("Film").all()


def test_list_quality_at_each_length():
    model = create_model("bias").fit(planted())
    third = model.recommend([1], 3)[2:]
    table = lists.quality({"bias": model}, third).set_index(["metric", "k"])["value"]
    assert table["recall"].tolist() == [0, 1, 1, 1]
    assert table["precision"].tolist() == pytest.approx([0, 1 / 5, 1 / 10, 1 / 20])
    assert table["map", 10] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("kind", "settings", "published"),
    [
        ("surprise_svd", {}, 0.934),
        ("sgd_mf", {}, 0.934),
        ("surprise_svdpp", {}, 0.919),
        ("surprise_nmf", {}, 0.963),
        ("user_knn", LIKE_SURPRISE["KNNBasic"], 0.980),
        ("user_knn", LIKE_SURPRISE["KNNWithMeans"], 0.951),
        ("user_knn", LIKE_SURPRISE["KNNBaseline"], 0.931),
        ("cocluster", {"scheme": 5, "row_clusters": 3, "column_clusters": 3}, 0.963),
        ("bias", {}, 0.944),
    ],
)
def test_surprises_published_table(mirror, tmp_path, kind, settings, published):
    folds = CrossValidation(load_ratings("ml-100k", tmp_path), {kind: (kind, settings)}, 5)
    assert folds.table.at[0, "rmse"] == pytest.approx(published, abs=0.005)


def mean_rmse(split, kind, seeds):
    seeded = [{"seed": seed} for seed in range(seeds)]
    predicted = Holdout(split.known, split.test).predict_each(kind, seeded)
    return rmse(split.test.values, predicted)


def test_our_descent_is_as_good_as_surprises_on_u1_to_u5(mirror, tmp_path):
    ratings = load_ratings("ml-100k", tmp_path)
    block = np.arange(len(ratings)) // 20_000
    splits = [split_given(ratings, block == number, 0) for number in range(5)]
    # A seed alone moves one split's RMSE by about 0.0015, so compare means.
    theirs = [mean_rmse(split, "surprise_svd", 3) for split in splits]
    ours = [mean_rmse(split, "sgd_mf", 10) for split in splits]
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.002)
    assert theirs[0] == pytest.approx(0.9515, abs=0.003)


def test_our_descent_is_as_good_as_surprises_on_the_prize_sample(mirror, tmp_path):
    split = split_per_user(load_ratings("netflix-prize", tmp_path), 0.1, 0)
    theirs = mean_rmse(split, "surprise_svd", 1)
    assert theirs == pytest.approx(0.901, abs=0.005)
    assert mean_rmse(split, "sgd_mf", 1) < theirs + 0.002
