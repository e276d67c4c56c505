"""Synthetic ratings at ten million and at the Prize's full size, and through the pipeline."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.bench import Bench, Row, show
from benchmarks.commands import FLIXLAB
from benchmarks.inputs import QUICK_RATINGS, synthetic_file
from benchmarks.synthetic import PRIZE_RATINGS, write_ratings
from benchmarks.worker import peak_mb, reset_peak, timed
from flixlab import FlixlabError, Ratings, compare, create_model, graclus, read_ratings
from flixlab.data.splits import split_per_user
from flixlab.evaluation import rmse

LIMIT_MB = 8_000
# As many test ratings as the Prize's probe list.
TEST_SHARE = 0.014
LISTED_USERS, CLUSTERS = 2_000, 20
COMPARED = ["bias", "sgd_mf", "popularity", "ials"]
SETTINGS: dict[str, dict[str, Any]] = {
    "cocluster": {"row_clusters": CLUSTERS, "column_clusters": CLUSTERS},
    "bayes_mf": {"factors": 15, "sweeps": 20},
}
PIPELINE_SIZES = [1_000_000, 10_000_000]


class Size(NamedTuple):
    """The steps are models' names, `compare` and `graclus`. The `slow` run only if asked for."""

    ratings: int
    table: str
    steps: list[str]
    slow: list[str]


_RANKERS = ["popularity", "ials", "sequence", "ease"]
SIZES = {
    "ten-million": Size(
        10_000_000,
        "ten_million",
        ["compare", "graclus", *_RANKERS, "item_cosine", "rp3beta", "slim", "bpr", "rank_blend"],
        [],
    ),
    "full-size": Size(
        PRIZE_RATINGS,
        "full_size",
        [*_RANKERS, "bias", "sgd_mf", "cocluster"],
        ["item_knn", "bayes_mf"],
    ),
}


def at_size(bench: Bench, size: Size, names: list[str]) -> None:
    """Every step in one process, as a user would run them. A step's peak includes the data."""
    count = bench.size(size.ratings, QUICK_RATINGS)

    def step(name: str, work: Callable[[], Any], note: str = "") -> Any:
        reset_peak()
        result, seconds = timed(work)
        row = {
            "step": name,
            "data": f"synthetic, {count:,} ratings",
            "seconds": seconds,
            "peak_mb": peak_mb(),
            "within_limit": peak_mb() <= LIMIT_MB,
            "rmse": result if isinstance(result, float) else None,
            "note": note,
        }
        show(row)
        bench.save(f"speed/{size.table}_cost.csv", [row], key="step")
        if not row["within_limit"]:
            bench.failures.append(f"{name} within {LIMIT_MB:,} MB")
        return result

    def read_and_split() -> tuple[Ratings, Ratings]:
        path = step("generate", lambda: write_ratings(bench.scratch, count))
        ratings = step("read", lambda: read_ratings(path))
        path.unlink()
        return step("split", lambda: _train_and_test(ratings), repr(ratings))

    def use(name: str, ratings: Ratings) -> None:
        if name == "compare":
            note = f"{', '.join(COMPARED)}: RMSE, and nDCG for all users"
            step(name, lambda: compare(COMPARED, ratings).table, note)
        elif name == "graclus":
            step(name, lambda: graclus(ratings, CLUSTERS), f"{CLUSTERS} clusters")
        else:
            fit_and_ask(name, ratings)

    def fit_and_ask(name: str, ratings: Ratings) -> None:
        settings = SETTINGS.get(name, {})
        model = create_model(name, **settings)
        note = ", ".join(f"{key}={value}" for key, value in settings.items()) or "defaults"
        step(f"fit {name}", lambda: model.fit(ratings), note)
        if model.predicts_ratings:
            step(f"score {name}", lambda: float(rmse(test.values, model.predict(test))))
        else:
            users = ratings.user_ids[:LISTED_USERS]
            step(f"list {name}", lambda: model.recommend(users), f"{len(users):,} users")

    train, test = read_and_split()
    for name in names:
        try:
            # A view of its own, so that one step's matrices are freed before the next.
            use(name, train.take(slice(None)))
        except (FlixlabError, MemoryError) as error:
            bench.failures.append(f"{name} ({error})")


def pipeline(bench: Bench, sizes: list[int]) -> None:
    """`flixlab init` and `flixlab run`, with the cost that each notebook records of itself."""
    for size in sizes:
        folder = bench.scratch / f"study-{size}"
        init = [FLIXLAB, "init", folder, "--ratings", synthetic_file(bench, size)]
        if not bench.execute(f"flixlab init at {size:,}", init):
            continue
        start = time.perf_counter()
        finished = bench.execute(f"flixlab run at {size:,}", [FLIXLAB, "run"], folder)
        seconds = time.perf_counter() - start
        rows = [_stage(path) for path in sorted(folder.glob("reports/*/tables/*/cost.csv"))]
        peak = max((row["peak_mb"] for row in rows), default=None)
        rows.append({"stage": "all" if finished else "failed", "seconds": seconds, "peak_mb": peak})
        rows = [{"ratings": size, "data": "synthetic", **row} for row in rows]
        for row in rows:
            show(row)
        bench.save("speed/pipeline_cost.csv", rows, key="ratings")
        shutil.rmtree(folder)


def _train_and_test(ratings: Ratings) -> tuple[Ratings, Ratings]:
    split = split_per_user(ratings, test=TEST_SHARE, validation=0)
    return split.train, split.test


def _stage(path: Path) -> Row:
    cost = pd.read_csv(path).iloc[0]
    return {"stage": path.parent.name, "seconds": cost["seconds"], "peak_mb": cost["peak_mb"]}
