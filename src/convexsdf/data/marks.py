"""Whether a frame that was read as total returns still holds them.

pandas keeps ``attrs`` through arithmetic, so the mark would outlive a subtraction of the risk-free
rate. A few of the values as they were read travel with it, and show whether that has happened.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

_PROBES = 24


def probes(frame: pd.DataFrame) -> tuple[tuple[str, str, float], ...]:
    """Some cells from all over the frame, as date, column and value."""
    rows = np.unique(np.linspace(0, len(frame) - 1, _PROBES).astype(int))
    cells = zip(rows, np.resize(np.arange(frame.shape[1]), len(rows)), strict=True)
    known = [(i, j) for i, j in cells if np.isfinite(frame.iat[i, j])]
    return tuple(
        (f"{frame.index[i]:%Y-%m-%d}", str(frame.columns[j]), float(frame.iat[i, j]))
        for i, j in known
    )


def marked_kind(data: pd.DataFrame | pd.Series) -> Any:
    """``attrs["returns"]``; but ``"unstated"`` for total returns that have mostly been changed."""
    kind, frame = data.attrs.get("returns", "unstated"), pd.DataFrame(data)
    if kind != "total" or not (frame.index.is_unique and frame.columns.is_unique):
        return kind
    kept = [
        np.isclose(frame.at[pd.Timestamp(date), column], [value, 100 * value], 1e-6, 0).any()
        for date, column, value in data.attrs.get("probes", ())
        if column in frame.columns and pd.Timestamp(date) in frame.index
    ]
    return "unstated" if 2 * sum(kept) < len(kept) else kind
