"""Advice for one person, the newcomers' trial, the command and the form."""

import shutil
from pathlib import Path
from types import SimpleNamespace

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
from flixlab.data.personal import parse_typed
from flixlab.errors import CannotAnswer
from flixlab.experiments.personal import advice, fold_in, readings
from flixlab.experiments.personal.advice import Adviser, Wishes
from flixlab.experiments.personal.example import ABSENT, example_list
from flixlab.experiments.personal.picker import Picker, best_first
from flixlab.study.paths import StudyPaths
from flixlab.study.personal import CHAPTER, save_adviser
from flixlab.study.personal_form import Form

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
    return Adviser(create_model("ease").fit(ratings), rater, catalogue.select(ratings.item_ids))


def titles(adviser, text, **wishes):
    picks = adviser.advise(parse_typed(text), Wishes(**wishes)).picks
    return [title.rpartition(" (")[0] for title in picks["title"]]


@pytest.mark.parametrize("suspects", [40, 2])
def test_a_pick_names_the_liked_films_behind_it(adviser, suspects, monkeypatch):
    monkeypatch.setattr(advice, "MAX_SUSPECTS", suspects)
    person = parse_typed("Duck, 5\nElf, 4\nGrief, 1\nAsh, 3")
    first = adviser.advise(person, Wishes(genres=("Comedy",))).picks.iloc[0]
    assert first["title"] == "Fop (2005)"
    assert first["because"] == ["Duck (2003)", "Elf (2004)"]
    assert 1 <= first["low"] <= first["prediction"] <= first["high"] <= 5


def test_someone_who_likes_nothing_is_told_that_the_list_is_of_popular_films(adviser):
    answer = adviser.advise(parse_typed("Ash, 1/5"), Wishes(count=3))
    assert sorted(answer.picks["title"]) == ["Grief (2006)", "Home (2007)", "Ice (2008)"]
    assert "popular" in answer.summary
    assert not answer.picks["because"].any()


def test_one_rating_leans_on_popularity_and_many_do_not(adviser):
    def first(history):
        items = adviser.ranker.train_.item_ids
        orders = Picker(adviser.ranker).orders(pd.DataFrame(history, columns=["item", "rating"]))
        return [items[order].difference(dict(history), sort=False)[0] for order in orders]

    assert first([("Ash", 5)])[0] == "Grief"
    assert first([("Ash", 5)])[1] in SHELVES["Horror"]
    many = [("Ash", 5), ("Bone", 5), *[(title, 1) for title in ("Duck", "Elf", "Fop", "Ice")]]
    assert first(many) == ["<b>[red]Crypt"] * 2


@pytest.mark.parametrize("length", [1, 2, 4, 50])
@pytest.mark.parametrize("rated", [["Ash"], ["Ash", "Bone", "Duck", "Elf"]])
def test_a_short_order_is_the_start_of_the_whole_one(adviser, rated, length):
    picker, history = Picker(adviser.ranker), pd.DataFrame({"item": rated, "rating": 5})
    for short, whole in zip(picker.orders(history, length), picker.orders(history), strict=True):
        assert len(whole) == adviser.ranker.train_.n_items
        assert np.array_equal(short, whole[:length])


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
        ("Nothing", {}, "None of your titles.*Nothing"),
    ],
)
def test_an_impossible_wish_gets_its_cause(adviser, text, wishes, message):
    with pytest.raises(FlixlabError, match=message):
        titles(adviser, text, **wishes)


def test_the_example_fits_a_catalogue_and_shows_a_miss(adviser):
    example = example_list(adviser.ranker.train_, adviser.catalogue)
    answer = adviser.advise(parse_typed(example))
    assert answer.unmatched == [ABSENT]
    assert len(answer.picks) == 5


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
    save_adviser(adviser, StudyPaths(folder, "movielens").processed / CHAPTER)
    before = sorted(folder.rglob("*"))
    output = CliRunner().invoke(app, ["mine.csv", "--to-year", "2002"]).output
    assert " 1. <b>[red]Crypt (2002)" in output and " 2. " not in output
    assert "because of Ash (2000); Bone (2001)" in output
    assert "catalogue:\n  Unheard Of" in output
    assert sorted(folder.rglob("*")) == before


def test_the_form_keeps_a_persons_titles_out_of_the_notebook(adviser, folder):
    form = Form(adviser, SimpleNamespace(paths=StudyPaths(folder, "movielens")))
    form.button.click()
    assert "Type a title" in form.answer.value
    form.typed.value = "Ash, 5\n<i>Secret"
    form.button.click()
    assert "&lt;b&gt;[red]Crypt" in form.answer.value and "&lt;i&gt;Secret" in form.answer.value
    assert "Secret" not in str(form._repr_mimebundle_())
    form.file.value = "mine.csv"
    form.button.click()
    assert "Unheard Of" in form.answer.value


def test_newcomers_are_absent_from_training_and_from_each_others_group():
    trial = fold_in.Trial.draw(planted(), [3, 1, 500], users=200)
    assert trial.known_ratings == [1, 3]
    people = [*trial.validation, *trial.test]
    users = [person.told["user"].iloc[0] for person in people]
    assert len(set(users)) == len(users) == 24
    assert not trial.train.user_counts[users].any()
    assert all(
        len(told) == 3 and not told["item"].isin(rest["item"]).any() for told, rest in people
    )


def test_users_with_one_rating_each_can_not_be_newcomers():
    with pytest.raises(CannotAnswer):
        fold_in.Trial.draw(triples(*[(user, user % 7, 5) for user in range(200)]), [1, 3], 20)


def test_a_newcomers_ndcg_by_hand():
    """Popularity orders A, B, C. A is told, so the hidden C comes second."""
    train = triples(*[(user, item, 5) for user in range(3) for item in "ABC"[: user + 1]])
    own = pd.DataFrame({"item": ["A", "C"], "rating": 5, "user": 9})
    people = [fold_in.Newcomer(own[:1], own[1:])]
    picker = Picker(create_model("popularity").fit(train))
    scores, _ = fold_in.Trial(train, [], people, [1]).ndcg(picker, people)
    assert scores[1].tolist() == pytest.approx([1 / np.log2(3)])


def test_the_choice_is_made_on_validation_users_and_reported_on_test_users():
    low, high = pd.DataFrame({1: [0.1, 0.2], 3: 0.1}), pd.DataFrame({1: [0.5, 0.7], 3: 0.1})
    lists = fold_in.Lists({"popularity": low, "ease": high}, {"popularity": high, "ease": low}, {})
    assert lists.chosen == "ease"
    assert lists.gains()["gain"].tolist() == pytest.approx([-0.45, 0])
    assert "is behind with 1; it can't be told apart with 3" in readings.describe_gains(lists, 10)
