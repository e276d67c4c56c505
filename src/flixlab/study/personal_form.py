"""The form in which a reader types their own ratings.

A notebook's source and outputs are both versioned. A widget's content is in neither, so what is
typed here, and the answer to it, stays out of git.
"""

from html import escape
from pathlib import Path

import ipywidgets as widgets
from IPython.display import display

from flixlab.data.personal import parse_typed, read_personal
from flixlab.errors import FlixlabError
from flixlab.experiments.personal.advice import LEVEL, Advice, Adviser, Wishes
from flixlab.reporting import tables
from flixlab.study.chapter import Chapter


class Form(widgets.VBox):
    def __init__(self, adviser: Adviser, chapter: Chapter) -> None:
        self.adviser, self.root = adviser, chapter.paths.root
        genres = adviser.catalogue.genre_table().columns
        self.typed = widgets.Textarea(description="Titles", rows=7, placeholder="Heat (1995), 4.5")
        self.file = widgets.Text(description="or a file", placeholder="data/personal/ratings.csv")
        self.best = widgets.FloatText(description="Rated out of", tooltip="0 infers the scale")
        self.genre = widgets.Dropdown(description="Genre", options=["", *genres])
        self.first_year = widgets.IntText(description="From year", tooltip="0 is no limit")
        self.last_year = widgets.IntText(description="To year", tooltip="0 is no limit")
        self.button = widgets.Button(description="Recommend", button_style="primary")
        self.answer = widgets.HTML()
        self.button.on_click(self._answer)
        fields = [self.typed, self.file, self.best, self.genre, self.first_year, self.last_year]
        super().__init__([*fields, self.button, self.answer])

    def __repr__(self) -> str:
        # The notebook saves this text, and a widget's own would quote what was typed.
        return "Run this cell in Jupyter to use the form."

    def _answer(self, _button: widgets.Button) -> None:
        scale = (0, self.best.value) if self.best.value else None
        genres = (self.genre.value,) if self.genre.value else ()
        years = self.first_year.value or None, self.last_year.value or None
        try:
            if name := self.file.value.strip():
                person = read_personal(self.root / Path(name).expanduser(), scale)
            else:
                person = parse_typed(self.typed.value, scale)
            advice = self.adviser.advise(person, Wishes(10, genres, *years))
            self.answer.value = advice_html(advice, "Your top ten")
        except FlixlabError as error:
            self.answer.value = _paragraph(str(error))


def show_form(adviser: Adviser, chapter: Chapter) -> None:
    if chapter.published:
        chapter.say("The form appears here when you run this notebook in Jupyter.", "unanswered")
    else:
        display(Form(adviser, chapter))


def show_advice(advice: Advice, caption: str) -> None:
    """Show a list without saving it as a result."""
    display({"text/html": advice_html(advice, caption)}, raw=True)


def advice_html(advice: Advice, caption: str) -> str:
    picks = advice.picks.round(1).assign(because=advice.picks["because"].map("; ".join))
    notes = [f"{heading}: {'; '.join(titles)}." for heading, titles in advice.left_out.items()]
    table = tables.to_html(picks, f"{caption}, with {LEVEL:.0%} intervals from low to high")
    return _paragraph(" ".join([advice.summary, *notes])) + table


def _paragraph(text: str) -> str:
    return f'<div class="reading mathjax_ignore tex2jax_ignore"><p>{escape(text)}</p></div>'
