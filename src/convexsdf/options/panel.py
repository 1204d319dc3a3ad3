"""`OptionPanel`: out-of-the-money options by date, with the return that followed each."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from ..summary import Summarized, Summary
from .arbitrage import Distribution, implied_distribution
from .chains import Chains
from .cleaning import clean_quotes

DROPPED = "Quotes dropped"


class OptionPanel(Chains, Summarized):
    """One chain of out-of-the-money options per date, each held to expiry.

    Parameters
    ----------
    frame : DataFrame
        A row per option, in any order, with the columns

        - ``date``: dates or whole numbers;
        - ``moneyness``: strike over forward. Up to one it is a put, above one a call;
        - ``price``: the undiscounted premium over the forward;
        - ``gross_return``: the underlying at expiry over the forward; NaN if not yet known;
        - optionally ``expiry``, which reveals overlapping holding periods, and ``half_spread``,
          in the units of ``price``;
        - any states (one value per date) and features (one per option).

    Attributes
    ----------
    frame : DataFrame
        A copy, sorted by date and moneyness.
    dates : Index
    gross_returns : ndarray of shape (T,)
    moneyness, prices, owner : ndarray of shape (N,)
        For each option; ``owner`` is the position of its date.
    starts : ndarray of shape (T + 1,)
        The options of date t are ``starts[t]:starts[t + 1]``.
    dropped : Series
        The number of quotes that `from_quotes` dropped, by reason.
    notes : tuple of str
        What `from_quotes` assumed.

    Examples
    --------
    >>> chain = {"moneyness": [0.95, 1.0, 1.05], "price": [0.006, 0.023, 0.007]}
    >>> OptionPanel(pd.DataFrame({"date": 1, **chain, "gross_return": 1.02}))
    <OptionPanel: 3 options on 1 dates, 1 to 1>
    """

    def __init__(self, frame: Any) -> None:
        super().__init__(frame)
        self.dropped = pd.Series(index=pd.Index([], name="reason"), dtype=int, name="quotes")
        self.notes: tuple[str, ...] = ()

    @classmethod
    def from_quotes(
        cls,
        quotes: Any,
        *,
        closes: Any,
        states: Any = None,
        rates: Any = None,
        horizon: str | int = "auto",
        liquid_only: bool = True,
        states_at_open: bool = False,
    ) -> OptionPanel:
        """Clean raw quotes of European options on one underlying.

        Parameters
        ----------
        quotes : DataFrame
            As from `read_options`: date, expiry, type, strike, and bid and ask or mid. A column
            ``forward`` replaces put-call parity. Other columns are kept, for use as features.
        closes : Series, DataFrame, path or None
            The underlying's daily closes. With None the returns stay unknown, which is enough to
            evaluate a fitted curve or its holdings.
        states : Series, DataFrame or path, optional
            Dated by when they became known. Each quote date takes the latest, never a later one.
        rates : Series, DataFrame or path, optional
            Annual, continuously compounded, in decimals. Without them nothing is discounted.
        horizon : {"auto", "monthly", "weekly", "same-day"} or int
            Which chains to hold. A number keeps, on every date, the expiry nearest to that many
            days. ``"auto"`` keeps all if no date has two expiries, and is otherwise monthly.
        liquid_only : bool
            Drop options without volume or open interest, as the paper does.
        states_at_open : bool
            Same-day options take the previous day's states, unless these are opening values.
        """
        frame, dropped, notes = clean_quotes(
            quotes, closes, states, rates, horizon, liquid_only, states_at_open
        )
        panel = cls(frame)
        panel.dropped, panel.notes = dropped, notes
        return panel

    def __repr__(self) -> str:
        return f"<OptionPanel: {len(self.frame):,} options on {len(self):,} dates, {self._span}>"

    def select(self, dates: Any) -> OptionPanel:
        """The panel on one date, a list of them, or a slice whose ends are both included."""
        try:
            if isinstance(dates, slice):
                places = np.arange(len(self))[
                    self.dates.slice_indexer(dates.start, dates.stop, dates.step)
                ]
            else:
                places = pd.Series(np.arange(len(self)), self.dates).loc[dates]
        except (KeyError, TypeError, ValueError):
            places = []
        if not np.size(places):
            raise InputError(
                f"The panel has no options on {listing([dates])}. Choose among its dates, which "
                f"run from {self._span}."
            )
        rows = [np.arange(*self.starts[place : place + 2]) for place in np.unique(places)]
        panel = OptionPanel(self.frame.take(np.concatenate(rows)))
        panel.notes = self.notes
        return panel

    def repaired(self) -> OptionPanel:
        """The panel at the nearest prices that admit no static arbitrage.

        Each chain is projected on the convex, decreasing call prices, in least squares weighted by
        ``half_spread`` if there is one. The column ``repair`` holds the change in each price.
        """
        prices = self.distribution.prices
        panel = OptionPanel(self.frame.assign(price=prices, repair=prices - self.prices))
        note = f"{np.count_nonzero(prices != self.prices):,} prices were moved to remove arbitrage."
        panel.dropped, panel.notes = self.dropped, (*self.notes, note)
        return panel

    def implied_distribution(self) -> pd.DataFrame:
        """Each date's risk-neutral distribution: gross_return and probability, by date.

        It lies on the strikes and on one point in each tail, has mean one, and reproduces the
        `repaired` prices.
        """
        owner, returns, probabilities, _ = self.distribution
        table = {"gross_return": returns, "probability": probabilities}
        return pd.DataFrame(table, self.dates[owner])[probabilities > 0]

    @cached_property
    def distribution(self) -> Distribution:
        """`implied_distribution` as arrays, with the repaired prices."""
        return implied_distribution(self)

    def require_returns(self) -> OptionPanel:
        """The panel itself, provided that every return is known."""
        if len(unknown := self.dates[np.isnan(self.gross_returns)]):
            raise InputError(
                f"gross_return is unknown on {listing(unknown)}. Pass closes that reach the "
                "expiries, or select the other dates."
            )
        return self

    def summary(self) -> Summary:
        """The size of the panel, what was dropped to make it, and what was assumed."""
        counts = np.diff(self.starts)
        facts = {
            "Dates": f"{len(self):,}, {self._span}",
            "Options": f"{counts.sum():,}, from {counts.min()} to {counts.max()} a date",
            "Moneyness": f"{self.moneyness.min():.3f} to {self.moneyness.max():.3f}",
            "Mean implied variance": self.implied_deviation**2,
            "Mean of (R - 1)^2": float(np.mean((self.gross_returns - 1) ** 2)),
        }
        tables = {DROPPED: self.dropped.to_frame()} if len(self.dropped) else {}
        overlap = (
            f"A holding period overlaps up to {self.overlap} later ones, so validation folds are "
            "purged and standard errors are HAC."
        )
        notes = (*self.notes, overlap) if self.overlap else self.notes
        return Summary("Option panel", {"Data": facts}, tables, notes)

    @property
    def _span(self) -> str:
        return " to ".join(listing([date]) for date in self.dates[[0, -1]])


def as_panel(panel: Any) -> OptionPanel:
    """A panel itself, or the panel of a frame."""
    return panel if isinstance(panel, OptionPanel) else OptionPanel(panel)
