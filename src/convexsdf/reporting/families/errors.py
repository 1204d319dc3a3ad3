"""The page for an arbitrage: the portfolio, and what it pays on every date."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from ...errors import ArbitrageError
from ..content import Chart, Content, Listing, describe
from ..drawing import ORANGE, largest_bars, legend, time_series
from ..summaries import arbitrage_summary

# What the portfolio does, and why that rules an SDF out. Only the first needs a mean of one.
_AT_A_COST = (
    "payoff(t) > cost  on every date t",
    "A non-negative SDF with mean one. It values the portfolio at no less than its lowest payoff",
)
_FOR_NOTHING = (
    "payoff(t) >= 0 >= cost  on every date t,  and not all are zero",
    "A strictly positive SDF of any mean; if every payoff exceeds the cost, it may also be zero on "
    "some dates. It values the portfolio above its cost",
)


@describe.register
def _(error: ArbitrageError) -> Content:
    summary = replace(arbitrage_summary(error), tables={})
    if error.portfolio is None or error.payoff is None:
        return Content(summary, lead=str(error))
    portfolio, payoff = pd.Series(error.portfolio), pd.Series(error.payoff)
    claim, reason = _FOR_NOTHING if error.tau_min is None else _AT_A_COST
    return Content(
        summary,
        lead=str(error),
        formula=f"{claim}\nE[M payoff] <= cost  for every admissible M",
        symbols={
            "payoff": "What the portfolio pays, recomputed from the data.",
            "cost": "The most that an SDF with the allowed pricing errors could charge for it.",
            "M": f"{reason}, so the two lines contradict each other and no such M is admissible.",
        },
        charts={
            "payoff": Chart(
                "The payoff is never below the cost",
                "This holds in the sample. It need not hold on other dates.",
                partial(_draw_payoff, payoff=payoff, cost=error.cost),
            ),
            "portfolio": Chart(
                "Positions",
                "Any positive multiple of these positions is an arbitrage too.",
                partial(_draw_positions, portfolio=portfolio),
            ),
        },
        tables={
            "arbitrage_portfolio": Listing(
                "Positions",
                "Units held of each payoff.",
                portfolio.rename_axis("asset").to_frame("position"),
            ),
            "arbitrage_payoff": Listing(
                "Payoff by date",
                "The positions times the payoffs of each date or state.",
                payoff.rename_axis(payoff.index.name or "date").to_frame("payoff"),
            ),
        },
    )


def _draw_payoff(axes: Axes, payoff: pd.Series, cost: float) -> None:
    time_series(axes, payoff, label="Payoff")
    axes.axhline(cost, color=ORANGE, linestyle="--", label="Highest admissible price")
    # A riskless payoff differs between dates by rounding alone, which must not fill the chart.
    axes.update_datalim([(0, 0)], updatex=False)
    axes.autoscale_view()
    if axes.get_xlabel() != "Date":
        axes.locator_params(axis="x", integer=True)
    axes.set_ylabel("Payoff of the portfolio\n(units of the data)")
    legend(axes)


def _draw_positions(axes: Axes, portfolio: pd.Series) -> None:
    largest_bars(axes, portfolio, noun="positions")
    axes.set_xlabel("Position (units held)")
