"""The other libraries' side of each work. Converting the data to their own form is not timed."""

import os
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.quality import best_unseen, ndcg_of, rmse_of
from benchmarks.worker import Task, watched

THREADS = int(os.environ["OMP_NUM_THREADS"])


def surprise_fit(path: str, algorithm: str, **settings: Any) -> Task:
    data = np.load(path)
    train, test = _surprise_sets(path)
    return Task(
        lambda: _surprise_model(algorithm, settings).fit(train),
        lambda model: rmse_of([guess.est for guess in model.test(test)], data),
    )


def surprise_fit_predict(path: str, algorithm: str, **settings: Any) -> Task:
    data = np.load(path)
    train, test = _surprise_sets(path)
    return Task(
        lambda: _surprise_model(algorithm, settings).fit(train).test(test),
        lambda guesses: rmse_of([guess.est for guess in guesses], data),
    )


def implicit_top_ten(path: str, factors: int) -> Task:
    seen = _matrix(np.load(path))
    model = implicit_ials(path, factors=factors, iterations=1).run()
    users = np.arange(seen.shape[0])
    return Task(lambda: model.recommend(users, seen, N=10))


def implicit_ials(path: str, **settings: Any) -> Task:
    from implicit.cpu.als import AlternatingLeastSquares

    data = np.load(path)
    seen = _matrix(data)

    def run() -> Any:
        model = AlternatingLeastSquares(num_threads=THREADS, random_state=0, **settings)
        model.fit(seen, show_progress=False)
        return model

    return Task(run, lambda model: _ndcg(model.user_factors @ model.item_factors.T, data))


def irspack_fit(path: str, algorithm: str, **settings: Any) -> Task:
    import irspack

    data = np.load(path)
    seen = _matrix(data)
    return Task(
        lambda: getattr(irspack, algorithm)(seen, **settings).learn(),
        lambda model: _ndcg(np.asarray(model.get_score_block(0, seen.shape[0])), data),
    )


def cmfrec_als(path: str, **settings: Any) -> Task:
    from cmfrec import CMF

    data = np.load(path)
    rated = _matrix(data).tocoo()
    quickest = {"use_float": True, "finalize_chol": False, "precompute_for_predictions": False}
    return Task(
        lambda: CMF(scale_lam=True, nthreads=THREADS, **quickest, **settings).fit(rated),
        lambda model: rmse_of(model.predict(data["test_users"], data["test_items"]), data),
    )


def cornac_mf(path: str, **settings: Any) -> Task:
    import cornac

    data = np.load(path)
    n_users, n_items = data["shape"].tolist()
    train = cornac.data.Dataset(
        n_users,
        n_items,
        {user: user for user in range(n_users)},
        {item: item for item in range(n_items)},
        (
            data["train_users"].astype(np.int64),
            data["train_items"].astype(np.int64),
            data["train_values"].astype(np.float64),
        ),
    )

    def run() -> Any:
        # No seed: with one, Cornac would use a single thread.
        return cornac.models.MF(num_threads=THREADS, **settings).fit(train)

    def rmse(model: Any) -> float:
        biases = model.u_biases[data["test_users"]] + model.i_biases[data["test_items"]]
        products = _products(model.u_factors, model.i_factors, data)
        return rmse_of(model.global_mean + biases + products, data)

    return Task(run, rmse)


def libmf(path: str, regularization: float, **settings: Any) -> Task:
    from libmf import mf

    data = np.load(path)
    columns = [data[f"train_{name}"] for name in ("users", "items", "values")]
    rows = np.column_stack(columns).astype(np.float32)

    def run() -> Any:
        # The wrapper's default is an L1 penalty, which is several times slower.
        penalty = {"lambda_p1": 0.0, "lambda_q1": 0.0}
        penalty |= dict.fromkeys(["lambda_p2", "lambda_q2"], regularization)
        model = mf.MF(nr_threads=THREADS, quiet=True, **penalty, **settings)
        # Now and then its threads deadlock after the last epoch.
        watched(lambda: model.fit(rows))
        return model

    # The wrapper's own predict does not agree with its factors, and scores far worse.
    return Task(
        run, lambda model: rmse_of(_products(model.p_factors(), model.q_factors(), data), data)
    )


def pandas_prize_reader(path: str) -> Task:
    """The usual recipe: a film's line has no rating, and its id is filled forward."""
    import pandas as pd

    def run() -> Any:
        frame = pd.read_csv(path, header=None, names=["user", "rating", "date"])
        heading = frame["rating"].isna()
        frame["item"] = frame.loc[heading, "user"].str.rstrip(":").astype(int)
        frame = frame.assign(item=frame["item"].ffill())[~heading]
        frame = frame.astype({"user": "int32", "item": "int32", "rating": "float32"})
        return frame.assign(date=pd.to_datetime(frame["date"], format="%Y-%m-%d"))

    return Task(run)


def _matrix(data: Any) -> sparse.csr_matrix:
    pairs = (data["train_users"], data["train_items"])
    return sparse.csr_matrix((data["train_values"], pairs), shape=tuple(data["shape"]))


def _ndcg(scores: np.ndarray, data: Any) -> float:
    return ndcg_of(best_unseen(scores, data), data)


def _surprise_model(algorithm: str, settings: dict[str, Any]) -> Any:
    import surprise

    return getattr(surprise, algorithm)(verbose=False, **settings)


@cache
def _surprise_sets(path: str) -> tuple[Any, list]:
    from surprise import Dataset, Reader

    data = np.load(path)

    def rows(part: str) -> Any:
        columns = [data[f"{part}_{name}"].tolist() for name in ("users", "items", "values")]
        return zip(*columns, strict=True)

    scale = (float(data["train_values"].min()), float(data["train_values"].max()))
    dataset = Dataset(Reader(rating_scale=scale))
    return dataset.construct_trainset([(*row, None) for row in rows("train")]), list(rows("test"))


def _products(users: np.ndarray, items: np.ndarray, data: Any) -> np.ndarray:
    """p · q for each test pair; NaN for a code past the last one that the library saw."""
    rows, columns = data["test_users"], data["test_items"]
    products = np.einsum(
        "ij,ij->i", users.take(rows, 0, mode="clip"), items.take(columns, 0, mode="clip")
    )
    return np.where((rows < len(users)) & (columns < len(items)), products, np.nan)
