"""A panel's options as flat arrays, and the sums over them that every estimate needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array, listing
from .schema import DESCRIPTIVE, checked_panel


class Chains:
    """The arithmetic of an `OptionPanel`, which describes the attributes."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.owner, self.dates = checked_panel(frame)
        self.starts = np.searchsorted(self.owner, np.arange(len(self.dates) + 1))
        self.moneyness, self.prices = (self.frame[c].to_numpy() for c in ("moneyness", "price"))
        self.gross_returns = self._by_date("gross_return")

    def __len__(self) -> int:
        return len(self.dates)

    @cached_property
    def weights(self) -> Array:
        """The trapezoid rule's weight of each option within its chain."""
        gaps = np.where(np.diff(self.owner), 0.0, np.diff(self.moneyness))
        return (np.append(gaps, 0.0) + np.append(0.0, gaps)) / 2

    @property
    def implied_variances(self) -> pd.Series:
        """Each date's risk-neutral variance of the gross return, ``2 sum of weights * prices``."""
        return pd.Series(2 * self.total(self.weights * self.prices), self.dates, name="variance")

    @cached_property
    def implied_deviation(self) -> float:
        """The root of the mean implied variance: the scale on which returns vary."""
        return float(np.sqrt(self.implied_variances.mean()))

    @cached_property
    def settled(self) -> Array:
        """For each date, the position of the first later date on which its return is known."""
        following = np.arange(1, len(self) + 1)
        if "expiry" not in self.frame:
            return following
        return np.maximum(self.dates.searchsorted(self._by_date("expiry")), following)

    @cached_property
    def periods(self) -> tuple[Array, Array]:
        """When each holding period begins and ends, in days (or the dates' own unit) from zero."""
        starts = self.dates.to_numpy()
        ends = self._by_date("expiry") if "expiry" in self.frame else starts
        unit = np.timedelta64(1, "D") if starts.dtype.kind == "M" else 1
        return (starts - starts[0]) / unit, (ends - starts[0]) / unit

    @cached_property
    def lags(self) -> int:
        """Of HAC covariances: three times the overlap, as Bartlett's weights discount every lag."""
        return min(3 * self.overlap, len(self) - 1)

    @property
    def overlap(self) -> int:
        """The most later dates that begin during one holding period."""
        return int((self.settled - np.arange(len(self))).max() - 1)

    @property
    def states(self) -> pd.DataFrame:
        """The further columns of numbers that have one value per date."""
        numeric = self.frame.select_dtypes(["number", "bool"]).columns
        names = [name for name in numeric if name not in DESCRIPTIVE and self._is_dated(name)]
        return self.frame[names].take(self.starts[:-1]).set_axis(self.dates)

    def total(self, values: Array) -> Array:
        """The sum over each date's options."""
        return np.add.reduceat(values, self.starts[:-1])

    def payoffs(self, gross_return: Any) -> Array:
        """What each option pays, per unit of forward, at one return or at a return for each."""
        gain = gross_return - self.moneyness
        return np.maximum(np.where(self.moneyness <= 1, -gain, gain), 0.0)

    def option_values(self, names: Sequence[str]) -> Array:
        """Some columns as a finite matrix, with a row per option."""
        if absent := [name for name in names if name not in self.frame]:
            raise InputError(
                f"The panel has no column {listing(absent)}. Choose among "
                f"{listing(self.frame.columns, 20)}."
            )
        columns = [as_array(self.frame[name], f"The column {name}") for name in names]
        return np.column_stack([np.empty((len(self.frame), 0)), *columns])

    def state_values(self, names: Sequence[str]) -> Array:
        """Some states as a finite matrix, with a row per date."""
        values = self.option_values(names)
        if varying := [name for name in names if not self._is_dated(name)]:
            raise InputError(
                f"{listing(varying)} differs between the options of one date, so it is no state. "
                "Pass it in features=[...]."
            )
        return values[self.starts[:-1]]

    def _is_dated(self, name: str) -> bool:
        values = self.frame[name].to_numpy()
        first = values[self.starts[:-1]][self.owner]
        return bool(((values == first) | (pd.isna(values) & pd.isna(first))).all())

    def _by_date(self, name: str) -> Array:
        if not self._is_dated(name):
            raise InputError(
                f"{name} differs between the options of one date. A panel holds one expiry per "
                "date; OptionPanel.from_quotes chooses it."
            )
        return self.frame[name].to_numpy()[self.starts[:-1]]
