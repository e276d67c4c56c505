"""Top-N lists: one to read, and all of them measured."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flixlab.data.catalogue import Catalogue
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import mean_interval
from flixlab.evaluation.ranking import list_metrics
from flixlab.models.base import Model
from flixlab.reporting import charts

LENGTHS = (1, 5, 10, 20)
METRICS = ("precision", "recall", "map")


def example_list(model: Model, catalogue: Catalogue | None, n: int = 10) -> pd.DataFrame:
    """The list of a user of median activity. It shows neither their id nor what they rated."""
    train = model.train_
    user = train.user_ids[np.argsort(train.user_counts, kind="stable")[train.n_users // 2]]
    listed = model.recommend([user], n)
    if listed.empty:
        raise CannotAnswer("The user of median activity has rated every item.")
    catalogue = catalogue or Catalogue.from_frame(listed[["item"]])
    return pd.DataFrame(
        {
            "rank": listed["rank"],
            "title": catalogue.labels(listed["item"]),
            "predicted_rating": model.predict(listed),
            "raters": train.item_counts[train.item_ids.get_indexer(listed["item"])],
        }
    )


def quality(models: Mapping[str, Model], liked: pd.DataFrame) -> pd.DataFrame:
    """Precision, recall and MAP at each of LENGTHS, as model, metric, k, value, low, high."""
    rows = []
    for name, model in models.items():
        lists = model.recommend(liked["user"].unique(), max(LENGTHS))
        per_user = {k: list_metrics(lists, liked, k) for k in LENGTHS}
        rows += [
            {"model": name, "metric": metric, "k": k} | mean_interval(scores[metric]).columns()
            for metric in METRICS
            for k, scores in per_user.items()
        ]
    return pd.DataFrame(rows)


def at_ten(table: pd.DataFrame) -> pd.DataFrame:
    """Models × metrics for lists of ten, the most precise first."""
    wide = table[table["k"] == 10].pivot(index="model", columns="metric", values="value")
    return wide[list(METRICS)].sort_values("precision", ascending=False, kind="stable")


def recall_figure(table: pd.DataFrame) -> Figure:
    recall = at_ten(table)["recall"]
    return charts.lines(
        table[table["metric"] == "recall"],
        "k",
        "value",
        "model",
        title=f"No list of ten finds more of what users liked than that of {recall.idxmax()} "
        f"({recall.max():.1%})",
        xlabel="List length K (items)",
        ylabel="Recall (share of liked items)",
    )
