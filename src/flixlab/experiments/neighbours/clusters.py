"""k-means and genre clusters, each beside the biases."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram

from flixlab.data.catalogue import Catalogue
from flixlab.data.splits import Split
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import Estimate, rmse_difference
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.models.clusters.genre_clusters import GenreClusters
from flixlab.reporting.style import MODEL_COLOURS, new_figure

SEEDS = 5
KMEANS_SIZES = (2, 4, 8, 16, 32)
MANY_CLUSTERS = 30
BRANCHES_DRAWN = 20
AS_PUBLISHED = "counts, raw ratings (the article)"
CONTROL = "one cluster, bias residuals (control)"


def kmeans_sizes(split: Split, seed: int = 0) -> pd.DataFrame:
    """Validation RMSE less the biases', against the number of clusters."""
    holdout, rows = Holdout(split.train.compact(), split.validation), []
    biases = holdout.predict("bias", {})
    for size in KMEANS_SIZES:
        predicted = holdout.predict_each("kmeans", _seeded({"clusters": size}, seed))
        gap = rmse_difference(holdout.held_out, predicted, biases)
        rows.append({"clusters": size} | gap.columns("less_biases"))
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class GenreTrial:
    """Each variant's scores, and the one that validation chose. The control is no candidate."""

    model: GenreClusters
    coverage: float
    table: pd.DataFrame
    gaps: dict[str, Estimate]
    chosen: str

    @classmethod
    def run(cls, split: Split, catalogue: Catalogue, clusters: int, seed: int = 0) -> GenreTrial:
        validation = Holdout(split.train.compact(), split.validation, catalogue)
        test = Holdout(split.known.compact(), split.test, catalogue)
        variants = _variants(clusters)
        model = test.fit("genre_clusters", variants[AS_PUBLISHED] | {"seed": seed})
        model = cast(GenreClusters, model)
        # The only random part is the sample of users that the tree is built on.
        seeds = SEEDS if model.train_.n_users > model.tree_users else 1
        biases, rows, gaps = test.predict("bias", {}), [], {}
        for name, settings in variants.items():
            grid = _seeded(settings, seed)[:seeds]
            tried = validation.predict_each("genre_clusters", grid)
            predicted = test.predict_each("genre_clusters", grid)
            gaps[name] = rmse_difference(split.test, predicted, biases)
            scores = {
                "validation_rmse": rmse(split.validation.values, tried),
                "test_rmse": rmse(split.test.values, predicted),
            }
            rows.append({"variant": name} | scores | gaps[name].columns("less_biases"))
        table = pd.DataFrame(rows)
        chosen = table.set_index("variant")["validation_rmse"].drop(CONTROL).idxmin()
        coverage = np.average(model.genres_.any(axis=1), weights=model.train_.item_counts)
        return cls(model, float(coverage), table, gaps, chosen)

    @property
    def tree_users(self) -> int:
        return len(self.model.tree_) + 1

    def members(self) -> pd.DataFrame:
        """The article's clusters, the largest first."""
        users = pd.Series(self.model.train_.user_counts).groupby(self.model.user_clusters_)
        table = users.agg(users="size", mean_ratings_per_user="mean")
        table = table.sort_values("users", ascending=False, kind="stable")
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="cluster"))

    def dendrogram(self) -> Figure:
        tree, sizes = self.model.tree_, self.members()["users"]
        if not len(tree):
            raise CannotAnswer("A tree needs two users.")
        title = f"The largest cluster holds {sizes.max() / sizes.sum():.1%} of the users"
        xlabel = f"Users in each of the last branches, of {self.tree_users:,} in the tree"
        figure, axes = new_figure(title, xlabel, "Distance between centroids (films rated)")
        counts = np.append(np.ones(self.tree_users), tree[:, 3])
        dendrogram(
            # A tree of equal profiles has no height, which Matplotlib can't scale.
            np.column_stack([tree[:, :2], np.maximum(tree[:, 2], 1e-9), tree[:, 3]]),
            p=BRANCHES_DRAWN,
            truncate_mode="lastp",
            ax=axes,
            leaf_label_func=lambda node: f"{counts[node]:,.0f}",
            leaf_font_size=8.5,
            leaf_rotation=90,
            link_color_func=lambda _: MODEL_COLOURS["genre_clusters"],
        )
        axes.grid(axis="x", visible=False)
        return figure


def _variants(clusters: int) -> dict[str, dict[str, Any]]:
    published = {"clusters": clusters, "shrinkage": 0}
    return {
        AS_PUBLISHED: published | {"normalise": "none"},
        "counts, z-scores": published | {"normalise": "zscore"},
        "counts, bias residuals": {"clusters": clusters},
        "shares, bias residuals": {"clusters": clusters, "profile": "shares"},
        "tastes, bias residuals": {"clusters": clusters, "profile": "tastes"},
        f"tastes, {MANY_CLUSTERS} clusters": {"clusters": MANY_CLUSTERS, "profile": "tastes"},
        CONTROL: {"clusters": 1},
    }


def _seeded(settings: dict[str, Any], first: int) -> list[dict[str, Any]]:
    return [settings | {"seed": first + step} for step in range(SEEDS)]
