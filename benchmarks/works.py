"""The work that is timed side by side, with every tool's settings. The slowest comes last."""

from typing import Any, NamedTuple

from benchmarks.inputs import FULL_TEXT, ML_1M, PRIZE, SYNTHETIC, SYNTHETIC_TEXT, U1
from flixlab.models.knn.model import LIKE_SURPRISE

FACTORS, EPOCHS, NEIGHBOURS, CLUSTERS = 100, 20, 40, 20
# Penalty, learning rate and deviation of the first factors, chosen on validation ratings. The
# penalty is LIBMF's best; the other two are our best with it, for each tool that has the setting.
SGD_SETTINGS = {
    U1: (0.1, 0.0225, 0.035),
    ML_1M: (0.05, 0.0125, 0.03),
    SYNTHETIC: (0.05, 0.0125, 0.03),
}


class Entry(NamedTuple):
    """A tool's task, as `module:function`. `target` is the speedup over it that we aim for."""

    tool: str
    task: str
    settings: dict[str, Any]
    target: float | None = None
    note: str = ""


class Work(NamedTuple):
    """With a `ladder`, our settings are the first of these that reach the first peer's RMSE."""

    data: str
    ours: Entry
    peers: list[Entry]
    ladder: tuple[dict[str, Any], ...] = ()
    free_gb: int = 0


def _sgd(data: str, **targets: float) -> Work:
    penalty, rate, deviation = SGD_SETTINGS[data]
    shared = {"factors": FACTORS, "epochs": EPOCHS, "regularization": penalty}
    fixed_rate = {**shared, "learning_rate": rate}
    surprise = {"n_factors": FACTORS, "n_epochs": EPOCHS, "lr_all": rate, "reg_all": penalty}
    surprise["init_std_dev"] = deviation
    peers = [
        Entry("LIBMF", "peers:libmf", shared, note="no biases, and an adaptive learning rate"),
        Entry("Cornac", "peers:cornac_mf", fixed_rate),
        Entry(
            "Surprise", "peers:surprise_fit", {"algorithm": "SVD", "random_state": 0, **surprise}
        ),
    ]
    return Work(
        data,
        Entry(
            "flixlab", "ours:fit", {"model": "sgd_mf", "start_deviation": deviation, **fixed_rate}
        ),
        [peer._replace(target=targets[peer.tool]) for peer in peers if peer.tool in targets],
    )


def _knn(model: str, algorithm: str) -> Work:
    options = {"name": "msd", "user_based": model == "user_knn"}
    theirs = {"algorithm": algorithm, "k": NEIGHBOURS, "sim_options": options}
    ours = {**LIKE_SURPRISE[algorithm], "model": model, "neighbours": NEIGHBOURS}
    return Work(
        U1,
        Entry("flixlab", "ours:fit_predict", ours),
        [Entry("Surprise", "peers:surprise_fit_predict", theirs, 20, algorithm)],
    )


def _cocluster() -> Work:
    ours = {"row_clusters": CLUSTERS, "column_clusters": CLUSTERS, "scheme": 5, "epochs": EPOCHS}
    theirs = {"n_cltr_u": CLUSTERS, "n_cltr_i": CLUSTERS, "n_epochs": EPOCHS, "random_state": 0}
    return Work(
        PRIZE,
        Entry("flixlab", "ours:fit", {"model": "cocluster", **ours}),
        [Entry("Surprise", "peers:surprise_fit", {"algorithm": "CoClustering", **theirs}, 50)],
    )


def _top_ten(data: str, **targets: float) -> Work:
    settings = {"factors": FACTORS}
    peers = [
        Entry(tool, f"peers:{tool.lower()}_top_ten", settings, target)
        for tool, target in targets.items()
    ]
    return Work(data, Entry("flixlab", "ours:top_ten", settings), peers)


def _read(data: str) -> Work:
    peer = Entry("pandas", "peers:pandas_prize_reader", {}, 5)
    return Work(data, Entry("flixlab", "ours:read", {}), [peer])


def _bayes(data: str, rank: int) -> Work:
    theirs = {"rank": rank, "sweeps": 200, "ordered": False, "side": False}
    return Work(
        data,
        Entry("flixlab", "ours:fit_predict", {"model": "bayes_mf", "side": False}),
        [Entry("myFM", "peer_myfm:fit_predict", theirs, 10, f"rank {rank}, 200 sweeps")],
        tuple({"sweeps": sweeps} for sweeps in (10, 15, 20, 30, 45, 70, 100, 150, 300)),
    )


WORKS = {
    "sgd_mf-100k": _sgd(U1, LIBMF=1, Cornac=1, Surprise=25),
    "sgd_mf-1m": _sgd(ML_1M, LIBMF=1, Cornac=1, Surprise=25),
    "user_knn": _knn("user_knn", "KNNWithZScore"),
    "item_knn": _knn("item_knn", "KNNBaseline"),
    "cocluster": _cocluster(),
    "top_ten-100k": _top_ten(U1, implicit=1, Surprise=100),
    "top_ten-1m": _top_ten(ML_1M, implicit=1),
    "read_prize-10m": _read(SYNTHETIC_TEXT),
    "bayes_mf-100k": _bayes(U1, rank=10),
    "read_prize-100m": _read(FULL_TEXT)._replace(free_gb=17),
    "sgd_mf-9m": _sgd(SYNTHETIC, LIBMF=5, Cornac=5, Surprise=5),
    "bayes_mf-1m": _bayes(ML_1M, rank=32),
}
