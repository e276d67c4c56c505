"""Small made-up data for tests."""

import numpy as np
import pandas as pd

from flixlab import Catalogue, Ratings

GENRES = ["Action", "Comedy", "Drama", "Horror", "Romance"]


def triples(*rows, scale=None):
    return Ratings.from_frame(pd.DataFrame(rows, columns=["user", "item", "rating"]), scale)


def pairs(*rows):
    return pd.DataFrame(rows, columns=["user", "item"])


def planted_frame(users=80, items=50, density=0.35, rank=2, noise=0.3, seed=0):
    """Whole stars from planted biases and factors, with dates. Users are 1.., items 101.."""
    rng = np.random.default_rng(seed)
    truth = 3.3 + rng.normal(0, 0.4, (users, 1)) + rng.normal(0, 0.5, items)
    truth += rng.normal(0, 0.7, (users, rank)) @ rng.normal(0, 0.7, (rank, items))
    user, item = np.nonzero(rng.random((users, items)) < density * rng.uniform(0.3, 1.7, items))
    stars = np.clip(np.round(truth[user, item] + rng.normal(0, noise, len(user))), 1, 5)
    seconds = 1_500_000_000 + rng.integers(0, 400, len(user)) * 86_400
    return pd.DataFrame(
        {"user": user + 1, "item": item + 101, "rating": stars, "timestamp": seconds}
    )


def planted(**options):
    return Ratings.from_frame(planted_frame(**options))


def catalogue_frame(items, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "item": items,
            "title": [f"Film {item}" for item in items],
            "year": rng.integers(1970, 2020, len(items)),
            "genres": [
                "|".join(rng.choice(GENRES, rng.integers(1, 4), replace=False)) for _ in items
            ],
        }
    )


def catalogue_of(ratings, seed=0):
    return Catalogue.from_frame(catalogue_frame(ratings.item_ids, seed))
