"""Every model gives the same bits on one thread and on several, Numba's and BLAS's alike."""

import numba
import numpy as np
import pytest
from synthetic import catalogue_of, planted
from threadpoolctl import threadpool_info, threadpool_limits

from flixlab import create_model
from flixlab.models.registry import MODELS

# BLAS shares out only products of some size.
RATINGS = planted(users=403, items=601)
SHORT = {"epochs": 2, "sweeps": 8, "steps": 50, "folds": 1}
THREADS = numba.config.NUMBA_NUM_THREADS

pytestmark = pytest.mark.skipif(THREADS < 2, reason="needs two threads")


def answers(name, threads):
    short = {key: SHORT[key] for key in SHORT.keys() & create_model(name).settings.keys()}
    numba.set_num_threads(threads)
    with threadpool_limits(threads):
        model = create_model(name, **short).fit(RATINGS, catalogue_of(RATINGS))
        # On too few ratings rank_blend trains no network, the part most sensitive to threads.
        assert name != "rank_blend" or model.layers_
        found = [
            model.recommend(RATINGS.user_ids[:211], n=50)["score"],
            model.scores_for(RATINGS.to_frame().head(30)),
            model.predict(RATINGS) if model.predicts_ratings else [],
        ]
    numba.set_num_threads(THREADS)
    return np.concatenate(found)


@pytest.mark.parametrize("name", MODELS)
def test_the_number_of_threads_changes_nothing(name):
    assert np.array_equal(answers(name, 1), answers(name, THREADS))


def test_the_callers_own_products_keep_their_threads():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        create_model("blend", sweeps=4).fit(planted()).recommend([1])
        assert all(library in threadpool_info() for library in before)
