"""Whether numbers are decimal returns, percent returns, or not returns at all.

Read in the wrong unit, returns are a hundred times too large or too small, and few assets have a
volatility that is believable both ways. Those that do are left to the user.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .frequency import periods_per_year
from .tables import find_label
from .text import option

UNITS = ("decimal", "percent")
HIGHEST_RATE = 0.25
"""A year's risk-free rate above this is taken for a mistake in its units."""

_RISK_FREE_NAMES = ("RF", "risk free", "risk free rate", "rfree", "tbill")
_MISSING_CODES = (-99.99, -999.0, -999.99, -9999.0)
# Annual volatilities of the numbers as written: 0.8 means 80% as decimals and 0.8% as percent.
_SURELY_DECIMAL, _SURELY_PERCENT = 0.8, 2.0
_FEWEST_PRICES = 8


def risk_free_column(frame: pd.DataFrame) -> str | None:
    """The column whose name says that it is the risk-free rate."""
    return find_label(frame.columns, *_RISK_FREE_NAMES)


def without_missing_codes(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn -99.99, -999 and the like into NaN."""
    coded = (frame.to_numpy() <= max(_MISSING_CODES)).any()
    return frame.mask(frame.isin(_MISSING_CODES)) if coded else frame


def refuse_prices(frame: pd.DataFrame, name: str, *, level: float = 0.5) -> None:
    """Refuse columns that are never negative and are typically above ``level``."""
    risky = _risky(frame)
    risky = risky.loc[:, ~(risky.to_numpy() <= 0).any(axis=0)]
    enough = (risky.count() >= _FEWEST_PRICES) | (risky.min() > 20 * level)
    prices = risky.columns[(risky.median() > level) & enough]
    if len(prices):
        raise InputError(
            f"{name} seems to hold prices or gross returns in {listing(prices)}: every value is "
            f"positive, and {risky[prices[0]].median():.4g} is typical. Convert prices with "
            "pct_change(), or subtract 1 from gross returns."
        )


def looks_decimal(frame: pd.DataFrame) -> bool:
    """Whether the typical column would be implausibly calm if it were in percent."""
    return bool(_volatility(_risky(frame)).median() <= _SURELY_DECIMAL)


def find_units(frame: pd.DataFrame, name: str, *, setting: str = "units") -> str:
    """Decimal or percent, if only one is believable; otherwise an error naming ``setting``."""
    risky = _risky(frame)
    volatility = _volatility(risky).dropna()
    lowest = np.fmin.reduce(risky.to_numpy(), axis=None, initial=np.inf)
    if volatility.empty:
        if not frame.max().max() * periods_per_year(frame.index) > HIGHEST_RATE:
            return "decimal"
        doubt = f"its rates reach {frame.max().max():.4g} a period"
    elif volatility.median() <= _SURELY_DECIMAL:
        odd = volatility.index[volatility > 2 * _SURELY_PERCENT]
        if odd.empty and lowest >= -1:
            return "decimal"
        doubt = (
            f"most columns look like decimals, unlike {listing(odd)}"
            if len(odd)
            else f"it looks like decimals, but {risky.min().idxmin()} falls to {lowest:g}, a loss "
            "of more than everything (if that is a code for a missing value, empty the cell)"
        )
    elif volatility.median() >= _SURELY_PERCENT and lowest < -1:
        odd = volatility.index[volatility < _SURELY_DECIMAL / 2]
        if odd.empty:
            return "percent"
        doubt = f"most columns look like percent, unlike {listing(odd)}"
    else:
        typical = volatility.median()
        doubt = f"a year's volatility would be about {typical:.1f}% or {100 * typical:.0f}%"
    raise InputError(
        f"Cannot tell whether {name} is in percent or in decimals: {doubt}. Pass "
        f"{option(setting, 'percent')} or {option(setting, 'decimal')}."
    )


def _risky(frame: pd.DataFrame) -> pd.DataFrame:
    rate = risk_free_column(frame)
    return frame if rate is None else frame.drop(columns=rate)


def _volatility(frame: pd.DataFrame) -> pd.Series:
    """Annual volatility from the median size of the moves, which an outlier cannot sway."""
    sizes = np.abs(frame.to_numpy().T, order="C")
    sizes[sizes == 0] = np.nan
    sizes.sort(axis=1)  # NaN goes last
    middle = sizes[np.arange(len(sizes)), np.count_nonzero(sizes > 0, axis=1) // 2]
    return 1.48 * pd.Series(middle, frame.columns) * np.sqrt(periods_per_year(frame.index))
