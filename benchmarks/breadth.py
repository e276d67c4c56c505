"""One timing of everything: each model, reader and command, on ratings and on a log."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import repeat, timeit
from typing import Any

import pandas as pd

from benchmarks.bench import Bench, Row, show
from benchmarks.commands import FLIXLAB
from benchmarks.inputs import QUICK_RATINGS, RAW, synthetic_file
from flixlab import Catalogue, Model, Ratings, compare, create_model, graclus, read_ratings
from flixlab.data import datasets
from flixlab.data.filters import sample_users
from flixlab.data.splits import split_per_user
from flixlab.errors import FlixlabError
from flixlab.models.registry import MODELS

QUICK_SECONDS = 0.3
WARM_UP_USERS = 10
PARTS = ["commands", "python", "readers", "models"]
RATERS, RANKERS = ["bias", "sgd_mf", "item_knn"], ["popularity", "ease", "sequence"]
REPEATS, CLUSTERS = 3, 10
Timing = tuple[str, str, str, Callable[[], Any]]


def breadth(bench: Bench, parts: list[str]) -> None:
    ratings = datasets.load_ratings("movielens", RAW)
    catalogue = datasets.load_catalogue("movielens", RAW)
    if bench.quick:
        ratings = sample_users(ratings, WARM_UP_USERS)
    files = _ratings_and_log(ratings, bench.scratch)
    timings = [
        _commands(files),
        _python(files),
        _readers(bench, ratings),
        _models(ratings, catalogue),
    ]
    for part in parts:
        rows: list[Row] = []
        for subject, call, data, work in timings[PARTS.index(part)]:
            try:
                seconds = timeit(work, number=1)
            except (FlixlabError, subprocess.CalledProcessError) as error:
                bench.failures.append(f"{subject} {call} ({error})")
                continue
            # A model has been warmed up. Anything else may have just compiled its kernels.
            again = 3 if seconds < QUICK_SECONDS else int(part != "models")
            if not bench.quick:
                seconds = min([seconds, *repeat(work, number=1, repeat=again)])
            rows.append(
                {"part": part, "subject": subject, "call": call, "data": data, "seconds": seconds}
            )
            show(rows[-1])
            bench.save("speed/breadth_cost.csv", rows, key="part")


def _ratings_and_log(ratings: Ratings, folder: Path) -> dict[str, Path]:
    """The ratings as a file, and the same rows without their stars."""
    frame = ratings.to_frame()
    files = {name: folder / f"movielens-{name}.csv" for name in ("ratings", "log")}
    frame.to_csv(files["ratings"], index=False)
    frame.drop(columns="rating").to_csv(files["log"], index=False)
    return files


def _commands(files: dict[str, Path]) -> Iterator[Timing]:
    def command(*words: str, on: str = "") -> Timing:
        line: list[Any] = [FLIXLAB, *words, *([files[on]] if on else [])]
        run = partial(subprocess.run, line, stdout=subprocess.DEVNULL, check=True)
        return "flixlab", " ".join(words), on and f"movielens {on}", run

    def models(names: list[str]) -> list[str]:
        return [word for name in names for word in ("--model", name)]

    yield command("--help")
    yield command("similar", "Breaking Bad")
    yield command("compare", *models(RATERS), "--repeats", str(REPEATS), on="ratings")
    yield command("compare", *models(RANKERS), "--split", "latest", on="log")
    for kind in files:
        yield command("inspect", on=kind)
        yield command("rank", "--model", "ease", on=kind)


def _python(files: dict[str, Path]) -> Iterator[Timing]:
    def table(models: list[str], path: Path, **options: Any) -> pd.DataFrame:
        return compare(models, path, **options).table

    def clusters(path: Path) -> Any:
        return graclus(read_ratings(path), CLUSTERS)

    def lists(path: Path) -> pd.DataFrame:
        ratings = read_ratings(path)
        return create_model("ease").fit(ratings).recommend(ratings.user_ids)

    calls: list[tuple[str, list[str], dict[str, Any]]] = [
        ("ratings", RATERS, {"repeats": REPEATS}),
        ("ratings", ["sgd_mf"], {"trials": 4}),
        ("log", RANKERS, {"split": "latest"}),
    ]
    for kind, models, options in calls:
        words = ", ".join([*models, *(f"{key}={value}" for key, value in options.items())])
        yield "compare", words, f"movielens {kind}", partial(table, models, files[kind], **options)
    for kind, path in files.items():
        data = f"movielens {kind}"
        yield "graclus", f"read, {CLUSTERS} clusters", data, partial(clusters, path)
        yield "ease", "read, fit, recommend", data, partial(lists, path)


def _readers(bench: Bench, ratings: Ratings) -> Iterator[Timing]:
    files = _saved_forms(ratings.to_frame(), bench.scratch)
    for form, path in files.items():
        yield "reader", form, f"{len(ratings):,} ratings", partial(read_ratings, path)
    count = bench.size(1_000_000, QUICK_RATINGS)
    read = partial(read_ratings, synthetic_file(bench, count))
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
