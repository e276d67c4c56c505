"""A study folder, driven as a user drives it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from flixlab.reporting.tables import read_csv

SMALL = {
    "studies.own.trials": 2,
    "studies.own.sweeps": 20,
    "coclustering.sizes": [2, 5],
    "coclustering.ranks": [1, 2, 3],
}


def run(*arguments, cwd=None, check=True, env=None):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        env=os.environ | {"PATH": path} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert "Traceback" not in done.stdout, done.stdout
    assert (done.returncode == 0) == check, done.stdout
    return done.stdout


def stages_run(output):
    return re.findall(r"Running stage '(?:pipeline/dvc.yaml:)?(\w+)", output)


class StudyFolder:
    def __init__(self, root):
        self.root = root
        self.reports = root / "reports"

    @classmethod
    def init(cls, root, *options):
        run("flixlab", "init", root, *options)
        study = cls(root)
        for key, value in SMALL.items():
            study.set(key, value)
        return study

    def flixlab(self, *arguments, check=True):
        return run("flixlab", *arguments, cwd=self.root, check=check)

    def dvc(self, *arguments, check=True):
        return run("dvc", *arguments, cwd=self.root, check=check)

    def set(self, key, value):
        yaml = YAML()
        section = settings = yaml.load(self.root / "params.yaml")
        *path, last = key.split(".")
        for name in path:
            section = section[name]
        section[last] = value
        yaml.dump(settings, self.root / "params.yaml")

    def table(self, name):
        return read_csv(self.reports / "own" / "tables" / f"{name}.csv")

    def report_bytes(self, *, costs=True):
        return {
            path.relative_to(self.reports).as_posix(): path.read_bytes()
            for path in self.reports.rglob("*.*")
            if costs or not ("cost" in path.name or path.name == "index.html")
        }
