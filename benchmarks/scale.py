"""Synthetic ratings at the full size of the Netflix Prize, and through the whole pipeline."""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.bench import Bench, Row, show
from benchmarks.inputs import QUICK_RATINGS, synthetic_file
from benchmarks.synthetic import PRIZE_RATINGS, write_ratings
from benchmarks.worker import peak_mb, reset_peak
from flixlab import Ratings, create_model, read_ratings
from flixlab.data.splits import split_per_user

LIMIT_MB = 8_000
# As many test ratings as the Prize's probe list.
TEST_SHARE = 0.014
MODELS: dict[str, dict[str, Any]] = {
    "bias": {},
    "sgd_mf": {},
    "cocluster": {"row_clusters": 20, "column_clusters": 20},
    "item_knn": {},
    "bayes_mf": {"factors": 15, "sweeps": 20},
}
PIPELINE_SIZES = [1_000_000, 10_000_000]
FLIXLAB = Path(sys.executable).with_name("flixlab")


def full_size(bench: Bench, models: list[str]) -> None:
    """Every step in one process, as a user would run them. A step's peak includes the data."""
    count = bench.size(PRIZE_RATINGS, QUICK_RATINGS)

    def step(name: str, work: Callable[[], Any], note: str = "") -> Any:
        reset_peak()
        start = time.perf_counter()
        result = work()
        row = {
            "step": name,
            "data": f"synthetic, {count:,} ratings",
            "seconds": time.perf_counter() - start,
            "peak_mb": peak_mb(),
            "limit_mb": LIMIT_MB,
            "rmse": result if isinstance(result, float) else None,
            "note": note,
        }
        show(row)
        bench.save("speed/full_size_cost.csv", [row], key="step")
        if peak_mb() > LIMIT_MB:
            bench.failures.append(f"{name} within {LIMIT_MB:,} MB")
        return result

    def read_and_split() -> tuple[Ratings, Ratings]:
        path = step("generate", lambda: write_ratings(bench.scratch, count))
        ratings = step("read", lambda: read_ratings(path))
        path.unlink()
        return step("split", lambda: _train_and_test(ratings), repr(ratings))

    def fit_and_score(name: str) -> None:
        model = create_model(name, **MODELS[name])
        note = ", ".join(f"{key}={value}" for key, value in MODELS[name].items()) or "defaults"
        # A view of its own, so that one model's matrices are freed before the next is fitted.
        step(f"fit {name}", lambda: model.fit(train.take(slice(None))), note)
        step(
            f"score {name}", lambda: float(np.mean((model.predict(test) - test.values) ** 2) ** 0.5)
        )

    train, test = read_and_split()
    for name in models:
        fit_and_score(name)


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
