"""Molodtsov's soft set, with the table form and choice values of Maji, Roy and Biswas."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from flixlab.data.catalogue import Catalogue

# Catalogue columns that become parameters. A cell of the second kind lists several values.
SINGLE_VALUED = ("type", "age_rating")
COMMA_SEPARATED = ("country", "director", "cast")


@dataclass(frozen=True, eq=False)
class SoftSet:
    """A map F from parameters, such as `genre: Drama`, to the sets of titles that have them.

    `membership` is the table form, titles × parameters. Titles are counted by position.
    """

    parameters: pd.Index
    membership: sparse.csr_array

    @classmethod
    def from_lists(cls, lists: Iterable[Iterable[str]]) -> SoftSet:
        """Build from each title's own parameters."""
        rows = [set(names) for names in lists]
        listed = pd.Index([name for names in rows for name in names], dtype=object)
        columns, parameters = pd.factorize(listed, sort=True)
        starts = np.cumsum([0, *map(len, rows)])
        shape = (len(rows), len(parameters))
        membership = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape)
        membership.sort_indices()
        return cls(parameters, membership)

    @classmethod
    def of_genres(cls, catalogue: Catalogue) -> SoftSet:
        return cls.from_lists(
            [genre.lower() for genre in genres] for genres in catalogue.frame["genres"]
        )

    @classmethod
    def of_attributes(cls, catalogue: Catalogue) -> SoftSet:
        """Genres and decade; and type, age rating, country, director and cast where known."""
        frame = catalogue.frame
        lists = [[f"genre: {genre}" for genre in genres] for genres in frame["genres"]]
        for names, year in zip(lists, frame["year"], strict=True):
            if not np.isnan(year):
                names.append(f"decade: {year // 10:.0f}0s")
        for column in frame.columns.intersection([*SINGLE_VALUED, *COMMA_SEPARATED]):
            attribute = column.replace("_", " ")
            cells = frame[column].astype(str).fillna("").tolist()
            for names, cell in zip(lists, cells, strict=True):
                values = cell.split(",") if column in COMMA_SEPARATED else [cell]
                names += [f"{attribute}: {value}" for value in map(str.strip, values) if value]
        return cls.from_lists(lists)

    def __len__(self) -> int:
        return self.membership.shape[0]

    def __getitem__(self, parameter: str) -> set[int]:
        """F(e): the titles that have the parameter."""
        return set(self._titles_with(self.parameters.get_loc(parameter)).tolist())

    @cached_property
    def rarity(self) -> np.ndarray:
        """w(e) = ln(titles / |F(e)|): a parameter that few titles have says more."""
        return np.log(len(self) / np.diff(self._by_parameter.indptr))

    @cached_property
    def profiles(self) -> np.ndarray:
        """A code for each title, equal for titles with the same parameters."""
        keys = [self.parameters_of(title).tobytes() for title in range(len(self))]
        return pd.factorize(np.array(keys, object))[0]

    def parameters_of(self, title: int) -> np.ndarray:
        start, end = self.membership.indptr[title : title + 2]
        return self.membership.indices[start:end]

    def shared(self, first: int, second: int) -> list[str]:
        """The parameters of both titles, rarest first."""
        both = np.intersect1d(self.parameters_of(first), self.parameters_of(second))
        return self.parameters[both[np.argsort(-self.rarity[both], kind="stable")]].tolist()

    def choice_values(self, choice: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """c(t) = Σ w(e) over the chosen parameters e with t in F(e). Weights default to one."""
        values = np.zeros(len(self))
        for parameter in choice.tolist():
            values[self._titles_with(parameter)] += 1 if weights is None else weights[parameter]
        return values

    def table(self, titles: np.ndarray, choice: np.ndarray) -> pd.DataFrame:
        """Part of the table form: 1 where a title has a chosen parameter."""
        cells = self.membership[titles][:, choice].toarray().astype(int)
        return pd.DataFrame(cells, columns=self.parameters[choice])

    @cached_property
    def _by_parameter(self) -> sparse.csc_array:
        return self.membership.tocsc()

    def _titles_with(self, parameter: int) -> np.ndarray:
        starts = self._by_parameter.indptr
        return self._by_parameter.indices[starts[parameter] : starts[parameter + 1]]
