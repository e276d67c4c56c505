"""The first screen's words follow the tables. The tables here are made up."""

import json

import pandas as pd
import pytest

from flixlab.reporting.ledger import LEDGER_COLUMNS
from flixlab.reporting.site.findings import first_screen
from flixlab.reporting.site.headlines import tally
from flixlab.reporting.site.results import COMPARISON, Results


@pytest.fixture
def saved(tmp_path):
    def study(
        name="one", *, own=True, low=0.05, real=True, rater_lists=0.05, days=None, after_date=None
    ):
        board = {
            "model": ["blend", "sgd_mf", "ease", "popularity"],
            "rank": [1, 2, None, None],
            "rmse": [0.9, 1.0, None, None],
            "list_rank": [3, 4, 1, 2],
            "ndcg": [rater_lists, 0.01, 0.3, 0.1],
            "ndcg_low": [rater_lists - 0.01, 0, 0.29, 0.09],
            "ndcg_high": [rater_lists + 0.01, 0.02, 0.31, 0.11],
            "note": ["", "ran once", "", ""],
        }
        gap = ["model", "against", "low", "high", "real"]
        tables = {
            (COMPARISON, "size"): pd.DataFrame({"ratings": [100]}),
            (COMPARISON, "leaderboard"): pd.DataFrame(board),
            (COMPARISON, "differences"): pd.DataFrame(
                [["sgd_mf", "blend", low, 0.15, real]], columns=gap
            ),
            (COMPARISON, "list_differences"): pd.DataFrame(
                [["popularity", "ease", -0.22, -0.18, True]], columns=gap
            ),
        }
        if days:
            tables["10_lists", "days"] = pd.DataFrame(
                [["days alone", *days]], columns=["times", "sequence", "gain", "low", "high"]
            )
            scores = ["value", "difference", "difference_low", "difference_high"]
            tables["10_lists", "next"] = pd.DataFrame(
                [
                    [
                        "date" if after_date else "latest",
                        "sequence",
                        "ndcg@10",
                        *(after_date or days),
                    ]
                ],
                columns=["split", "model", "metric", *scores],
            )
        for (chapter, table), frame in tables.items():
            folder = tmp_path / name / "tables" / chapter
            folder.mkdir(parents=True, exist_ok=True)
            frame.to_csv(folder / f"{table}.csv", index=False)
        about = {"title": name, "own_data": own, "settings": {"lists": {"length": 10}}}
        (tmp_path / name / "about.json").write_text(json.dumps(about))
        return Results(tmp_path / name)

    return study


LEAD, TIE = (0.15, 0.05, 0.04, 0.06), (0.11, 0.01, -0.01, 0.03)


def test_a_lead_has_its_size_its_baseline_and_its_qualifiers(saved):
    ratings, lists = first_screen(saved())
    assert "10.0% less error" in ratings.headline
    assert "1.000 for Matrix factorization" in ratings.evidence
    assert "ran once" in ratings.evidence
    assert "interval 0.180 to 0.220" in lists.evidence


def test_a_tie_is_called_a_tie(saved):
    ratings = first_screen(saved(low=-0.05, real=False))[0]
    assert " tie " in ratings.headline and "within chance" in ratings.evidence


def test_a_lead_that_the_correction_takes_away_is_hedged(saved):
    ratings = first_screen(saved(real=False))[0]
    assert "not surely" in ratings.headline and "may be luck" in ratings.evidence


@pytest.mark.parametrize(("score", "is_worse"), [(0.05, True), (0.095, False)])
def test_a_predictor_is_worse_than_popularity_only_beyond_both_intervals(saved, score, is_worse):
    assert ("worse" in first_screen(saved(rater_lists=score))[1].headline) == is_worse


def test_a_gain_from_the_order_names_the_tests_in_which_it_vanishes(saved):
    assert first_screen(saved("a", days=LEAD))[2].headline.endswith("what comes next.")
    assert "does not clearly" in first_screen(saved("b", days=TIE))[2].headline
    mixed = first_screen(saved("c", days=LEAD, after_date=TIE))[2]
    assert "50% better" in mixed.headline and "not in every test" in mixed.headline
    assert "a tie (0.110 against 0.100)" in mixed.evidence


def test_only_a_study_of_public_data_borrows_from_another(saved):
    dated = saved("dated", own=False, days=LEAD)
    assert len(first_screen(saved("mine"), [dated])) == 2
    assert first_screen(saved("public", own=False), [dated])[2].source == ("dated", "10_lists")


def test_a_tally_reads_as_a_sentence():
    verdicts = pd.Series(["does not hold", "holds", "does not hold"])
    assert tally(verdicts) == "1 holds and 2 do not hold"


def test_only_published_results_are_counted_on_the_first_screen(saved):
    study = saved(own=False)
    verdicts = ["holds", "depends", "does not hold", "holds"]
    claims = {"id": list("ABCD"), "kind": ["result"] * 3 + ["advice"], "verdict": verdicts}
    claims = pd.DataFrame(claims).reindex(columns=LEDGER_COLUMNS)
    claims.to_csv(study.folder / "tables" / COMPARISON / "claims.csv", index=False)
    found = first_screen(study)[-1]
    assert found.headline.startswith("1 of the 3 published results that we could test holds")
    assert found.evidence == "Of the rest, 1 does not hold and 1 depends on a choice left open."
