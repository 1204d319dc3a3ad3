"""What good-deal bounds and a Hansen-Jagannathan frontier show."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...errors import InputError
from ...smart.dispersions import SignedVariance
from ...smart.markets.good_deals import PriceBounds
from ...smart.markets.hansen_jagannathan import VolatilityFrontier
from ..content import Chart, Content, Listing, describe
from ..drawing import BLUE, GREY, INK, ORANGE, SKY, legend, literal
from .smart_markets import PHI, SYMBOLS, by_state


@describe.register
def _(bounds: PriceBounds) -> Content:
    sdfs = {"lower": bounds.lower_sdf, "upper": bounds.upper_sdf}
    sdfs = {side: sdf for side, sdf in sdfs.items() if sdf is not None}
    hedges = {side: np.asarray(getattr(bounds, f"{side}_hedge")) for side in sdfs}
    market = bounds.closest.market
    states = by_state({"v": bounds.claim, "least_dispersed": bounds.closest.sdf, **sdfs})
    sign = "" if isinstance(bounds.measure, SignedVariance) else " >= 0"
    budget = "" if bounds.max_dispersion is None else "\n            E[phi(M)] <= max_dispersion"
    return Content(
        bounds.summary(),
        lead=(
            f"Every admissible M gives E[M v] a value from {bounds.lower:.5g} to "
            f"{bounds.upper:.5g}. The least dispersed one gives {bounds.central:.5g}."
        ),
        formula=f"minimize or maximize  E[M v]  over M{sign}\nsubject to  E[M X] - P in C{budget}",
        symbols=SYMBOLS | PHI | {"v": "The claim's payoff or, for beliefs, the outcome."},
        charts={
            "range": Chart(
                "The range of values",
                "Each end is certified.",
                partial(_draw_range, bounds=bounds),
            ),
            "sdfs": Chart(
                "The SDFs behind the bounds",
                "A point per state. The upper bound puts weight where v is high and cannot be "
                "hedged, and the lower bound takes it away.",
                partial(_draw_sdfs, states=states),
            ),
        },
        tables={
            "hedges": Listing(
                "Hedges",
                "The units of each payoff that best replicate v, at each bound.",
                pd.DataFrame(hedges, market.names[: market.assets].rename("asset")),
            ),
            "sdfs": Listing("The SDFs", "By state, beside v.", states),
        },
    )


@describe.register
def _(frontier: VolatilityFrontier, *, candidates: Any = None) -> Content:
    """``candidates`` maps names to SDFs, which are marked by their mean and volatility."""
    table, market = frontier.table.sort_values("mean"), frontier.market
    if not isinstance(candidates, Mapping | pd.DataFrame | None):
        raise InputError("candidates must map names to SDFs, as in {'CAPM': sdf}.")
    points = {}
    for name, sdf in () if candidates is None else candidates.items():
        values = market.per_state(sdf, f"The candidate {name}")
        mean = market.probabilities @ values
        points[name] = mean, np.sqrt(market.probabilities @ (values - mean) ** 2)
    return Content(
        frontier.summary(),
        lead=(
            f"At these {len(table)} means, no SDF has a volatility below "
            f"{table['volatility'].min():.3g}."
        ),
        formula="minimize    std(M)\nsubject to  E[M] = mean,  E[M X] - P in C",
        symbols=SYMBOLS,
        charts={
            "frontier": Chart(
                "The volatility frontier",
                "No SDF lies in the shaded region. Where the dashed line ends, no SDF with that "
                "mean is non-negative.",
                partial(_draw_frontier, table=table, points=points),
            )
        },
        tables={
            "frontier": Listing(
                "The whole frontier",
                "Standard deviations per period, and the certified relative duality gap.",
                table.set_index("mean"),
            )
        },
    )


def _draw_range(axes: Axes, bounds: PriceBounds) -> None:
    values = {"Lower": bounds.lower, "Least dispersed": bounds.central, "Upper": bounds.upper}
    finite = [value if np.isfinite(value) else np.nan for value in values.values()]
    axes.plot(finite, range(3), "o", color=INK)
    axes.axvspan(np.nanmin(finite), np.nanmax(finite), color=SKY, alpha=0.3, linewidth=0)
    axes.set_yticks(range(3), [f"{name}\n{value:.5g}" for name, value in values.items()])
    axes.set_ylim(-0.5, 2.5)
    room = max(0.15 * (np.nanmax(finite) - np.nanmin(finite)), 0.001 * abs(bounds.central)) or 1.0
    axes.set_xlim(np.nanmin(finite) - room, np.nanmax(finite) + room)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel("E[M v] (units of v)")
    axes.set_ylabel("SDF")


def _draw_sdfs(axes: Axes, states: pd.DataFrame) -> None:
    marks = {"lower": (BLUE, "v"), "upper": (ORANGE, "^"), "least_dispersed": (GREY, ".")}
    for name, (colour, marker) in marks.items():
        if name in states:
            size, label = 36 if len(states) < 50 else 9, name.replace("_", " ").capitalize()
            axes.scatter(
                states["v"], states[name], size, colour, marker=marker, alpha=0.7, label=label
            )
    axes.set_xlabel("v (in its own units)")
    axes.set_ylabel("SDF")
    legend(axes)


def _draw_frontier(axes: Axes, table: pd.DataFrame, points: dict[Any, Any]) -> None:
    finite = table.where(np.isfinite(table))
    means, signed = finite["mean"], finite["volatility"]
    axes.plot(means, signed, marker="." * (len(table) < 12), label="Either sign")
    axes.plot(means, finite["volatility_nonnegative"], "--", color=ORANGE, label="M >= 0")
    axes.fill_between(means, signed, color="#dddddd", linewidth=0, label="No SDF")
    for name, point in points.items():
        axes.plot(*point, "o", color=INK)
        axes.annotate(literal(name), point, (5, 3), textcoords="offset points", fontsize=9)
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel("Mean of the SDF (price of a sure unit)")
    axes.set_ylabel("Least volatility (per period)")
    legend(axes)
