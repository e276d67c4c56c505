"""The findings in plain words, and the advice that follows from them. All of it is computed."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from flixlab.reporting.ledger import KINDS, Verdict
from flixlab.reporting.site.results import Results

NEAR_BEST = 1.03
TALLY_WORDS = {
    Verdict.HOLDS: ("holds", "hold"),
    Verdict.FAILS: ("does not", "do not"),
    Verdict.DEPENDS: tuple(
        f"{verb} on a choice that was left open" for verb in ("depends", "depend")
    ),
    Verdict.TOO_SMALL: ("is too small to matter", "are too small to matter"),
    Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    Verdict.UNTESTABLE: ("can't be tested on this data",) * 2,
}


def first_screen(lead: Results, studies: Sequence[Results] = ()) -> list[tuple[str, str]]:
    """Pairs of a topic and its finding. What time changes may come from another study."""
    dated = next((study for study in (lead, *studies) if study.finding("time")), lead)
    elsewhere = f" ({dated.about['title']})" * (dated is not lead)
    findings = {
        "The data": lead.finding("sparsity") * lead.about["own_data"],
        "Ratings": lead.finding("error"),
        "Lists": lead.finding("lists"),
        f"What comes next{elsewhere}": dated.finding("next"),
        f"Time{elsewhere}": dated.finding("time", "days") if dated.finding("time") else "",
        "The publications": _survivors(lead),
    }
    return [(topic, text) for topic, text in findings.items() if text]


def tallies(results: Results) -> list[str]:
    """A sentence for each kind of claim."""
    sentences = []
    for kind, words in KINDS.items():
        counts = results.claims["verdict"][results.claims["kind"] == kind].value_counts()
        parts = [
            f"{counts[verdict]} {forms[int(counts[verdict] != 1)]}"
            for verdict, forms in TALLY_WORDS.items()
            if verdict in counts
        ]
        sentences += [f"{words.capitalize()}: {', '.join(parts)}."] * bool(parts)
    return sentences


def outcome(claim: dict[str, Any]) -> str:
    return f"depends on {claim['depends_on']}" if claim["depends_on"] else claim["verdict"]


def records_headline(records: pd.DataFrame) -> str:
    """The rows that only check a tuned baseline are not counted."""
    compared = records[records["published"].notna() & (records["settings"] != "tuned")]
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
    good_lists = listers[listers["ndcg"] >= listers["ndcg"].max() * 0.75]
    jobs = [
        ("Predict ratings as well as possible", raters, "rank", True),
        ("Predict within 3% of the best, in the least time", near_best, "rating_seconds", True),
        ("Make the best top-N lists", listers, "list_rank", True),
        ("Make lists at least 3/4 as good, in the least time", good_lists, "list_seconds", True),
        ("Make lists at least 3/4 as good, from the most titles", good_lists, "coverage", False),
    ]
    shown = ["model", "rmse", "ndcg", "coverage", "rating_seconds", "list_seconds", "note"]
    return pd.DataFrame(
        {"job": job, **pool.sort_values(measure, ascending=least).iloc[0][shown]}
        for job, pool, measure, least in jobs
        if len(pool)
    )


def _survivors(results: Results) -> str:
    """One of the authors' claims that holds, and one that does not, each with its effect."""
    theirs = results.tested_claims
    theirs = theirs[theirs["kind"].isin(["result", "advice"])].to_dict("records")
    order = [Verdict.FAILS, Verdict.TOO_SMALL, Verdict.DEPENDS, Verdict.INCONCLUSIVE]
    held = [claim for claim in theirs if claim["verdict"] == Verdict.HOLDS]
    rest = sorted(
        (one for one in theirs if one not in held), key=lambda c: order.index(c["verdict"])
    )
    return " ".join(
        f"“{claim['claim'].rstrip('.')}”: {outcome(claim)} "
        f"({_lower_first(claim['measure'])}: {claim['ours']:.2g})."
        for claim in [*held[:1], *rest[:1]]
    )


def _lower_first(text: str) -> str:
    return text[0].lower() + text[1:] if text[1:2].islower() else text
