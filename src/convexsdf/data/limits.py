"""The most that the readers take. Each limit is checked before the memory is asked for."""

from __future__ import annotations

from ..errors import InputError

#: Of text once it is unpacked, or of a Stata file. Reading takes two to five times as much memory.
MOST_BYTES = 8_000_000_000
#: Of a workbook once it is unpacked. Its cells pass through Python one by one.
MOST_WORKBOOK_BYTES = 2_000_000_000
MOST_CELLS = 500_000_000
MOST_COLUMNS = 100_000


def check_bytes(size: int, name: str, most: int | None = None) -> None:
    """Refuse a file that is too long."""
    most = most or MOST_BYTES
    if size > most:
        raise InputError(
            f"{name} holds {size / 1e9:.3g} GB or more, and the limit is {most / 1e9:.3g} GB. Keep "
            "only the rows and columns that you need, or save it as Parquet."
        )


def check_shape(rows: int, columns: int, name: str) -> None:
    """Refuse a table that is too large, and say what would fit."""
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Keep only those "
            "that you need."
        )
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} makes a table of {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MOST_CELLS:,} cells. Keep at most {MOST_CELLS // columns:,} rows, or "
            f"{MOST_CELLS // rows:,} columns."
        )
