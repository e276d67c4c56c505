"""The speed part of the paper, from the tables that `make bench` leaves in reports/speed/."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flixlab.reporting.site.results import read_if_there

US = "flixlab"


@dataclass(frozen=True)
class Speed:
    """`timings` has a row for each tool at each work."""

    timings: pd.DataFrame
    full_size: pd.DataFrame | None = None

    @property
    def summary(self) -> pd.DataFrame:
        """For each work, our time beside that of the fastest peer."""
        speed, keys = self.timings, ["work", "data"]
        ours = speed[speed["tool"] == US].set_index(keys)
        peers = speed[(speed["tool"] != US) & speed["seconds"].notna()]
        fastest = peers.loc[peers.groupby(keys, sort=False)["seconds"].idxmin()].set_index(keys)
        return pd.DataFrame(
            {
                "our_seconds": ours["seconds"],
                "fastest_peer": fastest["tool"],
                "its_seconds": fastest["seconds"],
                "times_faster": (fastest["seconds"] / ours["seconds"]).round(1),
                "our_rmse": ours["rmse"],
                "its_rmse": fastest["rmse"],
            },
            index=fastest.index,
        ).reset_index()

    @property
    def headline(self) -> str:
        summary = self.summary
        factors = summary["times_faster"]
        peers = ", ".join(dict.fromkeys(summary["fastest_peer"]))
        return (
            f"With its kernels compiled, flixlab was at least {factors.min():.1f} times as fast as "
            f"the fastest peer that we ran, in each of {len(summary)} jobs. Those peers are "
            f"{peers}; faster ones exist for some jobs, and a first call also pays for compilation."
        )


def read_speed(reports: Path) -> Speed | None:
    timings = read_if_there(reports / "speed" / "speed_cost.csv")
    if timings is None:
        return None
    return Speed(timings, read_if_there(reports / "speed" / "full_size_cost.csv"))
