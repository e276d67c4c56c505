import os
from pathlib import Path

import pytest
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

MIRROR = os.environ.get("FLIXLAB_MIRROR")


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
