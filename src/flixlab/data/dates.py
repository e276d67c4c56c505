"""Times as people store them, turned into datetime64[s]. A time with an offset becomes UTC."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from flixlab.data.formats.cells import MISSING, cast, convert_distinct, refuse
from flixlab.errors import FlixlabError

DATE_ORDERS = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}
EARLIEST, LATEST = np.datetime64("1800-01-01", "s"), np.datetime64("2200-01-01", "s")
NOT_A_DATE = "{} is not a date."
DIGITS_ONLY = r"^(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d{2})\b,?"
# dateutil fills in from today whatever is left out, so the text must at least hold a year.
HAS_YEAR = r"\d{4}|\d[- /][^\W\d]{3,9}[- /]\d\d"
# Days from 1899-12-30, as spreadsheets count them: 1954 to 2119.
SPREADSHEET_DAYS = (20_000, 80_000)
SPREADSHEET_EPOCH = 25_569
COMPACT = {"%Y": 1, "%Y%m%d": 10**4, "%Y%m%d%H%M%S": 10**10}


def to_timestamps(column: pd.Series, order: str | None = None) -> np.ndarray:
    """Read dates, text or counts since 1970. `order` (dmy, mdy or ymd) settles `03/04/2020`."""
    check_date_order(order)
    if isinstance(column.dtype, np.dtypes.DateTime64DType):
        return column.to_numpy().astype("datetime64[s]")
    if column.dtype.kind == "M":
        return _as_seconds(pd.to_datetime(column, utc=True))
    if column.dtype.kind in "iuf":
        return _from_numbers(column, column.to_numpy(float, na_value=np.nan))
    column = column if isinstance(column.dtype, pd.ArrowDtype) else column.astype("string")
    if (numbers := cast(column, pa.float64())) is not None:
        return _from_numbers(column, numbers)
    for zone in (None, "UTC"):
        if (times := cast(column, pa.timestamp("us", zone))) is not None:
            return times.astype("datetime64[s]")
    codes, distinct = convert_distinct(column, lambda text: _from_text(text, order))
    return np.append(_as_seconds(distinct), np.datetime64("NaT", "s"))[codes]


def check_date_order(order: str | None) -> None:
    if order is not None and order not in DATE_ORDERS:
        raise FlixlabError(f"The date order is one of {', '.join(DATE_ORDERS)}, not '{order}'.")


def _as_seconds(times: pd.Series) -> np.ndarray:
    return pd.DatetimeIndex(times).tz_localize(None).to_numpy("datetime64[s]")


def _from_numbers(cells: pd.Series, numbers: np.ndarray) -> np.ndarray:
    """The size of the numbers tells years, 20200403, spreadsheet days and epoch units apart."""
    low = np.fmin.reduce(numbers, where=numbers != 0, initial=np.inf)
    high = np.fmax.reduce(numbers, initial=-np.inf)
    for form, unit in COMPACT.items():
        if 1900 * unit <= low <= high < 2100 * unit:
            digits = pd.Series(np.floor(numbers)).astype("Int64").astype("string")
            times = _as_seconds(pd.to_datetime(digits, format=form, errors="coerce"))
            refuse(cells, np.isnat(times) & (numbers > 0), NOT_A_DATE)
            return times
    if SPREADSHEET_DAYS[0] <= low <= high < SPREADSHEET_DAYS[1]:
        numbers = np.round((numbers - SPREADSHEET_EPOCH) * 86_400)
    elif high >= 1e11:
        # Milli-, micro- or nanoseconds: as seconds, these would lie past the year 5000.
        numbers = numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers))
    refuse(cells, (numbers < EARLIEST.astype(int)) | (numbers > LATEST.astype(int)), NOT_A_DATE)
    return numbers.astype("datetime64[s]")


def _from_text(cells: pd.Series, order: str | None) -> pd.Series:
    text = cells.astype(str).str.normalize("NFKC").str.strip()
    text = text[~text.str.lower().isin([*MISSING, "nat", "0000-00-00", "0000-00-00 00:00:00"])]
    times = np.full(len(cells), np.datetime64("NaT", "s"))
    grouped = text.str.fullmatch(r"\d{1,3}([,. ]\d{3}){2,}")
    text = text.mask(grouped, text[grouped].str.replace(r"\D", "", regex=True))
    counted = text.str.fullmatch(r"-?[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?")
    numbers = text[counted].str.replace(",", ".").to_numpy(float)
    times[text.index[counted]] = _from_numbers(text[counted], numbers)
    text = _year_first(text[~counted], order)
    refuse(cells[text.index], ~text.str.contains(HAS_YEAR), NOT_A_DATE)
    left = text.str.replace(r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3", regex=True)
    # Each step is slower than the one before, and takes only what that one left.
    for form in ("ISO8601", None, "mixed"):
        if len(left):
            times[left.index] = _parse(left, form)
            left = left[np.isnat(times[left.index])]
    read = times[text.index]
    refuse(cells[text.index], ~((read >= EARLIEST) & (read <= LATEST)), NOT_A_DATE)
    return pd.Series(times)


def _parse(text: pd.Series, form: str | None) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        form = form or guess_datetime_format(text.iloc[0]) or "ISO8601"
        # pandas would read the impossible 2020-13-04 as the 13th of April.
        wrong = text.str.match(r"\d{4}[-/.](1[3-9]|[2-9]\d)\b")
        return _as_seconds(pd.to_datetime(text.mask(wrong), format=form, errors="coerce", utc=True))


def _year_first(text: pd.Series, order: str | None) -> pd.Series:
    """Rewrite dates such as 31/12/2020 and 12/31/20 as 2020-12-31."""
    digits = text[text.str.match(DIGITS_ONLY)]
    if not len(digits):
        return text
    iso = digits.str.replace(DIGITS_ONLY, DATE_ORDERS[order or _settle_order(digits)], regex=True)
    iso = iso.str.replace(r"^([0-6]\d-)", r"20\1", regex=True)
    iso = iso.str.replace(r"^([7-9]\d-)", r"19\1", regex=True)
    return text.mask(text.index.isin(iso.index), iso)


def _settle_order(text: pd.Series) -> str:
    ask = "Give the date order: dmy, mdy or ymd (--date-order, or date_order)."
    refuse(text, text.str.match(r"\d\d-\d\d-\d\d\b"), f"the year in {{}} is unclear. {ask}")
    days = text.str.replace(DIGITS_ONLY + ".*", r"\1 \2", regex=True)
    parts = days.drop_duplicates().str.split(expand=True).astype(int)
    day_first, month_first = parts[0] > 12, parts[1] > 12
    if day_first.any() and month_first.any():
        example = text[day_first.idxmax()]
        refuse(text[parts.index], month_first, f"{{}} is not in the order of '{example}'.")
    if month_first.any():
        return "mdy"
    # Wherever dates are written with points, the day comes first.
    if not day_first.any() and not text.str.match(r"\d+\.").all():
        cause = f"{{}} may have the day or the month first. {ask}"
        refuse(text[parts.index], parts[0] != parts[1], cause)
    return "dmy"
