"""One file of option quotes as a data frame."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..inputs import as_choice, as_number, listing
from .dates import parse_dates
from .layouts import LAYOUTS, NAMES, SIDED, SIDES, Layout
from .tables import TextTable, read_table
from .text import FilePath, option

_TYPES = {"c": "C", "call": "C", "calls": "C", "p": "P", "put": "P", "puts": "P"}
# The Options Clearing Corporation's symbol: root, expiry, type, and the strike in thousandths.
_SYMBOL = r"^(?P<root>[A-Z]+\d?) *(?P<expiry>\d{6})(?P<type>[CP])\d+$"
_TEXT = ("underlying", "root", "symbol", "exercise_style")
_FIRST = ("date", "expiry", "type", "strike", "bid", "ask", "mid")


def read_options(
    path: FilePath,
    *,
    layout: str | None = None,
    columns: Mapping[str, str] | None = None,
    date: Any = None,
    strike_unit: float | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read option quotes from a plain table or a vendor's file. No quote is filtered out here.

    Parameters
    ----------
    path : path
        Delimited text, or a zip archive that holds only it.
    layout : str, optional
        ``"optionmetrics"``, ``"cboe-datashop"``, ``"cboe-table"``, ``"deltaneutral"``, ``"yahoo"``,
        ``"optionsdx"`` or ``"plain"``. By default the header decides.
    columns : mapping, optional
        Field to the file's column, as in ``{"expiry": "Maturity", "mid": "Price"}``. Where a row
        holds a call and a put, the fields are ``call_bid``, ``put_bid`` and so on. Any other key
        adds a column of numbers under that name.
    date : date, optional
        The quote date, for a file that has no column of them.
    strike_unit : float, optional
        What to divide the strikes by: 1000 for OptionMetrics and otherwise 1, by default.
    date_format, decimal, encoding : str, optional
        As for `read_returns`.

    Returns
    -------
    DataFrame
        A row per quote: date, expiry, type (C or P), strike and mid, and where the file has them
        bid, ask, volume, open_interest, implied_volatility, forward, root and underlying.
        ``attrs["layout"]`` names the layout and ``attrs["notes"]`` lists what was assumed.
    """
    table = read_table(path, decimal=decimal, encoding=encoding)
    known = (name for name, item in LAYOUTS.items() if all(map(table.find, item.signature)))
    layout = next(known) if layout is None else as_choice(layout, "layout", LAYOUTS)
    vendor = LAYOUTS[layout]
    places = _places(table, vendor, columns or {})
    date_format = date_format or vendor.date_format
    frame = pd.concat([_side(table, fields, side, date_format) for side, fields in places.items()])
    notes = [f"{table.name}: read as the {layout} layout.", *table.notes]
    if "date" not in frame:
        frame["date"] = _quote_date(table, vendor, frame, date, notes)
    elif date is not None:
        raise InputError(f"{table.name} has its own quote dates. Leave out the date option.")
    if "mid" not in frame and "bid" in frame and "ask" in frame:
        frame["mid"] = (frame["bid"] + frame["ask"]) / 2
    if absent := [name for name in ("expiry", "type", "strike", "mid") if name not in frame]:
        fields = listing(absent).replace("mid", "mid (or bid and ask)")
        raise InputError(
            f"{table.name} has no column for {fields}. Its columns are "
            f"{listing(table.cells.columns, 30)}. Name the right one, as in "
            f'columns={{"{absent[0]}": "NAME"}} (--column {absent[0]}=NAME).'
        )
    unit = vendor.strike_unit if strike_unit is None else strike_unit
    frame["strike"] /= as_number(unit, "strike_unit", low=0, strict=True)
    if unit != 1:
        notes.append(f"{table.name}: strikes were divided by {unit:g}.")
    frame = frame.drop(columns=["symbol", "last_trade"], errors="ignore").sort_index(kind="stable")
    order = [name for name in _FIRST if name in frame]
    frame = frame[order + [name for name in frame if name not in order]].reset_index(drop=True)
    frame.attrs = {"source": table.name, "layout": layout, "notes": tuple(notes)}
    del table
    pa.default_memory_pool().release_unused()  # the text's memory, which NumPy could not reuse
    return frame


def stack_quotes(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The quotes of several files as one frame, with the first few of their notes."""
    notes = [note for frame in frames for note in frame.attrs["notes"]]
    if len(frames) > 3:
        notes = [*frames[0].attrs["notes"], f"{len(frames) - 1} more files of quotes were read."]
    stacked = pd.concat(frames, ignore_index=True)
    stacked.attrs = {"notes": tuple(notes)}
    return stacked


def parse_types(cells: pd.Series, name: str) -> pd.Series:
    """C or P for each cell that says call or put.

    >>> parse_types(pd.Series(["Call", "p"]), "quotes").tolist()
    ['C', 'P']
    """
    types = _each_distinct(
        cells, lambda first: first.astype(str).str.strip().str.lower().map(_TYPES)
    )
    if types.isna().any():
        place = types.isna().argmax()
        raise InputError(
            f"{name}, line {cells.index[place]}: {cells.iloc[place]!r} is not an option type. "
            "Write C or call, and P or put."
        )
    return types


def _places(
    table: TextTable, vendor: Layout, given: Mapping[str, str]
) -> dict[str | None, dict[str, str]]:
    """The column of each field: for every row, or for the call and the put that share each row."""
    if absent := [column for column in given.values() if table.find(column) is None]:
        raise InputError(
            f"{table.name} has no column {listing(absent)}. Choose among "
            f"{listing(table.cells.columns, 30)}."
        )
    spellings = dict(NAMES)
    for words in SIDES.values():
        for name in SIDED:
            pairs = [(word, spelling) for word in words for spelling in NAMES[name]]
            spellings[f"{words[0]}_{name}"] = tuple(
                f"{a} {b}" for p in pairs for a, b in (p, p[::-1])
            )
    spellings |= {name: (column,) for name, column in {**vendor.columns, **given}.items()}
    found = {name: column for name, names in spellings.items() if (column := table.find(*names))}
    if "bid" in given and "mid" not in given:
        found.pop("mid", None)
    sides: dict[str | None, dict[str, str]] = {
        side: {
            name.removeprefix(f"{word}_"): found.pop(name)
            for name in list(found)
            if name.startswith(f"{word}_")
        }
        for side, (word, _) in SIDES.items()
    }
    if not all({"bid", "mid"} & set(own) for own in sides.values()):
        return {None: found}
    return {side: found | own for side, own in sides.items()}


def _side(
    table: TextTable, fields: Mapping[str, str], side: str | None, date_format: str | None
) -> pd.DataFrame:
    """Convert the columns, and take from a contract's symbol what they do not say."""
    frame = pd.DataFrame({} if side is None else {"type": side}, table.cells.index)
    for name, column in fields.items():
        if name in ("date", "expiry", "last_trade"):
            frame[name] = _dates(table, column, fields, date_format)
        elif name == "type":
            frame[name] = side or parse_types(table.cells[column], table.name)
        elif name not in _TEXT:
            frame[name] = table.numbers(column)
        elif name != "underlying" or column == table.find("secid") or not table.is_numeric(column):
            frame[name] = table.cells[column]  # a number called underlying is a price, not a name
    if "symbol" in frame:
        parts = _each_distinct(frame["symbol"], lambda first: first.str.extract(_SYMBOL))
        if "root" not in frame:
            frame["root"] = parts["root"].fillna("")
        needed = [name for name in ("expiry", "type") if name not in frame]
        if needed and parts["type"].isna().any():
            line = parts["type"].isna().idxmax()
            raise InputError(
                f"{table.name}, line {line}: {frame['symbol'][line]!r} is not a contract symbol "
                f"such as SPX260320C03400000. Correct it, or add columns for {listing(needed)}."
            )
        parts["expiry"] = pd.to_datetime(parts["expiry"], format="%y%m%d", errors="coerce")
        frame[needed] = parts[needed]
    return frame


def _dates(
    table: TextTable, column: str, fields: Mapping[str, str], date_format: str | None
) -> pd.DatetimeIndex:
    """A column of dates. If it leaves day and month in doubt, the other one may settle it."""
    try:
        return table.dates(column, date_format=date_format)
    except InputError:
        others = [fields[name] for name in ("date", "expiry") if name in fields]
        cells = pd.concat([table.cells[name] for name in (column, *others)])
        return parse_dates(cells, name=table.name, date_format=date_format)[: len(table.cells)]


def _quote_date(
    table: TextTable, vendor: Layout, frame: pd.DataFrame, date: Any, notes: list[str]
) -> pd.Timestamp:
    """The date of a snapshot: as given, from the download's time, or from the latest trade."""
    if date is not None:
        return parse_dates(pd.Series([str(date)], [1]), name="The date option")[0]
    stamp = vendor.downloaded and re.search(vendor.downloaded, " ".join(table.preamble))
    written = f"{stamp['day']} {stamp['time']}" if stamp else ""
    time = pd.to_datetime(written, format="mixed", errors="coerce")
    if stamp and pd.notna(time):
        # Before the opening at 9:30 and at weekends, the table shows the last close.
        day = time - pd.Timedelta(hours=9.5)
        source = f"the last session before its download on {stamp['day']}"
    elif "last_trade" in frame:
        day, source = frame["last_trade"].max(), "the day of its latest trade"
    else:
        raise InputError(
            f"{table.name} has no quote dates. Name their column with "
            'columns={"date": "NAME"} (--column date=NAME), or give the day: '
            f"{option('date', '2024-01-31')}."
        )
    day = pd.offsets.BDay().rollback(day.normalize())
    notes.append(f"{table.name}: the quote date is taken to be {day:%Y-%m-%d}, {source}.")
    return day


def _each_distinct(cells: pd.Series, convert: Callable[[pd.Series], Any]) -> Any:
    """Convert each distinct cell once."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return convert(pd.Series(np.asarray(distinct, dtype=object))).take(codes).set_axis(cells.index)
