"""Where the header and the data are in a grid, among titles, comments, totals and footnotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .dates import DATE_NAMES, is_date
from .grid import Grid
from .names import distinct_names, find_label, tidy_name
from .numbers import is_missing, is_number
from .text import Row

_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
_ROWS_AT_EACH_END = 30


def find_table(grid: Grid, name: str) -> tuple[list[Row], Row, Grid, pd.Index]:
    """The rows above the header, the header, the data, and the lines skipped below the header.

    Only the two ends of a long file are studied. Between them every row is data, except comments
    and repeats of the header.
    """
    count, reach = len(grid.lines), _ROWS_AT_EACH_END
    while True:
        head, tail = grid.rows(0, reach), grid.rows(max(reach, count - reach), count)
        if count <= 2 * reach or (_mostly_data(head) and _mostly_data(tail)):
            break
        reach *= 8
    rows = head + tail
    key = _key_column(rows, name)
    start = _header_position(rows, key, name)
    header = rows[start]
    aside = grid.equal_to(header.cells) | pc.starts_with(grid.columns[0], "# ").to_numpy()
    aside[grid.lines.searchsorted([row.line for row in _aside(rows[start + 1 :], key)])] = True
    below = np.arange(count) > grid.lines.searchsorted(header.line)
    return rows[:start], header, grid.where(below & ~aside), grid.lines[below & aside]


def tabulate(header: Row, body: Grid, name: str) -> pd.DataFrame:
    """Put rows under their header, dropping the columns that have neither a name nor a value."""
    if body.lines.empty:
        raise InputError(f"{name} has no data below its header on line {header.line}.")
    names = [tidy_name(cell.removeprefix("# ")) for cell in header.cells]
    columns = list(body.columns)
    while len(columns) > len(names) and not _filled(columns[-1]).any():
        columns.pop()
    one_short = len(columns) == len(names) + 1 and _filled(columns[-1]).all()
    if one_short and not is_number(columns[0][0].as_py()) and not find_label(names, *DATE_NAMES):
        names.insert(0, "")  # R, and tables aligned by spaces, leave the row labels unnamed.
    if len(columns) > len(names):
        place = min(int(f.argmax()) for f in map(_filled, columns[len(names) :]) if f.any())
        (row,) = body.rows(place, place + 1)
        raise InputError(
            f"{name}, line {row.line} has {len(row.cells)} cells but the header on line "
            f"{header.line} has {len(names)}. Name every column, and put quotation marks "
            "around any cell that contains the separator."
        )
    cells = {
        label: pd.arrays.ArrowExtensionArray(column)
        for label, given, column in zip(column_labels(names), names, columns, strict=False)
        if given or _filled(column).any()
    }
    return pd.DataFrame(cells, body.lines, copy=False)


def column_labels(names: Iterable[str]) -> list[str]:
    """A distinct label for each column, named or not."""
    return distinct_names(label or f"column {place}" for place, label in enumerate(names, 1))


def _filled(column: pa.ChunkedArray) -> np.ndarray:
    return pc.not_equal(column, "").to_numpy()


def _mostly_data(rows: list[Row]) -> bool:
    data = [row for row in rows if any(_has_value(row, j) for j in range(len(row.cells)))]
    return 2 * len(data) > len(rows)


def _has_value(row: Row, column: int) -> bool:
    return column < len(row.cells) and (is_number(row.cells[column]) or is_date(row.cells[column]))


def _key_column(rows: list[Row], name: str) -> int:
    """The first column that usually holds a number or a date. It tells data from other rows."""
    counts: Counter[int] = Counter()
    for column in range(20):
        counts[column] = sum(_has_value(row, column) for row in rows)
        if counts[column] > len(rows) / 2:
            break
    if not counts.total():
        raise InputError(f"{name} holds no table of numbers. Save the data as CSV, with a header.")
    most = max(counts.values())
    return min(column for column, count in counts.items() if count > most / 2)


def _header_position(rows: list[Row], key: int, name: str) -> int:
    """Of the rows above the data, the one with most names; titles and units have few."""
    least = min(2, max(len(row.cells) for row in rows))
    data = (i for i, row in enumerate(rows) if _has_value(row, key) and len(row.cells) >= least)
    first = next(data, 0)
    if first == 0:
        raise InputError(f"{name} has no header. Add a first row that names the columns.")

    def merit(position: int) -> tuple[int, int, int]:
        cells = rows[position].cells
        words = sum(not (is_number(cell) or is_missing(cell)) for cell in cells)
        return len(set(cells)), words, position

    uncommented = [i for i in range(first) if not rows[i].cells[0].startswith("# ")]
    return max(uncommented or range(first), key=merit)


def _aside(rows: list[Row], key: int) -> list[Row]:
    """The rows around the data that are not data: units, comments, totals and footnotes."""
    first = next((i for i, row in enumerate(rows) if _has_value(row, key)), 0)
    last = next((i for i in reversed(range(len(rows))) if _has_value(rows[i], key)), 0)
    skipped = []
    for position, row in enumerate(rows):
        lead = next(cell for cell in row.cells if cell)
        if first <= position <= last:
            aside = False
        elif position > last and key < len(row.cells) and not is_missing(row.cells[key]):
            aside = True
        else:
            aside = not any(_has_value(row, column) for column in range(len(row.cells)))
        if aside or lead.startswith("# ") or (position >= last and _TOTALS.fullmatch(lead)):
            skipped.append(row)
    return skipped
