"""Several files of returns and factors as one complete panel of excess returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from ..inputs import as_choice, listing
from ..summary import Summarized, Summary
from .excess import as_excess, check_compatible, find_rate, require_rate
from .factors import choose_factors
from .frequency import span, window
from .gaps import POLICIES, close_gaps, runs
from .sources import Reading, Source, read_source
from .tables import distinct_names


@dataclass(frozen=True, eq=False, repr=False)
class ReturnData(Summarized):
    """Decimal excess returns and factors on the same dates, with no gaps.

    Attributes
    ----------
    returns : DataFrame
    factors : DataFrame or None
    frequency : str
    sources : tuple of str
        The names of the files.
    dropped_dates : DatetimeIndex
        Dates between ``start`` and ``end`` that some file of returns has and the panel lacks.
    dropped_columns : tuple of str
        Assets that were dropped for their gaps.
    notes : tuple of str
        Everything that was assumed, converted or dropped.
    """

    returns: pd.DataFrame
    factors: pd.DataFrame | None
    frequency: str
    sources: tuple[str, ...]
    dropped_dates: pd.DatetimeIndex
    dropped_columns: tuple[str, ...]
    notes: tuple[str, ...]

    def summary(self) -> Summary:
        """Where the data came from and what was done to it."""
        facts = {
            "Files": listing(self.sources),
            "Units": f"{self.frequency} excess returns, in decimals",
            "Dates": f"{len(self.returns)} ({span(self.returns.index)})",
            "Test assets": self.returns.shape[1],
            "Factors": "none" if self.factors is None else listing(self.factors, 8),
        }
        return Summary("Returns", {"Data": facts}, notes=self.notes)


def load_returns(
    returns: Any,
    *,
    factors: Any = None,
    use: str | Sequence[str] | None = None,
    start: Any = None,
    end: Any = None,
    gaps: str = "auto",
    returns_are: str | None = None,
    risk_free: Any = None,
    factor_units: str | None = None,
    **reading: str | None,
) -> ReturnData:
    """Read files of returns and factors, make the returns excess, and align them by date.

    Parameters
    ----------
    returns, factors : path or DataFrame, or a list of them
        Files that `read_returns` reads, or frames of decimal returns on a date index. A name that
        several files of returns share is prefixed with each file's own.
    use : str or list of str, optional
        The factors, by name: by default every column of ``factors`` except RF, and none for an
        empty list. A column of ``returns`` may be named too; it then stops being an asset.
    start, end : str, optional
        The first and last year, month or day, such as ``"1963-07"``. Both are included.
    gaps : {"auto", "drop-dates", "drop-columns"}
        What to drop where returns are missing. ``"auto"`` drops some of each, to keep the most.
    returns_are : {"total", "excess"}, optional
        By default French portfolio files are total returns, and plain files excess returns.
    risk_free : path, Series or DataFrame, optional
        The rate to subtract from total returns, if not the column RF of ``factors`` or
        ``returns``. Giving it says that plain files hold total returns.
    factor_units : {"percent", "decimal"}, optional
        The units of ``factors`` and ``risk_free``, if their files leave a doubt.
    **reading
        ``table``, ``units``, ``date_format``, ``decimal`` and ``encoding``, as in `read_returns`.
        The first two apply to ``returns`` only.

    Returns
    -------
    ReturnData
        With ``returns``, ``factors`` and ``notes`` on all that was assumed or dropped.

    Examples
    --------
    >>> months = pd.period_range("2020-01", periods=3, freq="M")
    >>> total = pd.DataFrame({"Steel": [0.03, -0.01, 0.02]}, months)
    >>> factors = pd.DataFrame({"Mkt-RF": [0.01, -0.02], "RF": 0.001}, months[:2])
    >>> data = load_returns(total, factors=factors, returns_are="total")
    >>> data.returns["Steel"].round(3).tolist()
    [0.029, -0.011]
    """
    as_choice(gaps, "gaps", POLICIES)
    if returns_are is not None:
        as_choice(returns_are, "returns_are", ("total", "excess"))
    options = Reading(**reading)  # type: ignore[arg-type]
    assets = _read_all(returns, options, "returns")
    if not assets:
        raise InputError("No returns were given. Pass at least one file.")
    options = options.beside(assets[0], units=factor_units, setting="factor_units")
    extras = _read_all(factors, options, "factors")
    rates = _read_all(risk_free, options, "risk_free")
    check_compatible([*assets, *extras, *rates])

    offered = window(reduce(pd.Index.union, (item.frame.index for item in assets)), start, end)
    rate = require_rate(rates[0]) if rates else find_rate([*extras, *assets])
    plain_kind = "total" if rates else None
    excess = [as_excess(item, returns_are, plain_kind, rate) for item in assets]
    panel, notes = _side_by_side(excess)
    chosen, panel, factor_notes = choose_factors(use, extras, panel)
    dates = reduce(pd.Index.intersection, (item.frame.index for item in excess), offered)
    if chosen is not None:
        dates = dates.intersection(chosen.dropna().index)
    if dates.empty:
        spans = "; ".join(f"{s.name} covers {span(s.frame.index)}" for s in (*assets, *extras))
        within = "" if start is None and end is None else " between start and end"
        raise InputError(f"No date{within} is in every file: {spans}. Choose a common period.")
    if len(lost := offered.difference(dates)):
        notes.append(
            f"Dropped {len(lost)} dates that not every file covers: {runs(lost, offered)}."
        )
    complete, gap_notes = close_gaps(panel.loc[dates], gaps)
    complete.attrs = {"returns": "excess"}
    read = [note for item in (*excess, *extras, *rates) for note in item.notes]
    return ReturnData(
        complete,
        None if chosen is None else chosen.loc[complete.index],
        assets[0].frequency,
        tuple(dict.fromkeys(item.name for item in (*assets, *extras, *rates))),
        offered.difference(complete.index),
        tuple(panel.columns.difference(complete.columns, sort=False)),
        tuple(dict.fromkeys([*read, *factor_notes, *notes, *gap_notes])),
    )


def _read_all(given: Any, reading: Reading, role: str) -> list[Source]:
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [read_source(item, reading, role) for item in items]


def _side_by_side(sources: list[Source]) -> tuple[pd.DataFrame, list[str]]:
    counts = Counter(column for source in sources for column in source.frame)
    names = distinct_names(
        f"{Path(source.name).stem}:{column}" if counts[column] > 1 else column
        for source in sources
        for column in source.frame
    )
    panel = pd.concat([source.frame for source in sources], axis=1, sort=True)
    shared = [column for column, count in counts.items() if count > 1]
    note = f"Names found in several files are prefixed with each file's name: {listing(shared)}."
    return panel.set_axis(names, axis=1), [note] if shared else []
