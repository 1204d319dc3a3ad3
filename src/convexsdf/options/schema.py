"""What the frames of quotes and of a panel must hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.dates import parse_dates
from ..data.quotes import parse_types
from ..errors import InputError
from ..inputs import as_array, listing

#: The columns that describe the options themselves, and are not offered as states.
DESCRIPTIVE = (
    *("date", "expiry", "moneyness", "price", "gross_return", "half_spread", "forward"),
    *("type", "strike", "bid", "ask", "mid", "volume", "open_interest", "repair"),
)


def as_frame(data: Any, name: str, required: Sequence[str] = ()) -> pd.DataFrame:
    """A pandas or polars frame as a pandas copy with plain row numbers and the required columns."""
    if hasattr(data, "get_columns"):
        data = pd.DataFrame({column.name: column.to_numpy() for column in data.get_columns()})
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"{name} must be a data frame, not a {type(data).__name__}.")
    levels = [level for level in data.index.names if level and level not in data]
    frame = (data.reset_index(levels) if levels else data).reset_index(drop=True)
    absent = [column for column in required if column not in frame]
    if absent or frame.empty or frame.columns.has_duplicates:
        fault = f"lacks {listing(absent)}" if absent else "is empty or repeats a column name"
        raise InputError(f"{name} {fault}. It needs rows with the columns {listing(required, 9)}.")
    return frame


def as_dates(column: pd.Series, name: str) -> pd.Series:
    """Timestamps without a time zone, from timestamps, dates, periods or text."""
    if column.isna().any():
        raise InputError(f"{name} has rows without {column.name}. Drop them or fill it in.")
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.end_time.dt.normalize()
    if column.dtype.kind != "M":
        column = pd.Series(parse_dates(column.astype(str), name=name), column.index)
    return column.dt.tz_localize(None).dt.as_unit("us")


def checked_quotes(quotes: Any) -> pd.DataFrame:
    """Quotes with typed columns and a mid price. Their values are not judged here."""
    frame = as_frame(quotes, "quotes", ["date", "expiry", "type", "strike"])
    if not ("mid" in frame or ("bid" in frame and "ask" in frame)):
        raise InputError("quotes has no prices. It needs the columns bid and ask, or mid.")
    for name in ("date", "expiry"):
        frame[name] = as_dates(frame[name], "quotes")
    frame["type"] = parse_types(frame["type"], "quotes")
    for name in frame.columns.intersection([*DESCRIPTIVE[6:]]).drop("type"):
        frame[name] = _numbers(frame, name, "quotes")
    if "mid" not in frame:
        frame["mid"] = (frame["bid"] + frame["ask"]) / 2
    names = frame["underlying"].dropna().unique() if "underlying" in frame else []
    # Some vendors give weekly options an underlying of their own, as in SPXW.
    if len({str(name).removesuffix("W").removesuffix("PM") for name in names}) > 1:
        raise InputError(f"quotes mixes the underlyings {listing(names)}. Keep one.")
    return frame


def checked_panel(data: Any) -> tuple[pd.DataFrame, Array, pd.Index]:
    """A panel's frame in order, the position of each row's date, and the dates."""
    frame = as_frame(data, "The panel", ["date", "moneyness", "price", "gross_return"])
    numbered = frame["date"].dtype.kind in "iuf" and frame["date"].notna().all()
    for name in frame.columns.intersection(["date", "expiry"]):
        if not numbered:
            frame[name] = as_dates(frame[name], "The panel")
        elif frame[name].dtype.kind not in "iuf" or frame[name].isna().any():
            raise InputError("The panel's dates are numbers, so every expiry must be one too.")
    for name in ("moneyness", "price"):
        frame[name] = as_array(frame[name], f"The column {name}")
    frame["gross_return"] = _numbers(frame, "gross_return", "The panel")
    owner, dates = pd.factorize(frame["date"], sort=True)
    steps, gaps = np.diff(owner), np.diff(frame["moneyness"].to_numpy())
    if ((steps < 0) | ((steps == 0) & (gaps < 0))).any():
        order = np.lexsort([frame["moneyness"].to_numpy(), owner])
        frame, owner = frame.take(order).reset_index(drop=True), owner[order]
    _check_values(frame, owner)
    return frame, owner, dates.rename("date")


def _check_values(frame: pd.DataFrame, owner: Array) -> None:
    moneyness, price, gross = (frame[c].to_numpy() for c in ("moneyness", "price", "gross_return"))
    known = gross[~np.isnan(gross)]
    repeated = np.append(False, (np.diff(owner) == 0) & (np.diff(moneyness) == 0))
    # A put's premium is below its strike, and a call's below the forward.
    faults = {
        "moneyness is not near one. It is the strike divided by the forward": (moneyness <= 0)
        | (not 0.2 < moneyness.mean() < 5),
        "price is no out-of-the-money premium. Divide premiums by the forward": (price < 0)
        | (price >= np.minimum(moneyness, 1)),
        "gross_return is not near one. It is the underlying at expiry over the forward: 1.02 for "
        "a gain of 2%": (gross < 0) | np.isinf(gross) | (len(known) and not 0.3 < known.mean() < 3),
        "a moneyness is repeated. Keep the put up to one and the call above it": repeated,
        "there is only one option. Drop that date": np.bincount(owner)[owner] < 2,
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"On date {listing([frame['date'].iloc[rows.argmax()]])}, {fault}.")
    if not price.any():
        raise InputError("Every price is zero. Pass the premiums, divided by the forward.")


def _numbers(frame: pd.DataFrame, column: str, name: str) -> Array:
    try:
        return frame[column].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers in the column {column}: {error}.") from error
