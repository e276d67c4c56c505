"""What sums up the ledger, the chapters and the records, and the advice. All of it is computed."""

from itertools import chain
from typing import Any

import pandas as pd

from flixlab.reporting.ledger import KINDS, Verdict
from flixlab.reporting.names import readable
from flixlab.reporting.site.publications import PUBLICATIONS
from flixlab.reporting.site.results import RANKS, Results

NEAR_BEST, GOOD_ENOUGH = 1.03, 0.75
TALLY_WORDS = {
    Verdict.HOLDS: ("holds", "hold"),
    Verdict.FAILS: ("does not hold", "do not hold"),
    Verdict.DEPENDS: ("depends on a choice left open", "depend on a choice left open"),
    Verdict.TOO_SMALL: ("is too small to matter", "are too small to matter"),
    Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    Verdict.UNTESTABLE: ("can't be tested on this data",) * 2,
}


def tallies(results: Results) -> list[str]:
    """A sentence for each kind of claim."""
    by_kind = dict(list(results.claims.groupby("kind")["verdict"]))
    return [
        f"{words.capitalize()}: {tally(by_kind[kind])}."
        for kind, words in KINDS.items()
        if kind in by_kind
    ]


def tally(verdicts: pd.Series) -> str:
    counts = verdicts.value_counts()
    *parts, last = (
        f"{counts[verdict]} {one if counts[verdict] == 1 else several}"
        for verdict, (one, several) in TALLY_WORDS.items()
        if verdict in counts
    )
    return f"{', '.join(parts)} and {last}" if parts else last


def outcome(claim: dict[str, Any]) -> str:
    return f"depends on {claim['depends_on']}" if claim["depends_on"] else claim["verdict"]


def methods(results: Results, chapter: str) -> list[str]:
    """Those of the publications that a chapter tests, and the models that it enters."""
    letters = {claim[0] for claim in results.claims["id"][results.claims["chapter"] == chapter]}
    theirs = [one.methods for letter, one in PUBLICATIONS.items() if letter in letters]
    models = results.entered["model"][results.entered["chapter"] == chapter]
    return [*chain(*theirs), *map(readable, models)]


def baseline_checks(records: pd.DataFrame) -> pd.DataFrame:
    """The rows that set a tuned baseline beside its own published run. They are no records."""
    return records[records["settings"] == "tuned"]


def records_headline(records: pd.DataFrame) -> str:
    compared = records.drop(baseline_checks(records).index).dropna(subset="published")
    counts = compared["outcome"].value_counts()
    ahead = compared[compared["outcome"] == "ahead"].head(1)
    return (
        f"Of {len(compared)} best published figures, our models are clearly ahead of "
        f"{counts.get('ahead', 0)}, tied with {counts.get('tie', 0)} and behind "
        f"{counts.get('behind', 0)}. A figure inside our 95% interval counts as a tie."
    ) + "".join(
        f" {row.work}: {row.measure} {row.ours:.4f}, against {row.published:.4f}."
        for row in ahead.itertuples()
    )


def advice(results: Results) -> pd.DataFrame:
    """Which model to choose for which job, read off the leaderboard."""
    runs = results.costed
    runs = runs.assign(rating_seconds=runs["rating_seconds"].where(runs["rmse"].notna()))
    raters, listers = runs.dropna(subset="rank"), runs.dropna(subset="list_rank")
    near_best = raters[raters["rmse"] <= raters["rmse"].min() * NEAR_BEST]
    good_lists = listers[listers["ndcg"] >= listers["ndcg"].max() * GOOD_ENOUGH]
    near, good = f"within {NEAR_BEST - 1:.0%} of the best", f"at least {GOOD_ENOUGH:.0%} as good"
    jobs = {
        "Predict ratings as well as possible": _with_ties(results, raters, "rmse"),
        f"Predict {near}, in the least time": near_best.sort_values("rating_seconds"),
        "Make the best lists": _with_ties(results, listers, "ndcg"),
        f"Make lists {good}, in the least time": good_lists.sort_values("list_seconds"),
        f"Make lists {good}, from the most titles": good_lists.sort_values(
            "coverage", ascending=False
        ),
    }
    shown = ["model", "rmse", "ndcg", "coverage", "rating_seconds", "list_seconds", "note"]
    return pd.DataFrame(
        {"job": job, **pool.iloc[0][shown]} for job, pool in jobs.items() if len(pool)
    )


def _with_ties(results: Results, runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The best of `runs`, with a note of the models that tie with it."""
    best = runs[runs[RANKS[metric]] == 1]
    if tied := ", ".join(map(readable, results.tied_with_best(metric))):
        return best.assign(note=(best["note"] + f"; tied with {tied}").str.removeprefix("; "))
    return best
