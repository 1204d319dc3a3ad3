"""A table found in delimited text, among titles, comments, empty rows and footnotes."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .dates import DATE_NAMES, is_date, parse_dates
from .numbers import find_decimal, is_missing, is_number, parse_numbers
from .text import FilePath, Row, find_separator, read_text, split_rows

_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
_ROWS_SAMPLED = 200


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table whose cells are still text. Errors in converting them name the file and line.

    Attributes
    ----------
    name : str
        The file's name.
    cells : DataFrame of str
        Indexed by line number. An unnamed third column is called ``column 3``, and the second
        column named ``Bid`` is called ``Bid (2)``.
    preamble : tuple of str
        The lines above the header.
    notes : tuple of str
        Sentences on what was skipped below the header. Pass them on to the user.
    separator, decimal : str
        The decimal mark is None unless the user named it.
    """

    name: str
    cells: pd.DataFrame
    preamble: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    separator: str = ","
    decimal: str | None = None

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, ignoring case, spaces and punctuation."""
        return find_label(self.cells.columns, *names)

    def is_numeric(self, column: str) -> bool:
        """Whether a column is meant as numbers: most of its filled cells are."""
        filled = [cell for cell in self.cells[column].tolist() if not is_missing(cell)]
        sample = filled[:: len(filled) // _ROWS_SAMPLED + 1]
        return 2 * sum(map(is_number, sample)) >= len(sample)

    def numbers(self, column: str) -> pd.Series:
        """A column as float64, by line number; see `parse_numbers`."""
        return parse_numbers(self.cells[column], name=self.name, decimal=self._decimal_mark)

    def dates(self, column: str, *, date_format: str | None = None) -> pd.DatetimeIndex:
        """A column as calendar days; see `parse_dates`."""
        return parse_dates(self.cells[column], name=self.name, date_format=date_format)

    @cached_property
    def _decimal_mark(self) -> str:
        # From the right, since a date such as 2020.01 on the left would pass for a number.
        cells = self.cells.to_numpy()[:, ::-1].ravel(order="F")
        return self.decimal or find_decimal(cells, name=self.name, separator=self.separator)


def read_table(
    path: FilePath, *, decimal: str | None = None, encoding: str | None = None
) -> TextTable:
    """Read the table in a text file, separated by commas, semicolons, tabs, bars or spaces.

    Parameters
    ----------
    path : path
        The file, or a zip archive that holds only it.
    decimal : {".", ","}, optional
        The decimal mark, needed only if no number in the file shows it.
    encoding : str, optional
        UTF-8 by default, with or without a byte-order mark.
    """
    return parse_table(read_text(path, encoding=encoding), name=Path(path).name, decimal=decimal)


def parse_table(text: str, *, name: str, decimal: str | None = None) -> TextTable:
    r"""Find the table in ``text``, as `read_table` does in a file.

    Examples
    --------
    >>> table = parse_table("Prices\n\nDay;Close\n31.01.2020;1,5\n", name="prices.csv")
    >>> table.numbers(table.find("close")).to_dict()
    {4: 1.5}
    """
    separator = find_separator(text)
    rows = split_rows(text, separator, name)
    key = _key_column(rows, name)
    start = _header_position(rows, key, name)
    body, skipped = _body(rows[start + 1 :], rows[start], key)
    lines = listing(row.line for row in skipped)
    return TextTable(
        name,
        tabulate(rows[start], body, name),
        tuple(separator.join(row.cells) for row in rows[:start]),
        (f"{name}: skipped the lines that hold no data: {lines}.",) if skipped else (),
        separator,
        decimal,
    )


def tabulate(header: Row, body: Sequence[Row], name: str) -> pd.DataFrame:
    """Put rows under their header, dropping the columns that have neither a name nor a value."""
    if not body:
        raise InputError(f"{name} has no data below its header on line {header.line}.")
    names = [tidy_name(cell.removeprefix("# ")) for cell in header.cells]
    one_short = all(len(row.cells) == len(names) + 1 for row in body)
    if one_short and not is_number(body[0].cells[0]) and not find_label(names, *DATE_NAMES):
        names.insert(0, "")  # R, and tables aligned by spaces, leave the row labels unnamed.
    for row in body:
        if len(row.cells) > len(names):
            raise InputError(
                f"{name}, line {row.line} has {len(row.cells)} cells but the header on line "
                f"{header.line} has {len(names)}. Name every column, and put quotation marks "
                "around any cell that contains the separator."
            )
    labels = distinct_names(label or f"column {place}" for place, label in enumerate(names, 1))
    padded = [row.cells + [""] * (len(names) - len(row.cells)) for row in body]
    cells = pd.DataFrame(padded, [row.line for row in body], labels, dtype=object)
    return cells.loc[:, [bool(n) or any(cells[c]) for n, c in zip(names, labels, strict=True)]]


def tidy_name(cell: str) -> str:
    r"""A name without the differences that no one can see, such as the kind of space.

    >>> tidy_name("Lo\u00a0 20\x00")
    'Lo 20'
    """
    visible = (letter if letter.isprintable() else " " for letter in cell)
    return unicodedata.normalize("NFC", " ".join("".join(visible).split()))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats among names.

    >>> distinct_names(["Bid", "Ask", "Bid"])
    ['Bid', 'Ask', 'Bid (2)']
    """
    seen: dict[str, None] = {}
    for name in names:
        label, count = name, 1
        while label in seen:
            count += 1
            label = f"{name} ({count})"
        seen[label] = None
    return list(seen)


def find_label(labels: Iterable[str], *names: str) -> str | None:
    """The label that matches the first of ``names``, exactly or in its letters and digits.

    >>> find_label(["Date", "Mkt-RF"], "mkt_rf")
    'Mkt-RF'
    """
    exact = list(labels)
    loose = {_letters(label): label for label in reversed(exact) if _letters(label)}
    matches = (name if name in exact else loose.get(_letters(name)) for name in names)
    return next((match for match in matches if match is not None), None)


def _letters(label: str) -> str:
    return re.sub(r"[\W_]", "", str(label).casefold())


def _has_value(row: Row, column: int) -> bool:
    return column < len(row.cells) and (is_number(row.cells[column]) or is_date(row.cells[column]))


def _key_column(rows: list[Row], name: str) -> int:
    """The first column that usually holds a number or a date. It tells data from other rows."""
    sample = rows[:: len(rows) // _ROWS_SAMPLED + 1]
    counts = Counter(j for row in sample for j in range(len(row.cells[:20])) if _has_value(row, j))
    if not counts:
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
        return len(set(cells)), sum(not is_number(cell) for cell in cells), position

    uncommented = [i for i in range(first) if not rows[i].cells[0].startswith("# ")]
    return max(uncommented or range(first), key=merit)


def _body(rows: list[Row], header: Row, key: int) -> tuple[list[Row], list[Row]]:
    """The rows of data, and the others: units, comments, repeated headers, totals, footnotes."""
    data = [i for i, row in enumerate(rows) if _has_value(row, key)] or [0]
    body: list[Row] = []
    skipped: list[Row] = []
    for position, row in enumerate(rows):
        lead = next(cell for cell in row.cells if cell)
        if data[0] <= position <= data[-1]:
            aside = False
        elif position > data[-1] and key < len(row.cells) and not is_missing(row.cells[key]):
            aside = True
        else:
            aside = not any(_has_value(row, column) for column in range(len(row.cells)))
        comment = lead.startswith("# ") or row.cells == header.cells
        total = position >= data[-1] and _TOTALS.fullmatch(lead)
        (skipped if aside or comment or total else body).append(row)
    return body, skipped
