"""From a path to text, a block at a time."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..inputs import listing
from .limits import check_bytes
from .text import FilePath, option

_BLOCK = 2**23  # characters
_LINES_IN_A_CELL = 1000
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


def locate(path: FilePath) -> tuple[Path, str | None]:
    """The file, and the sheet or archive member that follows a ``#`` in its name.

    >>> locate("returns.xlsx#Monthly")[1], locate("run#2.csv")[1]
    ('Monthly', None)
    """
    whole = Path(path).expanduser()
    for suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".zip"):
        cut = str(whole).lower().rfind(f"{suffix}#") + len(suffix)
        if cut >= len(suffix) and not whole.exists():
            return Path(str(whole)[:cut]), str(whole)[cut + 1 :]
    return whole, None


@contextmanager
def opening(file: Path) -> Iterator[None]:
    """Turn a failure to read or unpack a file into advice."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"Cannot unpack {file.name}: {error}. Download it again, or unpack it yourself."
        ) from error
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror or error}. Check the path."
        ) from error


def read_blocks(file: Path, member: str | None, encoding: str | None) -> Iterator[str]:
    """The text of a file, which may be compressed, in blocks that end with a row."""
    size = 0
    try:
        with (
            opening(file),
            _bytes(file, member) as raw,
            io.TextIOWrapper(raw, encoding or "utf-8-sig") as text,
        ):
            while block := text.read(_BLOCK) + text.readline(_BLOCK):
                check_bytes(size := size + len(block), file.name)
                yield block + _rest_of_cell(block, text)
    except UnicodeError as error:
        raise InputError(
            f"{file.name} is not {encoding or 'UTF-8'} text. Save it as CSV in UTF-8, or name its "
            f"encoding, such as {option('encoding', 'cp1252')} or utf-16."
        ) from error
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error


def _rest_of_cell(block: str, lines: Iterator[str]) -> str:
    """The lines that close a quotation which the block leaves open."""
    rest = []
    if '"' in block and block.count('"') % 2:
        for line in islice(lines, _LINES_IN_A_CELL):
            rest.append(line)
            if line.count('"') % 2:
                break
    return "".join(rest)


def _bytes(file: Path, member: str | None) -> Any:
    check_bytes(file.stat().st_size, file.name)
    if file.suffix.lower() != ".zip":
        return _OPENERS.get(file.suffix.lower(), open)(file, "rb")
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if name[-1:] != "/" and "__MACOSX" not in name]
        chosen = [name for name in names if member in (None, name, Path(name).name)]
        if len(chosen) != 1:
            raise InputError(
                f"{file.name} holds {len(names)} files: {listing(names, 20)}. Name one of them "
                f"after a #, as in {file.name}#{names[0] if names else 'returns.csv'}."
            )
        check_bytes(archive.getinfo(chosen[0]).file_size, file.name)
        return archive.open(chosen[0])
