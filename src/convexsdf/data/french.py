"""Files of Kenneth French's data library: a preamble, then titled tables, not all of returns."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow.compute as pc

from ..errors import InputError
from .grid import split_blocks
from .header import tabulate
from .names import find_label
from .numbers import is_missing, is_number
from .text import Row, option, split_rows

_SIGNATURE = re.compile(
    r"This file was created .*database|(Value|Equal) Weight(ed)? Returns -- ", re.IGNORECASE
)
_PLAINLY_DATA = re.compile(r" *(\d{4}|\d{6}|\d{8})[ ,;\t]+-?\d")
FACTOR_NAMES = ("Mkt-RF", "SMB", "HML", "RMW", "CMA", "Mom", "WML", "ST_Rev", "LT_Rev")


@dataclass(frozen=True)
class FrenchTable:
    """One table of a library file, not yet converted. Its data runs from ``first`` to ``last``."""

    title: str
    header: Row
    first: Row
    last: Row

    @property
    def holds_returns(self) -> bool:
        """False for counts of firms, sizes, ratios and the past returns that formed portfolios."""
        words = _words(self.title)
        return self.holds_factors or bool(words & {"returns", "factors"} and "prior" not in words)

    @property
    def holds_factors(self) -> bool:
        """Factors are long-short portfolios, so their returns are excess returns already."""
        return find_label(self.header.cells, *FACTOR_NAMES) is not None

    @property
    def is_annual(self) -> bool:
        """Whether the rows are years."""
        return len(self.first.cells[0]) == 4


def is_french(text: str) -> bool:
    """Whether text opens as the library's files do."""
    return _SIGNATURE.search(text[:3000]) is not None


def read_french(
    text: str, separator: str, name: str, title: str | None, annual: bool
) -> tuple[FrenchTable, pd.DataFrame]:
    """The table that ``title`` picks, by default the first (the first annual one if ``annual``).

    Its cells come back with the dates in the first column.
    """
    lines = text.split("\n")
    tables = _tables(lines, separator, name)
    if title is None:
        table = next((table for table in tables if annual and table.is_annual), tables[0])
    else:
        table = _choose(tables, title, name)
    written = "\n".join(lines[table.first.line - 1 : table.last.line])
    body, width = (
        split_blocks([written], separator, name, table.first.line),
        len(table.header.cells),
    )
    short = pc.index(body.columns[width - 1], "").as_py() if len(body.columns) >= width else 0
    if short >= 0:
        (row,) = body.rows(short, short + 1)
        raise InputError(
            f"{name}, line {row.line} has {len(row.cells)} cells where its table has {width}. "
            "The file is damaged or cut short: download it again."
        )
    return table, tabulate(table.header, body, name)


def _outline(lines: list[str], separator: str, name: str) -> Iterator[Row]:
    """The rows, less those that plainly lie inside a table: only one table is worth splitting."""
    data = [False, *(_PLAINLY_DATA.match(line) is not None for line in lines), False]
    for number, line in enumerate(lines, 1):
        if not (data[number - 1] and data[number] and data[number + 1]):
            # A title may open a quotation that a later line closes.
            balanced = line.replace('"', "") if line.count('"') % 2 else line
            yield from split_rows(balanced, separator, name, number)


def _tables(lines: list[str], separator: str, name: str) -> list[FrenchTable]:
    tables: list[FrenchTable] = []
    above: list[Row] = []
    for is_data, group in itertools.groupby(_outline(lines, separator, name), _is_data):
        rows = list(group)
        if not is_data:
            above = rows
        elif above:
            header = above[-1]
            if separator == " ":
                header = _aligned_header(lines, header, rows[0], name)
            if len(header.cells) < len(rows[0].cells):
                raise InputError(
                    f"{name}, line {header.line} is neither data nor a header for the rows below. "
                    "The file is damaged: download it again."
                )
            tables.append(FrenchTable(_title(above, rows[0]), header, rows[0], rows[-1]))
    if not tables:
        raise InputError(
            f"{name} comes from the French data library but has no table with dates in its first "
            "column. Use a file of portfolios or factors, as downloaded."
        )
    return tables


def _is_data(row: Row) -> bool:
    """A row with a spoilt date or number still counts, so that it is reported and not skipped."""
    first, *rest = row.cells
    if re.fullmatch(r"\d{4}|\d{6}|\d{8}", first):
        return not rest or is_missing(rest[0]) or any(map(is_number, rest[:1] + rest[-1:]))
    return bool(rest) and is_number(rest[0]) and bool(re.fullmatch(r"-?\d+[.,]\d+", rest[-1]))


def _title(above: list[Row], first: Row) -> str:
    """The words directly above the header, without the formula that some titles go on to give."""
    header = above[-1]
    adjacent = [row for gap, row in enumerate(reversed(above)) if row.line == header.line - gap]
    titles = [row for row in adjacent[:0:-1] if not row.cells[0].startswith("# ")]
    title = " ".join(" ".join(cell for row in titles for cell in row.cells).split())
    title = re.sub(r"^For portfolios formed in June of year t | Calculated .*", "", title)
    if title.lower().startswith("this file was created"):
        title = " ".join(above[-2].cells) if "--" in title else ""
    return title or ("Annual returns" if len(first.cells[0]) == 4 else "Returns")


def _aligned_header(lines: list[str], header: Row, first: Row, name: str) -> Row:
    """The header of a TXT file, in which a name may hold spaces but stands above its numbers."""
    count = len(first.cells) - 1
    line = lines[header.line - 1]
    ends = [cell.end() for cell in re.finditer(r"\S+", lines[first.line - 1])][1:-1]
    words: list[list[str]] = [[] for _ in range(len(ends) + 1)]
    for word in re.finditer(r"\S+", line):
        words[bisect.bisect(ends, (word.start() + word.end()) // 2)].append(word[0])
    for names in (header.cells, re.split(r"\s{2,}", line.strip()), list(map(" ".join, words))):
        if len(names) == count and all(names):
            return Row(header.line, ["", *names])
    raise InputError(
        f"{name}, line {header.line}: the names do not line up with the {count} columns below. "
        "Download the CSV form of this file."
    )


def _choose(tables: list[FrenchTable], title: str, name: str) -> FrenchTable:
    """The table whose title has all the given words; returns, then non-annual ones, come first."""
    wanted = _words(str(title))

    def rank(table: FrenchTable) -> tuple[bool, bool, bool]:
        return _words(table.title) != wanted, not table.holds_returns, table.is_annual

    matches = sorted((table for table in tables if wanted <= _words(table.title)), key=rank)
    if len(matches) == 1 or (matches and rank(matches[0]) != rank(matches[1])):
        return matches[0]
    titles = "".join(f"\n  {table.title}" for table in matches or tables)
    raise InputError(
        f"{name} has {'several tables' if matches else 'no table'} called {title!r}. Give words "
        f"from one of these titles, as in {option('table', 'annual')}:{titles}"
    )


def _words(title: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", title.lower()))
