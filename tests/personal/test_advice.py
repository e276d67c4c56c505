"""Advice for one person, the newcomers' trial, the command and the form."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted, triples
from typer.testing import CliRunner

from flixlab import Catalogue, FlixlabError, create_model
from flixlab.cli.recommend import recommend
from flixlab.errors import CannotAnswer
from flixlab.personal import Adviser, Form, Newcomers, Picker, advice
from flixlab.personal.advice import Wishes
from flixlab.personal.lists import parse_typed
from flixlab.personal.picker import best_first
from flixlab.study.paths import StudyPaths
from flixlab.study.personal import CHAPTER

SHELVES = {"Horror": ["Ash", "Bone", "<b>[red]Crypt"], "Comedy": ["Duck", "Elf", "Fop"]}
SHELVES["Drama"] = ["Grief", "Home", "Ice"]


@pytest.fixture(scope="module")
def adviser():
    """Each user loves one shelf and dislikes one film of another. Dramas have most fans."""
    films = [title for shelf in SHELVES.values() for title in shelf]
    rows = []
    for number, shelf in enumerate(SHELVES.values()):
        for user in range(100 * number, 100 * number + 20 + number):
            rows += [(user, title, 5) for title in shelf]
            rows.append((user, films[(3 * number + 3 + user % 6) % 9], 1))
    ratings = triples(*rows)
    frame = pd.DataFrame({"item": films, "title": films, "year": range(2000, 2009)})
    catalogue = Catalogue.from_frame(frame.assign(genres=np.repeat(list(SHELVES), 3)))
    rater = create_model("bayes_mf", factors=3, sweeps=40).fit(ratings)
    return Adviser(create_model("ease").fit(ratings), rater, catalogue)


def titles(adviser, text, **wishes):
    picks = adviser.advise(text, Wishes(**wishes)).picks
    return [title.rpartition(" (")[0] for title in picks["title"]]


@pytest.mark.parametrize("suspects", [40, 2])
def test_a_pick_names_the_liked_films_behind_it(adviser, suspects, monkeypatch):
    monkeypatch.setattr(advice, "MAX_SUSPECTS", suspects)
    person = "Duck, 5\nElf, 4\nGrief, 1\nAsh, 3"
    first = adviser.advise(person, Wishes(genres=("Comedy",))).picks.iloc[0]
    assert first["title"] == "Fop (2005)"
    assert first["because"] == "Duck (2003); Elf (2004)"
    assert 1 <= first["low"] <= first["prediction"] <= first["high"] <= 5


def test_someone_who_likes_nothing_is_told_that_the_list_is_of_popular_films(adviser):
    answer = adviser.advise("Ash, 1/5", Wishes(count=3))
    assert sorted(answer.picks["title"]) == ["Grief (2006)", "Home (2007)", "Ice (2008)"]
    assert "popular" in answer.summary
    assert not answer.picks["because"].any()


def test_one_rating_leans_on_popularity_and_many_do_not(adviser):
    def first(history):
        items = adviser.ranker.train_.item_ids
        frame = pd.DataFrame(history, columns=["item", "rating"])
        orders = [Picker(adviser.ranker, weight).order(frame) for weight in (3, 0)]
        return [items[order].difference(dict(history), sort=False)[0] for order in orders]

    assert first([("Ash", 5)])[0] == "Grief"
    assert first([("Ash", 5)])[1] in SHELVES["Horror"]
    many = [("Ash", 5), ("Bone", 5), *[(title, 1) for title in ("Duck", "Elf", "Fop", "Ice")]]
    assert first(many) == ["<b>[red]Crypt"] * 2


@pytest.mark.parametrize("length", [1, 2, 4, 50])
@pytest.mark.parametrize("rated", [["Ash"], ["Ash", "Bone", "Duck", "Elf"]])
def test_a_short_order_is_the_start_of_the_whole_one(adviser, rated, length):
    picker, history = Picker(adviser.ranker), pd.DataFrame({"item": rated, "rating": 5})
    whole = picker.order(history)
    assert len(whole) == adviser.ranker.train_.n_items
    assert np.array_equal(picker.order(history, length), whole[:length])


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=200))
def test_ties_go_to_the_lower_position(scores):
    scores = np.array(scores, np.float32)
    assert np.array_equal(best_first(scores), np.argsort(-scores, kind="stable"))


def test_filters(adviser):
    assert sorted(titles(adviser, "Duck", genres=("comedy",))) == ["Elf", "Fop"]
    assert titles(adviser, "Duck", first_year=2005, last_year=2006) == ["Grief", "Fop"]


@pytest.mark.parametrize(
    ("text", "wishes", "message"),
    [
        ("Duck", {"genres": ("Comdy",)}, "Comedy, Drama, Horror"),
        ("Duck", {"first_year": 2005, "last_year": 2001}, "after"),
        ("Duck", {"first_year": 2050}, "left after the filters"),
        ("Nothing", {}, "(?s)None of your titles.*Nothing"),
    ],
)
def test_an_impossible_wish_gets_its_cause(adviser, text, wishes, message):
    with pytest.raises(FlixlabError, match=message):
        titles(adviser, text, **wishes)


def test_a_film_that_may_have_been_seen_is_no_pick(adviser):
    assert "Bone" in titles(adviser, "Ash, 5")
    answer = adviser.advise("Ash, 5\nThe Bone, 5")
    assert "The Bone may be Bone (2001)" in answer.titles["title"].tolist()
    assert "Bone (2001)" not in answer.picks["title"].tolist()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[2] / "params.yaml", tmp_path)
    (tmp_path / "mine.csv").write_text("title,rating\nAsh,5\nBone,4\nUnheard Of,2\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_answers_from_saved_models_and_writes_nothing(adviser, folder):
    app = typer.Typer()
    app.command()(recommend)
    assert "flixlab run movielens" in str(CliRunner().invoke(app, ["mine.csv"]).exception)
    adviser.save(StudyPaths(folder, "movielens").processed / CHAPTER)
    before = sorted(folder.rglob("*"))
    output = CliRunner().invoke(app, ["mine.csv", "--to-year", "2002"]).output
    assert " 1. <b>[red]Crypt (2002)" in output and " 2. " not in output
    assert "because of Ash (2000); Bone (2001)" in output
    assert "catalogue:\n  Unheard Of" in output
    assert sorted(folder.rglob("*")) == before


def test_the_answer_passes_on_a_lists_warning(adviser):
    person = replace(parse_typed("Ash, 5", adviser.matcher.is_title), warning="Check the years.")
    assert adviser.advise(person).summary.endswith("titles. Check the years.")


def test_the_form_keeps_a_persons_titles_out_of_the_notebook(adviser, folder):
    form = Form(adviser, folder)
    form.button.click()
    assert "Type a title" in form.answer.value
    form.typed.value = "Ash, 5\n<i>Secret"
    form.button.click()
    assert "&lt;b&gt;[red]Crypt" in form.answer.value and "&lt;i&gt;Secret" in form.answer.value
    assert "Secret" not in str(form._repr_mimebundle_())
    form.file.value = "mine.csv"
    form.button.click()
    assert "Unheard Of" in form.answer.value and "Secret" in form.answer.value


@pytest.mark.parametrize(
    ("text", "field"),
    [("title,rating\nAsh,2\n", "Rated out of"), ("title,user\nAsh,Ada\nElf,Bo\n", "Profile")],
)
def test_the_form_names_its_own_fields(adviser, folder, text, field):
    (folder / "mine.csv").write_text(text)
    form = Form(adviser, folder)
    form.file.value = "mine.csv"
    form.button.click()
    assert field in form.answer.value and "--" not in form.answer.value
    form.best.value, form.profile.value = 5, "Ada" * (field == "Profile")
    form.button.click()
    assert "Ash (2000)" in form.answer.value


def test_a_long_list_fits_a_screen_unless_all_is_asked_for(adviser, folder):
    adviser.save(StudyPaths(folder, "movielens").processed / CHAPTER)
    (folder / "mine.csv").write_text("title\nAsh\n" + "".join(f"No {n}\n" for n in range(300)))
    app = typer.Typer()
    app.command()(recommend)
    short, whole = (CliRunner().invoke(app, ["mine.csv", *more]).output for more in ([], ["--all"]))
    assert "3 of 300" in short and len(short.splitlines()) < 30
    assert "No 299" in whole


def test_newcomers_are_absent_from_training_and_from_each_others_group():
    ratings = planted()
    train, *groups = Newcomers.hold_out(ratings, [3, 1, 500], users=200)
    told, hidden = (pd.concat(getattr(one, part) for one in groups) for part in ("told", "hidden"))
    assert [(len(group), group.counts) for group in groups] == [(12, [1, 3])] * 2
    assert told["user"].value_counts().tolist() == [3] * 24
    assert not train.user_counts[told["user"]].any()
    assert len(train) + len(told) + len(hidden) == len(ratings)
    assert told.merge(hidden, on=["user", "item"]).empty


def test_users_with_one_rating_each_can_not_be_newcomers():
    with pytest.raises(CannotAnswer):
        Newcomers.hold_out(triples(*[(user, user % 7, 5) for user in range(200)]), [1, 3], 20)


def test_a_newcomers_ndcg_by_hand():
    """Popularity orders A, B, C. A is told, so the hidden C comes second."""
    train = triples(*[(user, item, 5) for user in range(3) for item in "ABC"[: user + 1]])
    own = pd.DataFrame({"item": ["A", "C"], "rating": 5, "user": 9, "liked": True})
    scores = Newcomers(own[:1], own[1:], [1]).ndcg(Picker(create_model("popularity").fit(train)))
    assert scores[1].tolist() == pytest.approx([1 / np.log2(3)])


def test_each_newcomers_predictions_come_from_what_they_told(adviser):
    told = pd.DataFrame({"user": [7, 2], "item": ["Ash", "Duck"], "rating": 5})
    hidden = pd.DataFrame({"user": [2, 7], "item": "Bone", "rating": [1, 5]})
    predicted = Newcomers(told, hidden, [1]).predictions(adviser.rater, 1)
    assert predicted["rating"].to_dict() == {2: 1, 7: 5}
    assert predicted["prediction"][7] > predicted["prediction"][2] + 1


@pytest.mark.parametrize("name", ["popularity", "ease", "ials", "rank_blend", "sequence"])
@pytest.mark.parametrize("feedback", ["ratings", "log", "counts"])
def test_dislikes_push_their_shelf_down_whichever_model_answers(adviser, name, feedback, tmp_path):
    train = adviser.ranker.train_
    if feedback != "ratings":
        train = train.take(train.values == 5).read_as(feedback)
    rater = adviser.rater if feedback == "ratings" else None
    Adviser(create_model(name).fit(train), rater, adviser.catalogue).save(tmp_path)
    loaded = Adviser.load(tmp_path)
    assert titles(loaded, "Duck, 5/5\nGrief, 1/5\nHome, 1/5")[-1] == "Ice"
    assert ("prediction" in loaded.advise("Duck").picks) == (feedback == "ratings")


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (("2019-03-04", "2021-03-04"), "Fop"),
        (("3/24/21", "3/24/19"), "Crypt"),
        (("2020-03-04", "2020-03-04"), None),
        (("03/04/2019", "03/04/2021"), None),
    ],
)
def test_the_command_reads_an_exports_dates_where_they_give_an_order(adviser, folder, dates, first):
    dated = create_model("sequence").fit(adviser.ranker.train_)
    dated.is_dated_ = True  # The shelves have no dates, which would leave EASE to pick alone.
    replace(adviser, dated=dated).save(StudyPaths(folder, "movielens").processed / CHAPTER)
    rows = zip(["Ash", "Bone", "Duck", "Elf"], np.repeat(dates, 2), strict=True)
    (folder / "mine.csv").write_text("Title,Date\n" + "\n".join(map(",".join, rows)))
    app = typer.Typer()
    app.command()(recommend)
    output = CliRunner().invoke(app, ["mine.csv", "--count", "1"]).output
    assert ("By your dates" in output) == bool(first)
    assert (first or "") in output.partition(" 1. ")[2].splitlines()[0]


def test_newcomers_in_order_hide_their_latest_ratings():
    _, group, _ = Newcomers.hold_out(planted(), [3], users=200)
    ordered = group.in_order()
    told, hidden = (part.groupby("user")["timestamp"] for part in (ordered.told, ordered.hidden))
    assert (told.max() <= hidden.min()).all()
    assert (hidden.size() == np.ceil((told.size() + hidden.size()) / 5)).all()
