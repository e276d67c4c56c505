"""Sorting titles into audience tiers by a vote of their nearest neighbours."""

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from flixlab.errors import CannotAnswer

NORMALISED, RAW, MAJORITY = "KNN, normalised", "KNN, raw features", "Majority class"


def tier_limits(audience: pd.Series, tiers: int) -> np.ndarray:
    """The largest audience in each tier but the top one: quantiles, merged where they tie."""
    limits = np.unique(np.quantile(audience, np.arange(1, tiers) / tiers, method="lower"))
    limits = limits[limits < audience.max()]
    if not len(limits):
        raise CannotAnswer("Nearly all titles have the same audience, so there are no tiers.")
    return limits


def classify_tiers(
    train: pd.DataFrame, test: pd.DataFrame, tiers: int = 3, neighbours: int = 5
) -> pd.DataFrame:
    """The true `tier` of each test title (0 is the lowest), and each method's guess.

    The column `audience` is the target, and all others are features. The limits of the tiers,
    the scaling and the filling of gaps are learned from `train` alone.
    """
    if len(train) < neighbours or test.empty:
        raise CannotAnswer(f"There are too few titles for a vote of {neighbours} neighbours.")
    limits = tier_limits(train["audience"], tiers)
    known = np.searchsorted(limits, train["audience"])
    features = train.drop(columns="audience").dropna(axis=1, how="all").columns
    guesses = {"tier": np.searchsorted(limits, test["audience"])}
    for name, scaler in ((NORMALISED, StandardScaler()), (RAW, "passthrough")):
        # A tree breaks ties between neighbours in the same way on any number of threads.
        vote = KNeighborsClassifier(neighbours, algorithm="kd_tree")
        model = make_pipeline(SimpleImputer(strategy="median"), scaler, vote)
        model.fit(train[features].to_numpy(float), known)
        guesses[name] = model.predict(test[features].to_numpy(float))
    guesses[MAJORITY] = np.full(len(test), np.bincount(known).argmax())
    return pd.DataFrame(guesses, index=test.index)
