"""Running one notebook through papermill, so that two runs give the same bytes."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from jupyter_client.manager import AsyncKernelManager

from flixlab.errors import FlixlabError
from flixlab.evaluation.cost import Meter
from flixlab.study.kernel import KERNEL, launched_kernel
from flixlab.study.paths import StudyPaths

if TYPE_CHECKING:
    from nbformat import NotebookNode


def run_notebook(name: str, paths: StudyPaths) -> None:
    """Write reports/<study>/notebooks/<name>.ipynb, and its time and memory to cost.csv."""
    source = paths.root / "notebooks" / f"{name}.ipynb"
    if not source.is_file():
        raise FlixlabError(f"There is no notebook {source.name} in {source.parent}.")
    with Meter(children=True) as meter, launched_kernel(paths.root) as kernel:
        executed = _execute(source, paths.study, kernel)
    target = paths.reports / "notebooks" / source.name
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(executed.encode())
    # Without pandas, which would be a third of this process's start.
    cost = f"notebook,seconds,peak_mb\n{name},{meter.seconds:.1f},{meter.peak_mb:.1f}\n"
    (paths.reports / "tables" / name / "cost.csv").write_bytes(cost.encode())


def _execute(source: Path, study: str, kernel: AsyncKernelManager) -> str:
    # These take as long to load as the kernel takes to start, so the two overlap.
    import nbformat
    import papermill
    from papermill.exceptions import PapermillExecutionError

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    if "study" not in papermill.inspect_notebook(str(source)):
        raise FlixlabError(f"{source.name} needs a cell tagged 'parameters' that sets `study`.")
    try:
        executed = papermill.execute_notebook(
            str(source),
            None,
            {"study": study},
            kernel_name=KERNEL,
            km=kernel,
            progress_bar={"desc": source.stem, "mininterval": 0.5 if sys.stderr.isatty() else 10},
        )
    except PapermillExecutionError as error:
        # papermill's index counts from zero and includes its own cell of parameters.
        first_line = error.source.strip().partition("\n")[0]
        raise FlixlabError(
            f"notebooks/{source.name} failed in cell {error.cell_index} ({first_line}): "
            f"{error.ename}: {error.evalue}"
        ) from None
    return f"{nbformat.writes(_without_traces(executed))}\n"


def _without_traces(notebook: NotebookNode) -> NotebookNode:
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
