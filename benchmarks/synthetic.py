"""Synthetic ratings in the Netflix Prize's text format, for tests of speed and scale only.

Activity and popularity are log-normal, with about the Prize's skew. A rating is a mean, two
biases, a low-rank taste and noise, rounded to whole stars. A smaller set is like a sample of
users: it keeps the ratings per user and, from 355,400 ratings up, all 17,770 films.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from flixlab.errors import FlixlabError
from flixlab.progress import track

PRIZE_RATINGS, PRIZE_USERS, PRIZE_FILMS = 100_480_507, 480_189, 17_770
MIN_RATINGS = 1_000
FIRST_DAY, DAYS = np.datetime64("1999-11-11"), 2_243
MEAN, RANK, NOISE = 3.6, 8, 0.75
LONGEST_LINE = len("2147483647,5,2005-12-31\n")


class Users(NamedTuple):
    """`urn` lists each user in proportion to their activity."""

    ids: np.ndarray
    urn: np.ndarray
    bias: np.ndarray
    taste: np.ndarray
    first_day: np.ndarray


def shape(ratings: int) -> tuple[int, int]:
    """How many users and films a set of this size has."""
    users = max(round(ratings * PRIZE_USERS / PRIZE_RATINGS), 50)
    return users, min(ratings // 20, PRIZE_FILMS)


def write_ratings(folder: Path, ratings: int, seed: int = 0, films: int | None = None) -> Path:
    """Write exactly that many ratings, laid out as Kaggle's combined files, and return the file."""
    if ratings < MIN_RATINGS:
        raise FlixlabError(f"The generator needs {MIN_RATINGS:,} ratings or more, not {ratings}.")
    rng = np.random.default_rng(seed)
    n_users, n_films = shape(ratings)
    n_films = films or n_films
    users = _draw_users(n_users, rng)
    counts = _film_counts(ratings, n_films, n_users // 2, rng)
    # Each user is dealt to one film first, so that nobody is left without a rating.
    dealt = np.append(0, np.cumsum(counts)) * n_users // ratings
    dates = (FIRST_DAY + np.arange(DAYS)).astype("S10").view(np.uint8).reshape(DAYS, 10)
    last_film = np.full(n_users, -1, np.int32)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"synthetic_{ratings}.txt"
    with path.open("wb") as file:
        for film in track(range(n_films), "Generating"):
            raters = _draw_raters(
                film, counts[film], dealt[film], dealt[film + 1], users.urn, last_film, rng
            )
            stars, days = _rate(raters, users, rng)
            file.write(f"{film + 1}:\n".encode())
            file.write(_lines(users.ids[raters], stars, days, dates).data)
    return path


def _draw_users(count: int, rng: np.random.Generator) -> Users:
    copies = np.ceil(8 * rng.lognormal(0, 1.3, count)).astype(int)
    return Users(
        ids=np.cumsum(rng.integers(1, 11, count)),
        urn=np.repeat(np.arange(count, dtype=np.int32), copies),
        bias=rng.normal(0, 0.42, count),
        taste=rng.normal(0, 0.55 / RANK**0.5, (count, RANK)).astype(np.float32),
        first_day=(DAYS * rng.power(3, count)).astype(np.int32),
    )


def _film_counts(ratings: int, films: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Log-normal counts from 1 to `most` that add up to `ratings`."""
    weights = rng.lognormal(0, 2.2, films)
    counts = np.ones(films, np.int64)
    while missing := ratings - counts.sum():
        room = weights * (counts < most)
        counts = np.minimum(counts + rng.multinomial(missing, room / room.sum()), most)
    return counts


def _rate(
    raters: np.ndarray, users: Users, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """One film's stars and days. Each user rates on a few days, a month apart."""
    quality, traits = rng.normal(MEAN, 0.4), rng.standard_normal(RANK, np.float32)
    liking = quality + users.bias[raters] + users.taste.take(raters, axis=0) @ traits
    stars = np.rint(liking + rng.normal(0, NOISE, len(raters))).clip(1, 5).astype(np.uint8)
    months = (4 * rng.standard_exponential(len(raters))).astype(np.int32)
    return stars, np.minimum(users.first_day[raters] + 30 * months, DAYS - 1)


@njit(cache=True)
def _draw_raters(
    film: int,
    count: int,
    first_dealt: int,
    end_dealt: int,
    urn: np.ndarray,
    last_film: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Distinct users: those dealt to the film, then draws from the urn."""
    raters = np.empty(count, np.int32)
    for place in range(count):
        user = first_dealt + place
        if user >= end_dealt:
            user = urn[int(rng.random() * len(urn))]
            while last_film[user] == film:
                user = urn[int(rng.random() * len(urn))]
        last_film[user] = film
        raters[place] = user
    return raters


@njit(cache=True)
def _lines(ids: np.ndarray, stars: np.ndarray, days: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """`id,stars,date` lines as bytes, written from the end because digits come last to first."""
    text = np.empty(len(ids) * LONGEST_LINE, np.uint8)
    start = len(text)
    for row in range(len(ids)):
        start -= len(",5,2005-12-31\n")
        text[start] = text[start + 2] = ord(",")
        text[start + 1] = ord("0") + stars[row]
        for place in range(10):
            text[start + 3 + place] = dates[days[row], place]
        text[start + 13] = ord("\n")
        number = ids[row]
        while number:
            start -= 1
            text[start] = ord("0") + number % 10
            number //= 10
    return text[start:]
