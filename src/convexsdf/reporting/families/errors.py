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


@describe.register
def _(error: ArbitrageError) -> Content:
    summary = replace(arbitrage_summary(error), tables={})
    if error.portfolio is None or error.payoff is None:
        return Content(summary, lead=str(error))
    portfolio, payoff = pd.Series(error.portfolio), pd.Series(error.payoff)
    return Content(
        summary,
        lead=str(error),
        formula="payoff(t) > cost  on every date t\nE[M payoff] <= cost  for every admissible M",
        symbols={
            "payoff": "What the portfolio pays, recomputed from the data.",
            "cost": "The most that an SDF with the allowed pricing errors could charge for it.",
            "M": "An SDF: non-negative, with mean one. It prices the portfolio at no less than "
            "the lowest payoff, so the two lines contradict each other and no M is admissible.",
        },
        charts={
            "payoff": Chart(
                "The payoff always beats the cost",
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
                "Units held of each factor and asset.",
                portfolio.rename_axis("asset").to_frame("position"),
            ),
            "arbitrage_payoff": Listing(
                "Payoff by date",
                "The positions times each date's returns.",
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
    axes.set_ylabel("Payoff per period\n(positions times returns)")
    legend(axes)


def _draw_positions(axes: Axes, portfolio: pd.Series) -> None:
    largest_bars(axes, portfolio, noun="positions")
    axes.set_xlabel("Position (units held)")
