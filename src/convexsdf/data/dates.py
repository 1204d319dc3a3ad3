"""Dates as people write them. A column is read as a whole: one 31/01 explains every 01/02."""

from __future__ import annotations

import calendar
import datetime as dt
import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from .text import option

# Year (perhaps of two digits), month and day; a day of None stands for the end of the month.
_Parts: TypeAlias = tuple[int, int, int | None]

DATE_NAMES = (
    *("date", "dates", "datetime", "timestamp", "caldt", "mthcaldt", "dlycaldt", "datadate"),
    *("dateff", "eom", "yyyymmdd", "yyyymm", "yearmonth", "month", "period", "time", "day"),
    *("quarter", "year", "datum", "fecha"),
)
"""What people call a column of dates, the most telling name first."""

_ORDERS = ("ymd", "dmy", "mdy")
_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], 1)
    for length in (3, 4, None)
}
_DECORATION = re.compile(
    r"(?:t|,?\s+|:)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:[a-z]{1,4})?"
    r"\s*(?:[+-]\d\d:?(?:\d\d)?)?$"  # a time of day and its zone
    r"|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
    r"|(?<=\d)(?:st|nd|rd|th)\b"
    r"|(?<=^\d{4})m(?=\d)"  # Stata's 2020m1
    r"|(?<=\d{5})\.0+$"  # 202001 saved as a float
)
_STANDARD = {
    "%Y-%m-%d": (re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[-+:.\dZ]*)?", re.ASCII), 10),
    "%Y%m%d": (re.compile(r"\d{8}", re.ASCII), 8),
    "%Y%m": (re.compile(r"\d{6}", re.ASCII), 6),
}
_TOKEN = re.compile(r"[0-9]+|[^\W0-9_]+")
_QUARTER = re.compile(r"(?P<year>\d{4})\W?q(?P<quarter>[1-4])|q(?P<first>[1-4])\W?(?P<last>\d{4})")
_EXCEL_EPOCH = dt.date(1899, 12, 30)
# Excel counts days from 1900, SAS and Stata from 1960. Only Excel's have passed 30,000.
_SURELY_EXCEL = 30_000
_YEARS = range(1678, 2262)  # what pandas can hold at any resolution


def is_date(cell: str) -> bool:
    """Whether a cell can be read as a date, in some order of day, month and year."""
    return any(_day(_parts(cell, order)) for order in _ORDERS)


def parse_dates(cells: pd.Series, *, name: str, date_format: str | None = None) -> pd.DatetimeIndex:
    """Convert a column of text to calendar days.

    A month, quarter or year becomes its last day. A time of day is dropped, and the day is the
    one written, whatever its time zone. Two-digit years form the shortest span of time that ends
    no more than five years from now.

    Parameters
    ----------
    cells : Series of str
        Indexed by line number, for messages.
    name : str
        The file's name, for messages.
    date_format : {"dmy", "mdy", "ymd", "excel"} or str, optional
        The order of day, month and year, Excel's serial numbers, or a `strptime` pattern. It is
        needed only where the column itself leaves a doubt.

    Examples
    --------
    >>> parse_dates(pd.Series(["01/02/2020", "13/02/2020"]), name="a.csv").month.tolist()
    [2, 2]
    """
    if date_format not in (None, "excel", *_ORDERS) and "%" not in str(date_format):
        raise InputError(
            "date_format must be 'dmy', 'mdy', 'ymd', 'excel' or a pattern such as '%d%m%Y', "
            f"not {date_format!r}."
        )
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = list(map(str, distinct.to_numpy()))
    if date_format in (None, "ymd") and (standard := _standard(texts)) is not None:
        return pd.DatetimeIndex(standard[codes], name="date", copy=False)
    formats = [date_format] if date_format else _candidates(texts)
    readings = {form: _read(texts, form) for form in formats}
    complete = {form: days for form, days in readings.items() if None not in days}
    if not complete:
        best = min(readings.values(), key=lambda days: days.count(None))
        position = best.index(None)
        raise InputError(
            f"{name}, line {cells.index[np.argmax(codes == position)]}: {texts[position]!r} is "
            f"not a date{' like the others in its column' if any(best) else ''}. Correct it, or "
            f"give the format: {option('date_format', 'dmy')}, mdy, ymd, excel or a pattern such "
            "as %d%m%Y."
        )
    # Read the wrong way round, years of month starts would be 1 to 12 January, year after year.
    monthly = {form: days for form, days in complete.items() if _are_month_starts(days)}
    (form, days), *others = (monthly or complete).items()
    for other_form, other_days in others:
        for position, (day, other) in enumerate(zip(days, other_days, strict=True)):
            if day != other:
                raise InputError(
                    f"{name}, line {cells.index[np.argmax(codes == position)]}: "
                    f"{texts[position]!r} could be {day:%d %B %Y} or {other:%d %B %Y}, and no "
                    f"other date settles it. Pass {option('date_format', form)} for the first or "
                    f"{option('date_format', other_form)} for the second."
                )
    stamps = np.array(days, dtype="datetime64[D]").astype("datetime64[ns]")
    return pd.DatetimeIndex(stamps[codes], name="date", copy=False)


def _standard(texts: list[str]) -> np.ndarray | None:
    """The days, found at once, if all are written in one of the ways that programs write them."""
    for form, (pattern, length) in _STANDARD.items():
        if all(map(pattern.fullmatch, texts)):
            days = pd.to_datetime([text[:length] for text in texts], format=form, errors="coerce")
            if days.year.isin(_YEARS).all():
                ends = days if "%d" in form else days + pd.offsets.MonthEnd(0)
                return ends.as_unit("ns").to_numpy()
    return None


def _candidates(texts: list[str]) -> list[str]:
    if texts and all(re.fullmatch(r"[0-9]{4,5}(\.[0-9]+)?", text) for text in texts):
        return ["excel"] if max(map(float, texts)) > _SURELY_EXCEL else ["ymd"]
    if all(re.match(r"\d{6}", text) for text in texts):
        # Without separators the year comes first; 31012020 fails that way and is tried again.
        return ["ymd"] if None not in _read(texts, "ymd") else list(_ORDERS)
    # A leading two-digit year is met only in the ISO manner, between hyphens.
    return list(_ORDERS if all(re.match(r"\d\d-\d\d-", text) for text in texts) else _ORDERS[1:])


def _read(texts: list[str], form: str) -> list[dt.date | None]:
    parts = [_parts(text, form) for text in texts]
    years = _full_years({part[0] for part in parts if part and part[0] < 100})
    return [_day(part and (years.get(part[0], part[0]), *part[1:])) for part in parts]


def _parts(cell: str, form: str) -> _Parts | None:
    try:
        if form == "excel":
            day = _EXCEL_EPOCH + dt.timedelta(days=int(float(cell)))
        elif "%" in form:
            day = dt.datetime.strptime(cell, form).date()
        else:
            return _split(_DECORATION.sub("", cell.lower()).strip(), form)
    except (ValueError, OverflowError, re.error):
        return None
    return day.year, day.month, day.day


def _split(text: str, order: str) -> _Parts | None:
    """Find the year, month and day; ``order`` is followed where the spelling leaves a choice."""
    if quarter := _QUARTER.fullmatch(text):
        year, number = quarter["year"] or quarter["last"], quarter["quarter"] or quarter["first"]
        return int(year), 3 * int(number), None
    tokens = _TOKEN.findall(text)
    if text.isdigit() and len(text) in (6, 8):
        cuts = (4, 6) if order == "ymd" or len(text) == 6 else (2, 4)
        tokens = [t for t in (text[: cuts[0]], text[cuts[0] : cuts[1]], text[cuts[1] :]) if t]
    if text.isdigit() and len(text) == 4:
        return int(text), 12, None
    if len(tokens) not in (2, 3) or not text[0].isalnum():
        return None
    named = next((place for place, token in enumerate(tokens) if token in _MONTHS), None)
    if len(tokens) == 2:
        order = "ym" if len(tokens[0]) == 4 and named != 0 else "ym" if named == 1 else "my"
    elif named == 0:
        order = "mdy"
    elif len(tokens[0]) == 4:
        order = "ymd"
    elif named == 1 and order == "mdy":
        order = "dmy"
    field = dict(zip(order, tokens, strict=True))
    short_year_allowed = len(tokens) == 3 or named is not None
    if len(field["y"]) != 4 and not (len(field["y"]) == 2 and short_year_allowed):
        return None
    month = _MONTHS.get(field["m"]) or int(field["m"])
    return int(field["y"]), month, int(field["d"]) if "d" in field else None


def _day(parts: _Parts | None) -> dt.date | None:
    if parts is None:
        return None
    year, month, day = parts
    year += 2000 if year < 100 else 0
    if year not in _YEARS or not 1 <= month <= 12:
        return None
    last = calendar.monthrange(year, month)[1]
    day = last if day is None else day
    return dt.date(year, month, day) if 1 <= day <= last else None


def _full_years(short: set[int]) -> dict[int, int]:
    """Cut the circle of two-digit years at its widest gap."""
    if not short:
        return {}
    last = max(sorted(short), key=lambda year: min((other - year - 1) % 100 for other in short))
    horizon = dt.date.today().year + 5
    end = horizon - (horizon - last) % 100
    return {year: end - (last - year) % 100 for year in short}


def _are_month_starts(days: list[dt.date | None]) -> bool:
    return len(days) > 12 and all(day and day.day == 1 for day in days)
