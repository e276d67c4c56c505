"""flixlab beside its peers, on the same data and cores."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import limits
from benchmarks.bench import CORES, Bench, Row, show
from benchmarks.inputs import data_file
from benchmarks.quality import NDCG, RMSE
from benchmarks.works import WORKS, Entry, Work
from flixlab.evaluation.records.table import RECORDS
from flixlab.reporting.site.speed import US

SETTINGS = "speed/settings.csv"
# Qualities this close count as equal. A sign turns each into a loss.
MARGINS, SIGNS = {RMSE: 0.002, NDCG: 0.001}, {RMSE: 1, NDCG: -1}
MYFM_RECORD = {"rank": 10, "sweeps": 512, "ordered": True, "side": True}
QUICK_SWEEPS = 8


def search(bench: Bench, names: list[str]) -> None:
    """Choose every tool's settings on validation ratings, and save each work's as it ends."""
    for name in (name for name in names if WORKS[name].budget):
        work, goal, rows = WORKS[name], None, []
        data = data_file(bench, work.data, validation=True)
        for entry in (*work.peers, work.ours):
            chosen = bench.measure(
                entry.task,
                data,
                entry.settings,
                is_peer=entry.tool != US,
                start=entry.start,
                goal=goal,
                margin=MARGINS[work.measure],
                sign=SIGNS[work.measure],
                budget=0 if bench.quick else work.budget,
                compiles=entry.tool == US,
            )
            if not chosen:
                break
            goal = chosen["goal"]
            rows.append({"work": name, "tool": entry.tool, "measure": work.measure, **chosen})
            show(rows[-1])
        else:
            bench.save(SETTINGS, rows, key="work")


def compare(bench: Bench, names: list[str]) -> None:
    """Time the named works, and save each one's rows as soon as it ends."""
    machine = limits.describe_machine(bench)
    for name in names:
        work = WORKS[name]
        if work.budget and not _chosen(bench, name):
            search(bench, [name])
        chosen = _chosen(bench, name)
        if work.budget and not chosen:
            continue
        data = data_file(bench, work.data)
        ours, *peers = (_tuned(entry, chosen) for entry in (work.ours, *work.peers))
        measured = {US: _measure_ours(bench, ours, data)}
        for peer in peers:
            measured[peer.tool] = bench.measure(
                peer.task, data, peer.settings, is_peer=True, once=bench.quick
            )
        rows = [{"work": name, **row} for row in result_rows(work, measured, chosen)]
        for row in rows:
            show(row)
        bench.save("speed/speed_cost.csv", rows, key="work")
        if work.counted and measured[US]:
            distance = limits.distance(ours, data, measured[US]["seconds"], machine)
            bench.save("speed/limits_cost.csv", [{"work": name, **distance}], key="work")


def result_rows(work: Work, measured: dict[str, Row], chosen: dict[str, Row]) -> list[Row]:
    """A row for each tool. Ours holds the target; a peer's says if our test quality is worse."""
    ours, rows = measured[US], []
    for tool, own in measured.items():
        both = bool(own and ours)
        worse = (
            both
            and bool(work.measure)
            and SIGNS[work.measure] * (ours["quality"] - own["quality"]) > MARGINS[work.measure]
        )
        target_of, target = work.target if work.target and tool == US else (None, None)
        rows.append(
            {
                "tool": tool,
                "job": work.job,
                "data": work.data,
                **{name: own.get(name) for name in ("seconds", "first_call_seconds", "peak_mb")},
                "measure": work.measure,
                "quality": own.get("quality"),
                "reached_goal": chosen[tool]["reached"] if chosen else True,
                "better_than_ours": worse,
                "speedup": own["seconds"] / ours["seconds"] if both and tool != US else None,
                "target_of": target_of,
                "target": target,
                "note": own.get("note", "failed"),
            }
        )
    return rows


def myfm_records(bench: Bench) -> None:
    """myFM's best model on the five splits of ML-100K. It has one thread, so splits share cores."""
    files = {f"u{fold}": data_file(bench, f"ML-100K u{fold}") for fold in range(1, 6)}
    settings = MYFM_RECORD | {"sweeps": bench.size(MYFM_RECORD["sweeps"], QUICK_SWEEPS)}

    def score(split: str) -> Row:
        task = "peer_myfm:fit_predict"
        measured = bench.measure(task, files[split], settings, is_peer=True, once=True)
        record = RECORDS["u1" if split == "u1" else "u2-u5"]
        row = {"work": record.work, "split": split, "rmse": measured.get("quality")}
        show(row)
        return row

    with ThreadPoolExecutor(CORES) as pool:
        bench.save("records/myfm.csv", list(pool.map(score, files)))


def _chosen(bench: Bench, name: str) -> dict[str, Row]:
    """The saved outcome of a work's search, by tool. It is empty unless every tool has one."""
    rows = {r["tool"]: r for r in bench.saved(SETTINGS).to_dict("records") if r["work"] == name}
    return rows if set(rows) == {US, *(peer.tool for peer in WORKS[name].peers)} else {}


def _tuned(entry: Entry, chosen: dict[str, Row]) -> Entry:
    found = json.loads(chosen[entry.tool]["settings"]) if chosen else {}
    return entry._replace(settings=entry.settings | found)


def _measure_ours(bench: Bench, entry: Entry, data: Path) -> Row:
    """A first call that compiles into an empty cache, then a warm one in another process."""
    if bench.quick:
        only = bench.measure(entry.task, data, entry.settings, once=True)
        return only and {**only, "first_call_seconds": only["seconds"]}
    cache = Path(tempfile.mkdtemp(dir=bench.scratch))
    first = bench.measure(entry.task, data, entry.settings, once=True, cache=cache)
    warm = first and bench.measure(entry.task, data, entry.settings, cache=cache)
    return warm and {**warm, "first_call_seconds": first["seconds"]}
