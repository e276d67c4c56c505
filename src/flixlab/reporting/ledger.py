"""The words of the claims ledger."""

from enum import StrEnum

# A tally never mixes these.
KINDS = {
    "result": "results that the authors report",
    "advice": "pieces of advice that they give",
    "figure": "figures from their companion material",
    "check": "checks of the data",
    "question": "questions of our own",
}
# For each rule of `evaluation.claims`: what the claim says, when it holds, and when it does not.
RULES = {
    "better": (
        "A is better than B",
        "the interval lies above zero, and the gain passes the margin",
        "the same is true in B's favour",
    ),
    "alike": (
        "A and B are alike",
        "the interval lies inside the margin",
        "either is better",
    ),
    "no_better": (
        "A is no better than B",
        "the interval stays under the margin",
        "A is better",
    ),
}
LEDGER_COLUMNS = [
    *("id", "claim", "kind", "whose", "where", "published", "measure", "rule", "margin", "setting"),
    *("ours", "low", "high", "choices", "holds_under", "data", "verdict", "depends_on", "note"),
]


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    DEPENDS = "depends"
    TOO_SMALL = "too small to matter"
    INCONCLUSIVE = "inconclusive"
    UNTESTABLE = "can't be tested on this data"
