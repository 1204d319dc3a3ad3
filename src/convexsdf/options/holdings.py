"""The trade behind the SDF on one date."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import listing
from ..summary import Summarized, Summary
from .claim import Claim
from .panel import OptionPanel


@dataclass(frozen=True, eq=False, repr=False)
class Holdings(Summarized):
    """Positions per unit of wealth, in contracts whose notional is one unit of the forward.

    For a wealth W, multiply by ``W / forward`` to get units of the underlying.

    Attributes
    ----------
    date : label
    hedge_ratio : float
        Forwards held, ``h'(1)``. It excludes the options' own delta.
    options : DataFrame
        By moneyness: type, strike (if known), price, and quantity, which is ``h''`` times the
        trapezoid weight. A negative quantity is a sale.
    """

    date: Any
    hedge_ratio: float
    options: pd.DataFrame

    @classmethod
    def of(cls, claim: Claim, chain: OptionPanel) -> Holdings:
        hedges, quantities = claim.holdings(chain)
        frame = chain.frame.assign(
            type=np.where(chain.moneyness <= 1, "P", "C"), quantity=quantities
        )
        shown = [name for name in ("type", "strike", "price", "quantity") if name in frame]
        return cls(chain.dates[0], float(hedges[0]), frame.set_index("moneyness")[shown])

    @property
    def premium(self) -> float:
        """What the options cost at mid prices; negative if they bring money in."""
        return float(self.options["quantity"] @ self.options["price"])

    def summary(self) -> Summary:
        """The forwards, the net premium, and the ten largest positions in options."""
        facts = {
            "Forwards": self.hedge_ratio,
            "Options": len(self.options),
            "Their net premium": self.premium,
        }
        largest = self.options.loc[self.options["quantity"].abs().nlargest(10).index].sort_index()
        title, tables = f"Holdings on {listing([self.date])}", {"Largest positions": largest}
        return Summary(title, {"Per unit of wealth": facts}, tables)
