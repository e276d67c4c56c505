"""The map between a user's own ids and integer codes.

An id is its text: `1`, `1.0` and `"1"` are one id, while `"007"` and `"7"` are two. Ids are held
as integers when all of them are plain integers, and as text otherwise.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"
UNKNOWN = -1


def encode(ids: ArrayLike) -> tuple[np.ndarray, pd.Index]:
    """Return a code for each id, and the sorted distinct ids that the codes point into."""
    codes, distinct = pd.factorize(pd.Series(ids, copy=False))
    merged, vocabulary = pd.factorize(canonical(distinct), sort=True)
    return _follow(merged, codes), vocabulary


def lookup(vocabulary: pd.Index, ids: ArrayLike) -> np.ndarray:
    """Return the code of each id in `vocabulary`, or UNKNOWN."""
    asked = pd.Index(ids)
    if vocabulary.dtype.kind == asked.dtype.kind == "i" and not asked.hasnans:
        return vocabulary.get_indexer(asked).astype(np.int32)
    codes, distinct = pd.factorize(asked)
    distinct = canonical(distinct)
    if distinct.dtype != vocabulary.dtype:
        distinct, vocabulary = distinct.astype(str), vocabulary.astype(str)
    return _follow(vocabulary.get_indexer(distinct), codes)


def among(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`np.isin` by a hash look-up, which sorts no copy of what may be 100 million keys."""
    return pd.Series(keys, copy=False).isin(wanted).to_numpy(copy=True)


def canonical(ids: ArrayLike) -> pd.Index:
    """Return the ids as integers if each is a plain integer, and as text otherwise."""
    index = pd.Index(ids)
    if index.dtype.kind == "i":
        return index.astype(np.int64)
    is_text = isinstance(index.dtype, pd.StringDtype)
    text = pd.Index(index if is_text else list(map(_as_text, index.tolist())), dtype=str)
    return text.astype(np.int64) if text.str.fullmatch(PLAIN_INTEGER).all() else text


def _as_text(value: object) -> str:
    # pandas turns integer ids into floats as soon as one is missing.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _follow(mapping: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Apply `mapping` to `codes`; pandas' code for a missing id, -1, stays UNKNOWN."""
    return np.append(mapping, UNKNOWN).astype(np.int32)[codes]
