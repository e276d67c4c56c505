"""Entries side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from flixlab.errors import CannotAnswer, FlixlabError
from flixlab.evaluation import intervals, ranking
from flixlab.evaluation.contest import Contest
from flixlab.evaluation.entry import Entry
from flixlab.evaluation.metrics import mae

COLUMNS = [
    *("model", "rank", "rmse", "rmse_low", "rmse_high", "mae", "fallback_rate"),
    *("ndcg", "ndcg_low", "ndcg_high", "precision", "recall", "map", "coverage", "novelty"),
    *("trials", "ran_on"),
]
ALL_USERS = "all users"
SIGNIFICANCE = 0.05


def score_entry(entry: Entry, contest: Contest) -> dict[str, object]:
    """One row of the leaderboard."""
    arena = contest.within(entry.max_ratings)
    row: dict[str, object] = {"model": entry.name, "trials": entry.trials, "ran_on": ALL_USERS}
    if entry.max_ratings is not None:
        row["ran_on"] = f"a sample of {np.count_nonzero(arena.split.ratings.user_counts):,} users"
    if entry.predictions is not None:
        test = arena.split.test
        row |= _prefixed("rmse", intervals.rmse_interval(test, entry.predicted))
        row["mae"] = mae(test.values, entry.predicted)
        row["fallback_rate"] = entry.predictions["fallback"].mean()
    if entry.lists is not None:
        per_user = _per_user(entry, arena)
        row |= per_user.mean().to_dict()
        row |= _prefixed("ndcg", intervals.mean_interval(per_user["ndcg"]))
        row["coverage"] = ranking.coverage(entry.lists, arena.split.known)
        row["novelty"] = ranking.novelty(entry.lists, arena.split.known)
    return row


def describe_entry(entry: Entry, contest: Contest) -> str:
    """An entry's budget, settings and test scores, in two sentences."""
    row = score_entry(entry, contest)
    budget = f"the best of {entry.trials} validation trials" if entry.trials else "not tuned"
    scores = [
        f"{label} {intervals.Estimate(*(row[key + end] for end in ('', '_low', '_high')))}"  # type: ignore[arg-type]
        for key, label in (("rmse", "RMSE"), ("ndcg", f"nDCG@{contest.list_length}"))
        if key in row
    ]
    return (
        f"{entry.name} enters the comparison, {budget}, run on {row['ran_on']}. "
        f"On the test ratings: {'; '.join(scores) or 'nothing to score'}."
    )


def describe_settings(entry: Entry) -> str:
    return ", ".join(
        f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in entry.settings.items()
    )


@dataclass(frozen=True)
class Leaderboard:
    """Entries that ran on a sample of users are listed and marked, but never ranked or compared."""

    entries: list[Entry]
    contest: Contest

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [score_entry(entry, self.contest) for entry in self.entries]
        table = pd.DataFrame(rows).reindex(columns=COLUMNS)
        table["rank"] = table["rmse"].where(table["ran_on"] == ALL_USERS).rank(method="min")
        table["sampled"] = table["ran_on"] != ALL_USERS
        table = table.sort_values(["sampled", "rank", "ndcg"], ascending=[True, True, False])
        return table[COLUMNS].reset_index(drop=True)

    def ranked(self, metric: str) -> pd.DataFrame:
        """The full runs that have `metric` (rmse or ndcg), best first: model, metric, low, high."""
        full = self.table[(self.table["ran_on"] == ALL_USERS) & self.table[metric].notna()]
        if full.empty:
            raise CannotAnswer("No test rating is in the top quarter of the scale.")
        ordered = full.sort_values(metric, ascending=metric == "rmse", kind="stable")
        return ordered.rename(columns={f"{metric}_low": "low", f"{metric}_high": "high"})[
            ["model", metric, "low", "high"]
        ]

    def entry(self, name: str) -> Entry:
        for entry in self.entries:
            if entry.name == name:
                return entry
        raise FlixlabError(f"There are no saved results of {name}. Make them with: flixlab run")

    def difference(self, metric: str, first: str, second: str) -> intervals.Estimate:
        """`first` less `second`, paired over users."""
        one, other = self.entry(first), self.entry(second)
        if metric == "rmse":
            test = self.contest.split.test
            return intervals.rmse_difference(test, one.predicted, other.predicted)
        gaps = _per_user(one, self.contest)[metric] - _per_user(other, self.contest)[metric]
        return intervals.mean_interval(gaps)

    def differences(self, metric: str) -> pd.DataFrame:
        """Each model against the best and against the one just above it, as one family of tests."""
        names = self.ranked(metric)["model"].tolist()
        pairs = [(name, names[0]) for name in names[1:]] + list(
            zip(names[2:], names[1:], strict=False)
        )
        rows = [(*pair, *self.difference(metric, *pair)) for pair in pairs]
        table = pd.DataFrame(rows, columns=["model", "against", "difference", "low", "high", "p"])
        table["p_holm"] = intervals.holm(table.pop("p"))
        return table.assign(real=table["p_holm"] < SIGNIFICANCE)


def _per_user(entry: Entry, contest: Contest) -> pd.DataFrame:
    return ranking.list_metrics(entry.lists, contest.liked(contest.split.test), contest.list_length)


def _prefixed(name: str, estimate: intervals.Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
