"""Reading ratings and pairs from files."""

from pathlib import Path

import pandas as pd
from scipy import sparse

from flixlab.data.ratings import Ratings

ROLES = ["user", "item", "rating", "timestamp"]


def read_ratings(path, *, columns=None, scale=None, date_order=None) -> Ratings:
    return Ratings.from_frame(read_pairs(path), scale)


def read_pairs(path) -> pd.DataFrame:
    path = Path(path)
    if path.suffix == ".npz":
        cells = sparse.load_npz(path).tocoo()
        return pd.DataFrame({"user": cells.row, "item": cells.col, "rating": cells.data})
    is_csv = path.suffix == ".csv"
    frame = pd.read_csv(path, sep="," if is_csv else "\t", header=0 if is_csv else None)
    return frame.set_axis(ROLES[: frame.shape[1]], axis=1)


read_probe = read_pairs
