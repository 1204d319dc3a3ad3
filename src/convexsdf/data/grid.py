"""Delimited text as a rectangle of cells. Arrow splits regular stretches, and Python the rest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from .limits import check_shape
from .text import Row, split_rows

_EDGE = 30  # the lines at either end of a block among which titles and footnotes are expected


@dataclass(frozen=True)
class Grid:
    """The rows of a text that are not empty, without padding; short ones end in empty cells.

    Attributes
    ----------
    columns : sequence of Arrow arrays of text
    lines : Index
        Where each row starts in the file.
    """

    columns: Sequence[pa.ChunkedArray]
    lines: pd.Index

    def rows(self, start: int, stop: int) -> list[Row]:
        """Some of the rows, as Python's strings."""
        part = self.between(start, stop)
        cells = zip(*(column.to_numpy().tolist() for column in part.columns), strict=True)
        return list(map(Row.of, part.lines.tolist(), map(list, cells)))

    def between(self, start: int, stop: int) -> Grid:
        return Grid([column[start:stop] for column in self.columns], self.lines[start:stop])

    def where(self, kept: np.ndarray) -> Grid:
        """The rows marked true. Nothing is copied if they are consecutive."""
        start, count = int(kept.argmax()) if len(kept) else 0, int(kept.sum())
        if kept[start : start + count].all():
            return self if count == len(kept) else self.between(start, start + count)
        mask = pa.array(kept)
        return Grid([column.filter(mask) for column in self.columns], self.lines[kept])

    def equal_to(self, cells: Sequence[str]) -> np.ndarray:
        """Mark the rows that hold just these cells."""
        same = np.ones(len(self.lines), bool)
        for column, cell in zip_longest(self.columns, cells, fillvalue=""):
            if not same.any():
                break
            same &= pc.equal(column, cell).to_numpy()
        return same


def split_blocks(blocks: Iterable[str], separator: str, name: str, line: int = 1) -> Grid:
    r"""Split blocks of whole rows, the first of which is on this line of the file ``name``.

    >>> split_blocks(["Title\n\na, b\n", "1,2\n"], ",", "a.csv").rows(1, 3)
    [Row(line=3, cells=['a', 'b']), Row(line=4, cells=['1', '2'])]
    """
    parts: list[Grid] = []
    rows = width = 0
    for block in blocks:
        count = block.count("\n") + (not block.endswith("\n"))
        for part in _split(block, separator, name, range(line, line + count)):
            rows, width = rows + len(part.lines), max(width, len(part.columns))
            check_shape(rows, width, name)
            parts.append(part)
        line += count
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    for part in parts:
        blank = pa.chunked_array([pa.repeat("", len(part.lines) * (len(part.columns) < width))])
        for gathered, column in zip_longest(chunks, part.columns, fillvalue=blank):
            gathered += column.chunks
    first, *others = [part.lines for part in parts] or [pd.RangeIndex(0)]
    return Grid([pa.chunked_array(column, pa.string()) for column in chunks], first.append(others))


def _split(text: str, separator: str, name: str, lines: range) -> list[Grid]:
    """Try the block whole, then without its ends, and only then row by row."""
    if len(lines) > 3 * _EDGE:
        if whole := _by_arrow(text, separator, name, lines):
            return [whole]
        *head, rest = text.split("\n", _EDGE)
        middle, *tail = rest.removesuffix("\n").rsplit("\n", _EDGE)
        top, bottom = "\n".join(head), "\n".join(tail)
        closed = top.count('"') % 2 == 0 and bottom.count('"') % 2 == 0
        if closed and (inner := _by_arrow(middle + "\n", separator, name, lines[_EDGE:-_EDGE])):
            first = _by_python(top, separator, name, lines[0])
            return [first, inner, _by_python(bottom, separator, name, lines[-_EDGE])]
    return [_by_python(text, separator, name, lines.start)]


def _by_arrow(text: str, separator: str, name: str, lines: range) -> Grid | None:
    """None unless each line is a row, and all rows are equally long."""
    opening = re.search(r".+", text)
    if separator == " " or opening is None or ('"' in text and ' "' in text):
        return None
    width = "".join(opening[0].split('"')[::2]).count(separator) + 1
    check_shape(1, width, name)
    names = list(map(str, range(width)))
    try:
        table = csv.read_csv(
            pa.py_buffer(text.encode()),
            csv.ReadOptions(column_names=names, block_size=2**22 + 2**18),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=False
            ),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines) or ('"' in text and text.count('"') % 2):
        return None
    spaces = (mark in text for mark in " \t\v\f\x1c\x1d\x1e\x1f" if mark != separator)
    padded = not text.isascii() or any(spaces)
    columns = [pc.utf8_trim_whitespace(c) for c in table.columns] if padded else table.columns
    grid = Grid(columns, pd.RangeIndex.from_range(lines))
    return grid.where(~grid.equal_to([]))


def _by_python(text: str, separator: str, name: str, line: int) -> Grid:
    rows = split_rows(text, separator, name, line)
    count, width = len(rows), max((len(row.cells) for row in rows), default=0)
    check_shape(count, width, name)
    by_column = chain.from_iterable(zip_longest(*(row.cells for row in rows), fillvalue=""))
    cells = pa.chunked_array([list(by_column)], pa.string())
    lines = pd.RangeIndex(line, rows[-1].line + 1 if rows else line)
    return Grid(
        [cells.slice(place * count, count) for place in range(width)],
        lines if len(lines) == count else pd.Index([row.line for row in rows]),
    )
