"""Times as people store them, turned into datetime64[s]."""

import numpy as np
import pandas as pd


def to_timestamps(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return pd.to_datetime(column, unit="s").to_numpy("datetime64[s]")
    return pd.to_datetime(column).to_numpy("datetime64[s]")
