"""popularity, ease, ials and rank_blend, against independent answers."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted, planted_frame, triples

from flixlab import Ratings, create_model, load_model, save_model
from flixlab.data.splits import split_per_user
from flixlab.errors import Diverged
from flixlab.evaluation.ranking import liked_pairs, list_metrics
from flixlab.models.ranking import network as rank_network
from flixlab.models.ranking import reranker
from flixlab.models.ranking.endorsements import endorsement_range, endorsements
from flixlab.models.top_n import SHORT_LIST, top_unseen

PERSONAL = ["ease", "ials", "rank_blend"]


def history(**ratings):
    return pd.DataFrame({"item": list(ratings), "rating": list(ratings.values())})


def dense_endorsements(ratings):
    return np.maximum(ratings.by_user.toarray().astype(float) * 2 / 5 - 1, 0)


def dense_ease(x, penalty, weights):
    """One ridge regression for each item, on all the others."""
    b = np.zeros((x.shape[1],) * 2)
    for item in range(len(b)):
        others = np.arange(len(b)) != item
        design = x[:, others].T * weights
        system = design @ x[:, others] + penalty * np.eye(len(b) - 1)
        b[others, item] = np.linalg.solve(system, design @ x[:, item])
    return b


def two_camps(values, scale=None):
    """Forty users like a1 to a4 and thirty like b1 to b4; each misses one film."""
    rows = [
        (f"{camp}{user}", f"{camp}{film}", values[(user + film) % len(values)])
        for camp, size in (("a", 40), ("b", 30))
        for user in range(size)
        for film in range(1, 5)
        if film != user % 4 + 1
    ]
    return triples(*rows, scale=scale)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 3, 4, 5], [0, 0, 0.2, 0.6, 1]),
        ([4, 5], [0.6, 1]),
        ([0, 1], [0, 1]),
        ([-1, 1], [0, 1]),
        ([-10, 0, 5, 10], [0, 0, 0.5, 1]),
        ([0, 0], [1, 1]),
        ([-2, -2], [1, 1]),
    ],
)
def test_endorsements_by_hand(values, expected):
    ratings = triples(*[(1, item, value) for item, value in enumerate(values)])
    assert endorsements(ratings.values, endorsement_range(ratings)) == pytest.approx(expected)


@given(st.lists(st.integers(-100, 100), min_size=1, max_size=8))
def test_the_best_rating_endorses_fully_and_order_is_kept(values):
    ratings = triples(*[(1, item, value) for item, value in enumerate(sorted(values))])
    weights = endorsements(ratings.values, endorsement_range(ratings))
    assert weights[-1] == 1 and weights[0] >= 0 and (np.diff(weights) >= 0).all()


@pytest.mark.parametrize("slip", [6, 55, -30])
def test_one_stray_value_does_not_decide_what_is_liked(slip):
    frame = planted_frame()
    frame.loc[0, "rating"] = slip
    assert endorsement_range(Ratings.from_frame(frame)) == (2.5, 5)


@pytest.mark.parametrize("n", [1, SHORT_LIST, SHORT_LIST + 1, 95, 100])
def test_short_and_long_lists_are_a_stable_sort_of_the_unseen(n):
    scores = np.random.default_rng(0).integers(-5, 5, (20, 100)).astype(np.float32)
    expected = 10 + np.argsort(-scores[:, 10:], kind="stable")[:, :n]
    starts = np.zeros(20, np.int32)
    columns, _ = top_unseen(scores, starts, starts + 10, np.arange(10, dtype=np.int32), n)
    assert np.array_equal(columns[:, :90], expected) and (columns[:, 90:] == -1).all()


def test_popularity_counts_endorsements_not_ratings():
    ratings = triples((1, "hated", 1), (2, "hated", 2), (3, "hated", 1), (1, "ok", 4), (2, "ok", 4))
    ratings = pd.concat([ratings.to_frame(), triples((3, "loved", 5)).to_frame()])
    listed = create_model("popularity").fit(ratings).recommend(["nobody"])
    assert listed["item"].tolist() == ["ok", "loved", "hated"]
    assert listed["score"].tolist() == pytest.approx([1.2, 1, 0])


@pytest.mark.parametrize(("users", "through_users"), [(80, False), (20, True)])
@pytest.mark.parametrize("damping", [0, 0.5])
def test_both_forms_of_ease_are_a_ridge_regression_for_each_item(users, through_users, damping):
    ratings = planted(users=users)
    model = create_model("ease", penalty=3, activity_damping=damping).fit(ratings)
    assert model.through_users_ == through_users
    x = dense_endorsements(ratings)
    counts = (x > 0).sum(axis=1)
    weights = np.maximum(counts, 1.0) ** -damping
    expected = x @ dense_ease(x, 3, weights * counts.sum() / (weights @ counts))
    assert model._scores(np.arange(users)) == pytest.approx(expected, abs=1e-4)
    first = ratings.take(ratings.users == 0).to_frame()
    assert model.scores_for(first).to_numpy() == pytest.approx(expected[0], abs=1e-4)


def test_a_capped_ease_is_ease_on_the_most_endorsed_items():
    ratings = planted()
    x = dense_endorsements(ratings)
    kept = np.argsort(-x.sum(axis=0))[:12]
    expected = np.zeros_like(x)
    expected[:, kept] = x[:, kept] @ dense_ease(x[:, kept], 3, 1)
    model = create_model("ease", penalty=3, max_size=12).fit(ratings)
    assert model._scores(np.arange(len(x))) == pytest.approx(expected, abs=1e-4)
    assert model.caveat == f"EASE on only 12 of {x.any(axis=0).sum()} liked items"


def test_a_blend_of_capped_members_says_so(monkeypatch):
    assert create_model("rank_blend").fit(planted()).caveat == ""
    monkeypatch.setattr(reranker, "MAX_EASE_SIZE", 12)
    assert "only 12 of" in create_model("rank_blend").fit(planted()).caveat


def test_ease_is_whole_past_4000_items_and_holds_one_matrix():
    pairs = np.arange(4100)
    frame = pd.DataFrame(
        {"user": np.r_[pairs, pairs], "item": np.r_[pairs, pairs ^ 1], "rating": 5}
    )
    create_model("ease").fit(planted())  # Compiling takes memory too.
    tracemalloc.start()
    model = create_model("ease").fit(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.caveat == ""
    assert model.recommend_for(pd.DataFrame({"item": [4098], "rating": 5}))["item"][0] == 4099
    assert peak < 1.2 * model.weights_.nbytes


def test_a_singular_ease_names_the_penalty():
    twins = triples(*[(user, item, 5) for user in range(4) for item in range(2)])
    with pytest.raises(Diverged, match="penalty"):
        create_model("ease", penalty=1e-30).fit(twins)


def test_ials_folds_a_trained_user_in_where_training_put_them():
    ratings = planted()
    model = create_model("ials", factors=4, regularization=1, epochs=100).fit(ratings)
    trained = model._scores(np.array([0]))[0]
    assert trained.max() > 0.5
    folded = model.scores_for(ratings.take(ratings.users == 0).to_frame())
    assert folded.to_numpy() == pytest.approx(trained, abs=0.01)


@pytest.mark.parametrize("name", PERSONAL)
@pytest.mark.parametrize(
    ("values", "scale"), [([1], None), ([4, 5], None), ([-2], (-10, 10)), ([70, 100], (0, 100))]
)
def test_a_taste_is_found_on_any_scale(name, values, scale):
    model = create_model(name).fit(two_camps(values, scale))
    listed = model.recommend_for(history(b1=values[0], b2=values[0]), n=2)
    assert sorted(listed["item"]) == ["b3", "b4"]


@pytest.mark.parametrize("name", PERSONAL)
def test_a_low_rating_endorses_nothing(name):
    model = create_model(name).fit(two_camps([5], (1, 5)))
    listed = model.recommend_for(history(b1=1, b2=2), n=4)
    assert sorted(listed["item"]) == ["a1", "a2", "a3", "a4"]


def test_the_networks_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((3, 4), 4, 4)]
    features, listed = rng.normal(size=(2, 5, 3)), np.arange(5) < [[5], [3]]
    targets = np.array([[1, 0, 0.5, 0, 0], [0, 1, 0, 0, 0]])

    def loss():
        scores = rank_network.network_scores(layers, features)
        totals = np.log((np.exp(scores) * listed).sum(axis=1, keepdims=True))
        return (targets * (totals - scores)).sum() / 2

    slopes = rank_network.gradients(layers, features, listed, targets)
    for layer, slope in zip(layers, slopes, strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-6
            assert (loss() - before) / 1e-6 == pytest.approx(slope[place], abs=1e-4)
            layer[place] -= 1e-6


@pytest.fixture(scope="module")
def taught():
    """Enough ratings for the network, from users who each keep to one of six shelves."""
    rng = np.random.default_rng(0)
    own_shelf = np.arange(400)[:, None] % 6 == np.arange(120) % 6
    user, item = np.nonzero(rng.random(own_shelf.shape) < np.where(own_shelf, 0.6, 0.04))
    frame = pd.DataFrame({"user": user, "item": item, "rating": rng.integers(4, 6, len(user))})
    split = split_per_user(Ratings.from_frame(frame, (1, 5)), 0.2, 0)
    return split, create_model("rank_blend", shortlist=30, steps=300).fit(split.train)


def test_a_taught_blend_finds_the_planted_shelves(taught):
    split, blend = taught
    liked = liked_pairs(split.test)
    popular = create_model("popularity").fit(split.train)
    ours, theirs = (
        list_metrics(model.recommend(liked["user"].unique()), liked)["ndcg"].mean()
        for model in (blend, popular)
    )
    assert blend.layers_
    assert ours > 4 * theirs


def test_a_taught_blend_lists_past_its_shortlist_and_survives_saving(taught, tmp_path):
    _, blend = taught
    save_model(blend, tmp_path / "blend.npz")
    loaded = load_model(tmp_path / "blend.npz")
    for seen in (0, 3, 110, 120):
        told = pd.DataFrame({"item": np.arange(seen), "rating": 5})
        listed = blend.recommend_for(told, n=120)
        assert sorted(listed["item"]) == list(range(seen, 120))
        assert listed.equals(loaded.recommend_for(told, n=120))
