"""The docs say what the code and the committed reports say."""

import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from benchmarks import document
from flixlab.study import settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "reports/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def findings(name):
    topics = "Ratings|Lists|What comes next|The publications|Records|Speed"
    return re.findall(rf"^- \*\*(?:{topics})[^*]*\*\*.*", read(name), re.M)


def test_the_readmes_findings_are_the_computed_ones():
    assert len(findings("README.md")) == 6
    assert findings("README.md") == findings("reports/README.md")


def test_the_performance_tables_are_the_measured_ones():
    assert read("docs/performance.md") == document.with_current_figures()
    assert "| sgd_mf-9m | flixlab |" in read("docs/performance.md")


def test_the_example_of_ones_own_model_is_the_code_that_runs():
    own_model = re.search(r"```python\n(.*?)```", read("docs/your-data-and-models.md"), re.S)[1]
    assert own_model in read("own_models.py")


def test_every_setting_is_explained():
    sections = [
        kind
        for kind in vars(settings).values()
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    ]
    keys = {key for section in sections for key in section.model_fields} - {"class_name"}
    assert keys <= set(
        re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", read("docs/settings.md"))))
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
