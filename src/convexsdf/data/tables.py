"""The one reader of tables: delimited text, workbooks, Parquet and Stata."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import listing
from . import typed, workbooks
from .dates import parse_dates
from .files import locate, read_blocks
from .french import FrenchTable, is_french, read_french
from .grid import split_blocks
from .header import find_table, tabulate
from .names import distinct_names, find_label, lookalikes, tidy_name
from .numbers import find_decimal, has_percent_signs, is_numeric, parse_numbers, with_marks
from .text import FilePath, find_separator

__all__ = ["TextTable", "distinct_names", "find_label", "parse_table", "read_table", "tidy_name"]


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table whose cells are still text. Errors in converting them name the file and line.

    Attributes
    ----------
    name : str
        The file's name.
    cells : DataFrame
        Arrow's strings, indexed by line number; only Parquet and Stata leave doubles as they are.
        An unnamed third column is called ``column 3``, and the second column named ``Bid`` is
        called ``Bid (2)``.
    preamble : tuple of str
        The lines above the header.
    notes : tuple of str
        Sentences on what was chosen or skipped. Pass them on to the user.
    separator, decimal : str
        The decimal mark is None unless the user or the format names it.
    french : FrenchTable or None
        Which table of a French library file this is.
    """

    name: str
    cells: pd.DataFrame
    preamble: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    separator: str = ","
    decimal: str | None = None
    french: FrenchTable | None = None

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, ignoring case, spaces and punctuation."""
        return find_label(self._labels, *names)

    def is_numeric(self, column: str) -> bool:
        """Whether a column is meant as numbers: most of its filled cells are."""
        return is_numeric(self.cells[column])

    def has_percent_signs(self, column: str) -> bool:
        """Whether `numbers` divides the column by 100."""
        return has_percent_signs(self.cells[column])

    def numbers(self, column: str, *, missing: Collection[str] = ()) -> pd.Series:
        """A column as float64, by line number; see `parse_numbers`."""
        return pd.Series(self._values(column, missing), self.cells.index, name=column, copy=False)

    def frame(self, columns: Sequence[str]) -> pd.DataFrame:
        """Several columns as `numbers`, in one block of memory."""
        values = np.empty((len(columns), len(self.cells)))
        for row, column in zip(values, columns, strict=True):
            row[:] = self._values(column, ())
        return pd.DataFrame(values.T, self.cells.index, list(columns), copy=False)

    def labels(self, column: str, *, within: Any = None) -> pd.Series:
        """A column of names as a categorical, in order of appearance, with NaN for empty cells.

        Names that look like two spellings of one are refused, unless both occur with the same
        value of ``within``, such as a date.
        """
        spelling, spellings = pd.factorize(self.cells[column])
        tidied = [tidy_name(str(cell)) or None for cell in spellings.to_numpy()]
        merged, names = pd.factorize(pd.Index(tidied, dtype=object))
        codes = np.append(merged, -1)[spelling]
        for first, second in lookalikes(names):
            if within is None or not np.isin(within[codes == first], within[codes == second]).any():
                lines = [self.cells.index[np.argmax(codes == code)] for code in (first, second)]
                raise InputError(
                    f"{self.name}, column {column} has {names[first]!r} on line {lines[0]} and "
                    f"{names[second]!r} on line {lines[1]}. Spell them alike, or rename one."
                )
        return pd.Series(pd.Categorical.from_codes(codes, names), self.cells.index, name=column)

    def dates(self, column: str, *, date_format: str | None = None) -> pd.DatetimeIndex:
        """A column as calendar days; see `parse_dates`."""
        return parse_dates(self.cells[column], name=self.name, date_format=date_format)

    def _values(self, column: str, missing: Collection[str]) -> Array:
        cells = self.cells[column]
        values = parse_numbers(cells, name=self.name, decimal=self._decimal_mark, missing=missing)
        return np.where(np.isin(values, (-99.99, -999)), np.nan, values) if self.french else values

    @cached_property
    def _labels(self) -> list[str]:
        return self.cells.columns.tolist()

    @cached_property
    def _decimal_mark(self) -> str:
        # From the right, since a date such as 2020.01 on the left would pass for a number.
        cells = chain.from_iterable(with_marks(self.cells[label]) for label in self._labels[::-1])
        return self.decimal or find_decimal(cells, name=self.name, separator=self.separator)


def read_table(
    path: FilePath,
    *,
    decimal: str | None = None,
    encoding: str | None = None,
    table: str | None = None,
    annual: bool = False,
) -> TextTable:
    """Read the table in a file. The file's extension says what kind it is.

    Parameters
    ----------
    path : path
        Delimited text, perhaps compressed; a workbook; Parquet; or Stata. ``book.xlsx#Monthly``
        names a sheet, and ``archive.zip#returns.csv`` one of several files.
    decimal : {".", ","}, optional
        The decimal mark, needed only if no number in the file shows it.
    encoding : str, optional
        UTF-8 by default, with or without a byte-order mark.
    table : str, optional
        Words from the title of a French table, or the name of a sheet.
    annual : bool
        Whether a French file's first annual table is read by default, and not its first.
    """
    (file, part), name = locate(path), Path(path).name
    if file.suffix.lower() in typed.FORMATS:
        return TextTable(name, typed.read_cells(file), decimal=".")
    if file.suffix.lower() not in workbooks.SUFFIXES:
        return _parse(read_blocks(file, part, encoding), name, None, decimal, table, annual)
    text, sheet, others = workbooks.read_sheet(file, sheet=part, hint=table, decimal=decimal)
    title = None if table is None or find_label([sheet], table) else table
    found = _parse(iter([text]), name, ",", decimal, title, annual)
    if title is not None and found.french is None and part is None:
        raise workbooks.no_such_sheet(file, title, [sheet, *others])
    note = f"{name}: read the sheet {sheet}. For {listing(others)}, write {name}#NAME."
    return replace(found, notes=(note, *found.notes)) if others and not part else found


def parse_table(text: str, *, name: str, decimal: str | None = None) -> TextTable:
    r"""Find the table in ``text``, as `read_table` does in a file.

    Examples
    --------
    >>> table = parse_table("Prices\n\nDay;Close\n31.01.2020;1,5\n", name="prices.csv")
    >>> table.numbers(table.find("close")).to_dict()
    {4: 1.5}
    """
    return _parse(iter([text]), name, None, decimal, None, False)


def _parse(
    rest: Iterator[str],
    name: str,
    separator: str | None,
    decimal: str | None,
    title: str | None,
    annual: bool,
) -> TextTable:
    opening = next(rest, "")
    separator = separator or find_separator(opening)
    blocks: Iterable[str] = chain([opening], rest)
    if is_french(opening):
        french, cells = read_french("".join(blocks), separator, name, title, annual)
        note = f'{name}: French library file, table "{french.title}", in its own units.'
        return TextTable(name, cells, (), (note,), separator, decimal, french)
    above, header, body, skipped = find_table(split_blocks(blocks, separator, name), name)
    note = f"{name}: skipped the lines that hold no data: {listing(skipped)}."
    preamble = tuple(separator.join(row.cells) for row in above)
    notes = (note,) if len(skipped) else ()
    return TextTable(name, tabulate(header, body, name), preamble, notes, separator, decimal)
