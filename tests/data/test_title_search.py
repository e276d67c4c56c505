import pandas as pd
import pytest

from flixlab.data.catalogue import Catalogue
from flixlab.data.title_search import TitleIndex, find_title, match_catalogues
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
    cartoon=("Lord of the Rings, The", 1978),
    towers=("Lord of the Rings: The Two Towers, The", 2002),
    longer=("The Lord of the Rings: The Two Towers: Extended Edition", 2002),
    remake=("Breathless", 1983),
    souffle=("Breathless (À bout de souffle)", 1960),
    emma=("Emma", 1996),
    twin=("Emma", 1996),
    sequel=("Godfather: Part II, The", 1974),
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
        ("Lord of the Rings: the two towers", "towers"),
        ("The Lord of the Rings", "cartoon"),
        ("Emma (1996) [twin]", "twin"),
        ("Godfather 2", "sequel"),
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
        ("Breathless", r"\(1983\); .* \(1960\)"),
        ("Lord of the Rings", r"3 titles: .*1978.*Two Towers"),
        ("Emma", r"Emma \(1996\) \[emma\]; Emma \(1996\) \[twin\]"),
        ("The Matrics Reloaded", r"No title .* Matrix Reloaded"),
        (".*", "No title"),
        ("", "No title"),
        ("eat", "No title"),
    ],
)
def test_ties_and_misses_are_errors(text, message):
    with pytest.raises(FlixlabError, match=message):
        find_title(FILMS, text)


def test_titles_match_whole_unless_asked():
    index = TitleIndex(FILMS)
    texts = ["Heat", "Heat (1995)", "Reloaded", "Hard", "Up (in smoke)", "Other (Up)"]
    assert list(map(index.candidates, texts)) == [["heat", "old_heat"], ["heat"], [], [], [], []]
    assert index.candidates("Reloaded", partial=True) == ["reloaded"]


def test_catalogues_match_by_title_and_year():
    other = catalogue(a=("The Matrix", 1999), b=("Heat", 1996), c=("Up", None), d=("Air", 2009))
    assert match_catalogues(other, FILMS).to_dict() == {"a": "matrix"}
    assert match_catalogues(other, FILMS, year_slack=1).to_dict() == {"a": "matrix", "b": "heat"}


def test_a_vowel_written_as_a_mark_tells_titles_apart():
    films = catalogue(dil=("दिल", 1990), daal=("दाल", 1990), maa=("หมา", 2000), mee=("หมี", 2000))
    assert [find_title(films, title) for title in ("दिल", "दाल", "หมี")] == ["dil", "daal", "mee"]
