"""A user's own table of returns, wide (a column per asset) or long (date, asset, return)."""

from __future__ import annotations

from itertools import chain

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .dates import DATE_NAMES, is_date, parse_dates
from .limits import check_shape
from .numbers import is_number
from .tables import TextTable

_ASSET_NAMES = (
    *("asset", "permno", "ticker", "symbol", "portfolio", "factor", "variable", "series"),
    *("name", "id", "isin", "cusip", "gvkey", "stock", "fund"),
)
_RETURN_NAMES = ("return", "returns", "ret", "excess return", "ret_exc", "exret", "mthret", "value")
# The codes with which CRSP says why a return is missing.
_CRSP_LETTERS, _CRSP_CODES = tuple("ABCDE"), (-44, -55, -66, -77, -88, -99)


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
    text = pd.Index(others).difference(numeric, sort=False).tolist()
    asset = table.find(*_ASSET_NAMES) or (text[0] if len(text) == 1 else None)
    notes = list(table.notes)
    # Names must recur too, or one repeated date would turn a column called Stock into names.
    if asset and dates.has_duplicates and 2 * table.cells[asset].nunique() <= len(dates):
        value = _value_column(table, [column for column in numeric if column != asset])
        frame = _widen(table, dates, asset, value)
        signed = list(frame) if table.has_percent_signs(value) else []
        notes.append(f"{table.name}: a long table, with assets in {asset} and returns in {value}.")
        return frame, signed, notes
    if not numeric:
        raise InputError(f"{table.name} has dates but no column of numbers. Add the returns.")
    if text:
        notes.append(f"{table.name}: left out the columns that are not numbers: {listing(text)}.")
    frame = table.frame(numeric).set_axis(dates)
    return frame, [column for column in numeric if table.has_percent_signs(column)], notes


def _dates(table: TextTable, date_format: str | None) -> tuple[pd.DatetimeIndex, list[str]]:
    """The date of each row, and the columns that are about dates and so are not returns."""
    cells = table.cells
    named = [column for name in DATE_NAMES if (column := table.find(name))]
    year, month, day = (table.find(name) for name in ("year", "month", "day"))
    if year and month and set(named) <= {year, month, day} and not is_date(_first(table, month)[0]):
        parts = [cells[column].astype(str) for column in (year, month, day) if column]
        joined = parts[0].str.cat(parts[1:], sep="-")
        return parse_dates(joined, name=table.name, date_format=date_format), named

    def is_dated(column: str) -> bool:
        return bool(np.mean(list(map(is_date, _first(table, column)))) > 0.5)

    labelled = [column for column in cells.columns[:1] if date_format or not _is_values(table)]
    column = next(chain(filter(is_dated, named), named, filter(is_dated, cells), labelled), None)
    if column is None:
        raise InputError(
            f"{table.name} has no column of dates. Give it a row per date, with the dates in a "
            "column called date."
        )
    return table.dates(column, date_format=date_format), [column, *named]


def _first(table: TextTable, column: str) -> list[str]:
    return list(map(str, table.cells[column].array[:9]))


def _is_values(table: TextTable) -> bool:
    """Whether the first column holds fractions, which no one means as dates."""
    return any(
        is_number(cell) and not cell.isdigit() for cell in _first(table, table.cells.columns[0])
    )


def _numbers_the_rows(table: TextTable, column: str) -> bool:
    """Whether a column is a row counter, such as pandas and R save by default."""
    cells = table.cells[column]
    if not str(cells.array[0]).isdecimal() or not cells.str.fullmatch("[0-9]{1,9}").all():
        return False
    steps = np.diff(table.numbers(column))
    return bool((steps == 1).all() or (column == "column 1" and steps.all()))


def _value_column(table: TextTable, numeric: list[str]) -> str:
    value = numeric[0] if len(numeric) == 1 else table.find(*_RETURN_NAMES)
    if value is None:
        raise InputError(
            f"{table.name} repeats its dates, as a long table does, but it is not clear which "
            f"column holds the returns ({listing(numeric) or 'none has numbers'}). Call it return."
        )
    return value


def _widen(table: TextTable, dates: pd.DatetimeIndex, asset: str, value: str) -> pd.DataFrame:
    lines = table.cells.index
    rows, days = pd.factorize(dates, sort=True)
    named = table.labels(asset, within=rows).array
    columns, assets = named.codes, pd.Index(named.categories.tolist())
    if columns.min() < 0:
        line = lines[columns.argmin()]
        raise InputError(f"{table.name}, line {line} has no {asset}. Name the asset on every row.")
    check_shape(len(days), len(assets), f"{table.name}, with a column per asset,")
    taken = np.zeros((len(days), len(assets)), bool)
    taken[rows, columns] = True
    if np.count_nonzero(taken) < len(rows):
        place = pd.Index(rows * len(assets) + columns).duplicated().argmax()
        raise InputError(
            f"{table.name}, line {lines[place]} repeats {assets[columns[place]]} on "
            f"{dates[place]:%Y-%m-%d}. Keep one return per asset and date."
        )
    crsp = asset == table.find("permno")
    values = table.numbers(value, missing=_CRSP_LETTERS if crsp else ())
    wide = np.full(taken.shape, np.nan)
    wide[rows, columns] = values.mask(values.isin(_CRSP_CODES)) if crsp else values
    return pd.DataFrame(wide, days.rename("date"), assets, copy=False)
