"""What the physical moments of a kernel SDF show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...options.moments import Moments
from ..content import Chart, Content, Listing, describe
from ..drawing import GREY, ORANGE, legend, time_series

_FORMULA = """\
physical probability   P_j = (q_j / M(r_j)) / (sum over k of q_k / M(r_k))
variance risk premium  sum over j of (P_j - q_j) (r_j - 1)^2"""
_SYMBOLS = {
    "r, q": "A date's scenarios for the gross return, and their risk-neutral probabilities.",
}


@describe.register
def _(moments: Moments) -> Content:
    premium, physical = moments.variance_risk_premium, moments.physical
    deviations = {
        "Risk-neutral": 100 * np.sqrt(moments.risk_neutral["variance"]),
        "Physical": 100 * np.sqrt(physical["variance"].clip(lower=0)),
    }
    realized = 100 * np.abs(moments.panel.gross_returns - 1)
    charts = {
        "premium": Chart(
            "The variance risk premium",
            "Physical less risk-neutral variance. Below zero, investors pay to be insured against "
            "variance. Shrinkage pulls the estimate towards zero.",
            partial(_draw_premium, premium=premium),
        ),
        "deviations": Chart(
            "Risk-neutral and physical volatility",
            "The standard deviation of the return over one holding period.",
            partial(_draw_deviations, deviations=deviations),
        ),
        "forecasts": Chart(
            "Expected and realized moves",
            "A point per date. If the expectations are right, about two thirds of the points, or "
            "more with fat tails, lie below the line.",
            partial(_draw_forecasts, expected=deviations["Physical"], realized=realized),
        ),
    }
    tables = {
        "moments": Listing(
            "Moments by date",
            "Per holding period, in decimals; only the implied volatility is annual.",
            moments.table,
        ),
        "scenarios": Listing(
            "Scenarios",
            "Gross returns, with the SDF and the two probabilities.",
            moments.scenarios.reset_index("scenario"),
        ),
        "regressions": Listing(
            "Realized moments regressed on their expectations",
            "Powers of the excess return, with HAC errors. pvalue tests a slope of zero, and "
            "unbiased_pvalue an intercept of zero with a slope of one.",
            moments.regressions(),
        ),
    }
    lead = (
        f"The variance risk premium averages {premium.mean():.3g} per holding period."
        if premium.count()
        else "No date has physical probabilities; the notes say why."
    )
    summary = replace(moments.summary(), tables={})
    return Content(summary, lead, _FORMULA, _SYMBOLS, charts if premium.count() else {}, tables)


def _draw_premium(axes: Axes, premium: pd.Series) -> None:
    time_series(axes, 1e4 * premium)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_ylabel("Squared percent per period")


def _draw_deviations(axes: Axes, deviations: dict[str, pd.Series]) -> None:
    for label, series in deviations.items():
        time_series(axes, series, label=label)
    axes.lines[-1].set_linestyle("--")
    axes.set_ylabel("Percent per period")
    legend(axes)


def _draw_forecasts(axes: Axes, expected: pd.Series, realized: pd.Series) -> None:
    axes.scatter(expected, realized, s=9, alpha=0.6, linewidths=0, rasterized=len(expected) > 2000)
    axes.axline((0, 0), slope=1, color=ORANGE, linestyle="--", label="Equal")
    axes.set_xlabel("Physical standard deviation (percent)")
    axes.set_ylabel("Size of the excess return (percent)")
    legend(axes)
