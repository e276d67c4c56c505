"""LensKit's neighbour models, called directly: its pipeline would add to every user's time."""

from typing import Any

import numpy as np
import pandas as pd
from lenskit.basic import BiasScorer
from lenskit.data import ItemList, RecQuery, from_interactions_df
from lenskit.knn import ItemKNNScorer, UserKNNScorer

from benchmarks.quality import rmse_of
from benchmarks.worker import Task


def knn(path: str, by_user: bool, **settings: Any) -> Task:
    data = np.load(path)
    train, test = (
        pd.DataFrame(
            {
                "user_id": data[f"{part}_users"],
                "item_id": data[f"{part}_items"],
                "rating": data[f"{part}_values"],
            }
        )
        for part in ("train", "test")
    )
    dataset = from_interactions_df(train)
    questions = [
        (
            rows.index,
            RecQuery(user_id=user, history_items=dataset.user_row(user)),
            ItemList(item_ids=rows["item_id"].to_numpy(), vocabulary=dataset.items),
        )
        for user, rows in test[test["user_id"].isin(train["user_id"])].groupby("user_id")
    ]

    def answers(scorer: Any) -> np.ndarray:
        scorer.train(dataset)
        predictions = np.full(len(test), np.nan)
        for rows, query, items in questions:
            predictions[rows] = scorer(query, items).scores()
        return predictions

    # Where no neighbour votes, LensKit's pipeline falls back on biases. That is not timed.
    fallback = answers(BiasScorer(damping=5))
    return Task(
        lambda: answers((UserKNNScorer if by_user else ItemKNNScorer)(**settings)),
        lambda found: rmse_of(np.where(np.isnan(found), fallback, found), data),
    )
