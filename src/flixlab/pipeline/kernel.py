"""The Jupyter kernel that a stage's notebook runs in."""

import json
import os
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
# IPython has no option against the machine's configuration, and Colab's would end this kernel.
LAUNCH = """
from flixlab.garbage import collect_rarely
collect_rarely()
from IPython.core import application
application.SYSTEM_CONFIG_DIRS.clear()
application.ENV_CONFIG_DIRS.clear()
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()
"""
SPECIFICATION = {
    "display_name": KERNEL,
    "language": "python",
    "argv": [
        *(sys.executable, "-P", "-c", LAUNCH, "-f", "{connection_file}"),
        *("--log-level=CRITICAL", "--HistoryManager.enabled=False"),
        "--InteractiveShellApp.exec_PYTHONSTARTUP=False",
    ],
    "env": {
        PUBLISH: "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYTHONHASHSEED": "0",
        # As in the models, so that an experiment's own sums have one order too.
        "OPENBLAS_NUM_THREADS": "1",
        "VECLIB_MAXIMUM_THREADS": "1",
        # No debugger attaches, so its warning about frozen modules is noise.
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    },
}


@contextmanager
def launched_kernel(root: Path) -> Iterator[AsyncKernelManager]:
    """A kernel that goes on starting in its own process while the caller gets ready."""
    with TemporaryDirectory() as folder:
        Path(folder, KERNEL).mkdir()
        Path(folder, KERNEL, "kernel.json").write_text(json.dumps(SPECIFICATION), encoding="utf-8")
        manager = AsyncKernelManager(
            kernel_name=KERNEL, kernel_spec_manager=KernelSpecManager(kernel_dirs=[folder])
        )
        # A notebook's own modules lie beside it, where Jupyter finds them.
        imports = [str(root / "notebooks"), *filter(None, [os.environ.get("PYTHONPATH")])]
        env = os.environ | {"IPYTHONDIR": folder, "PYTHONPATH": os.pathsep.join(imports)}
        run_sync(manager.start_kernel)(cwd=str(root), env=env)
        try:
            yield manager
        finally:
            # Everything is saved by then, and a graceful exit can wait for seconds.
            run_sync(manager.shutdown_kernel)(now=True)
