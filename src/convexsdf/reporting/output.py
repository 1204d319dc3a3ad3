"""Files that are written whole or not at all, and never over an input."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.files import locate
from ..data.text import FilePath
from ..errors import InputError


def check_folder(folder: FilePath) -> None:
    """Refuse a folder that could not be made or written to, without making it."""
    path = Path(folder).expanduser().absolute()
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        fault = "is read-only" if nearest.is_dir() else "is not a folder"
        raise InputError(f"Cannot write to {folder}: {nearest} {fault}. Choose another place.")


def write_files(texts: Mapping[Path, str], *, inputs: Iterable[FilePath] = ()) -> None:
    """Write UTF-8 files, making their folders. None is replaced until all have been written."""
    sources = [source for path in inputs if (source := locate(path)[0]).exists()]
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in texts}
    started: list[Path] = []
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise InputError(f"Cannot write {path}: it is a folder. Choose another place.")
            if path.exists() and any(path.samefile(source) for source in sources):
                raise InputError(f"{path} is an input and would be overwritten. Write elsewhere.")
            path.parent.mkdir(parents=True, exist_ok=True)
            started.append(draft)
            draft.write_text(texts[path], encoding="utf-8", errors="replace", newline="")
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    finally:
        for draft in filter(Path.exists, started):
            draft.unlink()


def csv_text(frame: pd.DataFrame) -> str:
    """A frame as CSV, with every digit, and with no text that a spreadsheet would evaluate.

    >>> print(csv_text(pd.DataFrame({"weight": [-0.5]}, pd.Index(["=1+1"], name="asset"))), end="")
    asset,weight
    '=1+1,-0.5
    """
    flat = frame.reset_index(allow_duplicates=True).rename(columns=_inert)
    for place, dtype in enumerate(flat.dtypes):
        if dtype.kind in "OU":
            flat.isetitem(place, flat.iloc[:, place].map(_inert))
    return flat.to_csv(index=False, lineterminator="\n")


def _inert(value: Any) -> Any:
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
