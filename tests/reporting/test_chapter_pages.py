import nbformat
from nbformat import v4

from flixlab.reporting.site.chapters import render_chapter


def page(tmp_path, *cells, **options):
    nbformat.write(v4.new_notebook(cells=list(cells)), tmp_path / "13_mine.ipynb")
    return render_chapter(tmp_path / "13_mine.ipynb", **options)


def showing(kind, content):
    data = {kind: content} | ({} if kind == "text/plain" else {"text/plain": "a stand-in"})
    return v4.new_code_cell("show()", outputs=[v4.new_output("display_data", data)])


def test_every_ordinary_output_shows(tmp_path):
    shown = {
        (
            "image/svg+xml",
            "<svg xmlns='http://www.w3.org/2000/svg'/>",
        ): "data:image/svg+xml;base64,",
        ("image/png", "AAAA"): "data:image/png;base64,AAAA",
        ("text/markdown", "**bold**"): "<strong>bold</strong>",
        ("text/html", "<i>mine</i>"): "<i>mine</i>",
        ("text/latex", "$x^2$"): "<msup>",
        ("text/plain", "<b>text</b>"): "&lt;b&gt;text",
    }
    body = page(tmp_path, *(showing(*output) for output in shown)).body
    assert [html for html in shown.values() if html not in body] == []
    assert "a stand-in" not in body


def test_ones_own_data_leaves_out_the_sections_that_it_cannot_answer(tmp_path):
    cells = [
        v4.new_markdown_cell("# Mine\n\n## Dates"),
        showing("text/html", '<div class="skipped">No dates.</div>'),
        v4.new_markdown_cell("About dates.\n\n## Counts"),
        showing("text/html", '<div class="reading">Two.</div>'),
    ]
    assert "No dates" in page(tmp_path, *cells).body
    own = page(tmp_path, *cells, answered_only=True)
    assert (own.title, own.left_out) == ("Mine", ["Dates"])
    assert "dates" not in own.body and "Two." in own.body


def test_formulas_are_spaced_as_latex_would(tmp_path):
    body = page(tmp_path, v4.new_markdown_cell(r"$|x| \, \|y\| \sim r \log r$")).body
    assert body.count('lspace="0" rspace="0"') == 4
    assert "<mo>∼</mo>" in body and ">log</mo>" in body


def test_code_keeps_its_blank_lines(tmp_path):
    body = page(tmp_path, v4.new_code_cell("def one():\n    pass\n\n\ndef two():\n    pass")).body
    assert "pass</span>\n\n\n<span" in body
