import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest

from flixlab.data.formats import files, tables
from flixlab.data.rating_files import read_ratings
from flixlab.errors import FlixlabError

TEXT = b"1,10,3\n" * 100_000


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", len(TEXT) - 1)
    (tmp_path / "ratings.csv").write_bytes(TEXT)
    for path in (tmp_path / "ratings.csv", tmp_path):
        with pytest.raises(FlixlabError, match="more than the limit"):
            read_ratings(path)


def test_compressed_bombs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ANY_EXPANSION_BELOW", 100_000)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(TEXT))
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", TEXT)
    for name in ("bomb.gz", "bomb.zip"):
        with pytest.raises(FlixlabError, match="over 200 times its size"):
            read_ratings(tmp_path / name)


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "line.csv").write_bytes(b"1," * (files.BLOCK + files.MAX_LINE))
    with pytest.raises(FlixlabError, match="has a line of over"):
        read_ratings(tmp_path / "line.csv")


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet"])
def test_too_many_rows_are_refused(tmp_path, monkeypatch, writer):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    getattr(pd.DataFrame({"user": [1, 2, 3], "item": 1, "rating": 4}), writer)(tmp_path / "many")
    with pytest.raises(FlixlabError, match="limit of 2 rows"):
        read_ratings(tmp_path / "many")


def test_rows_that_would_not_fit_in_memory_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ALWAYS_FIT", 0)
    monkeypatch.setattr(tables, "WORKING_BYTES_PER_ROW", 10**12)
    (tmp_path / "ratings.csv").write_bytes(TEXT)
    with pytest.raises(FlixlabError, match="too many for the free memory"):
        read_ratings(tmp_path / "ratings.csv")


def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD7000"] = "user", "oops"
    book.save(tmp_path / "wide.xlsx")
    with pytest.raises(FlixlabError, match="reaches XFD7000"):
        read_ratings(tmp_path / "wide.xlsx")
