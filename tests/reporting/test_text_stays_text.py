import csv
from xml.etree import ElementTree

import pandas as pd

from flixlab.reporting import charts, tables
from flixlab.reporting.style import to_svg

TITLES = ["NA", "None", "1984", "Ca$h $ale", "<b>Up</b>", "=1+1", "'=2", "표적"]
FRAME = pd.DataFrame({"title": TITLES, "score": [-1.5, *range(7)]})


def test_in_csv(tmp_path):
    path = tmp_path / "table.csv"
    tables.write_csv(FRAME, path)
    cells = list(csv.reader(path.read_text(encoding="utf-8").splitlines()))
    assert cells[1] == ["NA", "-1.5"]
    assert cells[6][0] == "'=1+1"
    pd.testing.assert_frame_equal(tables.read_csv(path), FRAME)


def test_in_html():
    page = ElementTree.fromstring(tables.to_html(FRAME, "<i>"))
    assert [row[0].text for row in page.find(".//tbody")] == TITLES
    assert page.find("figcaption").text == "<i>"


def test_in_markdown():
    assert r"| \<b\>Up\</b\> |" in tables.to_markdown(FRAME)
    assert tables.escape_markdown("sgd_mf | _x_ $") == r"sgd_mf \| \_x\_ \$"


def test_in_a_figure_which_repeats_exactly():
    first, second = (
        to_svg(charts.dots(FRAME, "title", "score", title="$a$", xlabel="x")) for _ in range(2)
    )
    assert first == second
    assert {*TITLES, "$a$"} <= set(ElementTree.fromstring(first).itertext())
