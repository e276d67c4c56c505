import tarfile

import numpy as np
import pandas as pd
import pytest

from flixlab.data import prize_files
from flixlab.data.datasets import load_catalogue, load_probe, load_ratings
from flixlab.data.formats import files
from flixlab.data.prize_kernel import parse_block
from flixlab.data.rating_files import read_ratings
from flixlab.data.ratings import DUPLICATE
from flixlab.errors import FlixlabError

FIRST, SECOND = "1:\n7,3,2005-01-02\n9,5,2004-03-24\n", "2:\n7,4,2005-06-07\n"
ROWS = [(7, 1, 3, "2005-01-02"), (9, 1, 5, "2004-03-24"), (7, 2, 4, "2005-06-07")]


@pytest.fixture(autouse=True, params=["kernel", "general"])
def reader(request, monkeypatch):
    if request.param == "kernel":
        monkeypatch.setattr(prize_files, "KERNEL_BYTES", 0)


def rows(ratings):
    return [(*row[:3], f"{row[3]:%Y-%m-%d}") for row in ratings.to_frame().to_numpy()]


def read(tmp_path, text):
    (tmp_path / "prize.txt").write_bytes(text.encode())
    return read_ratings(tmp_path / "prize.txt")


@pytest.mark.parametrize("block", [4, 8, 20, 36, 1000])
def test_a_block_may_end_anywhere(tmp_path, monkeypatch, block):
    monkeypatch.setattr(files, "BLOCK", block)
    assert rows(read(tmp_path, FIRST + SECOND)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (FIRST + SECOND).replace("\n", "\r\n").rstrip(),
        FIRST + "\n" + SECOND.replace(",", ", "),
        "1:;;\n7;3;1/2/2005\n9;5;3/24/2004\n2:;;\n7;4;6/7/2005\n",
    ],
)
def test_a_copy_saved_again_reads_the_same(tmp_path, text):
    assert rows(read(tmp_path, text)) == ROWS


@pytest.mark.parametrize(
    "line",
    ["8,five,2005-01-02", "8,3,2005-02-29", "8,3,2005-13-01", "x,3,2005-01-02", "8,3,2005-0"],
)
def test_a_fault_is_named_with_its_line(tmp_path, monkeypatch, line):
    monkeypatch.setattr(files, "BLOCK", 8)
    with pytest.raises(FlixlabError, match=r"prize\.txt, line 6:"):
        read(tmp_path, FIRST + SECOND + line)


@pytest.mark.parametrize("again", ["7,1,2005-12-01\n", "1:\n7,1,2005-12-01\n"])
def test_repeats_and_gaps_are_counted(tmp_path, again):
    ratings = read(tmp_path, FIRST + SECOND + "8,,2005-01-01\n" + again)
    assert ratings.dropped == {"no rating": 1, DUPLICATE: 1}
    assert ratings.values[-1] == 1


@pytest.mark.parametrize("names", ["training_set/mv_000000{}.txt", "combined_data_{}.txt"])
def test_a_full_copy_gives_ratings_probe_and_genres(tmp_path, names):
    folder = tmp_path / "download"
    (folder / "training_set").mkdir(parents=True)
    (folder / names.format(1)).write_text(FIRST)
    (folder / names.format(2)).write_text(SECOND)
    (folder / "probe.txt").write_text("1:\n9\n3:\n7\n")
    (folder / "movie_titles.txt").write_text("1,1999,The Matrix\n2,1999,Red, Green, Blue\n")
    with tarfile.open(tmp_path / "prize.tar.gz", "w:gz") as tar:
        tar.add(folder, "download")
    for source in ("download", "prize.tar.gz"):
        ratings = load_ratings(source, tmp_path)
        assert rows(ratings) == ROWS
        assert load_probe(source, tmp_path, ratings).tolist() == [False, True, False]
    genres = load_catalogue("download", tmp_path).frame["genres"]
    assert genres.tolist() == [("Action", "Sci-Fi", "Thriller"), ()]


def test_the_kernel_knows_every_day():
    days = pd.date_range("1998-01-01", "2005-12-31")
    text = "5:\n" + "".join(f"2649429,4,{day:%Y-%m-%d}\n" for day in days)
    arrays = [np.zeros(len(days), kind) for kind in (np.int32, np.int32, np.float32, np.int64)]
    counts = parse_block(np.frombuffer(text.encode(), np.uint8), -1, *arrays)
    assert counts == (len(days), len(days) + 1)
    assert [set(array) for array in arrays[:3]] == [{2649429}, {5}, {4}]
    np.testing.assert_array_equal(arrays[3].view("datetime64[s]"), days)
