"""Numbers as people write them: ``0.012``, ``1,2 %``, ``(1,234.50)``, ``$12``, ``n/a``."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import as_choice
from .text import option

MISSING = frozenset(
    {"", ".", "..", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nan", "nd", "null"}
    | {"none", "<na>", "#n/a", "#na", "#n/a n/a", "\\n"}
)

_CLEAN = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ", "$\u20ac\u00a3\u00a5%")
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_TO_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


def is_missing(cell: str) -> bool:
    """Whether a cell is empty or says that it has no value."""
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    bare = _bare(cell)
    return any(pattern.fullmatch(bare) for pattern in _WRITTEN.values())


def find_decimal(cells: Iterable[str], *, name: str, separator: str) -> str:
    """The decimal mark, from the first number that can be read in only one way.

    ``1,234`` settles nothing. Nor does ``1.234``, but it is doubted only between semicolons, the
    separator of the countries that group thousands with a point.
    """
    doubtful = None
    for cell in cells:
        bare = _bare(cell)
        marks = [mark for mark, pattern in _WRITTEN.items() if pattern.fullmatch(bare)]
        if len(marks) == 1:
            return marks[0]
        if marks and ("," in bare or ("." in bare and separator == ";")):
            doubtful = doubtful or cell
    if doubtful:
        raise InputError(
            f"{name}: nothing shows whether {doubtful!r} has a decimal mark or a thousands "
            f"separator. Name the decimal mark: {option('decimal', ',')} or "
            f"{option('decimal', '.')}."
        )
    return "."


def parse_numbers(cells: pd.Series, *, name: str, decimal: str = ".") -> pd.Series:
    """Convert a column of text to float64.

    Parameters
    ----------
    cells : Series of str
        Indexed by line number and named after its column, for messages.
    name : str
        The file's name, for messages.
    decimal : {".", ","}

    Returns
    -------
    Series
        Missing cells are NaN, and cells with a percent sign are divided by 100.

    Examples
    --------
    >>> parse_numbers(pd.Series(["1.234,5", "(2)", "n/a"]), name="a.csv", decimal=",").tolist()
    [1234.5, -2.0, nan]
    """
    pattern = _WRITTEN[as_choice(decimal, "decimal", _WRITTEN)]
    texts = cells.tolist()

    def refuse(position: int, fault: str) -> InputError:
        return InputError(
            f"{name}, line {cells.index[position]}, column {cells.name}: "
            f"{texts[position]!r} {fault}"
        )

    values = np.full(len(texts), np.nan)
    for position, cell in enumerate(texts):
        if number := pattern.fullmatch(cell) or pattern.fullmatch(_bare(cell)):
            values[position] = float(number[0].translate(_TO_PYTHON[decimal]))
        elif is_number(cell):
            raise refuse(position, f"lacks the file's decimal mark {decimal!r}. Use one mark.")
        elif not is_missing(cell):
            raise refuse(position, "is not a number. Correct it, or leave the cell empty.")
    if np.isinf(values).any():
        raise refuse(int(np.isinf(values).argmax()), "is too large. Correct it.")
    percent = np.array(["%" in cell for cell in texts], dtype=bool)
    unsigned = ~percent & (np.abs(values) > 0)
    if percent.any() and unsigned.any():
        raise refuse(
            int(unsigned.argmax()),
            "has no percent sign, unlike others in its column. Write them all in one way.",
        )
    return pd.Series(np.where(percent, values / 100, values), cells.index, name=cells.name)


def _bare(cell: str) -> str:
    """A cell without currency or percent signs, and with an accountant's minus made plain."""
    bare = cell.translate(_CLEAN).strip().removeprefix("'")
    if bare.startswith("(") and bare.endswith(")"):
        return "-" + bare[1:-1].strip()
    return "-" + bare[:-1] if bare.endswith("-") else bare
