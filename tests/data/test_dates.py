import datetime

import numpy as np
import pandas as pd
import pytest

from flixlab.data.dates import to_timestamps
from flixlab.errors import FlixlabError

DAYS = np.array(["2020-04-03", "2020-12-31"], "datetime64[s]")
SECONDS = DAYS.astype(np.int64)


@pytest.mark.parametrize(
    "cells",
    [
        *(SECONDS * unit for unit in (1, 1.0, 10**3, 10**6, 10**9)),
        SECONDS.astype(str),
        DAYS,
        [SECONDS[0], SECONDS[1] * 1000],
        [20200403, 20201231],
        [43924, 44196],
        [datetime.date(2020, 4, 3), datetime.date(2020, 12, 31)],
        pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo"),
        ["2020-04-03", "2020-12-31 00:00:00"],
        ["2020-04-03T02:00:00+02:00", "2020-12-31T00:00:00Z"],
        ["2020/4/3", "2020.12.31"],
        ["03/04/2020", "31/12/2020"],
        ["4/3/20", "12/31/20"],
        ["4/3/2020 12:00:00 AM", "12/31/2020, 12:00 AM"],
        ["03.04.2020", "31.12.20"],
        [" April 3, 2020", "31-Dec-20"],
        ["Fri, 03 Apr 2020 00:00:00 GMT", "2020年12月31日"],
        ["1,585,872,000", "2020-12-31"],
    ],
    ids=str,
)
def test_every_spelling_gives_the_same_dates(cells):
    found = to_timestamps(pd.Series(cells))
    assert found.dtype == DAYS.dtype
    np.testing.assert_array_equal(found, DAYS)


@pytest.mark.parametrize("day", ["2020-04-03", "3 April 2020", 1585872000, 20200403, 43924])
def test_gaps_stay_gaps(day):
    for gap in (None, "NA"):
        found = to_timestamps(pd.Series([day, gap]))
        assert found[0] == DAYS[0] and np.isnat(found[1])


@pytest.mark.parametrize(
    ("cell", "order"), [("03/04/2020", "dmy"), ("04/03/2020", "mdy"), ("20-04-03", "ymd")]
)
def test_an_unclear_order_is_asked_for(cell, order):
    with pytest.raises(FlixlabError, match="date order"):
        to_timestamps(pd.Series([cell]))
    assert to_timestamps(pd.Series([cell]), order)[0] == DAYS[0]


@pytest.mark.parametrize("cell", ["soon", "now", "March", "12:30", "2020-02-30", "2020-13-04"])
def test_what_is_no_date_is_named(cell):
    with pytest.raises(FlixlabError, match=f"Row 1: '{cell}' is not a date"):
        to_timestamps(pd.Series(["2020-04-03", cell]))


def test_orders_must_agree():
    with pytest.raises(FlixlabError, match="not in the order of '31/12/2020'"):
        to_timestamps(pd.Series(["31/12/2020", "12/31/2020"]))
    with pytest.raises(FlixlabError, match="not a date"):
        to_timestamps(pd.Series(["31/12/2020"]), "mdy")
