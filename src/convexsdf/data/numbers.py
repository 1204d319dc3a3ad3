"""Numbers as people write them: ``0.012``, ``1,2 %``, ``(1,234.50)``, ``$12``, ``n/a``."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_choice
from .text import option

MISSING = frozenset(
    {"", ".", "..", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nan", "nd", "null"}
    | {"none", "<na>", "#n/a", "#na", "#n/a n/a", "\\n"}
)

_CLEAN = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ", "$\u20ac\u00a3\u00a5%")
_CLEAN |= {code + 0xFEE0: code for code in b"0123456789+-.,"}  # as typed at full width
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_TO_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_SAMPLED = 200


def is_missing(cell: str) -> bool:
    """Whether a cell is empty or says that it has no value."""
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    bare = _bare(cell)
    return any(pattern.fullmatch(bare) for pattern in _WRITTEN.values())


def as_arrow(cells: pd.Series) -> pa.ChunkedArray:
    """A column as Arrow holds it, without a copy if it came from a reader."""
    array = pa.array(cells.array)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def is_numeric(cells: pd.Series) -> bool:
    """Whether a column is meant as numbers: its first cells are, or most of its filled ones."""
    if cells.dtype.kind == "f":
        return True
    text = as_arrow(cells)
    first = _cast(text[:_SAMPLED])
    if first is not None and not np.isnan(first).all():
        return True
    filled = text.filter(pc.invert(pc.is_in(pc.utf8_lower(text), pa.array(list(MISSING)))))
    sample = filled[:: len(filled) // _SAMPLED + 1].to_pylist()
    return 2 * sum(map(is_number, sample)) >= len(sample)


def has_percent_signs(cells: pd.Series) -> bool:
    """Whether a column is in percent signs. `parse_numbers` lets only zeros go without theirs."""
    if cells.dtype.kind == "f":
        return False
    text = as_arrow(cells)
    if abs(_value(text[0].as_py(), ".")) > 0:
        return "%" in text[0].as_py()
    return bool(pc.any(pc.match_substring(text, "%")).as_py())


def with_marks(cells: pd.Series) -> Iterator[str]:
    """The cells that may show the decimal mark. The first few come without a search."""
    text = as_arrow(cells)
    yield from text[:20].to_pylist()
    marked = pc.or_(pc.match_substring(text, "."), pc.match_substring(text, ","))
    for cell in text.filter(marked).unique():
        yield cell.as_py()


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


def parse_numbers(
    cells: pd.Series, *, name: str, decimal: str = ".", missing: Collection[str] = ()
) -> Array:
    """Convert a column of text to float64.

    Parameters
    ----------
    cells : Series of str
        Indexed by line number and named after its column, for messages.
    name : str
        The file's name, for messages.
    decimal : {".", ","}
    missing : collection of str
        Cells that stand for no value, besides the usual ones.

    Returns
    -------
    ndarray
        Missing cells are NaN, and cells with a percent sign are divided by 100.

    Examples
    --------
    >>> parse_numbers(pd.Series(["1.234,5", "(2)", "n/a"]), name="a.csv", decimal=",").tolist()
    [1234.5, -2.0, nan]
    """
    as_choice(decimal, "decimal", _WRITTEN)

    def refuse(faulty: Array, fault: str) -> InputError:
        place = int(faulty.argmax())
        return InputError(
            f"{name}, line {cells.index[place]}, column {cells.name}: "
            f"{str(cells.iloc[place])!r} {fault}"
        )

    if cells.dtype.kind == "f":
        values = cells.to_numpy(copy=True)
    elif decimal == "." and (plain := _cast(as_arrow(cells))) is not None:
        values = plain
    else:
        text = as_arrow(cells)
        values, unread = _spelled_out(text, decimal, missing)
        if unread.any() and is_number(cells.iloc[unread.argmax()]):
            raise refuse(unread, f"lacks the file's decimal mark {decimal!r}. Use one mark.")
        if unread.any():
            raise refuse(unread, "is not a number. Correct it, or leave the cell empty.")
        percent = pc.match_substring(text, "%").to_numpy()
        if percent.any() and (unsigned := ~percent & (np.abs(values) > 0)).any():
            fault = "has no percent sign, unlike others in its column. Write them all in one way."
            raise refuse(unsigned, fault)
        values[percent] /= 100
    if np.isinf(values).any():
        raise refuse(np.isinf(values), "is too large. Correct it.")
    return values


def _cast(text: pa.ChunkedArray) -> Array | None:
    """The values, if every cell is empty or is written as a program writes numbers."""
    lengths = pc.binary_length(text)
    if not pc.min(lengths).as_py():
        text = pc.if_else(lengths.cast(pa.bool_()), text, pa.scalar(None, text.type))
    values, start = np.empty(len(text)), 0
    try:
        for chunk in text.chunks:
            part = chunk.cast(pa.float64()).to_numpy(zero_copy_only=False)
            values[start : (start := start + len(part))] = part
    except pa.ArrowInvalid:
        return None
    return values


def _spelled_out(text: pa.ChunkedArray, mark: str, missing: Collection[str]) -> tuple[Array, Array]:
    """The values, and which cells are unreadable. Python sees each unusual spelling once."""
    usual = pc.match_substring_regex(text, rf"^-?[0-9]+([{mark}][0-9]+)?([eE][+-]?[0-9]+)?%?$")
    bare = pc.replace_substring(pc.ascii_rtrim(text.filter(usual), "%"), ",", ".")
    others, simple = text.filter(pc.invert(usual)), usual.to_numpy()
    distinct = others.unique()
    spellings = distinct.to_pylist()
    found = np.array([_value(cell, mark) for cell in spellings], dtype=float)
    absent = np.array([is_missing(cell) or cell in missing for cell in spellings], dtype=bool)
    codes = pc.index_in(others, distinct).to_numpy()
    values, unread = np.empty(len(text)), np.zeros(len(text), bool)
    values[simple], values[~simple] = bare.cast(pa.float64()).to_numpy(), found[codes]
    unread[~simple] = (np.isnan(found) & ~absent)[codes]
    return values, unread


def _value(cell: str, mark: str) -> float:
    number = _WRITTEN[mark].fullmatch(_bare(cell))
    return float(number[0].translate(_TO_PYTHON[mark])) if number else np.nan


def _bare(cell: str) -> str:
    """A cell without currency or percent signs, and with an accountant's minus made plain."""
    bare = cell.translate(_CLEAN).strip().removeprefix("'")
    if bare.startswith("(") and bare.endswith(")"):
        return "-" + bare[1:-1].strip()
    return "-" + bare[:-1] if bare.endswith("-") else bare
