"""`flixlab init`: a study folder made from the repository's own notebooks and pipeline."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml import YAML

from flixlab.data.sources import DATA_SETS
from flixlab.errors import FlixlabError
from flixlab.study.paths import PARAMS
from flixlab.study.provenance import PACKAGE, code_hash

# Stands for the installed code among the stages' dependencies. `flixlab run` keeps it current.
CODE_STAMP = "flixlab.lock"
OWN_STUDY = "own"
COPIED = [
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitattributes",
    "data/raw/.gitignore",
    "own_models.py",
    PARAMS,
]
PIPELINES = ["dvc.yaml", "pipeline/dvc.yaml"]
IGNORED = "/data/processed/\n/data/scratch/\n/data/personal/\n__pycache__/\n.ipynb_checkpoints/\n"


def lay_out(
    folder: Path, ratings: Path | None, titles: Path | None, options: dict[str, Any]
) -> None:
    """Make the study folder. `options` say how to read `ratings`. Nothing is ever overwritten."""
    if titles and not ratings:
        raise FlixlabError("--titles describes your own ratings, so it needs --ratings.")
    files = {role: path for role, path in (("ratings", ratings), ("titles", titles)) if path}
    _check_readable(files, options)
    with TemporaryDirectory() as temporary:
        draft = Path(temporary)
        _write_template(draft)
        copies = _raw_copies(folder, files)
        if files:
            # A bare name such as "movielens" would stand for the published data set.
            names = {
                role: f"./{copy.name}" if copy.name in DATA_SETS else copy.name
                for role, copy in copies.items()
            }
            _set_own_study(draft / PARAMS, {"folder": "data/raw", **names, **options})
        planned = [folder / path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
        for target in sorted([*planned, *copies.values()]):
            if target.exists() or target.is_symlink():
                raise FlixlabError(
                    f"{target} exists, and init never overwrites. Choose a new folder."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for target in planned:
            _copy(draft / target.relative_to(folder), target)
    for role, copy in copies.items():
        _copy(files[role], copy)


def _check_readable(files: dict[str, Path], options: dict[str, Any]) -> None:
    from flixlab import read_catalogue, read_ratings

    if "ratings" in files:
        read_ratings(files["ratings"], **options)
    if "titles" in files:
        read_catalogue(files["titles"])


def _raw_copies(folder: Path, files: dict[str, Path]) -> dict[str, Path]:
    """Where each file goes. It keeps its name, which may say what format it has."""
    names = {role: path.resolve().name for role, path in files.items()}
    if len(set(names.values())) < len(names):
        names["titles"] = f"titles-{names['titles']}"
    return {role: folder / "data" / "raw" / name for role, name in names.items()}


def _write_template(draft: Path) -> None:
    # A wheel carries the files; an editable install finds them in the checkout.
    source = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent.parent
    for name in [*COPIED, *(f"notebooks/{path.name}" for path in source.glob("notebooks/*.ipynb"))]:
        _copy(source / name, draft / name)
    (draft / "pipeline").mkdir()
    for name in PIPELINES:
        stages = (source / name).read_text(encoding="utf-8")
        stages = re.sub(
            r"^ *- (src/flixlab|reports/records|reports/speed).*\n", "", stages, flags=re.M
        )
        (draft / name).write_bytes(stages.replace("requirements.lock", CODE_STAMP).encode())
    (draft / CODE_STAMP).write_text(code_hash(), encoding="utf-8")
    (draft / ".gitignore").write_text(IGNORED, encoding="utf-8")


def _set_own_study(params: Path, study: dict[str, Any]) -> None:
    yaml = YAML()  # Round-trip mode keeps the comments.
    settings = yaml.load(params)
    default = settings["studies"][settings["default_study"]]
    settings["studies"].insert(
        0, OWN_STUDY, study | {key: default[key] for key in ("trials", "sweeps")}
    )
    settings["default_study"] = OWN_STUDY
    yaml.dump(settings, params)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)
