import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from notebook_code import definitions
from synthetic import planted, planted_frame

from flixlab import Ratings, create_model
from flixlab.data.splits import split_per_user
from flixlab.errors import Diverged
from flixlab.evaluation.metrics import rmse
from flixlab.models.sgd.blocks import Grid
from flixlab.models.sgd.kernel import padded_rows, run_epoch


def grid_of(ratings, seed=0):
    return Grid.of(ratings, ratings.values, np.random.default_rng(seed))


def cell(grid, row, column):
    return grid.visits[grid.bounds[row, column] : grid.bounds[row, column + 1]]


def check_grid(ratings):
    grid = grid_of(ratings)
    visited = grid.visits.tolist()
    expected = zip(ratings.users, grid.item_rows[ratings.items], ratings.values, strict=True)
    assert sorted(visited) == sorted(expected)
    assert sorted(grid.item_rows) == list(range(ratings.n_items))
    bands = len(grid.bounds)
    assert np.diff(grid.bounds).sum() == len(ratings)
    for diagonal in range(bands):
        cells = [cell(grid, band, (band + diagonal) % bands) for band in range(bands)]
        for side in ("user", "item"):
            owned = np.concatenate([np.unique(visits[side]) for visits in cells])
            assert len(owned) == len(set(owned))
    return bands


@given(st.sets(st.tuples(st.integers(0, 80), st.integers(0, 12)), min_size=1, max_size=200))
def test_the_grid_holds_each_rating_once_and_its_diagonals_share_nothing(cells):
    frame = pd.DataFrame(sorted(cells), columns=["user", "item"])
    check_grid(Ratings.from_frame(frame.assign(rating=np.arange(len(frame)))))


def test_more_ratings_make_a_finer_grid():
    assert check_grid(planted(users=700, items=300)) == 4


@pytest.mark.parametrize("factors", [1, 8, 21, 100])
def test_an_epoch_equals_the_notebooks_steps_in_the_same_order(factors):
    ratings, rng = planted(users=20, items=9), np.random.default_rng(0)
    grid, rate, penalty, mean = grid_of(ratings), 0.03, 0.1, ratings.mean
    p, q = padded_rows(ratings.n_users, factors), padded_rows(ratings.n_items, factors)
    for rows in (p, q):
        rows[:, :factors] = rng.normal(0, 0.2, (len(rows), factors))
    cells = [cell(grid, band, (band + diagonal) % 2) for diagonal in (1, 0) for band in (0, 1)]
    plain = p.astype(float), q.astype(float)
    predict = definitions("05_sgd_mf").sgd(np.concatenate(cells).tolist(), *plain, 1, rate, penalty)
    b_u, b_i = np.zeros(len(p), np.float32), np.zeros(len(q), np.float32)
    numbers = np.float32([mean, rate, rate, penalty])
    run_epoch(grid.visits, grid.bounds, np.array([1, 0]), p, q, b_u, b_i, *numbers)
    assert np.vstack([p, q]) == pytest.approx(np.vstack(plain), abs=1e-5)
    expected = predict(*np.indices((len(p), len(q))))
    assert mean + b_u[:, None] + b_i + p @ q.T == pytest.approx(expected, abs=1e-5)


def test_the_result_does_not_depend_on_the_threads():
    script = """
import numba, numpy as np, synthetic, flixlab
ratings, found = synthetic.planted(users=700, items=300), []
for threads in (1, 3):
    numba.set_num_threads(threads)
    found.append(flixlab.create_model("sgd_mf", epochs=3).fit(ratings).predict(ratings))
assert np.array_equal(*found)
"""
    environment = os.environ | {"NUMBA_NUM_THREADS": "3"}
    tests = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=tests, check=True)


def test_planted_factors_are_recovered():
    split = split_per_user(planted(users=300, items=120, noise=0.1), 0.1, 0)
    model = create_model("sgd_mf", factors=2, epochs=100, learning_rate=0.01).fit(split.train)
    # Rounding to whole stars alone costs 0.29.
    assert rmse(split.test.values, model.predict(split.test)) < 0.36


def test_decay_lowers_the_rate_by_equal_steps(monkeypatch):
    rates = []
    monkeypatch.setattr("flixlab.models.sgd.model.run_epoch", lambda *a: rates.append(a[-3:-1]))
    create_model("sgd_mf", epochs=4, learning_rate=0.04, decay=True).fit(planted())
    assert np.allclose(rates, [[0.04], [0.03], [0.02], [0.01]])


def test_decay_settles_a_rate_that_is_too_high_to_keep():
    split = split_per_user(planted(users=300, items=120), 0.1, 0)
    hasty = create_model("sgd_mf", factors=2, epochs=10, learning_rate=0.1)
    steady, falling = (
        rmse(split.test.values, model.fit(split.train).predict(split.test))
        for model in (hasty, replace(hasty, decay=True))
    )
    assert falling < steady - 0.02


def test_without_biases_a_prediction_is_the_bare_product():
    ratings = planted()
    model = create_model("sgd_mf", factors=5, biased=False, start="uniform").fit(ratings)
    products = (model.user_factors_ @ model.item_factors_.T)[ratings.users, ratings.items]
    assert model.predict(ratings) == pytest.approx(products.clip(1, 5), abs=1e-5)


def test_a_learning_curve_shows_what_fitting_that_long_gives():
    split = split_per_user(planted(), 0.2, 0)
    model = create_model("sgd_mf", epochs=6)
    curve = model.learning_curve(split.train, split.test).set_index("epoch")
    assert not hasattr(model, "train_")
    for epochs in (2, 6):
        fitted = replace(model, epochs=epochs).fit(split.train)
        errors = [rmse(part.values, fitted.predict(part)) for part in (split.train, split.test)]
        assert curve.loc[epochs].tolist() == pytest.approx(errors)


def test_a_few_huge_values_neither_diverge_nor_drown_the_rest():
    frame = planted_frame(users=300, items=100)
    frame["rating"] = np.exp(frame["rating"])
    frame.loc[::2000, "rating"] = 2000
    split = split_per_user(Ratings.from_frame(frame, scale=(0, 2000)), 0.2, 0)
    usual = split.test.take(split.test.values < 2000)
    predicted = create_model("sgd_mf").fit(split.train).predict(usual)
    assert rmse(usual.values, predicted) < usual.values.std()


@pytest.mark.parametrize("settings", [{"epochs": 1}, {"biased": False}, {"regularization": 1e6}])
def test_divergence_is_named_under_any_settings(settings):
    with pytest.raises(Diverged, match="divergence"):
        create_model("sgd_mf", learning_rate=5, **settings).fit(planted())
