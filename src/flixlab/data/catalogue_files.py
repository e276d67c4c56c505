"""Reading catalogues and users from files."""

from pathlib import Path

import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.title_search import split_year

GENRES = "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western".split()


def holds_prize_titles(path: Path) -> bool:
    return path.stem == "movie_titles"


def _rows(path, separator, limit=-1):
    return [line.split(separator, limit) for line in path.read_text("latin-1").split("\n") if line]


def read_catalogue(path) -> Catalogue:
    path = Path(path)
    if holds_prize_titles(path):
        return Catalogue.from_frame(
            pd.DataFrame(_rows(path, ",", 2), columns=["item", "year", "title"])
        )
    if path.suffix == ".item":
        rows = [
            (*r[:2], [g for g, f in zip(GENRES[1:], r[6:]) if f == "1"]) for r in _rows(path, "|")
        ]
        frame = pd.DataFrame(rows, columns=["item", "title", "genres"])
    elif path.suffix == ".dat":
        frame = pd.DataFrame(_rows(path, "::"), columns=["item", "title", "genres"])
    else:
        frame = pd.read_csv(path).rename(
            columns={
                "movieId": "item",
                "show_id": "item",
                "release_year": "year",
                "rating": "age_rating",
            }
        )
    if "listed_in" in frame:
        return Catalogue.from_frame(frame.assign(genres=frame["listed_in"].str.split(",")))
    title, year = zip(*map(split_year, frame["title"]))
    return Catalogue.from_frame(frame.assign(title=title, year=year))


def read_users(path) -> pd.DataFrame:
    path = Path(path)
    if path.suffix == ".dat":
        frame = pd.DataFrame(
            _rows(path, "::"), columns=["user", "gender", "age", "occupation", "zip"]
        )
    else:
        frame = pd.DataFrame(
            _rows(path, "|"), columns=["user", "age", "gender", "occupation", "zip"]
        )
    return frame.astype({"user": int, "age": float}).set_index("user")[
        ["age", "gender", "occupation"]
    ]
