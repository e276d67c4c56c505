"""The paper's listing as it is printed, faults included."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.errors import CannotAnswer
from flixlab.experiments.softset.duel import KNN, SOFT_SET, Duel
from flixlab.titles.lists import best_matches


class Printed(NamedTuple):
    """`matched` is the title that the substring search finds, and `knn_query` the one KNN uses."""

    kept: int
    matched: str
    row_label: int
    knn_query: str
    lists: pd.DataFrame

    @property
    def accuracy(self) -> pd.Series:
        means = self.lists.groupby("method")["accuracy"].mean()
        return means.reindex([KNN, SOFT_SET], fill_value=0)


def run_as_printed(duel: Duel, text: str) -> Printed:
    """Drop each row with any gap, take the first title that contains `text`, and recommend.

    The listing's KNN then uses that row's label, from before the drop, as a position. It leaves
    ties to the sorting routine, which differs between machines; here the earlier title wins.
    """
    frame = duel.listing.frame
    # A column that the catalogue lacks altogether, such as years, is no gap.
    gaps = frame.dropna(axis=1, how="all").isna().any(axis=1)
    complete = frame.index.isin(duel.titles.frame.index) & ~gaps
    labels = np.flatnonzero(complete)
    titles = frame["title"][complete]
    found = np.flatnonzero(titles.str.contains(text, case=False, regex=False))
    if not len(found):
        raise CannotAnswer(f"As printed, no title containing '{text}' outlasts the cleaning.")
    query, label = int(found[0]), int(labels[found[0]])
    if label >= len(labels):
        raise CannotAnswer(
            f"As printed, KNN stops with an IndexError: it asks for row {label:,} of "
            f"{len(labels):,}."
        )
    cleaned = Duel(Catalogue(frame[complete]), duel.length, duel.threshold)
    lists = {
        name: best_matches(cleaned.published[name], row, duel.length)
        for name, row in ((KNN, label), (SOFT_SET, query))
    }
    return Printed(
        len(labels), titles.iloc[query], label, titles.iloc[label], cleaned.describe(query, lists)
    )
