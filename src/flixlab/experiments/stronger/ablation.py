"""What each part of bayes_mf buys: the full model against itself with one part switched off."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from flixlab.errors import CannotAnswer
from flixlab.evaluation.contest import Contest
from flixlab.evaluation.entry import Entry
from flixlab.evaluation.intervals import Estimate, holm, rmse_difference
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.models.bayes.features import item_features, user_features
from flixlab.models.bayes.scale import Scale
from flixlab.reporting import charts

CONTROL = "nothing (another seed)"


def ablate(holdout: Holdout, settings: dict[str, Any]) -> pd.DataFrame:
    """The rise in RMSE without each part that the data can feed, and with only the seed changed."""
    train = holdout.train
    side = item_features(holdout.catalogue) + user_features(holdout.users)
    removals: dict[str, tuple[bool, dict[str, Any]]] = {
        "factors": (True, {"factors": 0}),
        "implicit features": (True, {"implicit": False}),
        "side features": (any(group.size for group in side), {"side": False}),
        "day offsets": (train.timestamps is not None, {"days": False}),
        "ordinal scale": (Scale.of(train, ordinal=True).is_ordinal, {"ordinal": False}),
        CONTROL: (True, {"seed": settings.get("seed", 0) + 1}),
    }
    variants = {part: settings | change for part, (fed, change) in removals.items() if fed}
    full, *others = holdout.predict_each("bayes_mf", [settings, *variants.values()])
    rises = [rmse_difference(holdout.held_out, other, full) for other in others]
    table = pd.DataFrame([rise.columns("rise") for rise in rises])
    table.insert(0, "removed", list(variants))
    table.insert(1, "rmse", [rmse(holdout.held_out.values, other) for other in others])
    return table.assign(p_holm=holm([rise.p for rise in rises]))


def ablation_figure(table: pd.DataFrame) -> Figure:
    parts = table[table["removed"] != CONTROL]
    most = parts.loc[parts["rise"].idxmax()]
    title = "No single part clearly lowers bayes_mf's error on this data"
    if most["low"] > 0:
        title = f"bayes_mf loses most without its {most['removed']}: {most['rise']:.4f} of RMSE"
    xlabel = "Rise in validation RMSE (rating points)"
    return charts.dots(table, "removed", "rise", title=title, xlabel=xlabel, reference=0, digits=4)


def describe_ablation(table: pd.DataFrame) -> str:
    parts = table.set_index("removed")
    chance, parts = abs(parts.loc[CONTROL, "rise"]), parts.drop(CONTROL)
    clear = parts["p_holm"] < 0.05
    groups = {
        "Clearly useful": parts.index[clear & (parts["rise"] > 0)],
        "Clearly harmful": parts.index[clear & (parts["rise"] < 0)],
        "Not told apart from zero": parts.index[~clear],
    }
    said = [f"{label}: {', '.join(names)}." for label, names in groups.items() if len(names)]
    return " ".join([*said, f"Changing only the seed moves the RMSE by {chance:.4f}."])


def without_days(contest: Contest, entry: Entry) -> dict[str, Any]:
    """A table row: an entry's test RMSE, that of a refit with no dates, and the paired rise."""
    test = contest.within(entry.max_ratings).test
    if test.train.timestamps is None:
        raise CannotAnswer("These ratings have no dates, so every figure is already without them.")
    undated = test.predict(entry.name, entry.settings | {"days": False})
    return {
        "model": entry.name,
        "with_days": rmse(test.held_out.values, entry.predicted),
        "without_days": rmse(test.held_out.values, undated),
        **rmse_difference(test.held_out, undated, entry.predicted).columns("rise"),
    }


def stack_gain(contest: Contest, blend: Entry, bayes: Entry) -> Estimate:
    """The paired difference in test RMSE, below zero if the blend is better."""
    if blend.max_ratings is not None:
        raise CannotAnswer(
            "The blend ran on a sample of users, so it is not set against a full run."
        )
    return rmse_difference(contest.split.test, blend.predicted, bayes.predicted)
