"""Executed notebooks as the bodies of pages: prose, MathML, folded code and outputs."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

import nbformat
from latex2mathml.converter import convert
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

CODE_STYLE = HtmlFormatter(style="friendly")


@dataclass(frozen=True)
class ChapterPage:
    name: str
    title: Markup
    contents: list[tuple[str, Markup]]
    body: Markup

    @property
    def number(self) -> str:
        return self.name.partition("_")[0].lstrip("0")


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


def render_chapter(path: Path) -> ChapterPage:
    renderer = _Renderer()
    markdown = MarkdownWithMath(renderer=renderer)
    pieces: list[str] = []
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "markdown":
            html = markdown.render(cell.source)
            pieces.append(
                re.sub(r"(?s)<table>.*?</table>", r'<div class="scroll">\g<0></div>', html)
            )
        elif cell.cell_type == "code":
            code = highlight(cell.source, PythonLexer(), CODE_STYLE)
            if pieces and pieces[-1].endswith("</details>"):
                pieces[-1] = pieces[-1].removesuffix("</details>") + f"{code}</details>"
            else:
                pieces.append(f'<details class="code"><summary>Code</summary>{code}</details>')
            pieces += map(_render_output, cell.outputs)
    title = Markup(renderer.title or escape(path.stem))
    return ChapterPage(path.stem, title, renderer.contents, Markup("\n".join(pieces)))


def _mathml(latex: str, display: str) -> str:
    # Browsers set the plain circumflex on top of the letter, not above it.
    hat = '<mo stretchy="false" style="position:relative;top:-0.22em">&#x002C6;</mo></mover>'
    return convert(latex, display=display).replace("<mo>&#x0005E;</mo></mover>", hat)


def _render_output(output: nbformat.NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    if "image/png" in data:
        source = f"data:image/png;base64,{data['image/png']}"
        return f'<figure class="chart"><img alt="" src="{source}"></figure>'
    return f"<pre>{escape(data.get('text/plain') or output.get('text', ''))}</pre>"
