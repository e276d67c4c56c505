"""Local SVD on the blocks of a co-clustering, and on those of the spectral cut alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from flixlab.evaluation.intervals import Estimate, rmse_difference, rmse_interval
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.scoring import Holdout
from flixlab.experiments.coclustering.grid import Population
from flixlab.models.cocluster.local_svd import LocalSvd

PUBLISHED_SIZE = 20
# The slides name scheme 3. Their numbering may not be ours, so scheme 5 is tried as well.
FILLS = (3, 5)
BLOCKS: dict[str, dict[str, str | int]] = {
    "co-cluster blocks": {"start": "random"},
    "spectral blocks": {"start": "spectral", "epochs": 0},
}


class Job(NamedTuple):
    blocks: str
    scheme: int
    size: int
    ranks: Sequence[int]
    seed: int


class Outcome(NamedTuple):
    """The validation choice for one kind of block, its test RMSE, and that less the fill's."""

    blocks: str
    scheme: int
    rank: int
    rmse: Estimate
    effect: Estimate

    def __str__(self) -> str:
        return f"{self.blocks} (scheme {self.scheme}, rank {self.rank})"


@dataclass(frozen=True)
class LocalTrial:
    """`tried` has validation predictions by kind of block and fill: no SVD, then `ranks`."""

    population: Population
    size: int
    ranks: list[int]
    tried: dict[tuple[str, int], list[np.ndarray]]

    @classmethod
    def run(cls, population: Population, ranks: Sequence[int]) -> LocalTrial:
        size, ranks = min(PUBLISHED_SIZE, max(population.sizes)), sorted(set(ranks))
        kinds = list(product(BLOCKS, FILLS))
        jobs = [Job(*kind, size, ranks, population.seed) for kind in kinds]
        predictions = run_jobs(_predict, jobs, population.validation)
        return cls(population, size, ranks, dict(zip(kinds, predictions, strict=True)))

    def table(self) -> pd.DataFrame:
        """Validation RMSE: a row for each rank, and a column for each kind of block and fill."""
        actual = self.population.split.validation.values
        errors = {
            _name(*kind): [rmse(actual, row) for row in rows] for kind, rows in self.tried.items()
        }
        return pd.DataFrame(errors, pd.Index(["no SVD", *map(str, self.ranks)], name="rank"))

    def effects(self) -> pd.DataFrame:
        """Each rank's validation RMSE less that of its fill."""
        return pd.DataFrame(
            {"curve": _name(*kind), "rank": rank}
            | rmse_difference(self.population.split.validation, local, fill).columns("effect")
            for kind, (fill, *by_rank) in self.tried.items()
            for rank, local in zip(self.ranks, by_rank, strict=True)
        )

    def outcomes(self) -> list[Outcome]:
        test, errors, outcomes = self.population.test, self.table(), []
        for blocks in BLOCKS:
            _, scheme, rank = min(
                (errors.loc[str(rank), _name(blocks, scheme)], scheme, rank)
                for scheme, rank in product(FILLS, self.ranks)
            )
            jobs = [Job(blocks, scheme, self.size, [rank], seed) for seed in self.population.seeds]
            fill, local = np.array(run_jobs(_predict, jobs, test)).swapaxes(0, 1)
            effect = rmse_difference(test.held_out, local, fill)
            outcomes.append(
                Outcome(blocks, scheme, rank, rmse_interval(test.held_out, local), effect)
            )
        return outcomes


def _name(blocks: str, scheme: int) -> str:
    return f"{blocks}, scheme {scheme}"


def _predict(holdout: Holdout, job: Job) -> list[np.ndarray]:
    """The fill's predictions, then those of each rank."""
    settings = BLOCKS[job.blocks] | {"scheme": job.scheme, "seed": job.seed, "rank": max(job.ranks)}
    settings |= {"row_clusters": job.size, "column_clusters": job.size}
    model = cast(LocalSvd, holdout.fit("local_svd", settings))
    models = [model.without_svd(), *map(model.at_rank, job.ranks)]
    return [each.predict(holdout.held_out) for each in models]
