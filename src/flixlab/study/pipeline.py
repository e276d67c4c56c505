"""`flixlab run`: DVC, called so that it works in a clone, a ZIP download or a study folder."""

import os
import subprocess
import sys
from pathlib import Path

from flixlab.data import datasets
from flixlab.study.paths import StudyPaths, find_root
from flixlab.study.provenance import code_hash
from flixlab.study.settings import load_settings
from flixlab.study.stages import check_settings, run_stage
from flixlab.study.template import CODE_STAMP


def run_study(name: str | None, *, force: bool = False) -> Path:
    """Run the stages that are out of date, and return the path of the report."""
    root = find_root()
    settings = load_settings(root)
    paths = StudyPaths(root, settings.study_name(name))
    check_settings(root, settings)
    study = settings.studies[paths.study]
    for source in study.sources:
        datasets.verify(source, root / study.folder)
    if (root / CODE_STAMP).exists():
        (root / CODE_STAMP).write_text(code_hash(), encoding="utf-8")
    _match_version_control(root)

    flags = ["--force"] if force else []
    if paths.study == settings.default_study:
        _dvc(root, "repro", *flags)
        return paths.reports.parent / "index.html"
    _dvc(root, "repro", f"pipeline/dvc.yaml:report@{paths.study}", *flags)
    # The paper shows every study, but depending on them would make `dvc repro` run them all.
    if (root / "reports" / settings.default_study / "index.html").exists():
        _dvc(root, "repro", "--single-item", "--force", "paper")
    else:
        run_stage("paper", None)
    return paths.reports / "index.html"


def _match_version_control(root: Path) -> None:
    """DVC refuses to run outside git unless it is told, and skips experiments once it has been."""
    has_git = (root / ".git").exists()
    local = root / ".dvc" / "config.local"
    told = local.exists() and "no_scm" in local.read_text(encoding="utf-8")
    if has_git and told:
        _dvc(root, "config", "--local", "--unset", "core.no_scm")
    elif not has_git and not told:
        _dvc(root, "config", "--local", "core.no_scm", "true")


def _dvc(root: Path, *arguments: str) -> None:
    # The stages call `python`, which must be this one even if no environment is activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", *arguments]
    status = subprocess.run(command, cwd=root, env=os.environ | {"PATH": path}).returncode
    if status:
        raise SystemExit(status)
