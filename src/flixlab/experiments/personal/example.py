"""A made-up person for the published notebook, who fits any catalogue."""

import numpy as np

from flixlab.data.catalogue import Catalogue
from flixlab.data.ratings import Ratings

STARS = [5, 5, 4.5, 4]
WELL_KNOWN = 100
ABSENT = "A Film That Nobody Made"


def example_list(ratings: Ratings, catalogue: Catalogue) -> str:
    """Typed lines: praise for the most rated film and its like in genre, scorn for one unlike."""
    # At most half of a small catalogue, so that something is left to recommend.
    count = min(WELL_KNOWN, max(np.count_nonzero(ratings.item_counts) // 2, 1))
    known = ratings.item_ids[np.argsort(-ratings.item_counts, kind="stable")[:count]]
    genres = [set(listed) for listed in catalogue.select(known).frame["genres"]]
    overlap = [len(genres[0] & other) / max(len(genres[0] | other), 1) for other in genres]
    labels = catalogue.labels(known[np.argsort(np.negative(overlap), kind="stable")])
    rated = [
        *zip(labels, STARS, strict=False),
        *((label, 1) for label in labels[len(STARS) :][-1:]),
    ]
    return "\n".join(f"{label}, {stars:g}" for label, stars in [*rated, (ABSENT, 3)])
