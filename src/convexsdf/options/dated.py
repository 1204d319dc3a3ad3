"""Closes, rates and states, looked up as of a date and never after it."""

from __future__ import annotations

import numbers
import os
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.dates import DATE_NAMES
from ..data.series import read_series
from ..data.tables import find_label
from ..data.units import HIGHEST_RATE
from ..errors import InputError
from ..inputs import listing
from .schema import as_dates, as_frame

_DAY = np.timedelta64(1, "D")


def as_dated(data: Any, name: str) -> pd.DataFrame:
    """Columns of numbers on sorted, distinct dates, from a file, a series or a frame."""
    if isinstance(data, str | os.PathLike):
        data = read_series(data)
    if isinstance(data, pd.Series):
        data = data.to_frame(data.name or name.removesuffix("s"))
    if isinstance(data, pd.DataFrame) and data.index.dtype.kind not in "iu":
        data = data.rename_axis(data.index.name or "date")
    frame = as_frame(data, name).rename(columns=str)
    stamped = frame.select_dtypes(["datetime", "datetimetz"]).columns
    column = stamped[0] if len(stamped) == 1 else find_label(frame.columns, *DATE_NAMES)
    values = frame.select_dtypes(["number", "bool"]).drop(columns=[column], errors="ignore")
    if column is None or values.empty:
        raise InputError(
            f"{name} needs numbers, and dates in its index or in a column called date."
        )
    dated = values.astype(float).assign(date=as_dates(frame[column], name)).drop_duplicates()
    dated = dated.set_index("date").sort_index()
    if dated.index.has_duplicates:
        raise InputError(
            f"{name} has different values for {listing(dated.index[dated.index.duplicated()])}. "
            "Keep one row per date."
        )
    dated.attrs = dict(frame.attrs)
    return dated.where(np.isfinite(dated))


def one_column(frame: pd.DataFrame, name: str, *spellings: str) -> pd.Series:
    """The known values of the only column, or of the one with the first of these names."""
    column = frame.columns[0] if frame.shape[1] == 1 else find_label(frame.columns, *spellings)
    if column is None:
        raise InputError(
            f"{name} has the columns {listing(frame.columns)}. Keep one, or call it {spellings[0]}."
        )
    if frame[column].isna().all():
        raise InputError(f"{name} has no values in {column}. Check that it is the right data.")
    return frame[column].dropna()


def latest(series: pd.Series, dates: Any) -> Array:
    """The last value on or before each date; NaN if it is two periods, and a week, too old."""
    series = series.dropna()
    known, wanted = series.index.to_numpy(), np.asarray(dates)
    if not len(known):
        return np.full(len(wanted), np.nan)
    place = np.searchsorted(known, wanted, side="right") - 1
    period = np.median(np.diff(known)) if len(known) > 1 else _DAY
    fresh = (place >= 0) & (wanted - known[place] <= max(2 * period, 7 * _DAY))
    return np.where(fresh, series.to_numpy()[place], np.nan)


def last_session(expiries: Any) -> Array:
    """The last weekday on or before each expiry. Until 2015, index options expired on Saturdays."""
    return np.busday_offset(np.asarray(expiries, "datetime64[D]"), 0, roll="backward")


def settlements(closes: pd.Series, expiries: Any) -> tuple[Array, Array]:
    """The close at each expiry, and whether it is the previous weekday's, as on Good Friday.

    A close that is any older, or is the last on file, says nothing about the expiry: it is NaN.
    """
    known, sessions = np.asarray(closes.index, "datetime64[D]"), last_session(expiries)
    place = np.searchsorted(known, sessions, side="right") - 1
    missed = np.busday_count(known[place], sessions)
    holiday = (place >= 0) & (missed == 1) & (place < len(known) - 1)
    found = ((place >= 0) & (missed == 0)) | holiday
    return np.where(found, closes.to_numpy()[place], np.nan), holiday


def discounts(rates: Any, dates: Any, expiries: Any) -> Array:
    """``exp(-rate * days / 365)`` at each date's latest rate. A number is a constant rate."""
    if rates is None or isinstance(rates, numbers.Real):
        every = rate = np.full(len(dates), rates or 0.0)
    else:
        every = one_column(as_dated(rates, "rates"), "rates", "rate")
        rate = latest(every, dates)
    # All of them count: in years of low rates, percent would pass for decimals.
    if (np.abs(every) > HIGHEST_RATE).any():
        raise InputError(
            f"rates reach {np.abs(every).max():g}, which looks like percent. Divide them by "
            "100 (--rate-units percent)."
        )
    return np.exp(-rate * ((np.asarray(expiries) - np.asarray(dates)) / _DAY) / 365)
