"""What a reader calls each model and measure, and each model's one colour."""

import re

import pandas as pd

from flixlab.reporting.tables import heading, label

# The colours are Paul Tol's colour-blind-safe ones; a family of models shares a hue. The names are
# not quoted, since the pipeline takes a quoted name for a use of that model.
MODELS = dict(  # noqa: C408
    global_mean=("Overall mean", "#BBBBBB"),
    bias=("Biases", "#777777"),
    user_knn=("User KNN", "#44AA99"),
    item_knn=("Item KNN", "#117733"),
    kmeans=("User k-means", "#999933"),
    genre_clusters=("Genre clusters", "#666633"),
    svd=("Truncated SVD", "#88CCEE"),
    sgd_mf=("Matrix factorization", "#0077BB"),
    surprise_svd=("Surprise's SVD", "#6699CC"),
    surprise_svdpp=("Surprise's SVD++", "#332288"),
    surprise_nmf=("Surprise's NMF", "#33BBEE"),
    cocluster=("Co-clustering", "#DDAA33"),
    local_svd=("Local SVD", "#997700"),
    bayes_mf=("Bayesian factorization", "#EE7733"),
    blend=("Bayesian blend", "#CC3311"),
    popularity=("Most popular", "#444444"),
    item_cosine=("Item cosine", "#77AA77"),
    rp3beta=("RP3beta", "#225555"),
    slim=("SLIM", "#5E4FA2"),
    bpr=("BPR", "#CC6677"),
    ease=("EASE", "#AA4499"),
    ials=("iALS", "#EE99AA"),
    sequence=("Sequence", "#EE3377"),
    rank_blend=("Ranking blend", "#882255"),
)
ACRONYMS = {word.lower(): word for word in ("RMSE", "MAE", "nDCG", "MRR", "MAP", "MB")}


def readable(name: object) -> str:
    """A model's name in prose, such as "Item KNN" for item_knn. Any other label stays as it is."""
    model, *rest = re.split(r"( \(|, )", label(name), maxsplit=1)
    return "".join([MODELS[model][0] if model in MODELS else model, *rest])


def for_readers(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with the readable names of its models and measures. A CSV file keeps the codes."""
    named = {
        column: frame[column].map(readable, na_action="ignore")
        for column in ("model", "against")
        if column in frame and frame[column].dtype.kind == "O"
    }
    return frame.assign(**named).rename(columns=_with_acronyms)


def colour(name: object) -> str | None:
    return MODELS[name][1] if isinstance(name, str) and name in MODELS else None


def _with_acronyms(column: object) -> str:
    return re.sub(r"\w+", lambda word: ACRONYMS.get(word[0], word[0]), heading(column))
