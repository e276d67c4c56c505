import hashlib
import os
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import pytest

from flixlab.data import datasets
from flixlab.data.sources import DATA_SETS, Credit, DataSet, Remote
from flixlab.errors import FlixlabError

TEXT = b"1::10::3::978300760\n2::10::4::978300761\n"
CHECKSUM = hashlib.sha256(TEXT).hexdigest()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        busy = Path(self.directory) / "busy"
        if not busy.exists():
            return super().do_GET()
        busy.unlink()
        return self.send_error(503)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback that publishes the sets `plain` and `packed`. Gives its folder."""
    root = tmp_path / "site"
    root.mkdir()
    (root / "ratings.dat").write_bytes(TEXT)
    with zipfile.ZipFile(root / "packed.zip", "w") as archive:
        archive.writestr("inner/ratings.dat", TEXT)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    home = f"http://127.0.0.1:{server.server_port}"
    plain = DataSet(
        Credit("A test set", "Nobody", "Tests only", home),
        {"ratings": ("ratings.dat",)},
        {"ratings.dat": Remote(CHECKSUM, f"{home}/ratings.dat")},
    )
    md5 = hashlib.md5((root / "packed.zip").read_bytes()).hexdigest()
    archive = Remote(f"md5:{md5}", f"{home}/packed.zip")
    packed = replace(plain, files={"ratings.dat": Remote(None)}, archive=archive, n_ratings=2)
    monkeypatch.setitem(DATA_SETS, "plain", plain)
    monkeypatch.setitem(DATA_SETS, "packed", packed)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", Mock())
    yield root
    server.shutdown()
    server.server_close()


def kept(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["plain", "packed"])
def test_a_download_states_its_terms_and_happens_once(site, tmp_path, capsys, name):
    assert len(datasets.load_ratings(name, tmp_path / "raw")) == 2
    printed = capsys.readouterr()
    assert "Terms: Tests only" in printed.err and "100%" in printed.err and not printed.out
    assert datasets.verify(name, tmp_path / "raw") == [tmp_path / "raw" / name / "ratings.dat"]
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("name", "file"), [("plain", "ratings.dat"), ("packed", "packed.zip")])
def test_a_bad_or_failed_download_keeps_nothing(site, tmp_path, name, file):
    (site / file).write_bytes((site / file).read_bytes()[:-5])
    with pytest.raises(FlixlabError, match=f"{file} has the wrong checksum"):
        datasets.verify(name, tmp_path / "raw")
    (site / file).unlink()
    with pytest.raises(FlixlabError, match=f"{file} .*HTTP 404.* from http.* that file in .*raw"):
        datasets.verify(name, tmp_path / "raw")
    assert kept(tmp_path / "raw") == []


@pytest.mark.parametrize("name", ["plain", "packed"])
def test_an_altered_file_stops_the_run_and_is_left_alone(site, tmp_path, name):
    path = datasets.fetch(name, "ratings.dat", tmp_path / "raw")
    path.write_bytes(altered := TEXT.replace(b"::4::", b"::5::"))
    with pytest.raises(FlixlabError, match=r"ratings\.dat is altered"):
        datasets.verify(name, tmp_path / "raw")
    assert path.read_bytes() == altered


def test_a_download_is_tried_again(site, tmp_path):
    (site / "busy").touch()
    assert len(datasets.load_ratings("plain", tmp_path / "raw")) == 2
    assert not (site / "busy").exists()


def test_without_a_folder_the_nearest_one_or_the_cache_serves(site, tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    datasets.load_ratings("plain")
    (tmp_path / "data" / "raw").mkdir(parents=True)
    datasets.load_ratings("plain")
    assert kept(tmp_path / "cache") == kept(tmp_path / "data") == ["ratings.dat"]
    assert len(datasets.load_ratings("../data/raw/plain/ratings.dat")) == 2


def test_the_mirror_comes_first_and_is_checked(site, tmp_path, monkeypatch):
    path = tmp_path / "mirror" / "packed" / "ratings.dat"
    path.parent.mkdir(parents=True)
    path.write_bytes(TEXT.splitlines()[0])
    monkeypatch.setenv("FLIXLAB_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(FlixlabError, match="has 1 ratings, and packed has 2"):
        datasets.load_ratings("packed", tmp_path / "raw")
    assert not (tmp_path / "raw").exists()


def test_what_is_not_there_is_named(tmp_path):
    with pytest.raises(FlixlabError, match=r"ratings\.csv .* no download: put your copy"):
        datasets.verify("ml-1m-undated", tmp_path)
    with pytest.raises(FlixlabError, match=r"'ml-2m' is not one of .* ml-1m"):
        datasets.verify("ml-2m", tmp_path)
    with pytest.raises(FlixlabError, match="movielens has no users"):
        datasets.load_users("movielens", tmp_path)
    assert datasets.credit("mine.csv") is None


def test_the_default_data_needs_no_files(tmp_path):
    ratings = datasets.load_ratings("movielens", tmp_path)
    assert (len(ratings), ratings.n_users, round(ratings.mean, 4)) == (100_004, 671, 3.5436)
    assert datasets.load_catalogue("movielens", tmp_path).frame.index.equals(ratings.item_ids)


@pytest.mark.parametrize(
    ("name", "count", "mean", "titles"),
    [
        ("netflix-prize", 856_986, 3.5876, 17_770),
        ("netflix-dated", 108_870, 3.6223, 17_770),
        ("ml-100k", 100_000, 3.5299, 1_682),
        ("ml-1m-undated", 1_000_209, 3.5816, 3_883),
        ("ml-latest-small", 100_836, 3.5016, 9_742),
    ],
)
def test_real_ratings(mirror, tmp_path, name, count, mean, titles):
    ratings, films = datasets.load_ratings(name, tmp_path), datasets.load_catalogue(name, tmp_path)
    assert (len(ratings), round(ratings.mean, 4), len(films)) == (count, mean, titles)
    has_genres = films.select(ratings.item_ids).genre_table().any(axis=1).to_numpy()
    assert has_genres[ratings.items].mean() > 0.84


def test_real_netflix_tables(mirror, tmp_path):
    titles = datasets.load_catalogue("netflix-titles", tmp_path).frame
    assert (len(titles), len(titles.dropna())) == (8_807, 5_332)
    shows = datasets.load_shows("netflix-shows", tmp_path)
    assert (len(shows), shows.duplicated().sum(), shows["score"].isna().sum()) == (1000, 500, 395)
    periods = datasets.load_engagement("netflix-engagement", tmp_path)["period"].value_counts()
    assert periods.to_dict() == {"2023 H2": 15_994, "2024 H1": 16_162, "2025 H1": 8_674}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_titles_in_a_pipe_are_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["item,title\n1,Heat\n"], daemon=True).start()
    loaded = []
    reader = threading.Thread(
        target=lambda: loaded.append(datasets.load_catalogue(pipe)), daemon=True
    )
    reader.start()
    reader.join(30)  # A second reading would wait for ever.
    assert [one.labels([1]) for one in loaded] == [["Heat"]]
