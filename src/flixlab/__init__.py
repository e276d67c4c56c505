"""A reproducible study of Netflix-style recommenders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flixlab.data.catalogue import Catalogue
    from flixlab.data.catalogue_files import read_catalogue
    from flixlab.data.rating_files import read_ratings
    from flixlab.data.ratings import Ratings
    from flixlab.errors import FlixlabError
    from flixlab.models.base import Model
    from flixlab.models.registry import create_model
    from flixlab.models.storage import load_model, save_model

__all__ = [
    "Catalogue",
    "FlixlabError",
    "Model",
    "Ratings",
    "create_model",
    "load_model",
    "read_catalogue",
    "read_ratings",
    "save_model",
]

# Imported on first use, so that the command line starts without pandas and Numba.
_HOMES = {
    "Catalogue": "data.catalogue",
    "FlixlabError": "errors",
    "Model": "models.base",
    "Ratings": "data.ratings",
    "create_model": "models.registry",
    "load_model": "models.storage",
    "read_catalogue": "data.catalogue_files",
    "read_ratings": "data.rating_files",
    "save_model": "models.storage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'flixlab' has no attribute {name!r}")
    return getattr(import_module(f"flixlab.{_HOMES[name]}"), name)
