"""The findings in plain words, and the advice that follows from them. All of it is computed."""

import pandas as pd

from flixlab.evaluation.claims import Verdict
from flixlab.reporting.site.results import Results

US = "flixlab"
NEAR_BEST = 1.03


def study_headlines(results: Results) -> list[tuple[str, str]]:
    """Pairs of a topic and its finding."""
    return [
        ("Claims", claims_tally(results)),
        *(("Ratings", text) for text in results.finding("error")),
        *(("Lists", text) for text in results.finding("lists")),
    ]


def claims_tally(results: Results) -> str:
    counts = results.published_claims["verdict"].value_counts()
    words = {
        Verdict.HOLDS: ("holds", "hold"),
        Verdict.FAILS: ("does not", "do not"),
        Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
        Verdict.UNTESTABLE: ("can't be tested on this data",) * 2,
    }
    parts = [
        f"{counts.get(verdict, 0)} {forms[int(counts.get(verdict, 0) != 1)]}"
        for verdict, forms in words.items()
        if verdict in counts or verdict is Verdict.HOLDS
    ]
    return f"Of the {counts.sum()} claims that the publications make, {', '.join(parts)}."


def records_headline(records: pd.DataFrame) -> str:
    compared = records[records["published"].notna()]
    lower_is_better = compared["measure"].str.contains("RMSE")
    ahead = (compared["ours"] < compared["published"]) == lower_is_better
    first = compared.iloc[0]
    return (
        f"Our models pass {ahead.sum()} of {len(compared)} best published figures. "
        f"{first['work']}: {first['measure']} {first['ours']:.4f}, "
        f"against {first['published']:.4f}."
    )


def speed_summary(speed: pd.DataFrame) -> pd.DataFrame:
    """For each work, our time beside that of the fastest peer."""
    keys = ["work", "data"]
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


def speed_headline(summary: pd.DataFrame) -> str:
    factors = summary["times_faster"]
    return (
        f"Across {len(summary)} side-by-side runs, flixlab is {factors.min():.1f} to "
        f"{factors.max():.0f} times as fast as the fastest peer; "
        f"the median is {factors.median():.0f} times."
    )


def advice(results: Results) -> pd.DataFrame:
    """Which model to choose for which job, read off the leaderboard."""
    runs = results.full_runs
    runs = runs.assign(rating_seconds=runs["rating_seconds"].where(runs["rmse"].notna()))
    raters, listers = runs.dropna(subset="rmse"), runs.dropna(subset="ndcg")
    near_best = raters[raters["rmse"] <= raters["rmse"].min() * NEAR_BEST]
    good_lists = listers[listers["ndcg"] >= listers["ndcg"].max() * 0.75]
    jobs = [
        ("Predict ratings as well as possible", raters, "rmse", True),
        ("Predict within 3% of the best, in the least time", near_best, "rating_seconds", True),
        ("Make the best top-N lists", listers, "ndcg", False),
        ("Make lists at least 3/4 as good, in the least time", good_lists, "list_seconds", True),
        ("Make lists at least 3/4 as good, from the most titles", good_lists, "coverage", False),
    ]
    shown = ["model", "rmse", "ndcg", "coverage", "rating_seconds", "list_seconds"]
    return pd.DataFrame(
        {"job": job, **pool.sort_values(measure, ascending=least).iloc[0][shown]}
        for job, pool, measure, least in jobs
        if len(pool)
    )
