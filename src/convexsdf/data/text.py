"""From text to rows of cells."""

from __future__ import annotations

import csv
import io
import os
from typing import NamedTuple, TypeAlias

from ..errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

# Rarest first: a file separated by semicolons is often full of decimal commas, never the reverse.
_SEPARATORS = "\t;|,"
_LINES_SAMPLED = 500


class Row(NamedTuple):
    """A row's line number in the file, and its cells without padding or trailing empty ones."""

    line: int
    cells: list[str]

    @classmethod
    def of(cls, line: int, cells: list[str]) -> Row:
        """The row with these cells, less the empty ones at the end."""
        while cells and not cells[-1]:
            cells.pop()
        return cls(line, cells)


def option(name: str, value: str) -> str:
    """An option as Python and the command line spell it, for a message.

    >>> option("date_format", "dmy")
    'date_format="dmy" (--date-format dmy)'
    """
    return f'{name}="{value}" (--{name.replace("_", "-")} {value})'


def find_separator(text: str) -> str:
    """The tab, semicolon, bar or comma that splits most lines; a space if none does."""
    lines = [line for line in text[: 2**21].split("\n")[:_LINES_SAMPLED] if line.strip()]
    # What stands between quotes is one cell, whatever it holds.
    bare = ["".join(line.split('"')[::2]) for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in _SEPARATORS}
    spaced = sum(" " in line.strip() for line in bare)
    most = max(counts.values())
    if spaced > 2 * most and spaced > len(lines) / 2:
        return " "
    return next((mark for mark, count in counts.items() if count > most / 2), ",")


def split_rows(text: str, separator: str, name: str, line: int = 1) -> list[Row]:
    """Split text into its non-empty rows. It starts on this line of the file ``name``."""
    # The blank line at the end comes back as no cells, unless a quotation has swallowed it.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    rows, first, record = [], line, []
    try:
        for record in reader:
            row = Row.of(line, list(map(str.strip, record)))
            if row.cells:
                rows.append(row)
            line = first + reader.line_num
        if record:
            line = row.line
            raise csv.Error("the row never ends")
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: {error}. Look for a quotation mark that is never closed."
        ) from error
    return rows
