import pandas as pd
import pytest

from flixlab.data.catalogue import Catalogue
from flixlab.data.title_search import find_title, find_titles, match_catalogues
from flixlab.errors import FlixlabError


def catalogue(**films):
    rows = [(item, *film) for item, film in films.items()]
    return Catalogue.from_frame(pd.DataFrame(rows, columns=["item", "title", "year"]))


FILMS = catalogue(
    air=("Up in the Air", 2009),
    up=("Up", 2009),
    summer=("(500) Days of Summer", 2009),
    amelie=("Amélie (Fabuleux destin d'Amélie Poulain, Le)", 2001),
    matrix=("Matrix, The", 1999),
    reloaded=("Matrix Reloaded, The", 2003),
    heat=("Heat", 1995),
    old_heat=("Heat", 1986),
    the_heat=("Heat, The", 2013),
    seven=("Seven (a.k.a. Se7en)", 1995),
    fast=("Fast & Furious", 2009),
    hard=("Die Hard", 1988),
    target=("The Target // 표적", 2014),
    sum=("=1+1", None),
)


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("Up", "up"),
        ("(500) Days", "summer"),
        ("amelie", "amelie"),
        ("Le Fabuleux Destin d’Amélie Poulain", "amelie"),
        ("The Matrix", "matrix"),
        ("  matrix (1999)", "matrix"),
        ("reloaded", "reloaded"),
        ("Heat (1986)", "old_heat"),
        ("Heat (2013)", "the_heat"),
        ("Heat (1996)", "heat"),
        ("the heat", "the_heat"),
        ("se7en", "seven"),
        ("fast and furious", "fast"),
        ("표적", "target"),
        ("=1+1 (2020)", "sum"),
    ],
)
def test_a_title_is_found(text, item):
    assert find_title(FILMS, text) == item


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Heat", r"2 titles: Heat \(1995\); Heat \(1986\)"),
        ("Up (1976)", r"No title .* Up \(2009\)"),
        (".*", "No title"),
        ("", "No title"),
        ("eat", "No title"),
    ],
)
def test_ties_and_misses_are_errors(text, message):
    with pytest.raises(FlixlabError, match=message):
        find_title(FILMS, text)


def test_many_titles_match_whole_unless_asked():
    texts = ["Heat", "Heat", "Reloaded", "Hard", "Up (in smoke)", "Other (Up)"]
    found = find_titles(FILMS, texts, [None, 1995, None, None, None, None])
    assert found == [["heat", "old_heat"], ["heat"], [], [], [], []]
    assert find_titles(FILMS, ["Reloaded"], partial=True) == [["reloaded"]]


def test_catalogues_match_by_title_and_year():
    other = catalogue(a=("The Matrix", 1999), b=("Heat", 1996), c=("Up", None), d=("Air", 2009))
    assert match_catalogues(other, FILMS).to_dict() == {"a": "matrix"}
    assert match_catalogues(other, FILMS, year_slack=1).to_dict() == {"a": "matrix", "b": "heat"}
