"""A user's own table of returns, wide (a column per asset) or long (date, asset, return)."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .dates import DATE_NAMES, is_date, parse_dates
from .numbers import is_number
from .tables import TextTable, tidy_name

_ASSET_NAMES = (
    *("asset", "permno", "ticker", "symbol", "portfolio", "factor", "variable", "series"),
    *("name", "id", "isin", "cusip", "gvkey", "stock", "fund"),
)
_RETURN_NAMES = ("return", "returns", "ret", "excess return", "ret_exc", "exret", "mthret", "value")


def read_plain(
    table: TextTable, *, date_format: str | None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Lay a table out with a row per date and a column per asset.

    Returns
    -------
    frame : DataFrame
    signed : list of str
        The columns written with percent signs, which are decimals by now.
    notes : list of str
    """
    dates, used = _dates(table, date_format)
    others = [column for column in table.cells if column not in used]
    others = [column for column in others if not _numbers_the_rows(table, column)]
    numeric = [column for column in others if table.is_numeric(column)]
    text = [column for column in others if column not in numeric]
    asset = table.find(*_ASSET_NAMES) or (text[0] if len(text) == 1 else None)
    notes = list(table.notes)
    # Names must recur too, or one repeated date would turn a column called Stock into names.
    if asset and dates.has_duplicates and 2 * table.cells[asset].nunique() <= len(dates):
        value = _value_column(table, [column for column in numeric if column != asset])
        frame = _widen(table, dates, asset, value)
        signed = list(frame) if _has_percent_signs(table, value) else []
        notes.append(f"{table.name}: a long table, with assets in {asset} and returns in {value}.")
        return frame, signed, notes
    if not numeric:
        raise InputError(f"{table.name} has dates but no column of numbers. Add the returns.")
    if text:
        notes.append(f"{table.name}: left out the columns that are not numbers: {listing(text)}.")
    frame = pd.DataFrame({column: table.numbers(column) for column in numeric}).set_axis(dates)
    return frame, [column for column in numeric if _has_percent_signs(table, column)], notes


def _dates(table: TextTable, date_format: str | None) -> tuple[pd.DatetimeIndex, list[str]]:
    """The date of each row, and the columns that are about dates and so are not returns."""
    cells = table.cells
    named = [column for name in DATE_NAMES if (column := table.find(name))]
    year, month, day = (table.find(name) for name in ("year", "month", "day"))
    if year and month and set(named) <= {year, month, day} and not is_date(cells[month].iloc[0]):
        joined = cells[year] + "-" + cells[month] + ("-" + cells[day] if day else "")
        return parse_dates(joined, name=table.name, date_format=date_format), named
    dated = [column for column in cells if np.mean(cells[column].head(9).map(is_date)) > 0.5]
    labelled = [column for column in cells.columns[:1] if date_format or not _is_values(table)]
    column = next(iter([c for c in named if c in dated] or named or dated or labelled), None)
    if column is None:
        raise InputError(
            f"{table.name} has no column of dates. Give it a row per date, with the dates in a "
            "column called date."
        )
    return table.dates(column, date_format=date_format), [column, *named]


def _is_values(table: TextTable) -> bool:
    """Whether the first column holds fractions, which no one means as dates."""
    return any(is_number(cell) and not cell.isdigit() for cell in table.cells.iloc[:9, 0])


def _numbers_the_rows(table: TextTable, column: str) -> bool:
    """Whether a column is a row counter, such as pandas and R save by default."""
    cells = table.cells[column].tolist()
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = np.diff([int(cell) for cell in cells])
    return bool((steps == 1).all() or (column == "column 1" and steps.all()))


def _has_percent_signs(table: TextTable, column: str) -> bool:
    return any("%" in cell for cell in table.cells[column].tolist())


def _value_column(table: TextTable, numeric: list[str]) -> str:
    value = numeric[0] if len(numeric) == 1 else table.find(*_RETURN_NAMES)
    if value is None:
        raise InputError(
            f"{table.name} repeats its dates, as a long table does, but it is not clear which "
            f"column holds the returns ({listing(numeric) or 'none has numbers'}). Call it return."
        )
    return value


def _widen(table: TextTable, dates: pd.DatetimeIndex, asset: str, value: str) -> pd.DataFrame:
    assets = table.cells[asset].map(tidy_name)
    if (assets == "").any():
        line = (assets == "").idxmax()
        raise InputError(f"{table.name}, line {line} has no {asset}. Name the asset on every row.")
    keys = pd.MultiIndex.from_arrays([dates, assets])
    if keys.has_duplicates:
        place = keys.duplicated().argmax()
        raise InputError(
            f"{table.name}, line {assets.index[place]} repeats {assets.iloc[place]} on "
            f"{dates[place]:%Y-%m-%d}. Keep one return per asset and date."
        )
    wide = table.numbers(value).set_axis(keys).unstack()
    return wide[assets.unique()].set_axis(list(assets.unique()), axis=1)
