"""A claim about a method can be judged only where the method, not its fallback, predicts."""

from flixlab.data.splits import Split
from flixlab.evaluation.claims import ClaimRow, Verdict


def if_overlapping(split: Split, row: ClaimRow) -> ClaimRow:
    """`row`, or the same as untestable if each test rating has a new user or a new item."""
    known, test = split.known, split.test
    if ((known.user_counts > 0)[test.users] & (known.item_counts > 0)[test.items]).any():
        return row
    why = "No test rating has both a user and an item with training ratings."
    return row | {"verdict": str(Verdict.UNTESTABLE), "note": why}
