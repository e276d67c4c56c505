"""Reading a person's own list, typed or exported."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from flixlab import Catalogue, FlixlabError
from flixlab.data.sources import DATA_SETS, Remote
from flixlab.personal.exports import read_personal
from flixlab.personal.lists import parse_typed
from flixlab.personal.matching import Matcher

FILMS = pd.DataFrame(
    [
        ("matrix", "Matrix, The", 1999),
        ("amelie", "Amelie (Fabuleux destin d'Amélie Poulain, Le)", 2001),
        ("heat95", "Heat", 1995),
        ("heat72", "Heat", 1972),
        ("1984", "1984", 1984),
        ("na", "NA", 2000),
        ("bc", "10,000 BC", 2008),
        ("fargo", "Fargo", 1996),
        ("alien", "Alien", 1979),
        ("alien3", "Alien³", 1992),
        ("apollo", "Apollo 13", 1995),
        ("robot", "I, Robot", 2004),
        ("lost", "Lost: Season 1", 2004),
        ("shawshank", "Shawshank Redemption, The", 1994),
    ],
    columns=["item", "title", "year"],
)
MATCHER = Matcher(Catalogue.from_frame(FILMS), np.ones(len(FILMS)))
LETTERBOXD = (
    "Date,Name,Year,Letterboxd URI,Rating\n"
    "2024-01-02,The Matrix,1999,https://boxd.it/a,4\n"
    "2024-01-03,Heat,1995,https://boxd.it/b,1.5\n"
)
IMDB_HEADER = (
    "Const,Your Rating,Date Rated,Title,URL,Title Type,IMDb Rating,Runtime (mins),Year,Genres,"
    "Num Votes,Release Date,Directors\n"
)
IMDB = IMDB_HEADER + (
    'tt1,8,2024-01-02,The Matrix,u,Movie,8.7,136,1999,"Action, Sci-Fi",9,1999-03-24,W\n'
    "tt2,3,2024-01-02,Heat,u,Movie,8.3,170,1995,Crime,9,1995-12-06,M\n"
)
MOVIELENS = (
    "movie_id,imdb_id,tmdb_id,rating,average_rating,title\n"
    '2571,0133093,603,4.0,4.15,"Matrix, The (1999)"\n6,0113277,949,1.5,3.9,Heat (1995)\n'
)


@pytest.fixture(autouse=True)
def raw(tmp_path, monkeypatch):
    """An empty folder for published data sets, in place of this machine's."""
    (folder := tmp_path / "data" / "raw").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def read(tmp_path):
    def read(text, scale=None, encoding="utf-8", profile=None):
        (tmp_path / "mine.csv").write_bytes(text.encode(encoding))
        return read_personal(tmp_path / "mine.csv", MATCHER.is_title, scale, profile)

    return read


def ratings_of(person, scale=(0.5, 5)):
    """0 stands for a film that is seen but not rated."""
    history = MATCHER.match(person, scale).history.fillna({"rating": 0})
    return dict(zip(history["item"], history["rating"].round(6), strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        LETTERBOXD,
        IMDB,
        MOVIELENS,
        "title,rating\nThe Matrix,4\nHeat (1995),1.5\n",
        "The Matrix,4\nHeat (1995),1.5\n",
        "Rating;Year;Film\r\n4;1999;the matrix\r\n\r\n1,5;1995; HEAT \r\n",
        "Movie\tMy score\nThe Matrix\t80\nHeat (1995)\t30\n",
        "title,rating\nThe Matrix,★★★★☆\nHeat (1995),★½\n",
        "title,rating\nThe Matrix,80%\nHeat (1995),1.5 out of 5\n",
        "Titel;Bewertung (2019-2021);Jahr\nThe Matrix;4;\nHeat;1,5;1995\n",
        "The Matrix,1999,4\nHeat,1995,1.5\n",
        "The Matrix 4\nHeat 1995 1.5\n",
        "const,Title,Title type,You rated,IMDb Rating,Year\n"
        "tt1,The Matrix,Feature Film,8,9,1999\ntt2,Heat,Película,3,9,1995\n",
        "title,rating\nThe Matrix,8/10\nHeat (1995),1.5 / 5\n",
        "title,rating\nThe Matrix,1\nHeat (1995),1.5\nThe Matrix,4\nThe Matrix,\n",
    ],
)
def test_every_source_gives_the_same_ratings(text, encoding, read):
    assert ratings_of(read(text, encoding=encoding)) == {"matrix": 4, "heat95": 1.5}


def whole_export(tmp_path, files, **options):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        for name, text in files.items():
            export.writestr(name, text)
    return ratings_of(read_personal(tmp_path / "export.zip", MATCHER.is_title, **options))


def test_of_letterboxds_zip_the_watched_films_are_seen_and_the_watchlist_is_not(tmp_path):
    unrated = "Date,Name,Year,Letterboxd URI\n2024-01-02,{},u\n2024-01-02,Heat,1995,u\n".format
    files = {"watched.csv": unrated("Fargo,1996"), "watchlist.csv": unrated("Alien,1979")}
    rated = whole_export(tmp_path, files | {"ratings.csv": LETTERBOXD})
    assert rated == {"matrix": 4, "heat95": 1.5, "fargo": 0}
    header = LETTERBOXD.splitlines(keepends=True)[0]
    assert whole_export(tmp_path, files | {"ratings.csv": header}) == {"fargo": 4, "heat95": 4}


THUMBS = """Profile Name,Title Name,Rating Type,Star Value,Thumbs Value,Event Utc Ts
Ada,Fargo,thumb,,3,2022-05-01 10:00:00
Ada,The Matrix,thumb,,2,2022-04-01 10:00:00
Bo,Alien,thumb,,2,2022-03-01 10:00:00
Ada,Fargo,thumb,,1,2021-01-01 10:00:00
Ada,Apollo 13,thumb,,1,2020-01-01 10:00:00
Ada,NA,thumb,,0,2020-01-01 10:00:00
Ada,1984,star,3,,2014-01-01 10:00:00
"""
ACTIVITY = """Profile Name,Start Time,Duration,Title,Supplemental Video Type,Country
Ada,2022-01-05 10:00:00,00:09:00,"I, Robot",,NO
Ada,2022-01-04 10:00:00,00:09:00,"I, Robot",,NO
Ada,2022-01-03 10:00:00,00:05:00,Fargo,,NO
Ada,2022-01-02 10:00:00,00:00:08,Alien,,NO
Ada,2022-01-01 10:00:00,00:02:30,"10,000 BC",HOOK,NO
Bo,2022-01-01 10:00:00,02:00:00,Apollo 13,,NO
"""


def test_netflixs_thumbs_and_stars_with_the_newest_first(read, tmp_path):
    rated = {"fargo": 5, "matrix": 4, "apollo": 1, "na": 0, "1984": 3}
    assert ratings_of(read(THUMBS, profile="ada")) == rated
    with pytest.raises(FlixlabError, match=r"no profile Cy.*Ada, Bo"):
        read(THUMBS, profile="Cy")
    files = {"VIEWS/Ratings.csv": THUMBS, "VIEWS/ViewingActivity.csv": ACTIVITY, "A/B.csv": "a"}
    assert whole_export(tmp_path, files, profile="Ada") == rated | {"robot": 0}


@pytest.mark.parametrize(
    "text",
    [
        "Title,Date\nFargo,12/31/20\nThe Matrix,12/31/20\nAlien,12/31/20\n",
        "Title Name,Thumbs Value\nFargo,2\nThe Matrix,2\nAlien,2\n",
    ],
)
def test_netflixs_list_of_titles_tells_a_newer_namesake(text, read, raw, monkeypatch):
    unchecked = read(text)
    assert "fargo" in ratings_of(unchecked) and "--download" in unchecked.warning

    (raw / "netflix-titles").mkdir()
    (raw / "netflix-titles/titles.csv").write_text("title,year\nFargo,2020\nThe Matrix,1999\n")
    parts, files = {"catalogue": ("titles.csv",)}, {"titles.csv": Remote(None)}
    listed = replace(DATA_SETS["netflix-titles"], parts=parts, files=files)
    monkeypatch.setitem(DATA_SETS, "netflix-titles", listed)
    checked = read(text)
    assert ratings_of(checked) == {"matrix": 4, "alien": 4} and not checked.warning
    assert [one.candidates for one in MATCHER.match(checked, (1, 5)).doubtful] == [["fargo"]]
    assert ratings_of(read("title,rating\nFargo,4\n")) == {"fargo": 4}


def test_of_two_dated_ratings_the_later_counts_whichever_stands_first(read):
    text = "title,rating,date\nFargo,5,2024-03-01\nFargo,1,2020-03-01\nFargo,2,\n"
    assert ratings_of(read(text)) == {"fargo": 5}


def test_only_what_played_for_long_counts_as_liked(read):
    assert ratings_of(read(ACTIVITY, profile="Ada")) == {"robot": 4, "fargo": 0}


@pytest.mark.parametrize(
    "header", ["Rating (1-10)", "Rating out of 10", "rating/10", "Score [0 to 10]"]
)
def test_a_scale_in_the_header_is_believed(header, read):
    assert ratings_of(read(f"title,{header}\nFargo,4\n1984,5\n")) == {"fargo": 2, "1984": 2.5}


def test_an_exports_scale_is_its_own_whatever_the_ratings(read):
    assert ratings_of(read(IMDB.replace("tt1,8", "tt1,4"))) == {"matrix": 2, "heat95": 1.5}


@pytest.mark.parametrize(
    ("scale", "expected"), [((1, 5), 4), ((4, 5), 4), ((0, 100), 80), ((-10, 10), 6)]
)
def test_ratings_go_onto_the_studys_scale(scale, expected, read):
    assert ratings_of(read(IMDB), scale)["matrix"] == expected


def test_imdbs_original_title_helps(read):
    text = IMDB_HEADER.replace("Title,URL", "Title,Original Title,URL") + (
        "tt1,10,2024-01-02,Die Welt,Le fabuleux destin d'Amélie Poulain,u,Film,8,1,2001,C,9,,J\n"
    )
    assert ratings_of(read(text)) == {"amelie": 5}


@pytest.mark.parametrize(
    "kind", ["TV Mini Series", "Serie de TV", "Episodio TV", "Videospiel", "Jeu vidéo", "드라마"]
)
def test_only_a_film_matches_a_film(kind, read):
    person = read(IMDB.replace("Heat,u,Movie", f"Heat,u,{kind}"))
    assert ratings_of(person) == {"matrix": 4}


@pytest.mark.parametrize(
    ("header", "season", "date"),
    [
        ("Title,Date", "Season 1", "3/4/20"),
        ("Titel,Datum", "Staffel 1", "31.12.20"),
        ("Tytuł,Data", "Sezon 1", "31.12.2020"),
        ("タイトル,日付", "シーズン1", "2020/12/31"),
    ],
)
def test_a_viewing_history_counts_a_show_once_and_takes_no_film_for_it(header, season, date, read):
    watched = [
        *(f"{show}: {season}: {name}" for show in ("Lost", "Fargo") for name in ("Up", "Down")),
        *(f"Tides: {name}" for name in ("Ebb", "Flow", "Slack")),
        "The Matrix",
    ]
    person = read(f"{header}\n" + "".join(f'"{title}","{date}"\n' for title in watched))
    assert person.reading.startswith("a viewing history with no ratings")
    assert ratings_of(person) == {"lost": 4, "matrix": 4}
    assert [one.given for one in MATCHER.match(person, (1, 5)).missing] == ["Fargo", "Tides"]


@pytest.mark.parametrize(
    ("line", "item", "rating"),
    [
        ("Alien 5", "alien", 5),
        ("Alien, 1979, 5", "alien", 5),
        ("Alien (1979) 3,5", "alien", 3.5),
        ("Alien - 3.5/5", "alien", 3.5),
        ("Alien ★★", "alien", 2),
        ("Alien, 3", "alien", 3),
        ("Alien 3", "alien3", 4),
        ("Alien 3 2", "alien3", 2),
        ("Apollo 13", "apollo", 4),
        ("Heat, 1972", "heat72", 4),
        ("Heat 1972 2 stars", "heat72", 2),
        ("Heat; 2; 1972", "heat72", 2),
        (" 10,000 BC ", "bc", 4),
        ("1984; 2,5", "1984", 2.5),
        ("NA\t1", "na", 1),
    ],
)
def test_typed_lines(line, item, rating):
    person = parse_typed(f"{line}\n\namelie, 5\nFargo, 4", MATCHER.is_title)
    assert ratings_of(person) == {item: rating, "amelie": 5, "fargo": 4}


def test_part_of_a_name_before_a_number_is_doubtful():
    matches = MATCHER.match(parse_typed("Shawshank 5", MATCHER.is_title), (1, 5))
    assert matches.doubtful[0].candidates == matches.seen == ["shawshank"]


def test_among_titles_alone_a_sequels_number_is_no_rating(read):
    assert ratings_of(read("Fargo\nI, Robot\nAlien 5\n")) == {"fargo": 4, "robot": 4}


@pytest.mark.parametrize("header", ["", "title\n"])
def test_a_file_of_titles_alone(header, read):
    assert ratings_of(read(header + "I, Robot\n1984\nNA\n")) == {"robot": 4, "1984": 4, "na": 4}


@pytest.mark.parametrize("ratings", [(1, 2, 3), (4, 3, 45), (4, 3, 9), (6, 6, 5), (-1, 1, 4)])
def test_an_unclear_scale_is_asked_for(ratings, read):
    text = "title,rating\nFargo,{}\nNA,{}\n1984,{}\n".format(*ratings)
    with pytest.raises(FlixlabError, match="--scale"):
        read(text)
    assert ratings_of(read(text, (-50, 50)), (-50, 50))["fargo"] == ratings[0]


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        ("title,rating\nFargo,4\nHeat,five\n", None, "line 3: the rating 'five' is not a number"),
        ("title,rating\nFargo,7\n", (1, 5), "line 2: the rating '7' is outside the scale 1 to 5"),
        ("title,rating\nFargo,7/5\n", None, "line 2"),
        ("title,rating\nFargo,4\n", (5, 1), "low to high"),
        ("title,verdict\nFargo,1\n", None, "no column called rating. If 'verdict'"),
        ("title,rating\n", None, "mine.csv"),
        ("user,item,rating\n1,2,3\n", None, "title"),
        ("Profile Name,Title\nAda,Fargo\nBo,Heat\n", None, "several people.*Ada, Bo.*--profile"),
        ("Date,Name,Year,Letterboxd URI\n2024-01-02,Fargo,1996,u\n", None, "no ratings"),
    ],
)
def test_a_wrong_file_gets_its_cause(text, scale, message, read):
    with pytest.raises(FlixlabError, match=message):
        read(text, scale)
