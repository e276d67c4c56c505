"""Running one notebook through papermill, so that two runs give the same bytes."""

import logging
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import papermill
from ipykernel.kernelspec import write_kernel_spec
from papermill.exceptions import PapermillExecutionError

from flixlab.errors import FlixlabError
from flixlab.evaluation.cost import Meter
from flixlab.study.paths import PUBLISH, StudyPaths

KERNEL = "flixlab-pipeline"
KERNEL_ENVIRONMENT = {
    PUBLISH: "1",
    "PYTHONHASHSEED": "0",
    # As in the models, so that an experiment's own sums have one order too.
    "OPENBLAS_NUM_THREADS": "1",
}


def run_notebook(name: str, paths: StudyPaths) -> None:
    """Write reports/<study>/notebooks/<name>.ipynb, and its time and memory to cost.csv."""
    source = paths.root / "notebooks" / f"{name}.ipynb"
    if not source.is_file():
        raise FlixlabError(f"There is no notebook {source.name} in {source.parent}.")
    if "study" not in papermill.inspect_notebook(str(source)):
        raise FlixlabError(f"{source.name} needs a cell tagged 'parameters' that sets `study`.")
    with Meter(children=True) as meter:
        executed = _execute(source, paths)
    target = paths.reports / "notebooks" / source.name
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(f"{nbformat.writes(_without_traces(executed))}\n".encode())
    # Without pandas, which would be a third of this process's start.
    cost = f"notebook,seconds,peak_mb\n{name},{meter.seconds:.1f},{meter.peak_mb:.1f}\n"
    (paths.reports / "tables" / name / "cost.csv").write_bytes(cost.encode())


def _execute(source: Path, paths: StudyPaths) -> nbformat.NotebookNode:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as folder:
        # A kernel named python3 may belong to any interpreter; this one is certainly ours.
        write_kernel_spec(
            Path(folder, "kernels", KERNEL),
            overrides={"env": KERNEL_ENVIRONMENT},
            extra_arguments=["--log-level=CRITICAL", "--HistoryManager.enabled=False"],
        )
        os.environ["JUPYTER_PATH"] = folder
        try:
            return papermill.execute_notebook(
                str(source),
                None,
                {"study": paths.study},
                kernel_name=KERNEL,
                cwd=str(paths.root),
                # Everything is saved by then, and a graceful exit can wait for seconds.
                shutdown_kernel="immediate",
                progress_bar={
                    "desc": source.stem,
                    "mininterval": 0.5 if sys.stderr.isatty() else 10,
                },
            )
        except PapermillExecutionError as error:
            # papermill's index counts from zero and includes its own cell of parameters.
            first_line = error.source.strip().partition("\n")[0]
            raise FlixlabError(
                f"notebooks/{source.name} failed in cell {error.cell_index} ({first_line}): "
                f"{error.ename}: {error.evalue}"
            ) from None


def _without_traces(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Remove times, paths, random cell ids, and the progress and warnings on stderr."""
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        if tags == ["injected-parameters"]:
            cell.id = "injected-parameters"
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
