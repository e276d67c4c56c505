"""Finding films by the titles that people type, and matching one catalogue to another."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.errors import FlixlabError

ARTICLES = "the|an|a|les|le|la|l'|il|el|los|las|der|das|die|une|un"
TRAILING_ARTICLE = re.compile(rf"^(.+?), ({ARTICLES})(?=$|:| \()")
# "Die Hard" and "La La Land" begin with no article, so foreign ones go only in the loosest key.
ENGLISH_ARTICLE = re.compile(r"^(?:the|an|a) (?=\S)")
ANY_ARTICLE = re.compile(rf"^(?:l'|(?:{ARTICLES}) )(?=\S)")
LAST_BRACKET = re.compile(r"(.+?) ?\((?:a\.k\.a\.? ?)?([^()]+)\)")
YEAR = re.compile(r"(.*\S)\s*\((1[89]\d\d|2[01]\d\d)(?:[-–]\d{0,4})?\)")
ACCENTS = re.compile("[\u0300-\u036f]")
PUNCTUATION = re.compile(r"[\W_]+")
MAX_LISTED = 10


def split_year(text: str) -> tuple[str, float]:
    """`Heat (1995)` as its title and year. The year is NaN if the text ends with none."""
    text = text.strip()
    found = YEAR.fullmatch(text) if text.endswith(")") else None
    return (found[1], float(found[2])) if found else (text, np.nan)


class TitleIndex:
    """A catalogue's titles, prepared for many searches.

    A search stops at the first of these that fits: the same title; the same but for accents,
    punctuation and an English article; another name of the film, as in `Seven (a.k.a. Se7en)` or
    `Dark // Oscuro`; and, if asked for, any title that holds the words.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._items = catalogue.frame.index.tolist()
        self._years = catalogue.frame["year"].tolist()
        self._titles = [_tidy(title) for title in catalogue.frame["title"].tolist()]
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        self._other: dict[str, list[int]] = defaultdict(list)
        for row, title in enumerate(self._titles):
            self._exact[title].append(row)
            self._loose[_key(title, ENGLISH_ARTICLE)].append(row)
            for key in _other_keys(title, ENGLISH_ARTICLE):
                self._other[key].append(row)

    @cached_property
    def _loosest(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = defaultdict(list)
        for row, title in enumerate(self._titles):
            for key in _other_keys(title, ANY_ARTICLE):
                rows[key].append(row)
        return rows

    def candidates(
        self, text: str, year: float | None = None, *, partial: bool = False, year_slack: int = 1
    ) -> list[Any]:
        """The ids that fit best: none, one, or a tie. The year may also end the text."""
        title, typed_year = split_year(text)
        year = typed_year if year is None or pd.isna(year) else year
        whole = list(self._whole_matches(_tidy(title), dated=not np.isnan(year)))
        if title != text.strip():
            whole.insert(0, self._exact.get(_tidy(text), []))
        rows = self._best(whole, year, year_slack)
        if not rows and partial:
            rows = self._best([self._holding(title)], year, year_slack)
        return [self._items[row] for row in rows]

    def _whole_matches(self, title: str, *, dated: bool) -> Iterator[list[int]]:
        yield self._exact.get(title, [])
        yield self._loose.get(_key(title, ENGLISH_ARTICLE), [])
        yield self._other.get(_key(title, ENGLISH_ARTICLE), [])
        # Without a year to confirm them, these would take "Hard" for "Die Hard".
        if dated:
            keys = _other_keys(title, ANY_ARTICLE)
            yield sorted({row for key in keys for row in self._loosest.get(key, [])})

    def _best(self, tiers: list[list[int]], year: float, slack: int) -> list[int]:
        """The first tier with a film of that year, else of a year near it, else of no year."""
        if np.isnan(year):
            return next((rows for rows in tiers if rows), [])
        for limit in range(slack + 1):
            for rows in tiers:
                if near := [row for row in rows if abs(self._years[row] - year) <= limit]:
                    return near
        undated = ([row for row in rows if np.isnan(self._years[row])] for rows in tiers)
        return next((rows for rows in undated if rows), [])

    @cached_property
    def _spaced(self) -> list[str]:
        return [f" {_words(title)} " for title in self._titles]

    def _holding(self, title: str) -> list[int]:
        wanted = f" {_words(ENGLISH_ARTICLE.sub('', _tidy(title)))} "
        return [row for row, words in enumerate(self._spaced) if wanted.strip() and wanted in words]


def find_title(catalogue: Catalogue, text: str, year: float | None = None) -> Any:
    """The id of the one title that `text` names, in whole or in part."""
    index = TitleIndex(catalogue)
    found = index.candidates(text, year, partial=True)
    if len(found) == 1:
        return found[0]
    asked = f"'{text}'" if year is None or pd.isna(year) else f"'{text}' ({year:.0f})"
    if found:
        raise FlixlabError(
            f"{asked} fits {len(found)} titles: {_listing(catalogue, found)}. "
            "Give the whole title, with its year in brackets."
        )
    others = index.candidates(split_year(text)[0], partial=True)
    hint = f" Of other years there is: {_listing(catalogue, others)}." if others else ""
    raise FlixlabError(f"No title in the catalogue matches {asked}.{hint}")


def find_titles(
    catalogue: Catalogue,
    texts: Iterable[str],
    years: Iterable[float | None] | None = None,
    *,
    partial: bool = False,
) -> list[list[Any]]:
    """The candidate ids for each of `texts`: none, one, or a tie."""
    index = TitleIndex(catalogue)
    queries = ((text, None) for text in texts) if years is None else zip(texts, years, strict=True)
    return [index.candidates(text, year, partial=partial) for text, year in queries]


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


def _listing(catalogue: Catalogue, items: list[Any]) -> str:
    more = f"; and {len(items) - MAX_LISTED} more" if len(items) > MAX_LISTED else ""
    return "; ".join(catalogue.labels(items[:MAX_LISTED])) + more


def _tidy(title: str) -> str:
    """Lower case, single spaces, and `Matrix, The` as `the matrix`."""
    title = " ".join(unicodedata.normalize("NFKC", title).casefold().replace("’", "'").split())
    return TRAILING_ARTICLE.sub(r"\2 \1", title).replace("l' ", "l'") if ", " in title else title


def _words(title: str) -> str:
    if not title.isascii():
        title = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", title)))
    return PUNCTUATION.sub(" ", title.replace("&", " and ").replace("'", "")).strip()


def _key(title: str, article: re.Pattern[str]) -> str:
    """Letters and digits only; a title that has none stays as it is."""
    return _words(article.sub("", title)).replace(" ", "") or title


def _other_keys(title: str, article: re.Pattern[str]) -> set[str]:
    names = title.split(" // ")
    while names[0].endswith(")") and (found := LAST_BRACKET.fullmatch(names[0])):
        names[0] = found[1]
        names.append(_tidy(found[2]))
    return {_key(name, article) for name in names}
