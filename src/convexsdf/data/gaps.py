"""A complete table out of one with gaps. Nothing is ever filled in."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .frequency import span
from .text import option

POLICIES = ("auto", "drop-dates", "drop-columns")


def close_gaps(frame: pd.DataFrame, policy: str) -> tuple[pd.DataFrame, list[str]]:
    """Drop dates, columns or some of each until no value is missing, and say what went.

    ``"auto"`` drops the columns with most gaps, then the dates that still have one, and stops
    dropping columns where the most values survive. So one young asset does not cost decades, and
    one bad month does not cost an asset.
    """
    known = frame.dropna(how="all").dropna(how="all", axis=1)
    missing = known.isna().to_numpy()
    order = np.argsort(missing.sum(axis=0), kind="stable")
    # dates[k] is the number of complete dates when the k + 1 fullest columns are kept.
    dates = (~np.logical_or.accumulate(missing[:, order], axis=1)).sum(axis=0)
    complete = int((dates == len(known)).sum())
    if policy == "auto" and dates.size:
        values = dates * np.arange(1, len(order) + 1)
        count = len(order) - int(values[::-1].argmax())
    else:
        count = complete if policy == "drop-columns" else len(order)
    kept = known.iloc[:, np.sort(order[:count])].dropna()
    if kept.empty:
        raise InputError(
            f"No returns are left once the gaps are dropped (gaps={policy!r}). Choose another "
            f"period with start and end, or pass {option('gaps', 'auto')}."
        )
    notes = []
    if len(columns := frame.columns.difference(kept.columns, sort=False)):
        notes.append(
            f"Dropped {len(columns)} of {frame.shape[1]} columns for their gaps: "
            f"{listing(columns, 12)}."
        )
    if len(rows := frame.index.difference(kept.index)):
        notes.append(
            f"Dropped {len(rows)} of {len(frame)} dates for their gaps: {runs(rows, frame.index)}."
        )
    if policy == "auto" and missing.any():
        notes.append(
            f"Of the ways tried, that keeps the most returns. {option('gaps', 'drop-dates')} would "
            f"keep {len(order)} columns on {dates[-1]} dates, and drop-columns {complete} columns "
            f"on {len(known)} dates."
        )
    return kept, notes


def runs(dates: pd.DatetimeIndex, among: pd.DatetimeIndex) -> str:
    """Some of the dates ``among``, as their first few unbroken runs."""
    breaks = np.flatnonzero(np.diff(among.get_indexer(dates)) > 1) + 1
    return listing(span(dates[run]) for run in np.split(np.arange(len(dates)), breaks))
