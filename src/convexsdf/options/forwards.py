"""Forwards from put-call parity."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .dated import discounts
from .filters import Sieve, drop_unusable
from .schema import checked_quotes

CHAIN = ["date", "expiry"]


def parity_forwards(quotes: Any, *, rates: Any = None, strikes: int = 5) -> pd.DataFrame:
    """The forward of each date and expiry: the median of ``K + (call - put) / discount``.

    Parameters
    ----------
    quotes : DataFrame
        As from `read_options`. Crossed quotes and those without a bid are passed over.
    rates : float, Series, DataFrame or path, optional
        Annual, continuously compounded, in decimals. Without them the discount is one.
    strikes : int
        The median is over this many strikes, those with the smallest ``|call - put|``. One gives
        the rule of Cboe's VIX; the default survives two stale quotes.

    Returns
    -------
    DataFrame
        forward and discount, by date and expiry. Without a put-call pair the forward is NaN.

    Examples
    --------
    >>> day = {"date": "2024-01-22", "expiry": "2024-02-16", "strike": 100}
    >>> quotes = pd.DataFrame({**day, "type": ["C", "P"], "mid": [3.0, 2.0]})
    >>> parity_forwards(quotes)["forward"].tolist()
    [101.0]
    """
    if not isinstance(strikes, numbers.Integral) or strikes < 1:
        raise InputError(f"strikes must be a whole number of at least 1, not {strikes!r}.")
    sieve = Sieve(checked_quotes(quotes))
    drop_unusable(sieve)
    return forwards_of(sieve.quotes, rates, strikes)


def forwards_of(quotes: pd.DataFrame, rates: Any, strikes: int = 5) -> pd.DataFrame:
    """`parity_forwards` for quotes that hold each contract once."""
    chains = quotes[CHAIN].drop_duplicates().sort_values(CHAIN)
    chains["discount"] = discounts(rates, chains["date"], chains["expiry"])
    pairs = _pairs(quotes)
    pairs = pairs.take(np.lexsort([pairs["strike"], pairs["excess"].abs().round(9)]))
    nearest = pairs.groupby(CHAIN).head(strikes).merge(chains, on=CHAIN)
    nearest["forward"] = nearest["strike"] + nearest["excess"] / nearest["discount"]
    return chains.set_index(CHAIN).assign(forward=nearest.groupby(CHAIN)["forward"].median())[
        ["forward", "discount"]
    ]


def _pairs(quotes: pd.DataFrame) -> pd.DataFrame:
    """The call's excess over the put, at each strike with both. Sorted, they are neighbours."""
    keys = [quotes[name].to_numpy() for name in (*CHAIN, "strike")]
    order = np.lexsort([(quotes["type"] == "P").to_numpy(), *keys[::-1]])
    same = np.logical_and.reduce([key[order[:-1]] == key[order[1:]] for key in keys])
    calls, puts, mids = order[:-1][same], order[1:][same], quotes["mid"].to_numpy()
    return quotes[[*CHAIN, "strike"]].take(calls).assign(excess=mids[calls] - mids[puts])
