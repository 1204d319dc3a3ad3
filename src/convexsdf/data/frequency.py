"""How often a series is observed, and one way to stamp each period."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing

# The typical number of days from one date to the next.
_SPACING = {
    "daily": (1, 4),
    "weekly": (5, 10),
    "monthly": (26, 35),
    "quarterly": (85, 95),
    "annual": (355, 375),
}
_MONTHS = {"monthly": 1, "quarterly": 3, "annual": 12}


def periods_per_year(dates: pd.DatetimeIndex) -> float:
    """About how many observations make a year, given sorted dates."""
    spacing = _spacing(dates)
    return 252.0 if spacing == 1 else 365.25 / spacing


def find_frequency(dates: pd.DatetimeIndex) -> str:
    """Whether sorted dates are daily, weekly, monthly, quarterly, annual or irregular."""
    spacing = _spacing(dates)
    names = (name for name, (low, high) in _SPACING.items() if low <= spacing <= high)
    return next(names, "irregular")


def on_calendar(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Sort by date and stamp each month, quarter or year with its last day.

    Files that mark a month by its first day, its last trading day or its last day then agree.
    """
    _refuse_repeats(frame.index, name, "dates")
    if len(frame) < 2:
        raise InputError(f"{name} has {len(frame)} rows of returns. A series needs at least two.")
    frame = frame.sort_index()
    months = _MONTHS.get(find_frequency(frame.index))
    if months is None:
        return frame
    periods = frame.index.to_period("M")
    _refuse_repeats(periods, name, "months")
    if ((periods.month - 1) % months == 0).all() and (frame.index.day <= 7).all():
        periods += months - 1
    return frame.set_axis(periods.end_time.normalize().as_unit("ns").rename("date"))


def window(dates: pd.DatetimeIndex, start: Any, end: Any) -> pd.DatetimeIndex:
    """The dates from ``start`` to ``end``, each a year, month or day that is included whole."""
    by_month = find_frequency(dates) in _MONTHS
    kept = dates
    if start is not None:
        kept = kept[kept >= _period(start, "start").start_time]
    if end is not None:
        last = _period(end, "end").end_time
        kept = kept[kept <= (last.to_period("M").end_time if by_month else last)]
    return kept


def span(dates: pd.DatetimeIndex) -> str:
    """The first and last of sorted dates, in words.

    >>> span(pd.to_datetime(["1963-07-31", "2018-06-30"]))
    '1963-07 to 2018-06'
    """
    ends = dates[[0, -1]].strftime("%Y-%m" if dates.is_month_end.all() else "%Y-%m-%d")
    return " to ".join(ends.unique())


def _spacing(dates: pd.DatetimeIndex) -> float:
    return float(np.quantile((dates[1:] - dates[:-1]).days, 0.5, method="lower"))


def _period(value: Any, name: str) -> pd.Period:
    parts = re.fullmatch(r"(\d{4})(?:[-/]?(\d\d?)(?:[-/]?(\d\d?))?)?(?:[ T].*)?", str(value))
    try:
        if parts:
            return pd.Period("-".join(part.zfill(2) for part in parts.groups() if part))
    except ValueError:
        pass
    raise InputError(f"{name} must be written as 1963, 1963-07 or 1963-07-31, not {value!r}.")


def _refuse_repeats(labels: pd.Index, name: str, noun: str) -> None:
    if labels.has_duplicates:
        raise InputError(
            f"{name} has duplicate {noun}: {listing(labels[labels.duplicated()].unique())}. Keep "
            "one row for each or, in a long table, name the columns date, asset and return."
        )
