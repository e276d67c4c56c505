"""params.yaml, checked."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from flixlab.errors import FlixlabError
from flixlab.study.paths import PARAMS

# Names become folders and parts of commands.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(gt=0, lt=1)]
Counts = Annotated[list[PositiveInt], Field(min_length=1)]
TwoOrMore = Annotated[int, Field(ge=2)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Study(Section):
    folder: str
    ratings: str
    titles: str | None = None
    users: str | None = None
    listing: str | None = None
    shows: str | None = None
    engagement: str | None = None
    probe: str | None = None
    columns: dict[Literal["user", "item", "rating", "timestamp"], str] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    scale: tuple[float, float] | None = None
    sample_users: PositiveInt | None = None
    trials: NonNegativeInt = 8
    sweeps: PositiveInt = 100

    @property
    def roles(self) -> dict[str, str]:
        """The data set or path that fills each role."""
        roles = {"ratings", "titles", "users", "listing", "shows", "engagement", "probe"}
        return self.model_dump(include=roles, exclude_none=True)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(self.roles.values()))


class Preprocessing(Section):
    min_user_ratings: PositiveInt
    min_item_ratings: PositiveInt
    split: Literal["per_user", "random", "latest", "date"]
    test: Share
    validation: Share

    @model_validator(mode="after")
    def leaves_training_ratings(self) -> Self:
        if self.test + self.validation >= 1:
            raise ValueError("test and validation must add up to less than 1")
        return self


class Lists(Section):
    length: Annotated[int, Field(ge=1, le=1000)]
    users: PositiveInt


class Neighbours(Section):
    neighbours: PositiveInt
    genre_clusters: PositiveInt


class Trp(Section):
    tiers: TwoOrMore
    neighbours: PositiveInt
    test: Share


class Factorization(Section):
    article_factors: PositiveInt
    quantiles: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], Field(min_length=2)]


class Surprise(Section):
    folds: TwoOrMore


class Coclustering(Section):
    sizes: Counts
    ranks: Counts
    active_user_ratings: PositiveInt


class Softset(Section):
    query: str
    length: PositiveInt
    threshold: Annotated[float, Field(ge=0, le=1)]


class Personal(Section):
    known_ratings: Counts
    users: PositiveInt


class OwnModel(BaseModel):
    """A class in own_models.py. Every further key is one of its settings."""

    model_config = ConfigDict(extra="allow", frozen=True)
    class_name: str = Field(alias="class")


class Settings(Section):
    format: Literal[1]
    default_study: Name
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    scheduler: str | None
    studies: dict[Name, Study]
    preprocessing: Preprocessing
    lists: Lists
    neighbours: Neighbours
    trp: Trp
    factorization: Factorization
    surprise: Surprise
    coclustering: Coclustering
    softset: Softset
    personal: Personal
    models: dict[str, dict[str, Any]]
    own_models: dict[Name, OwnModel]

    @model_validator(mode="after")
    def studies_have_their_own_folders(self) -> Self:
        for name in {"metrics", "records", "speed"} & set(self.studies):
            raise ValueError(f"reports/{name} has another use, so give that study another name")
        return self

    def study_name(self, name: str | None) -> str:
        """`name`, or the default study's, if there is such a study."""
        name = name or self.default_study
        if name not in self.studies:
            raise FlixlabError(
                f"{PARAMS} has no study '{name}'. It has: {', '.join(self.studies)}."
            )
        return name


def load_settings(root: Path) -> Settings:
    try:
        # DVC's parser, so that both read the same values and refuse a repeated key.
        return Settings.model_validate(YAML(typ="safe").load(root / PARAMS))
    except YAMLError as error:
        raise FlixlabError(f"{PARAMS} is not valid YAML: {error}") from None
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise FlixlabError(f"{PARAMS}: {'; '.join(map(_describe, faults))}.") from None


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"])) or "the file"
    if fault["type"] == "extra_forbidden":
        return f"there is no setting {key}"
    if fault["type"] == "missing":
        return f"{key} is missing"
    why = fault["msg"].removeprefix("Value error, ")
    if isinstance(fault["input"], dict):
        return f"in {key}, {why}"
    return f"{key} is {fault['input']!r} ({why})"
