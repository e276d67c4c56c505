import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from synthetic import catalogue_of, planted, triples

from flixlab.data.datasets import load_engagement, load_shows
from flixlab.errors import CannotAnswer
from flixlab.experiments.trp import audiences, claims, forecasts
from flixlab.experiments.trp.forecasts import TRP, Forecast
from flixlab.experiments.trp.tier_trials import Protocol
from flixlab.experiments.trp.truncation import truncate


def forecast(trp_noise, count_noise):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=300)
    noises = {TRP: trp_noise, "count": count_noise, "useless": 50}
    rankings = {name: (truth + rng.normal(0, sd, 300)).round(1) for name, sd in noises.items()}
    return Forecast("made up", pd.DataFrame(rankings), pd.Series(truth.round(1)))


def report(period, views):
    return pd.DataFrame(
        {
            "period": period,
            "kind": "Film",
            "title": [f"Film {number}" for number in range(len(views))],
            "available_globally": True,
            "release_date": pd.Timestamp("2023-12-22"),
            "hours": 2.0 * views,
            "runtime_hours": 2.0,
            "views": views,
        }
    )


def test_a_resampled_correlation_is_scipys():
    made = forecast(1, 2)
    titles = np.random.default_rng(1).integers(300, size=300)
    for name, value in made.spearman(titles).items():
        assert value == pytest.approx(
            spearmanr(made.rankings[name][titles], made.outcome[titles])[0]
        )


@pytest.mark.parametrize(
    ("noises", "verdict"),
    [((0.2, 1), "holds"), ((1, 0.2), "does not hold"), ((1, 1), "inconclusive")],
)
def test_the_svd_rank_must_beat_its_best_rival(noises, verdict):
    assert claims.judge_ranking(forecast(*noises))["verdict"] == verdict


def test_every_claim_has_a_row_without_data():
    rows = [*claims.judge_tiers(None), claims.judge_ranking(None)]
    assert [row["id"] for row in rows] == ["A1", "A2", "A3"]
    assert {row["verdict"] for row in rows} == {"can't be tested on this data"}


def test_a_films_features_come_from_five_ratings_however_many_it_has():
    ratings = planted(users=200)
    films = audiences.film_features(ratings, catalogue_of(ratings))
    assert films["audience"].tolist() == ratings.item_counts.tolist()
    assert (5 * films["mean"]).to_numpy() == pytest.approx((5 * films["mean"]).round())


def test_later_viewing_is_judged_on_titles_that_were_not_learned():
    first = report("2023 H2", np.arange(1.0, 41))
    engagement = pd.concat([first, first[:1], report("2024 H1", np.arange(1.0, 46))])
    features = audiences.viewing_features(audiences.two_half_years(engagement)[0])
    assert features.iloc[0][["days_since_release", "audience"]].tolist() == [10, 2]
    trial = Protocol().on_viewing(engagement)
    assert (len(trial.guesses), trial.repeated) == (12 + 5, 0)
    with pytest.raises(CannotAnswer, match="two engagement reports"):
        Protocol().on_viewing(first)


def test_a_matrix_of_rank_one_needs_one_term():
    rows = [(u, i, 3 + (-1) ** (u + i)) for u in range(4) for i in range(6)]
    assert truncate(triples(*rows)).errors["error"].tolist() == [100, 0]
    with pytest.raises(CannotAnswer, match="all the same"):
        truncate(triples((1, 1, 4), (2, 2, 4)))


def test_the_shows_have_one_user_count_and_repeat_across_a_split(mirror, tmp_path):
    shows = load_shows("netflix-shows", tmp_path)
    assert audiences.show_indicators(shows)["user_count"].unique().tolist() == [80]
    rows, distinct = Protocol().on_shows(shows)
    assert rows.repeated > 0.5
    assert distinct.repeated == 0


def test_hours_foretell_the_next_half_year(mirror, tmp_path):
    made = forecasts.from_viewing(load_engagement("netflix-engagement", tmp_path))
    assert made.size == 13_472
    assert made.spearman(np.arange(made.size))["count of hours"] == pytest.approx(0.899, abs=5e-4)
