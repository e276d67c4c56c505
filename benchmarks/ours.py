"""flixlab's side of each work. Building its sparse matrices is part of every timed fit."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.quality import LENGTH, ndcg_of, rmse_of
from benchmarks.worker import Task
from flixlab import Model, Ratings, create_model, read_ratings


def fit(path: str, model: str, **settings: Any) -> Task:
    data = np.load(path)
    train, test = part_of(data, "train"), part_of(data, "test")
    unfitted = create_model(model, **settings)

    def quality(fitted: Model) -> float:
        if fitted.predicts_ratings:
            return rmse_of(fitted.predict(test), data)
        lists = fitted.recommend(train.user_ids, n=LENGTH)
        return ndcg_of(lists["item"].to_numpy(int).reshape(-1, LENGTH), data)

    return Task(lambda: fresh_fit(unfitted, train), quality)


def fit_predict(path: str, model: str, **settings: Any) -> Task:
    data = np.load(path)
    train, test = part_of(data, "train"), part_of(data, "test")
    unfitted = create_model(model, **settings)
    return Task(
        lambda: fresh_fit(unfitted, train).predict(test), lambda values: rmse_of(values, data)
    )


def fit_list(path: str, model: str) -> Task:
    train, unfitted = part_of(np.load(path), "train"), create_model(model)
    return Task(lambda: _lists(fresh_fit(unfitted, train)))


def fit_at_once(path: str, model: str, fits: int, **settings: Any) -> Task:
    """Each fit has a process that takes every core for its own. Starting them is not timed."""
    pools = [ProcessPoolExecutor(1, get_context("spawn")) for _ in range(fits)]

    def run() -> None:
        for future in [pool.submit(_fit_here, path, model, **settings) for pool in pools]:
            future.result()

    run()
    return Task(run)


def top_ten(path: str, factors: int) -> Task:
    model = create_model("sgd_mf", factors=factors, epochs=1).fit(part_of(np.load(path), "train"))
    return Task(lambda: _lists(model))


def read(path: str) -> Task:
    return Task(lambda: read_ratings(path))


def _lists(model: Model) -> pd.DataFrame:
    return model.recommend(model.train_.user_ids, n=LENGTH)


def _fit_here(path: str, model: str, **settings: Any) -> None:
    fit(path, model, **settings).run()


def fresh_fit(model: Model, train: Ratings) -> Model:
    """Fit copies of both, so that nothing that an earlier run worked out is used again."""
    return replace(model).fit(replace(train))


def part_of(data: Any, part: str) -> Ratings:
    users, items, values = (data[f"{part}_{name}"] for name in ("users", "items", "values"))
    user_ids, item_ids = (pd.Index(np.arange(size)) for size in data["shape"])
    scale = (float(data["train_values"].min()), float(data["train_values"].max()))
    return Ratings(users, items, values, user_ids, item_ids, scale, data.get(f"{part}_times"))
