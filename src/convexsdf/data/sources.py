"""One file or data frame of returns, with what is known about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import as_choice, listing
from .french import FrenchTable
from .frequency import find_frequency, on_calendar
from .marks import marked_kind
from .plain import read_plain
from .tables import TextTable, read_table
from .text import FilePath, option
from .units import UNITS, find_units, looks_decimal, refuse_prices, without_missing_codes


@dataclass(frozen=True)
class Reading:
    """How to read a file: the options of `read_returns`, and two that follow from its role.

    Attributes
    ----------
    annual : bool
        Prefer the annual table of a French file, to match annual returns.
    units_setting : str
        What the user calls ``units`` for this file, for messages.
    """

    table: str | None = None
    units: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    annual: bool = False
    units_setting: str = "units"

    def __post_init__(self) -> None:
        if self.units is not None:
            as_choice(self.units, self.units_setting, UNITS)

    def beside(self, returns: Source, *, units: str | None, setting: str) -> Reading:
        """How to read the factors or rates that go with ``returns``. They have their own units."""
        annual = returns.frequency == "annual"
        return replace(self, table=None, units=units, units_setting=setting, annual=annual)


@dataclass(frozen=True, eq=False)
class Source:
    """Decimal returns on sorted, distinct dates, with NaN for gaps.

    Attributes
    ----------
    kind : {"total", "excess", "unstated"} or None
        None for a French table of something other than returns, which is left as written.
    table : str or None
        The title of a French table.
    """

    name: str
    frame: pd.DataFrame
    kind: str | None
    notes: tuple[str, ...] = ()
    table: str | None = None

    @property
    def frequency(self) -> str:
        """Daily, weekly, monthly, quarterly, annual or irregular."""
        return find_frequency(self.frame.index)


def read_source(source: FilePath | pd.DataFrame | pd.Series, reading: Reading, role: str) -> Source:
    """Read a file, or take in a frame of decimal returns, which messages call ``role``."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(source, role)
    if hasattr(source, "to_pandas"):  # polars or Arrow
        return _from_frame(source.to_pandas(date_as_object=False), role)
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise InputError(f"{role} must be a path or a data frame, not a {type(source).__name__}.")
    table = read_table(
        source,
        decimal=reading.decimal,
        encoding=reading.encoding,
        table=reading.table,
        annual=reading.annual,
    )
    return (
        _from_french(table, table.french, reading) if table.french else _from_plain(table, reading)
    )


def _from_french(cells: TextTable, table: FrenchTable, reading: Reading) -> Source:
    name = cells.name
    date, *columns = cells.cells.columns
    remarks = [column for column in columns if not cells.is_numeric(column)]
    frame = cells.frame([column for column in columns if column not in remarks])
    notes = [f"{name}: left out the columns that are not numbers: {listing(remarks)}."] * bool(
        remarks
    )
    # A date_format is meant for the user's own files, which may be read along with this one.
    frame = on_calendar(without_missing_codes(frame).set_axis(cells.dates(date)), name)
    if not table.holds_returns:
        note = f'{name}: the table "{table.title}" holds no returns and is left as written.'
        return Source(name, frame, None, (note, *notes), table.title)
    units = reading.units if looks_decimal(frame) else "percent"
    if units is None:
        raise InputError(
            f"{name} is laid out as a French library file, which is in percent, but its numbers "
            f"are as small as decimals. Pass {option(reading.units_setting, 'decimal')} if they "
            f"were converted, or {option(reading.units_setting, 'percent')}."
        )
    note = f'{name}: French library file, table "{table.title}", in {units}.'
    kind = "excess" if table.holds_factors else "total"
    decimals = frame / 100 if units == "percent" else frame
    return Source(name, decimals, kind, (note, *notes), table.title)


def _from_plain(table: TextTable, reading: Reading) -> Source:
    name = table.name
    written, signed, notes = read_plain(table, date_format=reading.date_format)
    frame = without_missing_codes(written)
    if coded := np.isnan(frame.to_numpy()).sum() - np.isnan(written.to_numpy()).sum():
        notes.append(f"{name}: took {coded} values such as -99.99 or -999 as missing.")
    frame = on_calendar(frame, name)
    bare = frame.drop(columns=signed)
    if signed and not bare.fillna(0).to_numpy().any():
        notes.append(f"{name}: read as percent, by its percent signs.")
        return Source(name, frame, "unstated", tuple(notes))
    refuse_prices(bare, name, level=5 if reading.units == "percent" else 0.5)
    units = reading.units or find_units(bare, name, setting=reading.units_setting)
    reason = "as asked" if reading.units else "judging by the size of the numbers"
    notes.append(f"{name}: read as {units}, {reason}.")
    if units == "percent":
        frame = frame / np.where(frame.columns.isin(signed), 1, 100)
    return Source(name, frame, "unstated", tuple(notes))


def _from_frame(data: Any, role: str) -> Source:
    name = data.attrs.get("source", role)
    frame = pd.DataFrame(data).rename(columns=str)
    dated = [column for column, dtype in frame.dtypes.items() if dtype.kind == "M"]
    frame = (
        frame.set_index(dated[0]) if len(dated) == 1 and frame.index.dtype.kind == "i" else frame
    )
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    if not isinstance(index, pd.DatetimeIndex) or index.hasnans:
        raise InputError(f"{name} must have a date in its index for every row. Use set_index.")
    if frame.columns.has_duplicates or any(dtype.kind not in "fiu" for dtype in frame.dtypes):
        raise InputError(f"{name} must have columns of numbers, each with its own name.")
    dates = index.tz_localize(None).normalize().as_unit("ns").rename("date")
    frame = on_calendar(frame.astype(float).set_axis(dates), name)
    frame.attrs = {}
    kind = marked_kind(data)
    if kind is not None:
        refuse_prices(frame, name)
    return Source(name, frame, kind, tuple(data.attrs.get("notes", ())), data.attrs.get("table"))
