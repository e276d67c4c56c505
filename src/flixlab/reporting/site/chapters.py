"""Executed notebooks as the bodies of pages, by nbconvert, with formulas as MathML."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import pass_context
from latex2mathml.converter import convert
from markupsafe import Markup
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

CODE_STYLE = HtmlFormatter(style="friendly")
TEMPLATE = Path(__file__).parent / "templates" / "notebook.html.j2"
# The pages carry no script that could run a widget.
OUTPUT_KINDS = [
    *("text/html", "text/markdown", "image/svg+xml", "image/png", "image/jpeg"),
    *("text/latex", "text/plain"),
]
# Where browsers set the converter's MathML unlike LaTeX.
MATHML_MENDS = {
    # The plain circumflex lands on top of its letter.
    "<mo>&#x0005E;</mo></mover>": (
        '<mo stretchy="false" style="position:relative;top:-0.22em">&#x002C6;</mo></mover>'
    ),
    # The bars of |x| and ‖x‖ are spaced as if they were relations.
    r"<mo([^>]*>(?:&#x0007C;|&#x02016;)</mo>)": r'<mo lspace="0" rspace="0"\1',
    "<mi>&#x0007E;</mi>": "<mo>&#x0223C;</mo>",
    # A function's name runs into the letter before it.
    "<mi>(log|ln|exp)</mi>": r'<mo lspace="0.17em" rspace="0.1em">\1</mo>',
}


@dataclass(frozen=True)
class ChapterPage:
    """`left_out` names the sections that were dropped because the data could not answer them."""

    name: str
    title: Markup
    contents: list[tuple[str, Markup]]
    body: Markup
    left_out: list[str]
    applies: bool = True

    @property
    def number(self) -> str:
        return "".join(re.findall(r"^0*(\d+)", self.name))


class _Renderer(IPythonRenderer):
    """Formulas become MathML, which browsers draw with no script."""

    def __init__(self) -> None:
        super().__init__(escape=False, exclude_anchor_links=True)
        self.title = ""
        self.contents: list[tuple[str, Markup]] = []

    def heading(self, text: str, level: int, **_: object) -> str:
        if level == 1 and not self.title:
            self.title = text
            return ""
        anchor = f"section-{len(self.contents) + 1}"
        if level == 2:
            self.contents.append((anchor, Markup(text)))
            return f'<h2 id="{anchor}">{text}</h2>\n'
        return f"<h{level}>{text}</h{level}>\n"

    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")

    def block_math(self, body: str) -> str:
        # Formulas set side by side can then wrap on a narrow screen.
        parts = [body] if r"\begin" in body else re.split(r"\\qquad", body)
        formulas = "".join(_mathml(part, "block") for part in parts)
        return f'<span class="formulas">{formulas}</span>'


def render_chapter(path: Path, *, answered_only: bool = False) -> ChapterPage:
    renderer = _Renderer()
    markdown = MarkdownWithMath(renderer=renderer)

    @pass_context
    def to_html(context: Any, source: str) -> str:
        renderer.attachments = context.get("cell", {}).get("attachments", {})
        html = markdown.render(source)
        return re.sub(r"(?s)<table>.*?</table>", r'<div class="scroll">\g<0></div>', html)

    notebook, left_out = nbformat.read(path, 4), []
    if notice := _why_not(notebook.cells, answered_only):
        heading = notebook.cells[0].source.partition("\n")[0]
        notebook.cells = [nbformat.v4.new_markdown_cell(heading, id="title"), notice]
    elif answered_only:
        sections = _sections(notebook.cells)
        left_out = [_heading(one) for one in sections if _is_unanswered(one)]
        notebook.cells = [cell for one in sections if not _is_unanswered(one) for cell in one]
    exporter = HTMLExporter(
        template_name="classic",
        template_file=TEMPLATE.name,
        extra_template_paths=[str(TEMPLATE.parent)],
        filters={"markdown2html": to_html},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        default_preprocessors=[],
        config={"NbConvertBase": {"display_data_priority": OUTPUT_KINDS}},
    )
    body, _ = exporter.from_notebook_node(notebook)
    # Code cells that follow each other with nothing between them fold as one.
    body = re.sub(
        r'(?s)(<details class="code">(?:(?!</details>).)*</details>\s*){2,}',
        lambda run: re.sub(r"</details>\s*<details.*?</summary>", "", run[0]),
        re.sub(r"\n{3,}(?=<(?!span))", "\n", body),  # Highlighted code keeps its blank lines.
    )
    title = Markup(renderer.title or escape(path.stem))
    return ChapterPage(path.stem, title, renderer.contents, Markup(body), left_out, not notice)


def _why_not(cells: list[NotebookNode], answered_only: bool) -> NotebookNode | None:
    """The cell that stands for a whole chapter which does not apply to the data."""
    if answered_only and set(_styles(cells)) - {"exercise"} == {"skipped"}:
        reason = next(output for cell in cells for output in cell.get("outputs", []))
        return nbformat.v4.new_code_cell(outputs=[reason], id="reason")
    return next((cell for cell in cells if "inapplicable" in _styles([cell])), None)


def _sections(cells: list[NotebookNode]) -> list[list[NotebookNode]]:
    """The cells under each second-level heading. A cell with a heading inside is cut there."""
    sections: list[list[NotebookNode]] = [[]]
    for cell in cells:
        parts = re.split(r"(?m)^(?=## )", cell.source) if cell.cell_type == "markdown" else [None]
        for at, part in enumerate(parts):
            if at:
                sections.append([])
            piece = {"source": part, "id": f"{cell.id}-{at}"} if part is not None else {}
            sections[-1].append(nbformat.from_dict(cell | piece))
    return sections


def _styles(cells: list[NotebookNode]) -> list[str]:
    """How each output was said: the first class of its HTML, if it has one."""
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    shown = ("".join(output.get("data", {}).get("text/html", "")) for output in outputs)
    return ["".join(re.findall(r'^<div class="(\w+)', html)) for html in shown]


def _is_unanswered(section: list[NotebookNode]) -> bool:
    return set(_styles(section)) == {"skipped"} and section[0].source.startswith("## ")


def _heading(section: list[NotebookNode]) -> str:
    return section[0].source.partition("\n")[0].removeprefix("## ")


def _mathml(latex: str, display: str) -> str:
    mathml = convert(latex, display=display)
    for fault, mended in MATHML_MENDS.items():
        mathml = re.sub(fault, mended, mathml)
    return mathml
