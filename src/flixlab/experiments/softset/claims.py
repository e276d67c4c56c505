"""The soft-set paper's claims, and the rule for each."""

from contextlib import suppress

from flixlab.errors import CannotAnswer
from flixlab.evaluation.claims import ACCURACY_MARGIN_POINTS, Claim, ClaimRow, is_positive
from flixlab.experiments.softset.as_printed import run_as_printed
from flixlab.experiments.softset.duel import KNN, NO_THRESHOLD, SOFT_SET, Duel, gain
from flixlab.experiments.softset.tastes import Tastes

PAPER = "The soft set and KNN paper (our copy has no title or authors)"
QUERY = "Breaking Bad"
CO_LIKING_MARGIN = 0.5
C1 = Claim(
    "C1",
    f"The soft set recommends more accurately than KNN for {QUERY}",
    PAPER,
    "Results",
    "soft set higher; our copy lacks the table",
)
C2 = Claim(
    "C2",
    "The soft set recommends more accurately than KNN in general",
    PAPER,
    "Abstract and conclusion",
    "no figure",
)
GAIN = "Accuracy of the soft set less that of KNN, in points"


def judge_one_query(duel: Duel) -> ClaimRow:
    """C1, on the corrected listing. The only chance in one query is the order of ties."""
    try:
        query = duel.find(QUERY)
    except CannotAnswer as reason:
        return C1.untestable(str(reason))
    data = f"a catalogue of {len(duel.titles):,} titles"
    if query is None or not duel.has_all_fields:
        return C1.untestable(f"It needs {QUERY}, and each title's type and age rating.", data)
    effect = duel.gain_on_one_query(query)
    note = "Judged on the corrected listing; the interval spans 95% of the orders of tied titles."
    with suppress(CannotAnswer):
        printed = run_as_printed(duel, QUERY)
        note += (
            f" As printed, the soft set scores {printed.accuracy[SOFT_SET]:.1f}% for "
            f"'{printed.matched}', and KNN {printed.accuracy[KNN]:.1f}% with the neighbours of "
            f"'{printed.knn_query}'."
        )
    return C1.judged(is_positive(effect, ACCURACY_MARGIN_POINTS), effect, GAIN, data, note)


def judge_in_general(duel: Duel, tastes: Tastes) -> ClaimRow:
    """C2, by the paper's accuracy; by co-liking where that would be the soft set's own score."""
    try:
        return _by_accuracy(duel, tastes) if duel.has_all_fields else _by_co_liking(tastes)
    except CannotAnswer as reason:
        return C2.untestable(str(reason))


def _by_accuracy(duel: Duel, tastes: Tastes) -> ClaimRow:
    effect = gain(duel.every_title)
    unlimited = gain(duel.every_title, NO_THRESHOLD)
    note = (
        "The paper tried one query, and its accuracy contains the soft set's own score. Our use "
        f"of its threshold is a guess: without it the gain is {unlimited:+.2f}, and the verdict "
        f"would be '{is_positive(unlimited, ACCURACY_MARGIN_POINTS)}'."
    )
    with suppress(CannotAnswer):
        note += f" On co-liking, which neither method sees: {gain(tastes.quality):+.2f}."
    data = f"{len(duel.every_title):,} titles, each as the query"
    return C2.judged(is_positive(effect, ACCURACY_MARGIN_POINTS), effect, GAIN, data, note)


def _by_co_liking(tastes: Tastes) -> ClaimRow:
    effect = gain(tastes.quality)
    return C2.judged(
        is_positive(effect, CO_LIKING_MARGIN),
        effect,
        "Co-liking of the soft set's lists less that of KNN's, in points",
        f"{len(tastes.quality):,} titles as queries, with {tastes.source}",
        "Without both type and age rating, the paper's accuracy is largely the soft set's own "
        "score. We test the ordering on a measure that neither method sees.",
    )
