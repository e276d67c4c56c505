"""The five publications under study. A claim's id begins with the letter of its publication."""

from typing import NamedTuple


class Publication(NamedTuple):
    """`main` names its claims, the most central first, for the figure that stands for it.

    `findings` are the keys of what the chapters found about it. `methods` are those of its methods
    that are not models on the leaderboard.
    """

    subject: str
    authors: str
    says: str
    main: tuple[str, ...]
    findings: tuple[str, ...]
    methods: tuple[str, ...] = ()


PUBLICATIONS = {
    "A": Publication(
        "A rating point from KNN and an SVD",
        "Monica, Chitra, Dinesh and Dinesh Kumar",
        "Nearest neighbours can sort titles by the size of their audience, and a singular value "
        "decomposition of audience and rating can rank them as television's rating point does.",
        ("A4", "A1"),
        ("tiers", "trp"),
        ("KNN for audience tiers", "the SVD rating point"),
    ),
    "B": Publication(
        "Neighbours and clusters",
        "Rajasekaran",
        "To predict someone's rating, ask the people most like them. Put everyone's ratings on one "
        "scale with z-scores, and give nearer neighbours more weight.",
        ("B1", "B2"),
        ("z_scores",),
    ),
    "C": Publication(
        "A soft set against KNN",
        "An untitled conference paper",
        "A soft set, which matches sets of genres, finds similar titles more accurately than "
        "nearest neighbours on the words of the genres.",
        ("C2", "C1"),
        ("printed", "softset"),
        ("soft sets", "TF-IDF neighbours"),
    ),
    "D": Publication(
        "Co-clustering and local SVD",
        "Huynh and Vu",
        "Clustering users and films at once predicts ratings well, and an SVD inside each block "
        "improves on it.",
        ("D5", "D2"),
        ("against_biases",),
    ),
    "E": Publication(
        "Matrix factorization from scratch",
        "Natashia",
        "A few lines of gradient descent predict the ratings of very active users. In the "
        "notebook that goes with it, the Surprise library's version does better still.",
        ("E2", "E3"),
        ("factorization",),
    ),
}
