"""Reading audience figures."""

import re
from pathlib import Path

import pandas as pd


def read_shows(path: Path) -> pd.DataFrame:
    names = [
        "title",
        "age_rating",
        "age_rating_reason",
        "age_rating_code",
        "year",
        "score",
        "user_count",
    ]
    return pd.read_csv(path).set_axis(names, axis=1)


def read_engagement(path: Path) -> pd.DataFrame:
    year, month = re.search(r"(\d{4})(Jan|Jul)", path.name).groups()
    parts = []
    for sheet, cells in pd.read_excel(
        path, sheet_name=None, header=None, engine="calamine"
    ).items():
        cells = cells.iloc[:, -6:].dropna(thresh=3).iloc[1:]
        title, globally, date, hours, runtime, views = (cells[c] for c in cells)
        clock = runtime.astype(str).str.extract(r"(\d+):(\d+)").astype(float)
        parts.append(
            pd.DataFrame(
                {
                    "period": f"{year} H{1 if month == 'Jan' else 2}",
                    "kind": "TV" if sheet == "TV" else "Film",
                    "title": title.astype(str),
                    "available_globally": globally == "Yes",
                    "release_date": pd.to_datetime(date),
                    "hours": hours.astype(float),
                    "runtime_hours": clock[0] + clock[1] / 60,
                    "views": pd.to_numeric(views, errors="coerce").astype(float),
                }
            )
        )
    return pd.concat(parts, ignore_index=True)
