"""Which data, settings and code made a report."""

import hashlib
from pathlib import Path
from typing import Any

from flixlab.data import datasets
from flixlab.study.paths import StudyPaths
from flixlab.study.settings import Settings

PACKAGE = Path(__file__).parent.parent
CODE_SUFFIXES = {".py", ".ipynb", ".html", ".css", ".js", ".md"}


def code_hash(*also: Path) -> str:
    """A hash of the package's source and of the files in `also`. It needs no git."""
    source = [
        path
        for path in PACKAGE.rglob("*")
        if path.suffix in CODE_SUFFIXES
        and not {"template", ".ipynb_checkpoints"} & set(path.relative_to(PACKAGE).parts)
    ]
    digest = hashlib.sha256()
    for path in [*sorted(source, key=Path.as_posix), *also]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def describe_study(paths: StudyPaths, settings: Settings) -> dict[str, Any]:
    study = settings.studies[paths.study]
    credits = filter(None, map(datasets.credit, study.sources))
    # A path may say more about someone's machine than they mean to publish.
    own = study.model_dump(exclude_none=True, exclude={"folder"}) | {
        role: Path(source).name for role, source in study.roles.items()
    }
    shared = settings.model_dump(by_alias=True, exclude={"studies", "scheduler", "default_study"})
    shared["models"] = {name: fixed for name, fixed in settings.models.items() if fixed}
    notebooks = sorted((paths.root / "notebooks").glob("*.ipynb"))
    return {
        "name": paths.study,
        "sources": [Path(source).name for source in study.sources],
        "credits": [credit._asdict() for credit in credits],
        "settings": {"study": own, **shared},
        "code": code_hash(*notebooks, paths.root / "own_models.py"),
    }
