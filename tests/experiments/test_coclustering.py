from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import planted, planted_frame, triples

from flixlab import Ratings
from flixlab.data.splits import TEST, split_per_user, split_random
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import Estimate
from flixlab.experiments.coclustering import claims, figures, grid, local, picture
from flixlab.reporting.style import to_svg


@pytest.fixture(scope="module")
def population():
    return grid.Population("all users", split_per_user(planted(users=150, noise=0.7)), [8, 2])


def test_shared_starts_give_the_results_of_separate_fits(population):
    assert population.table().shape == (24, 2)
    for cell in list(population.tried)[::5]:
        alone = population.validation.predict("cocluster", cell.settings)
        assert population.tried[cell][0] == pytest.approx(alone, abs=1e-6)


def test_each_start_is_computed_once_for_each_seed(population, monkeypatch):
    calls, original = [], grid.starting_clusters
    monkeypatch.setattr(grid, "starting_clusters", lambda *a: calls.append(a[1:]) or original(*a))
    cells = [grid.Cell(scheme, "euclidean", 3, "spectral") for scheme in (2, 5, 5)]
    predicted = grid.predict_cells(population.test, cells, [0, 1])
    assert sorted(calls) == [("spectral", (3, 3), 0), ("spectral", (3, 3), 1)]
    assert [rows.shape for rows in predicted.values()] == [(2, len(population.split.test))] * 2


def test_test_ratings_choose_nothing(population):
    split = population.split
    values = np.where(split.part == TEST, 6 - split.ratings.values, split.ratings.values)
    other = replace(population, split=replace(split, ratings=replace(split.ratings, values=values)))
    assert other.scores.equals(population.scores)


def test_active_users(population):
    counts = population.split.ratings.user_counts
    assert len(population.active(18).split.ratings) == counts[counts >= 18].sum()
    with pytest.raises(CannotAnswer, match="100 ratings"):
        population.active(100)


def test_verdicts_on_planted_ratings(population):
    finals = claims.Finals(population, "made up")
    assert finals.judge_overfitting()["verdict"] == "holds"
    assert finals.judge_best(like_theirs=False)["verdict"] == "holds"
    mean = claims.judge_mean(population, "", like_theirs=False)
    assert mean["verdict"] == "can't be tested on this data"
    one_size = claims.Finals(replace(population, sizes=[2]), "")
    assert one_size.judge_overfitting()["verdict"] == "can't be tested on this data"


@pytest.mark.parametrize(("stretch", "verdict"), [(0.5, "holds"), (3, "does not hold")])
def test_the_published_digits_are_tested_on_like_data(stretch, verdict):
    frame = planted_frame()
    split = split_per_user(Ratings.from_frame(frame.assign(rating=frame["rating"] * stretch)))
    population = grid.Population("", split, [2])
    assert claims.Finals(population, "").judge_best(like_theirs=True)["verdict"] == verdict
    assert claims.judge_mean(population, "", like_theirs=True)["verdict"] == "does not hold"


@pytest.mark.parametrize(
    ("effect", "alike", "no_help"),
    [
        (Estimate(0, -0.002, 0.002), "holds", "holds"),
        (Estimate(0.02, 0.01, 0.03), "does not hold", "holds"),
        (Estimate(-0.02, -0.03, -0.01), "does not hold", "does not hold"),
        (Estimate(0, -0.02, 0.02), "inconclusive", "inconclusive"),
    ],
)
def test_the_rules_for_divergences_and_starts(population, monkeypatch, effect, alike, no_help):
    monkeypatch.setattr(claims.Finals, "_effect", lambda self, **change: effect)
    finals = claims.Finals(population, "")
    assert finals.judge_divergences()["verdict"] == alike
    assert finals.judge_start()["verdict"] == no_help


def test_local_svd_is_chosen_on_validation_and_must_help_on_both_kinds_of_block(population):
    trial = local.LocalTrial.run(population, [3, 1])
    errors, outcomes = trial.table().drop("no SVD"), trial.outcomes()
    for outcome in outcomes:
        chosen = errors.loc[str(outcome.rank), f"{outcome.blocks}, scheme {outcome.scheme}"]
        assert chosen == errors.filter(like=outcome.blocks).min(axis=None)
    assert "8×8 blocks" in to_svg(figures.rank_curves(trial))
    better, worse = Estimate(-0.02, -0.03, -0.01), Estimate(0.02, 0.01, 0.03)
    for second, verdict in ((better, "holds"), (worse, "does not hold")):
        pair = [outcomes[0]._replace(effect=better), outcomes[1]._replace(effect=second)]
        assert claims.Finals(population, "").judge_local_svd(pair)["verdict"] == verdict


def test_bins_hold_means_and_hide_small_counts():
    rows = [(u, i, 1 + u // 7 + 2 * (i // 7)) for u in range(14) for i in range(14)]
    diagonal = [row for row in rows if row[2] in (1, 4) or row[:2] in ((0, 13), (13, 0))]
    order = np.arange(14)
    table = picture.binned_means(triples(*diagonal), order, order[::-1])
    np.testing.assert_array_equal(table, [[np.nan, 1], [4, np.nan]])


def test_the_picture_of_perfect_blocks():
    users, items = np.nonzero(np.ones((20, 20)))
    frame = pd.DataFrame({"user": users, "item": items, "rating": 1 + users % 2 + 2 * (items % 2)})
    assert "100%" in picture.reordered_matrix(Ratings.from_frame(frame)).get_suptitle()
    with pytest.raises(CannotAnswer, match="alike"):
        picture.reordered_matrix(Ratings.from_frame(frame.assign(rating=3)))


@pytest.mark.filterwarnings("error")
def test_users_with_one_rating_each():
    split = split_random(Ratings.from_frame(planted_frame().drop_duplicates("user")))
    lonely = grid.Population("all users", split, [2, 25])
    assert lonely.scores.to_numpy() == pytest.approx(lonely.biases_rmse)
    assert [o.effect.value for o in local.LocalTrial.run(lonely, [1, 10]).outcomes()] == [0, 0]
    assert "scheme 6" in to_svg(figures.grid_curves(lonely))
