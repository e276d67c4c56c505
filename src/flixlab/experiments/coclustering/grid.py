"""The grid of schemes, divergences, sizes and starts, on one population of users."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, cast, get_args

import numpy as np
import pandas as pd

from flixlab.data.splits import TEST, VALIDATION, Split
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import rmse_difference
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.scoring import Holdout
from flixlab.models.biases import Biases
from flixlab.models.cocluster.model import Cocluster, Divergence
from flixlab.models.cocluster.starts import Start, starting_clusters
from flixlab.models.registry import create_model

SCHEMES = (1, 2, 3, 4, 5, 6)
SEEDS = 5
MIN_ACTIVE_USERS = 20


class Cell(NamedTuple):
    scheme: int
    divergence: Divergence
    size: int
    start: Start

    def __str__(self) -> str:
        return (
            f"scheme {self.scheme}, {self.divergence}, {self.size}×{self.size}, {self.start} start"
        )

    @property
    def settings(self) -> dict[str, Any]:
        sizes = {"row_clusters": self.size, "column_clusters": self.size}
        return sizes | {"scheme": self.scheme, "divergence": self.divergence, "start": self.start}


@dataclass(frozen=True)
class Population:
    """Some users' ratings. Settings are compared on `validation`; verdicts rest on `test`."""

    name: str
    split: Split
    sizes: Sequence[int]
    seed: int = 0

    def active(self, min_ratings: int) -> Population:
        ratings = self.split.ratings
        chosen = ratings.user_counts >= min_ratings
        rows = chosen[ratings.users]
        if (
            chosen.sum() < MIN_ACTIVE_USERS
            or not np.isin([VALIDATION, TEST], self.split.part[rows]).all()
        ):
            raise CannotAnswer(
                f"It needs {MIN_ACTIVE_USERS} users with {min_ratings} ratings or more, some of "
                "them held out."
            )
        name = f"users with {min_ratings} ratings or more"
        return Population(name, self.split.take(rows), self.sizes, self.seed)

    def __str__(self) -> str:
        ratings = self.split.ratings
        users = np.count_nonzero(ratings.user_counts)
        return f"{self.name} ({users:,}, with {len(ratings) / users:,.0f} ratings on average)"

    @cached_property
    def validation(self) -> Holdout:
        return Holdout(self.split.train.compact(), self.split.validation)

    @cached_property
    def test(self) -> Holdout:
        return Holdout(self.split.known.compact(), self.split.test)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + SEEDS)

    @cached_property
    def tried(self) -> dict[Cell, np.ndarray]:
        """Every cell's predictions of the validation ratings."""
        cells = product(SCHEMES, get_args(Divergence), sorted(set(self.sizes)), get_args(Start))
        return predict_cells(self.validation, [Cell(*cell) for cell in cells], [self.seed])

    @cached_property
    def scores(self) -> pd.Series:
        """Validation RMSE, indexed by the fields of `Cell`."""
        errors = [rmse(self.split.validation.values, rows) for rows in self.tried.values()]
        return pd.Series(errors, pd.MultiIndex.from_tuples(self.tried, names=Cell._fields))

    @cached_property
    def _biases(self) -> np.ndarray:
        return self.validation.predict("bias", {})

    @property
    def biases_rmse(self) -> float:
        return rmse(self.split.validation.values, self._biases)

    @property
    def best(self) -> Cell:
        return list(self.tried)[self.scores.argmin()]

    def best_size(self, scheme: int) -> int:
        """By the mean over divergences and starts, so that the choice favours none of them."""
        return int(self.scores.loc[scheme].groupby("size").mean().idxmin())

    def spectral_wins(self) -> str:
        """In how many pairs of cells the spectral start has the lower validation RMSE."""
        scores = self.scores.unstack("start")
        return f"{(scores['spectral'] < scores['random']).sum()} of {len(scores)} pairs of cells"

    def table(self) -> pd.DataFrame:
        return self.scores.unstack("size").rename(columns=lambda size: f"{size}×{size}")

    def curves(self) -> pd.DataFrame:
        """Validation RMSE less the biases', under squared error from a random start."""
        return pd.DataFrame(
            {"scheme": f"scheme {cell.scheme}", "size": cell.size}
            | rmse_difference(self.split.validation, predicted, self._biases).columns("gap")
            for cell, predicted in self.tried.items()
            if (cell.divergence, cell.start) == ("euclidean", "random")
        )

    def shrunk(self, shrinkages: Sequence[float] = (0, 1, 3, 10, 30)) -> pd.DataFrame:
        """The best cell's validation RMSE with shrunk means."""
        grid = [self.best.settings | {"shrinkage": s, "seed": self.seed} for s in shrinkages]
        rows = self.validation.predict_each("cocluster", grid)
        errors = [rmse(self.split.validation.values, row) for row in rows]
        return pd.DataFrame({"shrinkage": shrinkages, "validation_rmse": errors})


def predict_cells(
    holdout: Holdout, cells: Iterable[Cell], seeds: Sequence[int]
) -> dict[Cell, np.ndarray]:
    """Seeds × held-out ratings for each cell. Cells with the same start compute it once."""
    groups: dict[tuple[int, str], list[Cell]] = {}
    rows: dict[Cell, list[np.ndarray]] = {cell: [] for cell in cells}
    for cell in rows:
        groups.setdefault((cell.size, cell.start), []).append(cell)
    jobs = list(product(groups.values(), seeds))
    results = run_jobs(_predict_group, jobs, holdout, Biases.fit(holdout.train))
    for (group, _), predictions in zip(jobs, results, strict=True):
        for cell, predicted in zip(group, predictions, strict=True):
            rows[cell].append(predicted)
    return {cell: np.array(predictions) for cell, predictions in rows.items()}


def _predict_group(
    holdout: Holdout, biases: Biases, job: tuple[list[Cell], int]
) -> list[np.ndarray]:
    cells, seed = job
    start = starting_clusters(holdout.train, cells[0].start, (cells[0].size,) * 2, seed)
    predictions = []
    for cell in cells:
        model = cast(Cocluster, create_model("cocluster", **cell.settings))
        model.fit_from(holdout.train, start).biases = biases  # The fallback is the same for all.
        predictions.append(model.predict(holdout.held_out).astype(np.float32))
    return predictions
