"""What portfolios of each date's options pay at any return."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from .chains import Chains


class Portfolios:
    """Some portfolios on each date; ``quantities`` has a row per option and a column for each.

    Only the options struck between the money and the return pay anything, so running totals along
    the strikes give any payoff from two look-ups.
    """

    def __init__(self, chains: Chains, quantities: Array) -> None:
        self._places = chains.owner + 1j * chains.moneyness  # complex numbers sort as pairs
        self._money = np.searchsorted(self._places, np.arange(len(chains)) + 1j, side="right")
        self._totals = np.zeros((2, len(quantities) + 1, quantities.shape[1]))
        self._totals[:, 1:] = quantities
        self._totals[1, 1:] *= chains.moneyness[:, None] - 1
        np.cumsum(self._totals, axis=1, out=self._totals)

    def payoffs(self, dates: Array, returns: Array) -> Array:
        """A row for each pair of a date's position and a gross return."""
        stops, money = np.searchsorted(self._places, dates + 1j * returns), self._money[dates]
        held, strikes = (totals[stops] - totals[money] for totals in self._totals)
        return held * (returns - 1)[:, None] - strikes
