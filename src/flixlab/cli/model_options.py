"""A model's settings as they are typed on the command line."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from flixlab.cli.file_options import BEFORE_KEY, parse_assignments
from flixlab.errors import FlixlabError

if TYPE_CHECKING:
    from flixlab.models.base import Model

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the model. Repeat for more."),
]


def make_model(name: str, settings: list[str] | None) -> "Model":
    """One of ours, or in a study folder one of the user's own."""
    from flixlab.models.registry import MODELS, create_model

    own = {} if name in MODELS else from_study_folder()[0]
    kind, fixed = own.get(name, (name, {}))
    return create_model(kind, **fixed | _parse_settings(settings))


def parse_model(text: str) -> tuple[str, dict[str, Any]]:
    """`sgd_mf:factors=5,epochs=40` as a name and its settings."""
    name, _, given = text.partition(":")
    return name.strip(), _parse_settings(BEFORE_KEY.split(given) if given else [])


def _parse_settings(parts: list[str] | None) -> dict[str, Any]:
    given = parse_assignments(parts or [], "A setting is KEY=VALUE, such as factors=50")
    return {key: _value(text) for key, text in given.items()}


def from_study_folder() -> tuple[dict[str, Any], Any]:
    """The user's own models and the scheduler, if this is a study folder."""
    from flixlab.study.paths import find_root

    try:
        root = find_root()
    except FlixlabError:
        return {}, None
    from flixlab.study.own_models import load_own_models
    from flixlab.study.settings import load_settings

    settings = load_settings(root)
    return load_own_models(root, settings), settings.scheduler


def _value(text: str) -> Any:
    """A value as params.yaml would read it, so that `true`, `null` and `[a, b]` work."""
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="safe").load(text)
    except YAMLError:
        raise FlixlabError(f"The setting '{text}' can't be read.") from None
