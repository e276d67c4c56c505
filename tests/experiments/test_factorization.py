import numpy as np
import pandas as pd
import pytest
from synthetic import planted, planted_frame, triples

from flixlab import Catalogue, Ratings, create_model
from flixlab.data.filters import filter_activity
from flixlab.data.splits import split_per_user
from flixlab.errors import CannotAnswer
from flixlab.evaluation.claims import Verdict
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.experiments.factorization import article, claims, learning
from flixlab.experiments.factorization.activity import Sweep
from flixlab.experiments.factorization.article import Replication
from flixlab.experiments.factorization.cold_start import ColdStart
from flixlab.experiments.factorization.meaning import Axes, principal_axes


def holdout_of(ratings):
    split = split_per_user(ratings, 0.2, 0)
    return Holdout(split.train, split.test)


def test_the_recipe_takes_the_articles_step():
    p, q, recipe = np.array([0.3, 0.9]), np.array([0.7, 0.2]), article.recipe(2)
    moved, _ = learning.one_step(p, q, 4, recipe["learning_rate"], recipe["regularization"])
    assert moved == pytest.approx(p + 0.002 * (2 * (4 - p @ q) * q - 0.02 * p))


def test_a_cut_is_the_activity_filter_and_its_mask_finds_the_same_ratings():
    study = Replication(planted(), 5, [0.5])
    whole, cut = study.cuts
    assert len(whole.split.ratings) == len(study.ratings)
    kept = filter_activity(study.ratings, cut.min_user_ratings, cut.min_item_ratings, repeat=False)
    pd.testing.assert_frame_equal(cut.split.ratings.to_frame(), kept.to_frame())
    assert np.array_equal(whole.split.test.pair_keys()[cut.scored], cut.split.test.pair_keys())


@pytest.mark.parametrize(("noisy", "verdict"), [("light", Verdict.HOLDS), ("heavy", Verdict.FAILS)])
def test_the_filters_verdict_follows_who_is_hard_to_predict(noisy, verdict):
    frame = planted_frame(users=200, items=80)
    light = frame["user"] > 60
    frame = frame[~light | (frame.index % 3 == 0)].copy()
    scrambled = (frame["user"] > 60) == (noisy == "light")
    frame.loc[scrambled, "rating"] = np.random.default_rng(0).choice([1, 5], scrambled.sum())
    sweep = Sweep(Replication(Ratings.from_frame(frame), 5, [0.75]))
    row = claims.judge_filter(sweep, "planted")
    before, after = sweep.table.query("model == 'sgd_mf'")["rmse"]
    assert row["ours"] == pytest.approx(after - before)
    assert row["verdict"] == verdict


def test_the_digit_is_judged_only_on_a_table_like_the_articles(monkeypatch):
    ratings = planted(users=300, items=100)
    sweep = Sweep(Replication(ratings, 5, [0.5]))
    unlike = claims.judge_digit(sweep, ratings, "planted")
    assert unlike["verdict"] == Verdict.UNTESTABLE and unlike["ours"] > 0
    sizes = {"MIN_USER_RATINGS": 1, "MIN_ITEM_RATINGS": 1, "USERS": 300, "ITEMS": 100}
    for name, value in sizes.items():
        monkeypatch.setattr(article, name, value)
    assert claims.judge_digit(sweep, ratings, "planted")["verdict"] == Verdict.FAILS


@pytest.mark.parametrize("users", [3, 40])
def test_every_claim_has_a_row_when_users_have_one_rating_each(users):
    ratings = triples(*[(user, user % 7, 1 + user % 5) for user in range(users)])
    study = Replication(ratings, 5, [0.5])
    rows = [
        claims.judge_digit(Sweep(study), ratings, ""),
        claims.judge_ordering(study, ""),
        claims.judge_filter(Sweep(study), ""),
    ]
    assert {row["id"]: row["verdict"] for row in rows} == dict.fromkeys(
        ["E1", "E2", "E3"], Verdict.UNTESTABLE
    )


def test_each_rung_of_the_ladder_is_compared_with_the_one_before():
    holdout = holdout_of(planted())
    tuned = create_model("sgd_mf", factors=3, epochs=50).settings
    table = learning.ladder(holdout, 10, tuned, 0)
    assert table["change"][1:].to_numpy() == pytest.approx(np.diff(table["rmse"]))
    expected = rmse(holdout.held_out.values, holdout.predict("sgd_mf", tuned))
    assert table["rmse"].iloc[-1] == pytest.approx(expected)


@pytest.mark.parametrize("side", ["user", "item"])
def test_cold_start_hides_all_but_a_few_ratings_of_the_chosen(side):
    holdout = holdout_of(planted(users=150, items=100))
    cold = ColdStart(holdout, side, {"factors": 4})
    expected = getattr(holdout.train, f"{side}_counts").copy()
    for known in cold.steps:
        expected[cold.chosen] = known
        assert np.array_equal(getattr(cold.training(known), f"{side}_counts"), expected)
    assert np.isin(cold.training(2).pair_keys(), cold.training(5).pair_keys()).all()
    assert cold.gain.high < 0


def test_principal_axes_are_those_of_the_dense_products():
    model = create_model("sgd_mf", factors=6, epochs=60).fit(planted())
    places, shares = principal_axes(model, np.arange(50))
    products = model.user_factors_.astype(float) @ model.item_factors_.T
    products -= products.mean(axis=0)
    _, strengths, right = np.linalg.svd(products - products.mean(axis=1, keepdims=True))
    assert np.abs(right[:4] @ places.to_numpy()) == pytest.approx(np.eye(4), abs=1e-4)
    assert shares == pytest.approx(strengths[:4] ** 2 / np.sum(strengths**2))


def test_a_planted_taste_is_found_in_the_genres():
    users, items = np.divmod(np.arange(1200), 20)
    frame = pd.DataFrame({"user": users, "item": items, "rating": 1 + 4 * ((users + items) % 2)})
    films = pd.DataFrame({"item": range(20), "genres": ["Horror", "Romance"] * 10})
    fits = [create_model("sgd_mf", factors=4, seed=seed).fit(frame) for seed in (0, 1)]
    axes = Axes(*fits, Catalogue.from_frame(films))
    assert axes.genres[1].abs().min() > 0.99
    assert axes.table["recurs"][0] > 0.99
    with pytest.raises(CannotAnswer, match="genres"):
        Axes(*fits, None).genre_figure()
