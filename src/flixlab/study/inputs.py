"""A study's data: read, filtered and split once, then kept for the notebooks."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flixlab.data import datasets, splits
from flixlab.data.catalogue import Catalogue
from flixlab.data.filters import filter_activity, sample_users
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split
from flixlab.errors import CannotAnswer, FlixlabError
from flixlab.study.settings import Preprocessing, Settings

CATALOGUES = ("catalogue", "listing")
FRAMES = ("users", "shows", "engagement")
MIN_RATINGS = 50


@dataclass(frozen=True)
class Inputs:
    split: Split
    date_split: Split | None
    catalogue: Catalogue
    listing: Catalogue | None
    users: pd.DataFrame | None
    shows: pd.DataFrame | None
    engagement: pd.DataFrame | None

    @classmethod
    def prepare(cls, root: Path, settings: Settings, name: str) -> Inputs:
        study, rules = settings.studies[name], settings.preprocessing
        folder = root / study.folder
        options = study.model_dump(include={"columns", "scale", "date_order"}, exclude_none=True)
        ratings = datasets.load_ratings(study.ratings, folder, **options)
        catalogue = Catalogue.from_frame(pd.DataFrame({"item": ratings.item_ids}))
        if study.titles:
            catalogue = datasets.load_catalogue(study.titles, folder)
        if study.sample_users:
            ratings = sample_users(ratings, study.sample_users, settings.seed)
        ratings = filter_activity(ratings, rules.min_user_ratings, rules.min_item_ratings)
        if study.probe:
            probe = datasets.load_probe(study.probe, folder, ratings)
            split = splits.split_given(ratings, probe, rules.validation, settings.seed)
        else:
            split = _split(ratings, rules, settings.seed)
        return cls(
            split,
            _date_split(split, rules.test),
            catalogue.select(ratings.item_ids),
            datasets.load_catalogue(study.listing, folder) if study.listing else None,
            datasets.load_users(study.users, folder) if study.users else None,
            datasets.load_shows(study.shows, folder) if study.shows else None,
            datasets.load_engagement(study.engagement, folder) if study.engagement else None,
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        ratings = self.split.ratings
        arrays = {
            name: getattr(ratings, name) for name in ("users", "items", "values", "timestamps")
        }
        arrays |= {"part": self.split.part, "date_part": self.date_split and self.date_split.part}
        for name, array in arrays.items():
            if array is not None:
                np.save(folder / f"{name}.npy", array)
        frames = {name: getattr(self, name) for name in FRAMES}
        frames |= {name: kept.frame for name in CATALOGUES if (kept := getattr(self, name))}
        frames |= {"user_ids": pd.DataFrame({"id": ratings.user_ids})}
        for name, frame in frames.items():
            if frame is not None:
                frame.to_parquet(folder / f"{name}.parquet")
        facts = {"scale": ratings.scale, "dropped": ratings.dropped, "method": self.split.method}
        (folder / "facts.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Inputs:
        facts = json.loads((folder / "facts.json").read_text(encoding="utf-8"))
        arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
        files = {path.stem: path for path in folder.glob("*.parquet")}
        catalogues = {name: Catalogue.load(files.pop(name)) for name in CATALOGUES if name in files}
        frames = {name: pd.read_parquet(path) for name, path in files.items()}
        ratings = Ratings(
            arrays["users"],
            arrays["items"],
            arrays["values"],
            pd.Index(frames["user_ids"]["id"]).rename(None),
            catalogues["catalogue"].frame.index.rename(None),
            tuple(facts["scale"]),
            arrays.get("timestamps"),
            facts["dropped"],
        )
        return cls(
            Split(ratings, arrays["part"], facts["method"]),
            Split(ratings, arrays["date_part"], "date") if "date_part" in arrays else None,
            catalogues["catalogue"],
            catalogues.get("listing"),
            *(frames.get(name) for name in FRAMES),
        )


def _split(ratings: Ratings, rules: Preprocessing, seed: int) -> Split:
    if len(ratings) < MIN_RATINGS:
        raise FlixlabError(
            f"A study needs {MIN_RATINGS} ratings or more; there are {len(ratings)}."
        )
    # With one rating each, no user can spare any.
    if rules.split == "per_user" and ratings.n_users > len(ratings) * 0.7:
        return splits.split_random(ratings, rules.test, rules.validation, seed)
    return splits.split_by(rules.split, ratings, rules.test, rules.validation, seed)


def _date_split(split: Split, test: float) -> Split | None:
    """The same ratings cut at one date. Those that settings were chosen on are not tested."""
    try:
        part = splits.split_by_date(split.ratings, test, 0).part
    except CannotAnswer:
        return None
    part[(part == splits.TEST) & (split.part == splits.VALIDATION)] = splits.VALIDATION
    return Split(split.ratings, part, "date") if (part == splits.TEST).any() else None
