import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import linalg
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale, scale
from synthetic import triples

from flixlab.errors import CannotAnswer
from flixlab.titles.decomposition import svd_by_eigenvectors
from flixlab.titles.tiers import MAJORITY, NORMALISED, RAW, classify_tiers, tier_limits
from flixlab.titles.trp import rating_points, rating_summary, trp_score, viewing_share


@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-3, 3)))
def test_the_eigenvector_route_agrees_with_scipy(matrix):
    parts, reference = svd_by_eigenvectors(matrix), linalg.svdvals(matrix)
    rank = np.linalg.matrix_rank(matrix)
    assert parts.values == pytest.approx(reference[:rank])
    assert parts.left.T @ parts.left == pytest.approx(np.eye(rank), abs=1e-8)
    for kept in range(rank + 1):
        error = np.linalg.norm(matrix - parts.truncated(kept))
        assert error == pytest.approx(np.linalg.norm(reference[kept:]), abs=1e-8)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_score_is_the_first_principal_component_and_rises_with_the_audience(sign):
    rng = np.random.default_rng(0)
    indicators = pd.DataFrame(sign * (rng.normal(size=(50, 1)) + rng.normal(size=(50, 3))))
    pca = PCA(1).fit(scale(indicators))
    component = pca.transform(scale(indicators))[:, 0] * np.sign(pca.components_[0, 0])
    ranked = trp_score(indicators * [1, 1000, 0.01])
    assert ranked.scores.to_numpy() == pytest.approx(minmax_scale(component, (0, 100)), abs=1e-6)
    assert ranked.explained == pytest.approx(pca.explained_variance_ratio_[0])


def test_a_constant_indicator_is_left_out():
    indicators = pd.DataFrame({"count": [80, 80, 80], "score": [60, 80, 65]})
    assert trp_score(indicators).scores.tolist() == pytest.approx([0, 100, 25])
    with pytest.raises(CannotAnswer, match="same figures"):
        trp_score(indicators[["count"]])


def test_the_bayesian_average_shrinks_to_the_mean():
    summary = rating_summary(triples((1, "a", 5), (2, "a", 4), (1, "b", 0)))
    assert summary["audience"].tolist() == [2, 1]
    assert summary["bayesian_average"].tolist() == pytest.approx([39 / 12, 30 / 11])


def test_rating_points_and_share():
    assert rating_points(pd.Series([30, 5]), 200).tolist() == [15, 2.5]
    assert viewing_share(pd.Series([60, 20])).tolist() == [75, 25]


def test_tied_audiences_merge_tiers():
    assert tier_limits(pd.Series(range(1, 10)), 3).tolist() == [3, 6]
    assert tier_limits(pd.Series([1] * 8 + [9]), 3).tolist() == [1]
    with pytest.raises(CannotAnswer, match="same audience"):
        tier_limits(pd.Series([80] * 9), 3)


@pytest.fixture
def titles():
    rng = np.random.default_rng(0)
    signal = rng.random(400)
    return pd.DataFrame(
        {"signal": signal, "noise": 1e4 * rng.random(400), "unknown": np.nan, "audience": signal}
    )


def test_normalising_rescues_a_swamped_feature(titles):
    guesses = classify_tiers(titles[:300], titles[300:])
    accuracy = guesses.eq(guesses["tier"], axis=0).mean()
    assert accuracy[NORMALISED] > 0.9
    assert max(accuracy[RAW], accuracy[MAJORITY]) < 0.5


def test_a_guess_depends_on_no_test_audience_and_no_other_test_title(titles):
    altered = titles[300:].assign(audience=0.0)
    altered.loc[399, "signal"] = 1e6
    before, after = (classify_tiers(titles[:300], test) for test in (titles[300:], altered))
    assert before.drop(columns="tier")[:-1].equals(after.drop(columns="tier")[:-1])
