"""One file of returns as a data frame."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Literal

import pandas as pd

from .excess import check_compatible, require_rate, subtract_rate
from .frequency import span
from .marks import probes
from .sources import Reading, read_source
from .text import FilePath
from .units import risk_free_column


def read_returns(
    path: FilePath,
    *,
    risk_free: FilePath | pd.DataFrame | pd.Series | Literal[False] | None = None,
    table: str | None = None,
    units: str | None = None,
    risk_free_units: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read decimal returns from a French-library file or a plain CSV file.

    The estimators take excess returns, but French portfolio files hold total returns. Name the
    factor file, and its RF is subtracted::

        read_returns("25_Portfolios_5x5.csv", risk_free="F-F_Research_Data_Factors.csv")

    Parameters
    ----------
    path : path
        A library file as downloaded (CSV, TXT or zip), or delimited text with either a column per
        asset or the columns date, asset and return.
    risk_free : path, Series, DataFrame or False, optional
        The rate to subtract: a file or frame with a column RF, or a series of decimal rates per
        period. False keeps total returns without the warning that they otherwise bring.
    table : str, optional
        Words from the title of a French table, such as ``"equal weighted annual"``. The default
        is the first table. Tables that hold no returns are left in their own units.
    units, risk_free_units : {"percent", "decimal"}, optional
    date_format : {"dmy", "mdy", "ymd", "excel"} or a `strptime` pattern, optional
    decimal : {".", ","}, optional
        These four are needed only when the file leaves a doubt; the error then says so.
    encoding : str, optional
        UTF-8 by default.

    Returns
    -------
    DataFrame
        A row per date, sorted, with NaN for gaps. Months, quarters and years are stamped with
        their last day. ``attrs["returns"]`` is ``"total"``, ``"excess"``, ``"unstated"`` (a plain
        file) or None (not returns), and ``attrs["notes"]`` says how the file was read.

    See Also
    --------
    load_returns : Several files aligned with their factors, ready to fit.
    """
    reading = Reading(table, units, date_format, decimal, encoding)
    source = read_source(path, reading, "path")
    if risk_free is not None and risk_free is not False and source.kind != "excess":
        for_rate = reading.beside(source, units=risk_free_units, setting="risk_free_units")
        rates = read_source(risk_free, for_rate, "risk_free")
        check_compatible([source, rates])
        assets = source.frame.loc[:, source.frame.columns != risk_free_column(source.frame)]
        source = subtract_rate(replace(source, frame=assets), require_rate(rates))
        if len(lost := assets.index.difference(source.frame.index)):
            note = f"Dropped {len(lost)} dates that have no risk-free rate: {span(lost)}."
            source = replace(source, notes=(*source.notes, note))
            warnings.warn(note, stacklevel=2)
    if risk_free is None and source.kind == "total":
        warnings.warn(
            f"{source.name} holds total returns, and the estimators take excess returns. Pass "
            'risk_free="F-F_Research_Data_Factors.csv" to subtract RF, or risk_free=False to keep '
            "total returns.",
            stacklevel=2,
        )
    source.frame.attrs = {
        "returns": source.kind,
        "source": source.name,
        "table": source.table,
        "frequency": source.frequency,
        "notes": source.notes,
    }
    if source.kind == "total":
        source.frame.attrs["probes"] = probes(source.frame)
    return source.frame
