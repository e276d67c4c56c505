"""A stage that misses a module would keep stale results when that module changes."""

import json
import re
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest
from ruamel.yaml import YAML

from flixlab.models.registry import MODELS

ROOT = Path(__file__).parents[2]
GRAPH = grimp.build_graph("flixlab", cache_dir=None)
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def code_of(notebook):
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def file_of(module):
    return Path(find_spec(module).origin)


def models_named_in(code):
    named = set(re.findall(r'"(\w+)"', code)) & set(MODELS)
    return {f"flixlab.models.{MODELS[name].partition(':')[0]}" for name in named}


def modules_used_by(notebook):
    """Its imports, the models that it names, and all that those import and name in turn."""
    code = code_of(notebook)
    pending = set()
    for package, names in re.findall(r"from (flixlab\S*) import (\([^)]*\)|.*)", code):
        pending |= {package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    # The comparison names models only to look up their saved results.
    fits_models = notebook.stem != "10_comparison"
    pending |= models_named_in(code) if fits_models else set()
    used = set()
    while pending := (pending & GRAPH.modules) - used - {"flixlab"}:
        used |= pending
        for module in list(pending):
            pending |= GRAPH.find_modules_directly_imported_by(module)
            may_fit = re.search(r"\.(experiments|models)\.(?!registry)", module)
            if fits_models and may_fit:
                pending |= models_named_in(file_of(module).read_text(encoding="utf-8"))
    return used


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_stage_depends_on_its_notebook_modules_and_settings(notebook):
    stage = YAML(typ="safe").load(ROOT / "pipeline" / "dvc.yaml")["stages"][notebook.stem]["do"]
    listed = {ROOT / path for path in stage["deps"]}
    files = {notebook, ROOT / "requirements.lock", *map(file_of, modules_used_by(notebook))}
    assert {path for path in files if not listed & {path, *path.parents}} == set()
    code = code_of(notebook)
    read = set(re.findall(r"chapter\.settings\.(\w+)", code))
    read |= {f"models.{name}" for name in re.findall(r'(?:enter|start)\(\s*"(\w+)"', code)}
    assert read <= {key for name in stage["params"] for key in (name, name.partition(".")[0])}


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_source_notebook_has_parameters_and_no_outputs(notebook):
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    assert sum(cell["metadata"].get("tags") == ["parameters"] for cell in cells) == 1
    assert not any(cell.get("outputs") for cell in cells)
