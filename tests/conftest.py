import os
from pathlib import Path

import pytest
from distributed import LocalCluster
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# The fixtures that run a pipeline, slowest first.
STUDIES = ["finished", "stand_ins", "sparse", "viewed"]
MIRROR = os.environ.get("FLIXLAB_MIRROR")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a study, or a file's fixtures, go to one process. The studies go first."""
    order = {study: place for place, study in enumerate(STUDIES)}
    items.sort(key=lambda item: order.get(group_of(item), len(order)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))


def group_of(item):
    by_name = item.callspec.params.get("which") if hasattr(item, "callspec") else None
    return next((one for one in STUDIES if one in [*item.fixturenames, by_name]), item.path.stem)


@pytest.fixture(autouse=True)
def no_mirror_unless_asked(monkeypatch):
    monkeypatch.delenv("FLIXLAB_MIRROR", raising=False)


@pytest.fixture
def mirror(monkeypatch, no_mirror_unless_asked):
    """The folder of real data sets, for checks against outside figures."""
    if not MIRROR:
        pytest.skip("set FLIXLAB_MIRROR to run the checks on real data sets")
    monkeypatch.setenv("FLIXLAB_MIRROR", str(Path(MIRROR).resolve()))
    return Path(MIRROR).resolve()


@pytest.fixture(scope="module")
def scheduler():
    """The address of a Dask scheduler with two worker processes, on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster.scheduler_address
