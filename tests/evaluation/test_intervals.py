import numpy as np
import pytest
from synthetic import triples

from flixlab.evaluation.claims import Verdict, all_of, is_negative, is_positive, is_within
from flixlab.evaluation.intervals import (
    Estimate,
    bootstrap,
    holm,
    mean_interval,
    rmse_difference,
    rmse_interval,
)


def test_the_interval_of_a_mean_matches_the_normal_one():
    values = np.random.default_rng(1).normal(2, 3, 3000)
    half = 1.96 * values.std() / np.sqrt(len(values))
    expected = [values.mean(), values.mean() - half, values.mean() + half]
    assert mean_interval(values)[:3] == pytest.approx(expected, abs=0.15 * half)
    assert bootstrap(lambda rows: values[rows].mean(), 3000)[:3] == pytest.approx(
        expected, abs=0.15 * half
    )


def test_users_are_resampled_whole():
    errors = np.random.default_rng(0).random(30)
    once = triples(*[(user, 0, 3) for user in range(30)])
    copied = triples(*[(user, item, 3) for user in range(30) for item in range(50)])
    expected = rmse_interval(once, 3 + errors)
    assert rmse_interval(copied, 3 + errors.repeat(50)) == pytest.approx(expected)


def test_pairing_finds_a_gap_that_separate_intervals_hide():
    test = triples(*[(user, 0, 3) for user in range(200)])
    errors = np.random.default_rng(0).random(200)
    better, worse = 3 + errors, 3.01 + errors
    assert rmse_interval(test, better).high > rmse_interval(test, worse).low
    gap = rmse_difference(test, better, worse)
    assert gap.high < 0 and gap.p < 0.001
    assert rmse_difference(test, better, better) == (0, 0, 0, 1)


def test_one_user_gives_no_interval():
    assert is_positive(mean_interval([3.0]), 0.1) is Verdict.INCONCLUSIVE


def test_holm_by_hand():
    assert holm([0.04, 0.005, 0.6, 0.03]) == pytest.approx([0.09, 0.02, 0.6, 0.09])


@pytest.mark.parametrize(
    ("low", "high", "positive", "negative", "within"),
    [
        (2, 3, "HOLDS", "FAILS", "FAILS"),
        (-3, -2, "FAILS", "HOLDS", "FAILS"),
        (-0.5, 0.5, "FAILS", "FAILS", "HOLDS"),
        (-0.5, 3, "INCONCLUSIVE", "INCONCLUSIVE", "INCONCLUSIVE"),
    ],
)
def test_verdict_rules(low, high, positive, negative, within):
    effect = Estimate((low + high) / 2, low, high)
    verdicts = [rule(effect, 1).name for rule in (is_positive, is_negative, is_within)]
    assert verdicts == [positive, negative, within]


def test_a_claim_is_as_weak_as_its_weakest_part():
    assert all_of(Verdict.HOLDS, Verdict.INCONCLUSIVE) is Verdict.INCONCLUSIVE
    assert all_of(Verdict.INCONCLUSIVE, Verdict.FAILS) is Verdict.FAILS
