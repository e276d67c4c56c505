"""Finding films by the titles that people type, and matching one catalogue to another."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.errors import CannotAnswer

ARTICLES = "the|an|a|les|le|la|l'|il|el|los|las|der|das|une|un"
# "Die Hard" begins with no article, so "die" is one only at the end.
TRAILING_ARTICLE = re.compile(rf"^(.+?), ({ARTICLES}|die)(?=$|:| \()")
ARTICLE = re.compile(rf"^(?:l'|(?:{ARTICLES}) )(?=\S)")
LAST_BRACKET = re.compile(r"(.+?) ?\((?:a\.k\.a\.? ?)?([^()]+)\)")
# Its last kind is a maker's name before the title, as in "Monty Python's Life of Brian".
SUBTITLE = re.compile(r",? or: |, or:? | ?: | [-–—] |^(?!the |an? )\w+ \w+'s ")
EXTRAS = "bonus material"
EDITION = re.compile(
    r"(?:: | \()(?:[^:()]* (?:edition|cut|version)|[^:()]*\dth anniversary"
    r"|widescreen|full-?screen|unrated|re-?release)(?:$|[:)]| \().*"
)
YEAR = re.compile(r"(.*\S)\s*\((1[89]\d\d|2[01]\d\d)(?:[-–]\d{0,4})?\)")
CHOSEN_ID = re.compile(r".+ \[(.+)\]")
ACCENTS = re.compile("[\u0300-\u036f]")
# The scripts of South and Southeast Asia write vowels as marks, which `\w` leaves out.
PUNCTUATION = re.compile(r"[^\w\u0900-\u0963\u0966-\u109f\u1780-\u17d3]+")
NUMERALS = (
    "i ii iii iv v vi vii viii ix",
    "one two three four five six seven eight nine ten eleven twelve thirteen",
)
LOOSE_WORDS = dict.fromkeys(["part", "vol", "volume", "episode"], "") | {
    word: str(number) for words in NUMERALS for number, word in enumerate(words.split(), 1)
}
MAX_LISTED = 10

Rows = dict[str, list[int]]


class Fit(IntEnum):
    """How a name fits a title, best first. Case, accents and punctuation never count."""

    SAME = 0  # The title, or another name of the film, as in `Seven (a.k.a. Se7en)`.
    LOOSE = 1  # But for an article, or the way that a sequel is numbered.
    PART = 2  # The name is the film's main title or subtitle.
    LONGER = 3  # The name adds a main title or a subtitle.
    HOLDS = 4  # The title holds the name's words.
    NEAR = 5  # They are spelt much alike.


class Hit(NamedTuple):
    """A title that fits a name. `gap` is the years between them, NaN if either has none."""

    item: Any
    fit: Fit
    gap: float
    is_edition: bool = False
    is_extras: bool = False


def split_year(text: str) -> tuple[str, float]:
    """`Heat (1995)` as its title and year. The year is NaN if the text ends with none."""
    text = text.strip()
    found = YEAR.fullmatch(text) if text.endswith(")") else None
    return (found[1], float(found[2])) if found else (text, np.nan)


def has_article(title: str) -> bool:
    return ARTICLE.match(_tidy(title)) is not None


class TitleIndex:
    """A catalogue's titles, prepared for many searches."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._items = catalogue.frame.index.tolist()
        self._years = catalogue.frame["year"].tolist()
        self._titles = [_tidy(title) for title in catalogue.frame["title"].tolist()]
        self._names = [_names(title) for title in self._titles]
        self._same = self._rows_by(lambda name: [_key(name)])
        self._loose = self._rows_by(lambda name: [_loose_key(name)])

    def search(self, text: str, year: float = np.nan, worst: Fit = Fit.LOOSE) -> list[Hit]:
        """Every title of any year that fits no worse than `worst`. The year may end the text."""
        chosen = CHOSEN_ID.fullmatch(text.strip())
        if chosen and chosen[1] in self._row_of_id:
            return [Hit(self._items[self._row_of_id[chosen[1]]], Fit.SAME, 0)]
        title, own_year = split_year(text)
        year = own_year if pd.isna(year) else year
        fits: dict[int, Fit] = {}
        for fit in list(Fit)[: worst + 1]:
            for row in self._fitting(_tidy(title), fit, dated=not np.isnan(year)):
                fits.setdefault(row, fit)
        gaps = {row: abs(self._years[row] - year) for row in fits}
        if title != text.strip():  # The bracket may belong to the title.
            for row in self._same.get(_key(_tidy(text)), []):
                if self._titles[row] == _tidy(text):
                    fits[row], gaps[row] = Fit.SAME, 0
        return [
            Hit(self._items[row], fit, gaps[row], bool(EDITION.search(name)), EXTRAS in name)
            for row, fit in fits.items()
            for name in [self._titles[row]]
        ]

    def candidates(
        self, text: str, year: float = np.nan, *, partial: bool = False, year_slack: int = 1
    ) -> list[Any]:
        """The ids that fit best: none, one, or a tie. With `partial`, part of a title will do."""

        def hits(worst: Fit) -> list[Hit]:
            return [hit for hit in self.search(text, year, worst) if not hit.gap > year_slack]

        best = best_hits(hits(Fit.LOOSE))
        if partial and not best:
            best = hits(Fit.HOLDS)
        elif partial and best[0].fit == Fit.LOOSE and np.isnan(best[0].gap):
            # "Lord of the Rings" is as much the start of three titles as it is the whole of one.
            best += [hit for hit in hits(Fit.PART) if hit.fit == Fit.PART]
        return [hit.item for hit in best]

    def labels(self, items: Iterable[Any]) -> list[str]:
        """`Title (year)`, and `[id]` after it if two titles share both. `search` reads either."""
        return [self._labels[item] for item in items]

    @cached_property
    def _labels(self) -> dict[Any, str]:
        plain = self.catalogue.labels(self._items)
        uses = Counter(map(_key, map(_tidy, plain)))
        return {
            item: f"{label} [{item}]" if uses[_key(_tidy(label))] > 1 else label
            for item, label in zip(self._items, plain, strict=True)
        }

    def _fitting(self, title: str, fit: Fit, *, dated: bool) -> list[int]:
        if fit == Fit.SAME:
            return self._same.get(_key(title), [])
        if fit == Fit.LOOSE:
            # Only a year can confirm that what stands in brackets is another name.
            return _look_up(self._loose, map(_loose_key, _names(title) if dated else [title]))
        if fit == Fit.PART:
            return self._parts.get(_loose_key(title), [])
        if fit == Fit.LONGER:
            return _look_up(self._loose, [*_part_keys(title), *map(_loose_key, _names(title))])
        if fit == Fit.HOLDS:
            words = _words(ARTICLE.sub("", title))
            rows = min((self._by_word.get(word, []) for word in words.split()), key=len, default=[])
            return [row for row in rows if f" {words} " in f" {_words(self._titles[row])} "]
        return self._spelt_alike(title, 0.6 if dated else 0.8)

    def _spelt_alike(self, title: str, least: float) -> list[int]:
        """Dice's coefficient on pairs of letters, against each film's main name."""
        postings, sizes = self._by_pair
        pairs = _letter_pairs(title)
        shared = np.zeros(len(sizes))
        for pair in pairs & postings.keys():
            shared[postings[pair]] += 1
        likeness = 2 * shared / (sizes + len(pairs))
        rows = np.flatnonzero(likeness >= least)
        return rows[np.argsort(-likeness[rows], kind="stable")].tolist()

    @cached_property
    def _by_pair(self) -> tuple[dict[str, np.ndarray], np.ndarray]:
        pairs = [_letter_pairs(names[0]) for names in self._names]
        postings = {pair: np.array(rows) for pair, rows in _invert(pairs).items()}
        return postings, np.array(list(map(len, pairs)))

    @cached_property
    def _parts(self) -> Rows:
        return self._rows_by(_part_keys)

    @cached_property
    def _by_word(self) -> Rows:
        return _invert(set(_words(title).split()) for title in self._titles)

    @cached_property
    def _row_of_id(self) -> dict[str, int]:
        return {str(item): row for row, item in enumerate(self._items)}

    def _rows_by(self, keys: Callable[[str], Iterable[str]]) -> Rows:
        return _invert({key for name in names for key in keys(name)} for names in self._names)


def best_hits(hits: list[Hit]) -> list[Hit]:
    """Those of the nearest year, then of the best fit, then the film before its editions."""

    def rank(hit: Hit) -> tuple[float, Fit, bool]:
        return np.inf if np.isnan(hit.gap) else hit.gap, hit.fit, hit.is_edition

    best = min(map(rank, hits), default=None)
    return [hit for hit in hits if rank(hit) == best]


def find_title(catalogue: Catalogue, text: str) -> Any:
    """The id of the one title that `text` names, in whole or in part, with or without a (year).

    If it fits several titles or none, `CannotAnswer` lists the candidates.
    """
    index = TitleIndex(catalogue)
    found = index.candidates(text, partial=True)
    if len(found) == 1:
        return found[0]
    nearest = found or [hit.item for hit in index.search(split_year(text)[0], worst=Fit.NEAR)]
    listed = "; ".join(index.labels(nearest[:MAX_LISTED]))
    if len(nearest) > MAX_LISTED:
        listed += f"; and {len(nearest) - MAX_LISTED} more"
    if found:
        raise CannotAnswer(f"'{text}' fits {len(found)} titles: {listed}. Give one as it is here.")
    hint = f" The nearest: {listed}." if nearest else ""
    raise CannotAnswer(f"No title in the catalogue matches '{text}'.{hint}")


def match_catalogues(a: Catalogue, b: Catalogue, *, year_slack: int = 0) -> pd.Series:
    """`b`'s id, indexed by `a`'s id, wherever title and year point to just one title of `b`."""
    index = TitleIndex(Catalogue(b.frame[b.frame["year"].notna()]))
    dated = a.frame[a.frame["year"].notna()]
    found = [
        index.candidates(title, year, year_slack=year_slack)
        for title, year in zip(dated["title"].tolist(), dated["year"].tolist(), strict=True)
    ]
    single = np.array([len(items) == 1 for items in found], bool)
    matches = [items[0] for items in found if len(items) == 1]
    return pd.Series(matches, index=dated.index[single], dtype=b.frame.index.dtype, name="match")


def _invert(keys_of_rows: Iterable[Iterable[str]]) -> Rows:
    rows: Rows = defaultdict(list)
    for row, keys in enumerate(keys_of_rows):
        for key in keys:
            rows[key].append(row)
    return rows


def _look_up(rows: Rows, keys: Iterable[str]) -> list[int]:
    return [row for key in keys for row in rows.get(key, [])]


def _tidy(title: str) -> str:
    """Lower case, single spaces, and `Matrix, The` as `the matrix`."""
    title = " ".join(unicodedata.normalize("NFKC", title).casefold().replace("’", "'").split())
    return TRAILING_ARTICLE.sub(r"\2 \1", title).replace("l' ", "l'") if ", " in title else title


def _names(title: str) -> list[str]:
    """A film's names, the main one first: those in brackets, or as in `Dark // Oscuro`."""
    # A disc of extras is no edition of the film.
    names = (title if EXTRAS in title else EDITION.sub("", title)).split(" // ")
    while names[0].endswith(")") and (found := LAST_BRACKET.fullmatch(names[0])):
        names[0] = found[1]
        names.append(_tidy(found[2]))
    return names if names == [title] else [*names, title]


def _words(title: str) -> str:
    if not title.isascii():
        title = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", title)))
    return PUNCTUATION.sub(
        " ", title.replace("&", " and ").replace("'", "").replace("_", " ")
    ).strip()


def _key(title: str) -> str:
    """Letters and digits only; a title that has none stays as it is."""
    return _words(title).replace(" ", "") or title


def _loose_key(title: str) -> str:
    words = _words(ARTICLE.sub("", title)).split()
    return "".join([LOOSE_WORDS.get(word, word) for word in words]) or title


def _part_keys(title: str) -> list[str]:
    """Of `a: b: c`, the keys of `a`, `a b`, `b c`, `c` and `a c`."""
    parts = SUBTITLE.split(title)
    runs = [run for cut in range(1, len(parts)) for run in (parts[:cut], parts[cut:])]
    ends = [[parts[0], parts[-1]]] if len(parts) > 2 else []
    keys = (_loose_key(" ".join(run).strip()) for run in runs + ends)
    return [key for key in keys if key and not key.isdigit()]


def _letter_pairs(title: str) -> set[str]:
    letters = f" {_key(ARTICLE.sub('', title))} "
    return {letters[at : at + 2] for at in range(len(letters) - 1)}
