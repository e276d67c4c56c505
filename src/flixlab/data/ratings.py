"""`Ratings`: who rated what, as integer codes beside the user's own ids."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flixlab.data import ids, scales
from flixlab.data.dates import to_timestamps
from flixlab.data.feedback import COUNTS, LOG, NOUNS, RATINGS, check_kind, find_kind, unexplained
from flixlab.data.formats import column_names
from flixlab.data.formats.layouts import Layout, best_header
from flixlab.errors import FlixlabError

if TYPE_CHECKING:
    from scipy import sparse

DUPLICATE = "replaced by a later rating of the same pair"
REPEATS = {
    RATINGS: DUPLICATE,
    LOG: "a later view of the same pair",
    COUNTS: "added to a later count of the same pair",
}
UNRATED = "a code for 'not rated'"


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """One row for each rated (user, item) pair.

    `users` and `items` are int32 codes into `user_ids` and `item_ids`, `values` are float32, and
    `timestamps` are datetime64[s] (NaT where one is missing). `dropped` counts the rows removed
    on the way here, by reason.

    Predictions are clipped to `scale`. `usual_range` is the scale that the bulk of the ratings
    use, which no stray value moves; a scale that the user gave is both.

    `feedback` is "ratings", "log" (every value is 1) or "counts" (such as plays, all above 0).
    """

    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    user_ids: pd.Index
    item_ids: pd.Index
    scale: tuple[float, float]
    timestamps: np.ndarray | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    usual_range: tuple[float, float] = (np.nan, np.nan)
    feedback: str = RATINGS
    hit: float | None = None

    def __post_init__(self) -> None:
        if not self.scale[0] <= self.usual_range[1] <= self.scale[1]:
            counts = scales.tally(self.values)
            is_given = counts.empty or (counts.index[0], counts.index[-1]) != tuple(self.scale)
            usual = self.scale if is_given else scales.bulk_range(counts)
            object.__setattr__(self, "usual_range", usual)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        scale: tuple[float, float] | None = None,
        missing: scales.Codes = None,
        *,
        feedback: str | None = None,
        hit: float | None = None,
    ) -> Ratings:
        """Clean a frame of user, item[, rating][, timestamp]. The default scale is their range.

        `missing` is the value, or values, that stand for "not rated". A frame without ratings is
        a log, and one with a column such as `plays` holds counts; `feedback` settles any doubt.
        `hit` is the lowest value that a list should find.
        """
        taken = _find_roles(frame)
        users, user_ids = ids.encode(frame[taken["user"]])
        items, item_ids = ids.encode(frame[taken["item"]])
        column = taken.get("rating")
        values = to_values(frame[column]) if column else np.ones(len(frame), np.float32)
        unrated = scales.is_among(values, missing)
        feedback = feedback or frame.attrs.get("feedback")
        others = unexplained(list(map(str, frame.columns)), taken.values())
        try:
            kind = find_kind(column, values[~unrated], others, feedback, scale)
        except FlixlabError as doubt:
            raise FlixlabError(f"In this table, {doubt}") from None
        # In a column of yes and no, only the ones happened. Any other values say nothing of a log.
        if feedback == LOG and set(scales.tally(values).index) not in ({1}, {0, 1}):
            values = np.ones_like(values)
        usable = values[~np.isnan(values) & ~unrated & (users >= 0) & (items >= 0)]
        if not len(usable) or (kind != RATINGS and not usable.any()):
            raise FlixlabError("No row has a user, an item and a rating or count.")
        ends, usual = _find_scale(usable, scale) if kind == RATINGS else ((1.0, 1.0), (1.0, 1.0))
        timestamps = to_timestamps(frame[taken["timestamp"]]) if "timestamp" in taken else None
        if timestamps is not None and np.isnat(timestamps).all():
            timestamps = None
        ratings = cls(users, items, values, user_ids, item_ids, ends, timestamps, {}, usual)
        ratings = ratings.drop(unrated, UNRATED)
        ratings = ratings.drop(np.isnan(ratings.values), "no rating")
        ratings = ratings.drop((ratings.users < 0) | (ratings.items < 0), "no user or item")
        if kind != RATINGS:
            ratings = ratings.drop(ratings.values == 0, "a count of zero").read_as(kind)
        return ratings.deduplicate().compact().read_as(hit=hit)

    def read_as(self, feedback: str | None = None, hit: float | None = None) -> Ratings:
        """The same rows as another kind of feedback, or with another lowest value for a hit."""
        check_kind(feedback)
        ratings = self
        if feedback not in (None, self.feedback):
            values = np.ones_like(self.values) if feedback == LOG else self.values
            if feedback == COUNTS and values.min() <= 0:
                raise FlixlabError(
                    f"A count is above zero, but one here is {values.min():g}. If it stands for "
                    "a gap, say so (--missing, or `missing`)."
                )
            ratings = replace(self, feedback=str(feedback), hit=None)._with_values(values)
        if hit is None:
            return ratings
        if not -np.inf < np.float32(hit) <= np.float32(ratings.scale[1]):
            advice = " To add up a log's repeats, read it as counts." * (ratings.feedback == LOG)
            raise FlixlabError(
                f"Nothing is a hit from {hit:g}: the highest value is {ratings.scale[1]:g}.{advice}"
            )
        return replace(ratings, hit=float(hit))

    def _with_values(self, values: np.ndarray) -> Ratings:
        ends = (float(values.min()), float(values.max()))
        return replace(self, values=values, scale=ends, usual_range=ends)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        sizes = f"{self.n_users:,} users, {self.n_items:,} items"
        return f"Ratings({len(self):,} {self.noun}, {sizes})"

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def noun(self) -> str:
        """What the rows are called: ratings, views or play counts."""
        return NOUNS[self.feedback]

    @property
    def liked_from(self) -> float:
        """The lowest value that is a hit: `hit`, or the top quarter of `usual_range`.

        By default, each row of a log or of counts is one.
        """
        if self.hit is not None:
            return self.hit
        low, high = self.usual_range
        return low + 0.75 * (high - low) if self.feedback == RATINGS else 0.0

    @property
    def disliked_to(self) -> float:
        """The highest rating that is low: the bottom quarter of `usual_range`, but never a hit."""
        if self.feedback != RATINGS:
            return -np.inf
        low, high = self.usual_range
        below_hits = np.nextafter(np.float32(self.liked_from), np.float32(-np.inf))
        return min(low + 0.25 * (high - low), float(below_hits))

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean(dtype=np.float64))

    @cached_property
    def user_counts(self) -> np.ndarray:
        return _count(self.users, self.n_users)

    @cached_property
    def item_counts(self) -> np.ndarray:
        return _count(self.items, self.n_items)

    @cached_property
    def by_user(self) -> sparse.csr_array:
        """The users × items matrix. A rating of zero is a stored entry."""
        return self.matrix(self.values)

    @cached_property
    def by_item(self) -> sparse.csr_array:
        """The items × users matrix."""
        return self.by_user.T.tocsr()

    def matrix(self, entries: np.ndarray) -> sparse.csr_array:
        """Lay one entry for each rating out as users × items, in the order of `by_user`."""
        from scipy import sparse  # Slow to load, and reading a file needs none of it.

        shape = (self.n_users, self.n_items)
        return sparse.csr_array((entries, (self.users, self.items)), shape=shape)

    def pair_keys(self) -> np.ndarray:
        """One integer for each row, equal only for rows of the same user and item."""
        keys = self.users.astype(np.int64)
        keys *= self.n_items
        keys += self.items
        return keys

    def take(self, rows: np.ndarray | slice) -> Ratings:
        """Select rows by mask or position. Codes, ids and the scale stay as they are."""
        return replace(
            self,
            users=self.users[rows],
            items=self.items[rows],
            values=self.values[rows],
            timestamps=None if self.timestamps is None else self.timestamps[rows],
        )

    def drop(self, unwanted: np.ndarray, reason: str) -> Ratings:
        """Remove the masked rows, and count them under `reason`."""
        count = int(np.count_nonzero(unwanted))
        if not count:
            return self
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + count}
        return replace(self.take(~unwanted), dropped=dropped)

    def deduplicate(self) -> Ratings:
        """One row for each pair. Rows are ordered by time where there is one, else by position.

        A later rating replaces an earlier one. A log keeps the first view, when the item was new
        to the user. Counts add up on their last row, so that no sum holds plays after its time.
        """
        keys = self.pair_keys()
        keys.sort()
        repeated = keys[1:][keys[1:] == keys[:-1]]
        if not len(repeated):
            return self
        keys = self.pair_keys()
        rows = np.flatnonzero(ids.among(keys, repeated))
        times = rows if self.timestamps is None else self.timestamps[rows].view(np.int64)
        rows = rows[np.lexsort((times, keys[rows]))]
        firsts = np.flatnonzero(np.diff(keys[rows], prepend=-1))
        kept = rows[firsts if self.feedback == LOG else np.append(firsts[1:], len(rows)) - 1]
        surplus = np.zeros(len(self), bool)
        surplus[rows] = True
        surplus[kept] = False
        if self.feedback != COUNTS:
            return self.drop(surplus, REPEATS[self.feedback])
        sums = self.values.copy()
        sums[kept] = np.add.reduceat(self.values[rows], firsts, dtype=np.float64)
        return self.drop(surplus, REPEATS[COUNTS])._with_values(sums[~surplus])

    def compact(self) -> Ratings:
        """Forget the users and items that have no rating here, and renumber the rest."""
        if self.user_counts.all() and self.item_counts.all():
            return self
        users, user_ids = _renumber(self.users, self.user_ids, self.user_counts > 0)
        items, item_ids = _renumber(self.items, self.item_ids, self.item_counts > 0)
        return replace(self, users=users, items=items, user_ids=user_ids, item_ids=item_ids)

    def without_times(self) -> Ratings:
        return replace(self, timestamps=None)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            {
                "user": self.user_ids[self.users],
                "item": self.item_ids[self.items],
                "rating": self.values,
            }
        )
        if self.feedback == COUNTS:  # Their values alone would pass for ratings.
            frame.attrs["feedback"] = COUNTS
        return frame if self.timestamps is None else frame.assign(timestamp=self.timestamps)


def _find_roles(frame: pd.DataFrame) -> dict[str, str]:
    """The column for each role. The usual names count only where the plain ones fall short."""
    taken = {role: role for role in column_names.FEEDBACK if role in frame}
    if not taken.keys() >= {"user", "item", "rating"}:
        header = list(map(str, frame.columns))
        places = best_header([header], Layout(column_names.FEEDBACK, ("user", "item")), {})[1]
        taken = {role: header[at] for role, at in places.items()} | taken
    require_columns(frame, *(taken.get(role, role) for role in ("user", "item")))
    return taken


def _find_scale(values: np.ndarray, scale: scales.Range | None) -> tuple[scales.Range, ...]:
    """The `scale` and `usual_range` of ratings."""
    counts = scales.tally(values)
    seen = (float(counts.index[0]), float(counts.index[-1]))
    if scale is None and len(codes := scales.codes_among(counts)):
        cause = scales.ask_about(codes.index[0], counts).format(f"{codes.index[0]:g}")
        raise FlixlabError(f"In this table, {cause}")
    if scale is not None and (seen[0] < np.float32(scale[0]) or seen[1] > np.float32(scale[1])):
        raise FlixlabError(
            f"Ratings run from {seen[0]:g} to {seen[1]:g}, "
            f"outside the scale {scale[0]:g} to {scale[1]:g}."
        )
    return scale or seen, scale or scales.bulk_range(counts)


def require_columns(frame: pd.DataFrame, *names: str) -> None:
    missing = [name for name in names if name not in frame]
    if missing:
        raise FlixlabError(
            f"The table needs the columns {', '.join(names)}, but lacks {', '.join(missing)}."
        )


def to_values(column: pd.Series) -> np.ndarray:
    """Return ratings as float32, NaN where one is empty."""
    numbers = column if column.dtype.kind == "f" else pd.to_numeric(column, errors="coerce")
    with np.errstate(over="ignore"):
        values = numbers.to_numpy(np.float32, na_value=np.nan)
    if np.isfinite(values).all():
        return values
    suspect = column[~np.isfinite(values)].dropna()
    wrong = suspect[suspect.astype(str).str.strip() != ""]
    if len(wrong):
        raise FlixlabError(f"Row {wrong.index[0]}: the rating '{wrong.iloc[0]}' is not a number.")
    return values


def _count(codes: np.ndarray, size: int) -> np.ndarray:
    # bincount copies its input to int64, so feed it slices.
    step = 1 << 22
    counts = np.zeros(size, np.int64)
    for start in range(0, len(codes), step):
        counts += np.bincount(codes[start : start + step], minlength=size)
    return counts


def _renumber(codes: np.ndarray, names: pd.Index, used: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    if used.all():
        return codes, names
    return (np.cumsum(used, dtype=np.int32) - 1)[codes], names[used]
