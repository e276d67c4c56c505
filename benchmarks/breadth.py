"""One timing of everything: each model's calls, each reader and the command line's start."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import repeat, timeit
from typing import Any

import pandas as pd

from benchmarks.bench import Bench, Row, show
from benchmarks.inputs import QUICK_RATINGS, RAW, synthetic_file
from benchmarks.scale import FLIXLAB
from flixlab import Catalogue, Model, Ratings, create_model, read_ratings
from flixlab.data import datasets
from flixlab.data.filters import sample_users
from flixlab.data.splits import split_per_user
from flixlab.models.registry import MODELS

QUICK_SECONDS = 0.3
WARM_UP_USERS = 10
Timing = tuple[str, str, str, Callable[[], Any]]


def breadth(bench: Bench) -> None:
    ratings = datasets.load_ratings("movielens", RAW)
    catalogue = datasets.load_catalogue("movielens", RAW)
    if bench.quick:
        ratings = sample_users(ratings, WARM_UP_USERS)
    rows: list[Row] = []
    for timings in (_commands(), _readers(bench, ratings), _models(ratings, catalogue)):
        for part, call, data, work in timings:
            seconds = timeit(work, number=1)
            if seconds < QUICK_SECONDS or part == "command line":
                seconds = min(repeat(work, number=1, repeat=3))
            rows.append({"part": part, "call": call, "data": data, "seconds": seconds})
            show(rows[-1])
            bench.save("speed/breadth_cost.csv", rows)


def _commands() -> Iterator[Timing]:
    for words in (["--help"], ["similar", "Breaking Bad"]):
        run = partial(subprocess.run, [FLIXLAB, *words], capture_output=True, check=True)
        yield "command line", f"flixlab {words[0]}", "", run


def _readers(bench: Bench, ratings: Ratings) -> Iterator[Timing]:
    files = _saved_forms(ratings.to_frame(), bench.scratch)
    for form, path in files.items():
        read_ratings(path)
        yield "reader", form, f"{len(ratings):,} ratings", partial(read_ratings, path)
    count = bench.size(1_000_000, QUICK_RATINGS)
    read = partial(read_ratings, synthetic_file(bench, count))
    read()
    yield "reader", "Prize text", f"{count:,} synthetic ratings", read
    published: list[tuple[str, Callable[[str, Path], Any], list[str]]] = [
        ("ratings", datasets.load_ratings, ["ml-100k", "ml-1m-undated", "netflix-prize"]),
        ("catalogue", datasets.load_catalogue, ["ml-100k", "netflix-prize", "netflix-titles"]),
        ("users", datasets.load_users, ["ml-100k"]),
        ("shows", datasets.load_shows, ["netflix-shows"]),
        ("engagement", datasets.load_engagement, ["netflix-engagement"]),
    ]
    for kind, load, sources in published:
        for source in sources:
            datasets.verify(source, RAW)
            yield "reader", kind, source, partial(load, source, RAW)


def _saved_forms(frame: pd.DataFrame, folder: Path) -> dict[str, Path]:
    names = {"CSV": "csv", "TSV": "tsv", "gzip": "csv.gz", "::": "dat", "Parquet": "parquet"}
    files = {form: folder / f"ratings.{end}" for form, end in {**names, "Excel": "xlsx"}.items()}
    frame.to_csv(files["CSV"], index=False)
    frame.to_csv(files["gzip"], index=False)
    frame.to_parquet(files["Parquet"])
    frame.to_excel(files["Excel"], index=False)
    plain = frame.assign(timestamp=frame["timestamp"].astype("int64"))
    plain.to_csv(files["TSV"], sep="\t", index=False, header=False)
    files["::"].write_text(files["TSV"].read_text().replace("\t", "::"))
    return files


def _models(ratings: Ratings, catalogue: Catalogue) -> Iterator[Timing]:
    split = split_per_user(ratings, validation=0)
    few = sample_users(split.train, WARM_UP_USERS)
    data = f"movielens, {len(split.train):,} training ratings"
    for name in MODELS:
        # A small fit first loads the model's libraries and compiled code.
        model = create_model(name).fit(few, catalogue)
        model.recommend(few.user_ids)
        if model.predicts_ratings:
            model.predict(few)
        yield name, "fit", data, partial(_fit, model, split.train, catalogue)
        if model.predicts_ratings:
            yield name, "predict", data, partial(model.predict, split.test)
        yield name, "recommend", data, partial(model.recommend, ratings.user_ids)


def _fit(model: Model, train: Ratings, catalogue: Catalogue) -> None:
    # A view of its own, so that each fit builds its sparse matrices.
    model.fit(train.take(slice(None)), catalogue)
