"""flixlab's side of each work. Building its sparse matrices is part of every timed fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.worker import Task, rmse_of
from flixlab import Model, Ratings, create_model, read_ratings


def fit(path: str, model: str, **settings: Any) -> Task:
    data = np.load(path)
    train, test = part_of(data, "train"), part_of(data, "test")
    unfitted = create_model(model, **settings)
    return Task(
        lambda: fresh_fit(unfitted, train), lambda fitted: rmse_of(fitted.predict(test), data)
    )


def fit_predict(path: str, model: str, **settings: Any) -> Task:
    data = np.load(path)
    train, test = part_of(data, "train"), part_of(data, "test")
    unfitted = create_model(model, **settings)
    return Task(
        lambda: fresh_fit(unfitted, train).predict(test), lambda values: rmse_of(values, data)
    )


def top_ten(path: str, factors: int) -> Task:
    model = create_model("sgd_mf", factors=factors, epochs=1).fit(part_of(np.load(path), "train"))
    return Task(lambda: model.recommend(model.train_.user_ids, n=10))


def read(path: str) -> Task:
    return Task(lambda: read_ratings(path))


def fresh_fit(model: Model, train: Ratings) -> Model:
    """Fit copies of both, so that nothing that an earlier run worked out is used again."""
    return replace(model).fit(replace(train))


def part_of(data: Any, part: str) -> Ratings:
    users, items, values = (data[f"{part}_{name}"] for name in ("users", "items", "values"))
    user_ids, item_ids = (pd.Index(np.arange(size)) for size in data["shape"])
    scale = (float(data["train_values"].min()), float(data["train_values"].max()))
    return Ratings(users, items, values, user_ids, item_ids, scale, data.get(f"{part}_times"))
