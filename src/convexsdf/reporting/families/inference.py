"""What a projection on a cone and a cone test show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...inference.chi_bar import ConeTest
from ...inference.projection import ConeProjection
from .. import geometry, plane
from ..content import Chart, Content, Listing, describe
from ..drawing import BLUE, GREY, INK, ORANGE, legend, literal

_FORMULA = "minimize    |u|^2\nsubject to  estimate + L u in the cone"
_SYMBOLS = {
    "L": "A root of the estimate's covariance, L L' = covariance. So u is in standard errors.",
    "cone": "The restrictions. The projection is estimate + L u, in the estimate's units.",
}
_ENTRIES_NAMED = 12


@describe.register
def _(projection: ConeProjection) -> Content:
    table, distance = projection.table.rename_axis("entry"), projection.squared_distance**0.5
    charts = {
        "entries": Chart(
            "The estimate and its projection",
            "The bars are two standard errors long on each side.",
            partial(_draw_entries, table=table),
        )
    }
    if len(table) == 2 and distance < np.inf:
        charts["plane"] = Chart(
            "In the plane",
            "The ellipse holds the points as far from the estimate, in standard errors, as the "
            "projection. It touches the cone.",
            partial(_draw_plane, projection=projection),
        )
    return Content(
        replace(projection.summary(), tables={}),
        lead=f"The estimate is {distance:.3g} standard errors from the cone.",
        formula=f"{_FORMULA}\n\nAs declared to the solver:\n{projection.problem}",
        symbols=_SYMBOLS,
        charts=charts,
        tables={
            "projection": Listing(
                "All entries", "projection = estimate + covariance @ multiplier.", table
            )
        },
    )


@describe.register
def _(test: ConeTest) -> Content:
    projection = describe(test.projection)
    weights = pd.Series(test.weights, name="weight").rename_axis("degrees_of_freedom")
    verdict = "rejected" if test.pvalue < test.level else "not rejected"
    about = "The chance, under the null, that the statistic has so many degrees of freedom."
    return Content(
        replace(test.summary(), tables={}),
        lead=f"The null is {verdict} at the {100 * test.level:g}% level: the statistic is "
        f"{test.statistic:.4g}, and its p-value {test.pvalue:.3g}.",
        formula=f"p = sum of w(k) P(chi2(k) >= statistic)\n\n{projection.formula}",
        symbols={"w(k)": about, **_SYMBOLS},
        charts={
            "null": Chart(
                "The statistic under the null",
                "The height of the curve at the statistic is the p-value.",
                partial(_draw_null, test=test),
            ),
            "weights": Chart("Chi-bar-square weights", about, partial(_draw_weights, w=weights)),
            **projection.charts,
        },
        tables={"weights": Listing("Weights", about, weights.to_frame()), **projection.tables},
    )


def _draw_entries(axes: Axes, table: pd.DataFrame) -> None:
    places, few = np.arange(len(table)), len(table) <= _ENTRIES_NAMED
    bars: dict[str, Any] = {"elinewidth": 0.8, "markersize": 5 if few else 2, "label": "Estimate"}
    axes.errorbar(places, table["estimate"], 2 * table["std_error"], fmt="o", **bars)
    axes.plot(places, table["projection"], "x", color=ORANGE, zorder=3, label="Projection")
    axes.axhline(0, color=GREY, linewidth=0.8)
    if few:
        names = [literal(name, width=12) for name in table.index]
        upright = sum(map(len, names)) < 40
        axes.set_xticks(places, names, rotation=0 if upright else 90)
    axes.set_xlim(-0.5, len(table) - 0.5)
    axes.set(xlabel="Entry", ylabel="Value (the estimate's units)")
    legend(axes)


def _draw_plane(axes: Axes, projection: ConeProjection) -> None:
    estimate, point = np.asarray(projection.estimate), np.asarray(projection.point)
    reach = np.asarray(projection.std_errors) * max(1, projection.squared_distance**0.5)
    window = plane.square_around(np.array([estimate - reach, estimate + reach]))
    plane.region(axes, geometry.outline(projection.cone, plane.widened(window)), BLUE, "Cone")
    plane.ellipse(axes, estimate, projection.covariance * projection.squared_distance)
    plane.projections(axes, estimate[None], point[None], "Estimate")
    plane.frame(axes, window)
    if isinstance(projection.estimate, pd.Series):
        first, second = map(literal, projection.estimate.index)
        axes.set(xlabel=first, ylabel=second)
    legend(axes)


def _draw_null(axes: Axes, test: ConeTest) -> None:
    seen = test.statistic if test.statistic < np.inf else 0.0
    values = np.linspace(1e-9, max(1.5 * test.critical_value, 1.1 * seen, 1.0), 300)
    axes.plot(values, test.tail(values), label="Null")
    name = f"{100 * test.level:g}% critical value"
    axes.axvline(test.critical_value, color=INK, linewidth=0.9, linestyle=":", label=name)
    if test.statistic < np.inf:
        axes.plot(test.statistic, test.pvalue, "o", color=ORANGE, clip_on=False, label="Observed")
    axes.set(xlim=(0, values[-1]), ylim=(0, 1))
    axes.set(xlabel="Statistic (squared standard errors)", ylabel="Chance of one at least as large")
    legend(axes)


def _draw_weights(axes: Axes, w: pd.Series) -> None:
    seen = w.loc[w.gt(0).idxmax() : w.gt(0)[::-1].idxmax()]
    axes.bar(seen.index, seen.to_numpy())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Degrees of freedom", ylabel="Weight (probability)")
