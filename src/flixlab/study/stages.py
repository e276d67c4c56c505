"""What each stage of the pipeline does. Each imports its own needs, to start quickly."""

import sys
from pathlib import Path

from flixlab.errors import FlixlabError
from flixlab.study.paths import PARAMS, StudyPaths, find_root
from flixlab.study.settings import Settings, load_settings


def run_stage(stage: str, study: str | None) -> None:
    """`stage` is settings, data, report, paper, or the name of a notebook."""
    root = find_root()
    settings = load_settings(root)
    paths = StudyPaths(root, settings.study_name(study))
    # nbformat's validator would spend over a second on this optional grammar, and never use it.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    if stage == "settings":
        check_settings(root, settings)
        paths.processed.parent.mkdir(parents=True, exist_ok=True)
        (paths.processed.parent / "settings.checked").write_bytes(b"ok")
    elif stage == "data":
        from flixlab.study.inputs import Inputs

        Inputs.prepare(root, settings, paths.study).save(paths.prepared)
    elif stage == "report":
        from flixlab.reporting.site.build import build_study
        from flixlab.study.provenance import describe_study

        build_study(paths.reports, describe_study(paths, settings))
    elif stage == "paper":
        from flixlab.reporting.site.build import build_paper

        build_paper(paths.reports.parent, settings.default_study)
    else:
        from flixlab.study.runner import run_notebook

        run_notebook(stage, paths)


def check_settings(root: Path, settings: Settings) -> None:
    """Build each model and call the scheduler, so that a wrong setting stops the run at once."""
    from flixlab.models.registry import MODELS, ModelKind, create_model
    from flixlab.study.own_models import load_own_models

    named: list[tuple[ModelKind, dict]] = [
        (name, fixed) for name, fixed in settings.models.items() if fixed or name not in MODELS
    ]
    for kind, fixed in [*named, *load_own_models(root, settings).values()]:
        try:
            create_model(kind, **fixed)
        except FlixlabError as error:
            raise FlixlabError(f"{PARAMS}: {error}") from None
    if settings.scheduler:
        from flixlab.evaluation.parallel import connect

        connect(settings.scheduler).close()
