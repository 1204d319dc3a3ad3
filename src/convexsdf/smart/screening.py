"""Checks that returns are returns, and that two series stand on the same dates."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.dates import is_date, parse_dates
from ..data.frequency import find_frequency
from ..data.marks import marked_kind
from ..data.units import risk_free_column
from ..errors import InputError
from ..inputs import Table, listing

_PERIODS = {"monthly": "M", "quarterly": "Q", "annual": "Y"}
# No risky return stays positive this long, and no riskless one is this large as a decimal.
_STREAK, _PRICE = 24, 0.5


def refuse_prices(table: Table) -> None:
    """Refuse columns that are always positive and typically large: prices or gross returns."""
    values = table.values
    if len(values) < 6 or not (suspect := values[:_STREAK].min(axis=0) > 0).any():
        return
    suspect &= (values.min(axis=0) > 0) & (np.median(values, axis=0) > _PRICE)
    if suspect.any() and (len(values) >= _STREAK or (suspect.all() and values.size >= _STREAK)):
        raise InputError(
            f"{table.name} seems to hold prices or gross returns in "
            f"{listing(table.column_labels('column ')[suspect])}: every value is positive, and "
            f"{np.median(values[:, suspect]):.4g} is typical. Convert prices with pct_change(), "
            "then subtract the risk-free rate. For other payoffs, use minimum_dispersion."
        )


def refuse_total_returns(data: Any, name: str) -> None:
    """Refuse a frame that `read_returns` marked as holding total returns."""
    if isinstance(data, pd.DataFrame | pd.Series) and marked_kind(data) == "total":
        raise InputError(
            f"{name} was read as total returns, but an SDF prices excess returns. Pass risk_free= "
            "to cs.read_returns or, if you have subtracted the rate yourself, set "
            f'{name}.attrs["returns"] = "excess".'
        )


def refuse_risk_free_rate(table: Table) -> None:
    """Refuse the column RF of a factor file, which an SDF would be distorted to price at zero."""
    if table.columns is None:
        return
    # A rate hardly ever changes sign, which tells it from a stock that has the ticker RF.
    steady = np.diff(table.values[:_STREAK] < 0, axis=0).mean(axis=0) < 0.2
    if not steady.any():
        return
    if rate := risk_free_column(pd.DataFrame(columns=table.columns[steady].map(str))):
        raise InputError(
            f"{table.name} has the column {rate}. The risk-free rate is not an excess return, and "
            f"is priced anyway. Use .drop(columns={rate!r}), or load the files with "
            "cs.load_returns."
        )


def refuse_repeated_dates(table: Table) -> None:
    """Refuse a date that occurs twice, which would count twice."""
    index = table.index
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) and not index.is_unique:
        raise InputError(
            f"{table.name} repeats the dates {listing(index[index.duplicated()].unique())}. Keep "
            "each date once or, for a resample, pass rows without dates."
        )


def refuse_other_units(new: Table, fitted: Table) -> None:
    """Refuse returns in percent for weights that were fitted to decimals, and the reverse."""
    if new.values.size < 12 or len(new.values) < 3 or not fitted.values.size:
        return
    now, before = (float(np.median(np.abs(t.values[-200:]))) for t in (new, fitted))
    if now and before and not 1 / 25 < now / before < 25:
        raise InputError(
            f"{new.name} are typically of size {now:.2g}, but were {before:.2g} in the fit. Use "
            "the same units (percent or decimals) in both."
        )


def on_dates_of(table: Table, other: Table) -> Table:
    """The rows that go with those of ``other``, whichever day stamps a month, quarter or year."""
    if table.index is None or other.index is None or table.index.equals(other.index):
        return table.with_rows_of(other)
    own, wanted = _dates(table.index), _dates(other.index)
    if own is None or wanted is None:
        return table.with_rows_of(other)
    have, want = _frequency(own), _frequency(wanted)
    if have != want and have and want:
        raise InputError(
            f"{other.name} is {want} but {table.name} is {have}. Compound the more frequent one "
            "over the other's periods or, to use only some periods, select them in both."
        )
    if have in _PERIODS:
        own, wanted = (dates.tz_localize(None).to_period(_PERIODS[have]) for dates in (own, wanted))
    aligned = replace(table, index=own).with_rows_of(replace(other, index=wanted))
    return replace(aligned, index=other.index)


def time_order(index: pd.Index | None) -> Array | None:
    """The permutation that sorts dates; None if they are sorted, or the labels tell no time."""
    keys = index if index is None or index.dtype.kind in "iuf" else _dates(index)
    if keys is None and index is not None:
        keys = _written_dates(index)
    return None if keys is None or keys.is_monotonic_increasing else keys.argsort(kind="stable")


def periods_a_year(index: pd.Index | None) -> int | None:
    """How many of these dates make a year, if that can be told."""
    dates = None if index is None else _dates(index)
    counts: Any = {"daily": 252, "weekly": 52, "monthly": 12, "quarterly": 4, "annual": 1}
    return None if dates is None else counts.get(_frequency(dates))


def _dates(index: pd.Index) -> pd.DatetimeIndex | None:
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if index.inferred_type not in ("datetime64", "datetime", "date", "string"):
        return None
    dates = pd.to_datetime(index, format="ISO8601", errors="coerce")
    return None if dates.hasnans else dates


def _written_dates(index: pd.Index) -> pd.DatetimeIndex | None:
    """Text such as 01/31/2000, which downloads often list with the latest date first."""
    if index.inferred_type != "string" or index.hasnans or not all(map(is_date, index)):
        return None
    try:
        return parse_dates(pd.Series(index), name="returns")
    except InputError:
        raise InputError(
            f"The order in time of the dates {listing(index, 3)} cannot be told from their text. "
            "Convert them with pd.to_datetime(..., format=...)."
        ) from None


def _frequency(dates: pd.DatetimeIndex) -> str | None:
    found = find_frequency(dates.sort_values()) if len(dates) > 2 else None
    return None if found == "irregular" else found
