"""The committed report and a tiny study's, in Chromium."""

import shutil
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import sync_playwright

COMMITTED = Path(__file__).parents[2] / "reports"
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_context(viewport={"width": 390, "height": 800}, offline=True).new_page()


@pytest.mark.parametrize("which", ["committed", "finished"])
def test_pages_open_from_disk_without_errors_and_fit_a_phone(tab, which, request):
    reports = COMMITTED if which == "committed" else request.getfixturevalue(which).reports
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("requestfailed", lambda asked: faults.append(asked.url))
    tab.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
    pages = sorted(reports.rglob("*.html"))
    assert len(pages) >= 13
    for page in pages:
        tab.goto(page.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390, page
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), page
        assert "\\" not in "".join(tab.locator("math").all_text_contents()), page
        for link in map(urlparse, tab.evaluate("[...document.links].map(link => link.href)")):
            if link.scheme == "file":
                target = Path(url2pathname(link.path))
                assert target.is_file(), (page, link)
                assert not link.fragment or f'id="{link.fragment}"' in target.read_text("utf-8")
    assert faults == []


def test_a_table_sorts_and_downloads(tab, finished):
    tab.goto((finished.reports / "own/index.html").as_uri())
    table = tab.locator("figure.table", has_text="Predicting ratings")
    for _ in range(2):
        table.get_by_role("columnheader", name="RMSE", exact=True).click()
    errors = [float(cell) for cell in table.locator("td:nth-child(3)").all_text_contents()]
    assert errors == sorted(errors, reverse=True) and errors[0] > errors[-1]
    for label, expected in [("CSV", "\nglobal_mean,"), ("LaTeX", "Overall mean & ")]:
        address = table.get_by_role("link", name=label).get_attribute("href")
        assert expected in (finished.reports / "own" / address).read_text("utf-8")


CLIPPED_OR_OVERLAPPING = """() => {
  const frame = document.documentElement.getBoundingClientRect();
  const texts = [...document.querySelectorAll("text")]
    .map(t => [t.textContent, t.getBoundingClientRect()]);
  const outside = (a) => a.left < frame.left || a.right > frame.right
    || a.top < frame.top || a.bottom > frame.bottom;
  const shared = (a, b, start, end) => Math.min(a[end], b[end]) - Math.max(a[start], b[start]);
  const overlap = (a, b) => shared(a, b, "left", "right") > 1 && shared(a, b, "top", "bottom") > 5;
  return texts
    .filter(([, a]) => outside(a) || texts.some(([, b]) => a !== b && overlap(a, b)))
    .map(([text]) => text);
}"""


def test_no_label_of_a_committed_figure_is_clipped_or_overlaps(tab):
    faults = {}
    for figure in sorted(COMMITTED.rglob("*.svg")):
        tab.goto(figure.as_uri())
        faults[figure.relative_to(COMMITTED).as_posix()] = tab.evaluate(CLIPPED_OR_OVERLAPPING)
    assert len(faults) > 30
    assert {name: labels for name, labels in faults.items() if labels} == {}


def test_a_study_of_ones_own_data_does_not_speak_of_breaking_bad(tab, finished):
    for page in finished.reports.rglob("*.html"):
        tab.goto(page.as_uri())
        assert "Breaking Bad" not in tab.inner_text("body"), page
