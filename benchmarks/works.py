"""The work that is timed, with every tool's fixed settings and the start of its search."""

from typing import Any, NamedTuple

from benchmarks.inputs import ANELLI, ML_1M, PRIZE, SYNTHETIC, SYNTHETIC_TEXT, U1, WIDE
from benchmarks.quality import NDCG, RMSE
from flixlab.reporting.site.speed import US, WANTED_SPEEDUP


class Entry(NamedTuple):
    """A tool's task, as `module:function`. `start` has the tuned settings, stopping point first."""

    tool: str
    task: str
    settings: dict[str, Any]
    start: dict[str, Any] | None = None


class Work(NamedTuple):
    """A job, done by us and by any peers. The first peer sets the goal of a search.

    `target` is a column of the results, and its bound. `budget` is each search's seconds.
    """

    job: str
    data: str
    ours: Entry
    peers: tuple[Entry, ...] = ()
    measure: str = ""
    target: tuple[str, float] | None = ("speedup", WANTED_SPEEDUP)
    budget: float = 0
    counted: bool = False  # Whether limits.py can count its operations.


def _sgd(data: str, budget: float, factors: int, penalty: float, *left_out: str) -> Work:
    ours = {"epochs": 10, "factors": factors, "learning_rate": 0.04, "regularization": penalty}
    cornac = {"max_iter": 20, "k": factors, "learning_rate": 0.0141, "lambda_reg": penalty}
    surprise = {"n_epochs": 16, "n_factors": factors, "lr_all": 0.0141, "reg_all": penalty}
    # These two do best with a larger penalty than plain gradient descent does.
    libmf = {"nr_iters": 10, "k": factors, "eta": 0.1, "regularization": round(1.4 * penalty, 3)}
    cmfrec = {"niter": 6, "k": factors, "lambda_": 2 * penalty, "max_cg_steps": 2}
    deviation = 0.015
    peers = [
        Entry("LIBMF", "peers:libmf", {}, libmf | {"nr_bins": 6}),
        Entry("Cornac", "peers:cornac_mf", {}, cornac),
        Entry("cmfrec", "peers:cmfrec_als", {}, cmfrec),
        Entry(
            "Surprise",
            "peers:surprise_fit",
            {"algorithm": "SVD", "random_state": 0},
            surprise | {"init_std_dev": deviation},
        ),
    ]
    return Work(
        "sgd_mf: time to equal RMSE",
        data,
        Entry(
            US,
            "ours:fit",
            {"model": "sgd_mf", "decay": True},
            ours | {"start_deviation": deviation},
        ),
        tuple(peer for peer in peers if peer.tool not in left_out),
        RMSE,
        budget=budget,
        counted=True,
    )


def _knn(model: str) -> Work:
    by_user = model == "user_knn"
    options = {"name": "pearson_baseline", "user_based": by_user}
    surprise = {"algorithm": "KNNBaseline", "sim_options": options}
    return Work(
        f"{model}: time to equal RMSE",
        U1,
        Entry(US, "ours:fit_predict", {"model": model}, {"neighbours": 32}),
        (
            Entry("LensKit", "peer_lenskit:knn", {"by_user": by_user}, {"max_nbrs": 32}),
            Entry("Surprise", "peers:surprise_fit_predict", surprise, {"k": 32}),
        ),
        RMSE,
        budget=2,
        counted=True,
    )


def _bayes() -> Work:
    ours, theirs = {"model": "bayes_mf", "side": False}, {"ordered": False, "side": False}
    return Work(
        "bayes_mf: time to equal RMSE",
        U1,
        Entry(US, "ours:fit_predict", ours, {"sweeps": 20, "factors": 12}),
        (Entry("myFM", "peer_myfm:fit_predict", theirs, {"sweeps": 96, "rank": 8}),),
        RMSE,
        budget=8,
        counted=True,
    )


def _ials() -> Work:
    ours = {"epochs": 8, "factors": 64, "confidence": 2.83, "regularization": 2.9}
    irspack = {
        "train_epochs": 10,
        "n_components": 64,
        "alpha0": 0.2,
        "reg": 0.01,
        "max_cg_steps": 3,
    }
    implicit = {"iterations": 14, "factors": 64, "alpha": 4.0, "regularization": 60.0}
    return Work(
        "ials: time to equal nDCG",
        ANELLI,
        Entry(US, "ours:fit", {"model": "ials"}, ours),
        (
            Entry("irspack", "peers:irspack_fit", {"algorithm": "IALSRecommender"}, irspack),
            Entry("implicit", "peers:implicit_ials", {}, implicit),
        ),
        NDCG,
        ("speedup", 2),
        budget=8,
    )


def _ease() -> Work:
    theirs = {"algorithm": "DenseSLIMRecommender"}
    return Work(
        "ease: time to equal nDCG",
        ANELLI,
        Entry(US, "ours:fit", {"model": "ease"}, {"penalty": 566.0}),
        (Entry("irspack", "peers:irspack_fit", theirs, {"reg": 566.0}),),
        NDCG,
        ("speedup", 2),
        budget=2,
    )


def _cocluster(clusters: int = 20, epochs: int = 20) -> Work:
    ours = {"row_clusters": clusters, "column_clusters": clusters, "scheme": 5, "epochs": epochs}
    theirs = {"n_cltr_u": clusters, "n_cltr_i": clusters, "n_epochs": epochs, "random_state": 0}
    return Work(
        "cocluster: a fit at equal settings",
        PRIZE,
        Entry(US, "ours:fit", {"model": "cocluster", **ours}),
        (Entry("Surprise", "peers:surprise_fit", {"algorithm": "CoClustering", **theirs}),),
        RMSE,
        counted=True,
    )


def _top_ten(data: str) -> Work:
    settings = {"factors": 100}
    ours = Entry(US, "ours:top_ten", settings)
    peer = Entry("implicit", "peers:implicit_top_ten", settings)
    return Work("top-ten lists from factors", data, ours, (peer,), counted=True)


def _read() -> Work:
    ours, peer = Entry(US, "ours:read", {}), Entry("pandas", "peers:pandas_prize_reader", {})
    return Work("reading Prize text", SYNTHETIC_TEXT, ours, (peer,), counted=True)


def _lists(model: str, data: str, target: tuple[str, float] | None = None) -> Work:
    ours = Entry(US, "ours:fit_list", {"model": model})
    return Work(f"{model}: a fit and every user's list", data, ours, target=target)


def _at_once(fits: int, target: tuple[str, float] | None = None, **settings: int) -> Work:
    ours = Entry(US, "ours:fit_at_once", {"model": "bayes_mf", "fits": fits, **settings})
    chain = "the studies' chain" if settings else "the default chain"
    return Work(f"bayes_mf: {fits} fitted at once, with {chain}", U1, ours, target=target)


def _predict(model: str, target: tuple[str, float], algorithm: str = "") -> Work:
    ours = Entry(US, "commands:predict", {"command": ["flixlab", "predict", "--model", model]})
    peer = Entry("Surprise", "commands:predict", {"command": ["script_surprise", algorithm]})
    job = f"the predict command with {model}"
    return Work(job, U1, ours, (peer,) if algorithm else (), RMSE, target)


def _experiment(data: str, processes: int, repeats: int = 5) -> Work:
    models = [word for name in ("bias", "sgd_mf", "item_knn") for word in ("--model", name)]
    ours = ["flixlab", "compare", *models, "--split", "random", "--repeats", str(repeats)]
    theirs = ["script_lenskit", str(repeats), str(processes)]
    return Work(
        "a whole experiment",
        data,
        Entry(US, "commands:experiment", {"command": [*ours, "--metric", "rmse,ndcg@10"]}),
        (Entry("LensKit", "commands:experiment", {"command": theirs}),),
        RMSE,
        ("speedup", 10),
    )


WORKS = {
    "sgd_mf-100k": _sgd(U1, 5, 32, 0.07),
    "sgd_mf-1m": _sgd(ML_1M, 8, 64, 0.0354),
    "sgd_mf-9m": _sgd(SYNTHETIC, 12, 16, 0.025, "Surprise"),
    "ials": _ials(),
    "ease": _ease(),
    "user_knn": _knn("user_knn"),
    "item_knn": _knn("item_knn"),
    "bayes_mf": _bayes(),
    "cocluster": _cocluster(),
    "top_ten-100k": _top_ten(U1),
    "top_ten-1m": _top_ten(ML_1M),
    "read_prize": _read(),
    "predict-sgd_mf": _predict("sgd_mf", ("speedup", 1), "SVD"),
    "predict-item_knn": _predict("item_knn", ("first_call_seconds", 3.2)),
    "predict-bayes_mf": _predict("bayes_mf", ("first_call_seconds", 5.7)),
    "bayes_mf-alone": _at_once(1),
    "bayes_mf-two": _at_once(2),
    "bayes_mf-short-alone": _at_once(1, factors=15, sweeps=100),
    "bayes_mf-short-two": _at_once(2, ("seconds", 2), factors=15, sweeps=100),
    "rank_blend": _lists("rank_blend", ML_1M, ("seconds", 5)),
    "item_knn-lists": _lists("item_knn", ML_1M),
    **{f"item_knn-{films}": _lists("item_knn", data) for data, films in WIDE.items()},
    "experiment-100k": _experiment(U1, processes=1),
    "experiment-1m": _experiment(ML_1M, processes=1),
}
# LensKit takes longer over this one than all the rest together.
USUAL_WORKS = [name for name in WORKS if name != "experiment-1m"]
