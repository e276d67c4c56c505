"""The machine's own limits, and how near each kernel comes to them (the roofline model)."""

import json
import platform
import re
import tomllib
from importlib.metadata import distributions, version
from pathlib import Path

import numpy as np
import psutil
from numba import njit, prange

from benchmarks.bench import CORES, ROOT, Bench, Row
from benchmarks.worker import Task
from benchmarks.works import Entry
from flixlab.errors import FlixlabError
from flixlab.models.registry import create_model

RATING_BYTES = 12
LIBRARIES = ("numba", "numpy", "scipy")
PEERS = "cmfrec cornac implicit irspack lenskit libmf myfm pandas scikit-surprise torch"


def multiply_matrices(path: str, size: int) -> Task:
    """A large float32 product in BLAS: as near to the peak FMA rate as real code comes."""
    matrix, out = np.ones((size, size), np.float32), np.empty((size, size), np.float32)
    other = matrix.copy()
    return Task(lambda: np.matmul(matrix, other, out=out))


def stream_memory(path: str, size: int) -> Task:
    values = np.ones(size, np.float32)
    return Task(lambda: _negate(values))


def describe_machine(bench: Bench) -> Row:
    """Measure the peak rates, and write them to machine.json with the hardware and versions."""
    order, length = bench.size(3072, 256), bench.size(1 << 28, 1 << 20)
    product = bench.measure("limits:multiply_matrices", ROOT, {"size": order})
    stream = bench.measure("limits:stream_memory", ROOT, {"size": length})
    if not (product and stream):
        raise FlixlabError("The machine's peak rates could not be measured.")
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = distributions(path=list(map(str, ROOT.glob(".venv-peers/lib/*/site-packages"))))
    peers = {one.name: one.version for one in installed if one.name.lower() in PEERS.split()}
    # An editable install keeps the version that it was installed with.
    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    machine = {
        "cpu": names[0] if names else platform.machine(),
        "cores": CORES,
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "peak_gflops": round(2 * order**3 / product["seconds"] / 1e9, 1),
        "memory_gb_per_second": round(8 * length / stream["seconds"] / 1e9, 1),
        "versions": {"flixlab": release} | {name: version(name) for name in LIBRARIES},
        "peers": dict(sorted(peers.items())),
    }
    path = bench.reports / "speed" / "machine.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(machine, indent=2) + "\n")
    return machine


def distance(entry: Entry, data: Path, seconds: float, machine: Row) -> Row:
    """The time that the work's least arithmetic or least memory traffic would take, beside ours."""
    flops, traffic = _least_work(entry, data)
    floors = {
        "arithmetic": flops / machine["peak_gflops"] / 1e9,
        "memory": traffic / machine["memory_gb_per_second"] / 1e9,
    }
    bound = max(floors, key=floors.__getitem__)
    return {
        "seconds": seconds,
        "gflops": round(flops / seconds / 1e9, 2),
        "gb_per_second": round(traffic / seconds / 1e9, 2),
        "bound": bound,
        "limit_seconds": round(floors[bound], 6),
        "percent_of_limit": round(100 * floors[bound] / seconds, 1),
    }


def _least_work(entry: Entry, path: Path) -> tuple[float, float]:
    """Floating-point operations and bytes. docs/performance.md explains each count."""
    if entry.task == "ours:read":
        text = path.read_bytes()
        return 0, len(text) + (RATING_BYTES + 8) * text.count(b"\n")
    data = np.load(path)
    per_user, per_item = (np.bincount(data[f"train_{kind}"]) for kind in ("users", "items"))
    ratings = int(per_user.sum())
    users, items = int(np.count_nonzero(per_user)), int(np.count_nonzero(per_item))
    if entry.task == "ours:top_ten":
        factors = entry.settings["factors"]
        return 2 * factors * users * items, 4 * factors * (users + items) + 4 * ratings
    own = dict(entry.settings)
    model = own.pop("model")
    settings = create_model(model, **own).settings
    if model == "sgd_mf":
        factors, epochs = settings["factors"], settings["epochs"]
        traffic = RATING_BYTES * ratings + 8 * factors * (users + items)
        return 8 * factors * ratings * epochs, traffic * epochs
    if model == "cocluster":
        cells, epochs = settings["row_clusters"] * settings["column_clusters"], settings["epochs"]
        return (2 * ratings + 2 * cells * (users + items)) * epochs, 16 * ratings * epochs
    if model == "bayes_mf":
        size, sweeps = settings["factors"] + 1, settings["sweeps"]
        flops = 2 * ratings * size * (size + 1) + (users + items) * size**3 / 3
        return flops * sweeps, 16 * ratings * sweeps
    shared = (per_item if model == "user_knn" else per_user).astype(float)
    return 4 * float(np.sum(shared * (shared - 1) / 2)), 16 * ratings


@njit(cache=True, parallel=True)
def _negate(values: np.ndarray) -> None:
    for place in prange(len(values)):
        values[place] = -values[place]
