"""A file of dated levels, such as closes, rates or states, with its numbers left as written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..errors import InputError
from ..inputs import as_choice, listing
from .plain import read_plain
from .tables import find_label, read_table
from .text import FilePath
from .units import UNITS


def read_series(
    path: FilePath,
    *,
    date_format: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The file's columns of numbers by date. ``attrs["notes"]`` says what was skipped."""
    table = read_table(path, decimal=decimal, encoding=encoding)
    frame, signed, notes = read_plain(table, date_format=date_format)
    if frame.isna().all(axis=None):
        raise InputError(f"{table.name} has dates but no numbers. Check that it is the right file.")
    frame.attrs = {"source": table.name, "notes": tuple(notes), "signed": tuple(signed)}
    return frame


def read_states(path: FilePath | None, *, use: Sequence[str] | None, **text: Any) -> pd.DataFrame:
    """Some columns of `read_series`: by default all, or the close of an index's daily bars."""
    if path is None:
        raise InputError("--use names columns of a file of states. Pass that file with --states.")
    frame = read_series(path, **text)
    if use is None:
        bars = all(find_label(frame.columns, name) for name in ("open", "high", "low", "close"))
        use = ["close"] if bars else list(frame)
    if absent := [name for name in use if find_label(frame.columns, name) is None]:
        raise InputError(
            f"{frame.attrs['source']} has no column {listing(absent)}. Choose among "
            f"{listing(frame.columns, 20)}."
        )
    return frame[list(dict.fromkeys(find_label(frame.columns, name) for name in use))]


def read_rates(path: FilePath, *, units: str, **text: Any) -> pd.DataFrame:
    """`read_series`, in decimals. Numbers written with percent signs are decimals already."""
    percent = as_choice(units, "--rate-units", UNITS) == "percent"
    frame = read_series(path, **text)
    return frame / [100 if percent and name not in frame.attrs["signed"] else 1 for name in frame]
