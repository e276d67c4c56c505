"""The speed part of the paper, from the tables that `make bench` leaves in reports/speed/."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from flixlab.reporting.site.results import blank_if_missing, read_if_there

US = "flixlab"
WANTED_SPEEDUP = 5


@dataclass(frozen=True)
class Speed:
    """`timings` has a row for each tool at each work."""

    timings: pd.DataFrame
    full_size: pd.DataFrame | None = None

    @cached_property
    def works(self) -> pd.DataFrame:
        """Our row of each work, beside its strongest peer: the quickest that reached the goal."""
        timed = self.timings.dropna(subset="seconds")
        ours = timed[timed["tool"] == US].set_index("work")
        peers = timed[(timed["tool"] != US) & timed["reached_goal"]].sort_values("seconds")
        peers = peers.drop_duplicates("work").set_index("work").reindex(ours.index)
        return ours.assign(
            strongest_peer=peers["tool"],
            its_seconds=peers["seconds"],
            its_quality=peers["quality"],
            speedup=peers["seconds"] / ours["seconds"],
            first_call_speedup=peers["seconds"] / ours["first_call_seconds"],
            worse=peers["better_than_ours"].eq(True) | ~ours["reached_goal"],
        )

    @property
    def summary(self) -> pd.DataFrame:
        """The jobs that have a peer."""
        shown = (
            "job data seconds first_call_seconds strongest_peer its_seconds speedup "
            "measure quality its_quality"
        )
        compared = self.works.dropna(subset="speedup")[shown.split()]
        return blank_if_missing(compared, ["measure"]).round({"speedup": 1}).reset_index(drop=True)

    @property
    def targets(self) -> pd.DataFrame:
        """Each target, and whether it is met. A speedup counts only at the peer's quality."""
        rows = []
        for work in self.works.dropna(subset="target").to_dict("records"):
            column, bound = work["target_of"], work["target"]
            at_least = column == "speedup"
            met = work[column] >= bound if at_least else work[column] <= bound
            words = f"{column.replace('_', ' ')} at {'least' if at_least else 'most'} {bound:g}"
            outcome = "missed: lower quality" if work["worse"] else "met" if met else "missed"
            rows.append((work["job"], work["data"], words, round(work[column], 2), outcome))
        return pd.DataFrame(rows, columns=["job", "data", "target", "measured", "outcome"])

    @property
    def headline(self) -> str:
        works = self.works.dropna(subset="speedup")
        times, first = works["speedup"], works["first_call_seconds"]
        worse = works["worse"][times >= WANTED_SPEEDUP]
        others = f", and in {worse.sum()} more at a lower one" if worse.any() else ""
        return (
            f"In {(~worse).sum()} of {len(works)} jobs, flixlab is at least {WANTED_SPEEDUP} times "
            f"as fast as the strongest peer that we ran, at that peer's quality{others}. Its "
            f"smallest lead is {times.min():.1f} times, and the median {times.median():.1f}. That "
            "is with its kernels compiled: the first call after installing takes "
            f"{first.min():.1f} to {first.max():.1f} seconds, and is slower than the peer in "
            f"{(works['first_call_speedup'] < 1).sum()} of the jobs."
        )


def read_speed(reports: Path) -> Speed | None:
    """None if no job has been timed beside a peer. An earlier release's table names no jobs."""
    timings = read_if_there(reports / "speed" / "speed_cost.csv")
    if timings is None or "job" not in timings:
        return None
    speed = Speed(timings, read_if_there(reports / "speed" / "full_size_cost.csv"))
    return speed if len(speed.summary) else None
