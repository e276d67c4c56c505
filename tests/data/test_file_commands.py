import json
import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from flixlab.cli.inspect import inspect
from flixlab.cli.predict import predict
from flixlab.errors import FlixlabError

TRAIN = "user,item,rating,date\n007,A,1,2020-01-02\n007,A,5,2020-03-04\n7,B,2,2019-05-06\n7,A,,\n"

app = typer.Typer()
app.command()(inspect)
app.command()(predict)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(command, **files):
        for name, text in {"train": TRAIN, **files}.items():
            (tmp_path / name).write_text(text, "utf-8")
        return CliRunner().invoke(app, command.split(), catch_exceptions=False)

    return invoke


def test_inspect_gives_the_facts(run):
    facts = json.loads(run("inspect train --json").stdout)
    assert facts.pop("dropped")["no rating"] == 1
    assert facts == {
        **{"feedback": "ratings", "hit": 4},
        **{"ratings": 2, "users": 2, "items": 2, "mean": 3.5, "min": 2, "max": 5},
        **{"first_date": "2019-05-06", "last_date": "2020-03-04", "duplicates": 1},
        "columns": {"user": "user", "item": "item", "rating": "rating", "timestamp": "date"},
    }


def test_inspect_takes_columns_and_the_date_order(run):
    command = "inspect odd --columns user=[b],item=2 --columns timestamp=on --date-order mdy"
    printed = run(command, odd="[b],what,stars,on\n1,2,3,03/04/2020\n").stdout
    assert "user from [b]" in printed and "2020-03-04" in printed


def test_predict_keeps_ids_order_and_repeats(run):
    pairs = 'item,user\nB,007\n"표적, 2",7\nB,007\n'
    result = run("predict train pairs --model global_mean --set seed=1", pairs=pairs)
    header, first, new, again = result.stdout_bytes.decode().splitlines()
    assert (header, first, again) == ("user,item,prediction", "007,B,3.5", "007,B,3.5")
    assert new.startswith('7,"표적, 2",')
    assert "1 of 3 pairs got the bias estimate" in result.stderr


def test_float_ids_are_known_and_printed_as_written(run):
    result = run(
        "predict train pairs --model global_mean",
        train="user,item,rating\n1,10,4\n",
        pairs="1.0,10\n",
    )
    assert (result.stdout, result.stderr) == ("user,item,prediction\n1.0,10,4.0\n", "")


def test_the_ratings_in_pairs_change_nothing(run):
    command = "predict train pairs --model bias"
    outputs = {run(command, pairs=f"007,B,{r}\n7,A,{r}\n").stdout for r in (1, 5, "hidden")}
    assert len(outputs) == 1 and len(outputs.pop().splitlines()) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model nope", "no model 'nope'"),
        ("--model popularity", "ranks items"),
        ("--model bias --set seed", "KEY=VALUE"),
        ("--model bias --set sed=1", "no setting 'sed'"),
        ("--model bias --titles films", "lists none of the items"),
        ("--model bias --date-order dym", "one of dmy"),
        ("--model bias --scale 5 1", "lowest rating first"),
    ],
)
def test_predict_names_a_bad_option(run, options, cause):
    with pytest.raises(FlixlabError, match=cause):
        run(f"predict train pairs {options}", pairs="7,A\n", films="1::Up (2009)::Comedy\n")


def test_predict_stops_quietly_when_its_reader_does(tmp_path):
    (tmp_path / "train").write_text("user,item,rating\n1,10,4\n")
    (tmp_path / "pairs").write_text("1,10\n" * 50_000)
    script = "import typer; from flixlab.cli.predict import predict; typer.run(predict)"
    command = [sys.executable, "-c", script, "train", "pairs", "--model", "global_mean"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe) as process:
        assert process.stdout.readline() == b"user,item,prediction\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_inspect_drops_codes_and_says_what_it_guessed(run):
    printed = run(
        "inspect bare --missing -1 --missing 99", bare="1,10,4\n1,20,-1\n2,10,99\n"
    ).stdout
    assert "2: a code for 'not rated'" in printed and "guessed" in printed


def test_redirected_output_is_utf_8_under_any_code_page(tmp_path):
    (tmp_path / "train").write_text("user,item,평점\n1,10,4\n", "utf-8")
    command = [sys.executable, "-m", "flixlab", "inspect", "train", "--columns", "rating=3"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=tmp_path, env=windows, capture_output=True, check=True)
    assert "rating from 평점" in done.stdout.decode()


def test_predict_takes_a_study_folders_own_model(run, monkeypatch):
    own = {"mine": ("bias", {"epochs": 1})}
    monkeypatch.setattr("flixlab.cli.model_options.from_study_folder", lambda: (own, None))
    mine, same, default = (
        run(f"predict train train --model {model}").stdout
        for model in ("mine", "bias --set epochs=1", "bias")
    )
    assert mine == same != default
