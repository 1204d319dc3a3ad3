"""What an SDF for any market, an arbitrage test and a distance from the SDFs show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...smart.markets.existence import ArbitrageTest
from ...smart.markets.hansen_jagannathan import SDFDistance
from ...smart.markets.minimum import LeastError
from ...smart.markets.results import MarketSDF
from ..content import Chart, Content, Listing, describe
from ..drawing import largest_bars, legend, strokes, time_series
from .smart_charts import draw_weights

SYMBOLS = {
    "M": "The stochastic discount factor (SDF): one value per state.",
    "E": "The mean over the states, weighted by their probabilities.",
    "X, P": "The payoffs and their prices, in the same units.",
    "C": "The pricing errors that the frictions allow: only zero, if there are none.",
}
PHI = {"phi": "The dispersion measure. For variance, phi(M) = (M - 1)^2 / 2."}
_FEW_STATES = 12


@describe.register
def _(found: MarketSDF) -> Content:
    return _content(
        found,
        f"The least dispersed SDF of this market has a mean of {found.mean:.4g} and a volatility "
        f"of {found.volatility:.3g}.",
        "minimize    E[phi(M)]\nsubject to  E[M X] - P in C",
    )


@describe.register
def _(found: LeastError) -> Content:
    return _content(
        found,
        f"No SDF within the budget has pricing errors of a norm below {found.tau:.4g}.",
        "minimize    norm(E[M X] - P)\nsubject to  E[phi(M)] <= max_dispersion",
    )


@describe.register
def _(found: SDFDistance) -> Content:
    content = _content(
        found,
        f"The candidate is at a distance of {found.distance:.4g} from the nearest SDF.",
        "minimize    E[(M - candidate)^2] / 2\nsubject to  E[M X] - P in C",
    )
    sdfs = {"Nearest SDF": found.sdf, "Candidate": found.candidate}
    errors = pd.Series(np.asarray(found.candidate_errors), found.table.index[: found.market.assets])
    charts = {
        "sdf": Chart(
            "The candidate and the nearest SDF",
            "The distance is the root mean square of their difference.",
            partial(draw_states, curves=sdfs, label="SDF"),
        ),
        "errors": _errors_chart("The candidate's pricing errors", errors),
        "weights": replace(
            content.charts["weights"],
            title="The most mispriced portfolio",
            caption="The candidate overvalues it most, for its size.",
        ),
    }
    return replace(content, symbols=SYMBOLS, charts=charts)


@describe.register
def _(test: ArbitrageTest) -> Content:
    if test.arbitrage_free:
        lead = "A strictly positive SDF prices every payoff, so there is no arbitrage."
        shown, label, charts, tables = {"sdf": test.sdf}, "SDF", {}, {}
    else:
        lead = (
            f"There is an arbitrage: a portfolio that costs {test.cost:.4g} never pays less than "
            f"zero, and pays up to {test.payoff.max():.4g}."
        )
        shown, label = {"payoff": test.payoff}, "Payoff (units of the prices)"
        caption = "Any positive multiple is an arbitrage too."
        charts = {
            "portfolio": Chart("Positions", caption, partial(draw_weights, weights=test.portfolio))
        }
        positions = test.portfolio.rename_axis("asset").to_frame()
        tables = {"portfolio": Listing("Positions", "Units held of each payoff.", positions)}
    (name,) = shown
    title = "A strictly positive SDF" if test.arbitrage_free else "What the arbitrage pays"
    proof = Chart(title, "A value for each state.", partial(draw_states, curves=shown, label=label))
    return Content(
        test.summary(),
        lead=lead,
        formula="either  M > 0  with  E[M X] - P in C\nor      X w >= 0 >= cost(w),  not both zero",
        symbols=SYMBOLS | {"cost(w)": "P'w, plus the largest w'e over C."},
        charts={name: proof, **charts},
        tables={name: Listing(title, "By state.", by_state(shown)), **tables},
    )


def by_state(columns: dict[str, Any]) -> pd.DataFrame:
    """A table with a row per state."""
    frame = pd.DataFrame(columns)
    return frame.rename_axis("state") if frame.index.names == [None] else frame


def draw_states(axes: Axes, curves: dict[str, Any], label: str) -> None:
    """Draw values by state: against dates if states are dates, and as points if they are few."""
    for (name, values), (colour, style) in zip(curves.items(), strokes(), strict=False):
        time_series(axes, pd.Series(values), label=name)
        axes.lines[-1].set(color=colour, linestyle=style, marker="o" * (len(values) <= _FEW_STATES))
    if axes.get_xlabel() != "Date":
        axes.set_xlabel("State")
        axes.locator_params(axis="x", integer=True)
    axes.update_datalim([(0, 0)], updatex=False)
    axes.autoscale_view()
    axes.set_ylabel(label)
    if len(curves) > 1:
        legend(axes)


def _content(found: MarketSDF, lead: str, formula: str) -> Content:
    table = found.table
    charts = {
        "sdf": Chart(
            "The SDF",
            "A payoff is worth more in the states where the SDF is high.",
            partial(draw_states, curves={"sdf": found.sdf}, label="SDF"),
        ),
        "weights": Chart(
            "The portfolio behind the SDF",
            "It solves the dual, and the SDF is low when it pays well.",
            partial(draw_weights, weights=table["weight"]),
        ),
    }
    if found.market.errors is not None:
        charts["errors"] = _errors_chart("Pricing errors", table["pricing_error"])
    return Content(
        found.summary(),
        lead=f"{lead} Its certificate says that this is {found.certificate.status}.",
        formula=f"{formula}\n\nAs declared to the solver:\n{found.problem}",
        symbols=SYMBOLS | PHI,
        charts=charts,
        tables={
            "assets": Listing("All payoffs", "Errors are in the units of the prices.", table),
            "sdf": Listing("The SDF", "By state.", by_state({"sdf": found.sdf})),
        },
    )


def _errors_chart(title: str, errors: pd.Series) -> Chart:
    def draw(axes: Axes) -> None:
        largest_bars(axes, errors, noun="errors")
        axes.set_xlabel("E[M X] - P (units of the prices)")

    return Chart(title, "A positive error values the payoff above its price.", draw)
