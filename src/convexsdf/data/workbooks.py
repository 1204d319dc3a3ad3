"""A sheet of a workbook as delimited text, with a line for each of its rows."""

from __future__ import annotations

import csv
import io
import zipfile
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..inputs import listing
from .files import opening
from .limits import MOST_WORKBOOK_BYTES, check_bytes
from .names import find_label
from .numbers import is_number

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheet(
    file: Path, *, sheet: str | None, hint: str | None, decimal: str | None
) -> tuple[str, str, list[str]]:
    """A sheet's comma-separated text, its name, and the names of the other visible sheets.

    Without ``sheet``, it is the one called ``hint``, or else the first with a table of numbers.
    """
    try:
        import python_calamine as calamine
    except ImportError as error:
        raise InputError(
            f"{file.name} is a workbook. To read it, install convexsdf with its files extra, or "
            "run: pip install python-calamine"
        ) from error
    try:
        with opening(file), file.open("rb") as stream:
            check_bytes(_unpacked_size(file), file.name, MOST_WORKBOOK_BYTES)
            book = calamine.CalamineWorkbook.from_filelike(stream)
            visible = calamine.SheetVisibleEnum.Visible
            names = [item.name for item in book.sheets_metadata if item.visible == visible]
            chosen = find_label(book.sheet_names, sheet or hint or "")
            if sheet and not chosen:
                raise no_such_sheet(file, sheet, names)
            for name in [chosen] if chosen else names:
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                if chosen or _holds_table(rows):
                    return _text(rows, decimal), name, [other for other in names if other != name]
    except calamine.CalamineError as error:
        raise InputError(
            f"Cannot read {file.name} as a workbook: {error}. Open it in a spreadsheet, delete "
            "any stray cells far from the table, and save it as .xlsx with no password."
        ) from error
    raise InputError(f"No sheet of {file.name} holds a table of numbers: {listing(names, 20)}.")


def no_such_sheet(file: Path, wanted: str, names: list[str]) -> InputError:
    """The error for a sheet that is not among ``names``."""
    return InputError(f"{file.name} has no sheet {wanted!r}. Choose among {listing(names, 20)}.")


def _unpacked_size(file: Path) -> int:
    if not zipfile.is_zipfile(file):
        return file.stat().st_size
    with zipfile.ZipFile(file) as archive:
        return sum(member.file_size for member in archive.infolist())


def _holds_table(rows: list[list[Any]]) -> bool:
    """Whether a quarter of the rows hold a number, which is not so on a cover sheet."""
    filled = [row for row in rows[:1000] if any(cell != "" for cell in row)]
    numeric = sum(any(is_number(str(cell)) for cell in row) for row in filled)
    return numeric >= max(2, len(filled) / 4)


def _text(rows: list[list[Any]], decimal: str | None) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_written(cell, decimal or ".") for cell in row] for row in rows)
    return text.getvalue()


def _written(cell: Any, mark: str) -> str:
    """A cell as text. A number is written so that it cannot be read with the other decimal mark.

    >>> _written(1.234, "."), _written(192607.0, "."), _written(0.5, ",")
    ('1.2340', '192607', '0,5')
    """
    if isinstance(cell, bool):
        return str(int(cell))
    if not isinstance(cell, float):
        return " ".join(str(cell).splitlines())
    text = repr(cell).removesuffix(".0")
    return (text + "0" if text[-4:-3] == "." else text).replace(".", mark)
