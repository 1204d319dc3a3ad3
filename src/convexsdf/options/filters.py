"""Dropping quotes that cannot be used, and counting each under one reason."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

_CONTRACT = ["date", "expiry", "type", "strike"]
_MOST_REPEATS = 4
_ABSURD = 1e30  # some databases write their largest number for a missing one


class Sieve:
    """The quotes that are left, and how many were dropped for each reason."""

    def __init__(self, quotes: pd.DataFrame) -> None:
        self.quotes = quotes
        self.counts: dict[str, int] = {}

    def drop(self, rows: Any, reason: str) -> None:
        """Drop some rows. If none would be left, say where they all went."""
        rows = np.asarray(rows, dtype=bool)
        if rows.any():
            self.counts[reason] = self.counts.get(reason, 0) + int(rows.sum())
            self.quotes = self.quotes.take(np.flatnonzero(~rows))
        if self.quotes.empty:
            tally = "; ".join(f"{count:,} {why}" for why, count in self.counts.items())
            raise InputError(
                f"No quotes are left. Dropped: {tally}. Check the data and options behind the last "
                "of these."
            )


def drop_unusable(sieve: Sieve) -> None:
    """Keep one two-sided quote for each contract."""
    known = sieve.quotes["strike"].abs() + sieve.quotes["mid"].abs() < _ABSURD
    sieve.drop(~known, "missing strike or price")
    sieve.drop(sieve.quotes["strike"] <= 0, "strike not positive")
    if "bid" in sieve.quotes and "ask" in sieve.quotes:
        sieve.drop(sieve.quotes["ask"] < sieve.quotes["bid"], "ask below bid")
        sieve.drop(sieve.quotes["bid"] <= 0, "bid not positive")
    sieve.drop(sieve.quotes["mid"] <= 0, "price not positive")
    if sieve.quotes.duplicated(_CONTRACT).any():
        if "root" in sieve.quotes:
            sieve.drop(_lesser_roots(sieve.quotes), "less traded root of the same expiry")
        sieve.drop(_repeats(sieve.quotes), "repeated contract")


def _lesser_roots(quotes: pd.DataFrame) -> pd.Series:
    """Roots that list the same contracts as a more traded one, as SPXW does beside SPX.

    They settle at different times, so a chain takes one of them whole. The roots of old files
    only divide the strikes between them, and all stay.
    """
    root = [quotes["date"], quotes["expiry"], quotes["root"].fillna("").astype(str)]
    number = quotes.groupby(root).ngroup()
    traded = (_volume(quotes) + 1).groupby(number).transform("sum")
    merit = traded.round() * (number.max() + 1) - number
    beaten = merit < merit.groupby([quotes[name] for name in _CONTRACT]).transform("max")
    return beaten.groupby(number).transform("any")


def _repeats(quotes: pd.DataFrame) -> pd.Series:
    """All but the most traded quote of each contract, and among equals the tightest."""
    prices = quotes.groupby(_CONTRACT)["mid"].nunique()
    if prices.max() > _MOST_REPEATS:
        date, expiry, kind, strike = prices.idxmax()
        raise InputError(
            f"The {strike:g} {kind} expiring {expiry:%Y-%m-%d} has {prices.max()} prices on "
            f"{date:%Y-%m-%d}. Keep one snapshot a day, of one underlying."
        )
    spread = quotes.get("ask", 0) - quotes.get("bid", 0) + 0 * quotes["mid"]
    best_first = quotes.take(np.lexsort([quotes["mid"], spread, -_volume(quotes)]))
    return best_first.duplicated(_CONTRACT).reindex(quotes.index)


def _volume(quotes: pd.DataFrame) -> pd.Series:
    return quotes["volume"].fillna(0) if "volume" in quotes else 0 * quotes["mid"]
