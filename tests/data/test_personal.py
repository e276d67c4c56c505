"""A person's own list: reading it, and finding its titles."""

import zipfile

import pandas as pd
import pytest

from flixlab import Catalogue, FlixlabError
from flixlab.data.personal import parse_typed, read_personal
from flixlab.data.personal_matching import match_list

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
        ("lost", "Lost: Season 1", 2004),
        ("shawshank", "Shawshank Redemption, The", 1994),
    ],
    columns=["item", "title", "year"],
)
CATALOGUE = Catalogue.from_frame(FILMS)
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


@pytest.fixture
def read(tmp_path):
    def read(text, scale=None, encoding="utf-8"):
        (tmp_path / "mine.csv").write_bytes(text.encode(encoding))
        return read_personal(tmp_path / "mine.csv", scale)

    return read


def ratings_of(person, scale=(0.5, 5)):
    history = match_list(person, CATALOGUE, scale).history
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
        "title,rating\nThe Matrix,8/10\nHeat (1995),1.5 / 5\n",
        "title,rating\nThe Matrix,1\nHeat (1995),1.5\nThe Matrix,4\nThe Matrix,\n",
    ],
)
def test_every_source_gives_the_same_ratings(text, encoding, read):
    assert ratings_of(read(text, encoding=encoding)) == {"matrix": 4, "heat95": 1.5}


def test_letterboxds_zip_is_read_as_it_comes(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        export.writestr("watched.csv", "Date,Name,Year,Letterboxd URI\n2024-01-02,Fargo,1996,u\n")
        export.writestr("ratings.csv", LETTERBOXD)
    assert ratings_of(read_personal(tmp_path / "export.zip")) == {"matrix": 4, "heat95": 1.5}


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


def test_imdbs_original_title_helps_and_an_episode_is_no_film(read):
    text = IMDB_HEADER.replace("Title,URL", "Title,Original Title,URL") + (
        "tt1,10,2024-01-02,Die Welt,Le fabuleux destin d'Amélie Poulain,u,Movie,8,1,2001,C,9,,J\n"
        "tt2,9,2024-01-02,Heat,Heat,u,TV Episode,8,1,1995,C,9,,J\n"
    )
    matches = match_list(read(text), CATALOGUE, (1, 5))
    assert matches.history.to_numpy().tolist() == [["amelie", 5]]
    assert matches.unmatched == ["Heat (1995)"]


@pytest.mark.parametrize("date", ["3/4/20", "31.12.2020", "2020-12-31"])
def test_a_viewing_history_counts_seasons_once_and_takes_no_film_for_a_show(date, read):
    watched = [
        "Lost: Season 1: Pilot",
        "Lost: Season 1: Walkabout",
        "The Matrix",
        "Fargo: Season 2: Loplop",
        "Dark: Season 1: Secrets",
        "Dark: Season 1: Lies",
    ]
    person = read("Title,Date\n" + "".join(f'"{title}","{date}"\n' for title in watched))
    matches = match_list(person, CATALOGUE, (1, 5))
    assert "no ratings" in person.reading
    assert ratings_of(person) == {"lost": 4, "matrix": 4}
    assert matches.unmatched == ["Dark: Season 1"]
    assert matches.doubtful == {"Fargo: Season 2": ["fargo"]}
    shows = Catalogue.from_frame(FILMS.assign(type="TV Show"))
    assert "fargo" in match_list(person, shows, (1, 5)).history["item"].tolist()


def test_typed_lines():
    person = parse_typed("amelie, 5\n\n 10,000 BC \n1984; 2,5\nNA\t1\nHeat, 4\nShawshank\nNope, 3")
    matches = match_list(person, CATALOGUE, (1, 5))
    assert ratings_of(person) == {"amelie": 5, "bc": 4, "1984": 2.5, "na": 1}
    assert matches.doubtful == {"Heat": ["heat95", "heat72"], "Shawshank": ["shawshank"]}
    assert matches.unmatched == ["Nope"]


@pytest.mark.parametrize("header", ["", "title\n"])
def test_a_file_of_titles_alone(header, read):
    assert ratings_of(read(header + "The Matrix\n1984\nNA\n")) == {"matrix": 4, "1984": 4, "na": 4}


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
        ("title,rating\nFargo,4\n", (5, 1), "low to a high"),
        ("title,grade\nFargo,1\n", None, "no column called rating. If 'grade'"),
        ("title,rating\n", None, "mine.csv"),
        ("user,item,rating\n1,2,3\n", None, "title"),
        ("Profile Name,Title\nAda,Fargo\nBo,Heat\n", None, "several people"),
        ("Date,Name,Year,Letterboxd URI\n2024-01-02,Fargo,1996,u\n", None, "no ratings"),
    ],
)
def test_a_wrong_file_gets_its_cause(text, scale, message, read):
    with pytest.raises(FlixlabError, match=message):
        read(text, scale)
