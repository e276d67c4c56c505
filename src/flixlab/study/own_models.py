"""A researcher's models, from own_models.py in the study folder."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import cloudpickle

from flixlab.errors import FlixlabError
from flixlab.models.base import Model
from flixlab.models.registry import MODELS
from flixlab.study.settings import Settings

MODULE = "own_models"


def load_own_models(
    root: Path, settings: Settings
) -> dict[str, tuple[type[Model], dict[str, Any]]]:
    """The class and the fixed settings of each entry under `own_models`."""
    if not settings.own_models:
        return {}
    spec = spec_from_file_location(MODULE, root / f"{MODULE}.py")
    assert spec and spec.loader
    module = sys.modules[MODULE] = module_from_spec(spec)
    spec.loader.exec_module(module)
    # Workers on other machines don't have the file.
    cloudpickle.register_pickle_by_value(module)
    found = {}
    for name, entry in settings.own_models.items():
        if name in MODELS:
            raise FlixlabError(
                f"own_models.{name}: a built-in model has that name. Choose another."
            )
        model = getattr(module, entry.class_name, None)
        if not (isinstance(model, type) and issubclass(model, Model)):
            raise FlixlabError(
                f"own_models.{name}: {MODULE}.py has no subclass of Model named {entry.class_name}."
            )
        found[name] = model, dict(entry.model_extra or {})
    return found
