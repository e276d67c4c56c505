"""Where a study's files live."""

from dataclasses import dataclass
from pathlib import Path

from flixlab.errors import FlixlabError

PARAMS = "params.yaml"
# Set for a notebook that the pipeline runs. Only such a notebook writes to reports/.
PUBLISH = "FLIXLAB_PUBLISH"


def find_root() -> Path:
    """The nearest folder, from here upwards, that holds a study."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / PARAMS).is_file():
            return folder
    raise FlixlabError(
        f"There is no {PARAMS} in this folder or above it. Go to a study folder, "
        "or make one with: flixlab init DIR"
    )


@dataclass(frozen=True)
class StudyPaths:
    root: Path
    study: str

    @property
    def reports(self) -> Path:
        """Versioned: figures/<notebook>/, tables/<notebook>/, notebooks/ and index.html."""
        return self.root / "reports" / self.study

    @property
    def processed(self) -> Path:
        """Outside git: data/ and one folder for each notebook, passed from stage to stage."""
        return self.root / "data" / "processed" / self.study

    @property
    def scratch(self) -> Path:
        """Outside git: all that a notebook writes when it runs in Jupyter."""
        return self.root / "data" / "scratch" / self.study

    @property
    def prepared(self) -> Path:
        return self.processed / "data"

    @property
    def command(self) -> str:
        return f"flixlab run {self.study}"
