"""From a file to rows of text cells."""

from __future__ import annotations

import csv
import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ..errors import InputError
from ..inputs import listing

FilePath: TypeAlias = str | os.PathLike[str]

# Rarest first: a file separated by semicolons is often full of decimal commas, never the reverse.
_SEPARATORS = "\t;|,"
_LINES_SAMPLED = 500


class Row(NamedTuple):
    """A row's line number in the file, and its cells without padding or trailing empty ones."""

    line: int
    cells: list[str]


def option(name: str, value: str) -> str:
    """An option as Python and the command line spell it, for a message.

    >>> option("date_format", "dmy")
    'date_format="dmy" (--date-format dmy)'
    """
    return f'{name}="{value}" (--{name.replace("_", "-")} {value})'


def read_text(path: FilePath, *, encoding: str | None = None) -> str:
    """The text of a file, or of the only file in a zip archive; UTF-8 unless told otherwise."""
    file = Path(path).expanduser()
    try:
        content = _unzip(file) if file.suffix.lower() == ".zip" else file.read_bytes()
        return io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8-sig").read()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(
            f"{file.name} is not {encoding or 'UTF-8'} text. Save it as CSV in UTF-8, or name its "
            f"encoding, such as {option('encoding', 'cp1252')} or utf-16."
        ) from error
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error


def find_separator(text: str) -> str:
    """The tab, semicolon, bar or comma that splits most lines; a space if none does."""
    lines = [line for line in text.split("\n", _LINES_SAMPLED)[:_LINES_SAMPLED] if line.strip()]
    # What stands between quotes is one cell, whatever it holds.
    bare = ["".join(line.split('"')[::2]) for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in _SEPARATORS}
    spaced = sum(" " in line.strip() for line in bare)
    most = max(counts.values())
    if spaced > 2 * most and spaced > len(lines) / 2:
        return " "
    return next((mark for mark, count in counts.items() if count > most / 2), ",")


def split_rows(text: str, separator: str, name: str) -> list[Row]:
    """Split text into its non-empty rows; ``name`` is the file's, for messages."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: {error}. Look for a quotation mark that is never closed."
        ) from error
    return rows


def _unzip(file: Path) -> bytes:
    try:
        with zipfile.ZipFile(file) as archive:
            names = [
                name
                for name in archive.namelist()
                if not name.endswith("/") and not name.startswith("__MACOSX/")
            ]
            if len(names) != 1:
                raise InputError(
                    f"{file.name} holds {len(names)} files ({listing(names)}), not one. "
                    "Unpack it and pass the file you want."
                )
            return archive.read(names[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"Cannot unpack {file.name}: {error}. Download it again, or unpack it yourself."
        ) from error
