"""The Jupyter kernel that a stage's notebook runs in."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from flixlab.study.paths import PUBLISH

# A kernel named python3 may belong to any interpreter; this one is certainly ours.
KERNEL = "flixlab-pipeline"
SPECIFICATION = {
    "display_name": KERNEL,
    "language": "python",
    "argv": [
        *(sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"),
        *("--log-level=CRITICAL", "--HistoryManager.enabled=False"),
    ],
    "env": {
        PUBLISH: "1",
        "PYTHONHASHSEED": "0",
        # As in the models, so that an experiment's own sums have one order too.
        "OPENBLAS_NUM_THREADS": "1",
        # No debugger attaches, so its warning about frozen modules is noise.
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    },
}


@contextmanager
def launched_kernel(working_folder: Path) -> Iterator[AsyncKernelManager]:
    """A kernel that goes on starting in its own process while the caller gets ready."""
    with TemporaryDirectory() as folder:
        Path(folder, KERNEL).mkdir()
        Path(folder, KERNEL, "kernel.json").write_text(json.dumps(SPECIFICATION), encoding="utf-8")
        manager = AsyncKernelManager(
            kernel_name=KERNEL, kernel_spec_manager=KernelSpecManager(kernel_dirs=[folder])
        )
        run_sync(manager.start_kernel)(cwd=str(working_folder))
        try:
            yield manager
        finally:
            # Everything is saved by then, and a graceful exit can wait for seconds.
            run_sync(manager.shutdown_kernel)(now=True)
