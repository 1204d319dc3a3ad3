"""The formula, charts and labels that several pages about SDFs share."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ...smart.specification import Specification
from ..content import Chart
from ..drawing import GREY, largest_bars, legend, time_series

KAPPA = "kappa (bound on pricing errors / tau_max)"
SYMBOLS = {
    "M": "The stochastic discount factor (SDF): one value per date.",
    "E": "The mean over the dates that are fitted.",
    "F, R": "The excess returns of the factors and of the test assets.",
}


def smart_problem(options: Specification) -> dict[str, Any]:
    """The formula of a smart SDF and its symbols, as arguments of a `Content`."""
    formula = (
        f"minimize    E[phi(M)]  over M{' >= 0' * options.nonnegative}\n"
        "subject to  E[M] = 1,  E[M F] = 0\n"
        f"            norm({'W ' * options.whiten}E[M R]) <= tau"
    )
    symbols = SYMBOLS | {
        "phi": "The dispersion measure. For variance, phi(M) = (M - 1)^2 / 2.",
        "tau": "The bound on pricing errors. No SDF exists below tau_min, and from tau_max on only "
        "the factors matter. kappa is tau / tau_max.",
    }
    if options.whiten:
        symbols["W"] = (
            "The symmetric inverse root of the covariance of what is left of R after regressing it "
            "on F. It puts pricing errors, and so tau, in units of a Sharpe ratio per period."
        )
    if options.components is not None:
        symbols["F, R"] += " They include the principal components that were asked for."
    return {"formula": formula, "symbols": symbols}


def pricing_charts(sdf: pd.Series, assets: pd.DataFrame) -> dict[str, Chart]:
    """An SDF, and how it prices assets that have a mean_return and a pricing_error."""
    return {
        "sdf": Chart(
            "The SDF",
            "A payoff is worth more on the dates where the SDF is high.",
            partial(_draw_sdf, sdf=sdf),
        ),
        "pricing": Chart(
            "Sample and implied mean returns",
            "A point per test asset. Its height above the line is its pricing error, E[M R].",
            partial(_draw_pricing, assets=assets),
        ),
        "errors": Chart(
            "Pricing errors",
            "A positive error means that the asset earned more than the SDF says it should.",
            partial(_draw_errors, errors=assets["pricing_error"]),
        ),
    }


def named(values: Any, prefix: str) -> pd.Series:
    """The values under their labels, or under numbered names."""
    if isinstance(values, pd.Series):
        return values.set_axis(values.index.to_flat_index())
    return pd.Series(values, [f"{prefix}{j}" for j in range(len(values))], dtype=float)


def dated(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, with a name for its index."""
    return frame.rename_axis("date") if frame.index.names == [None] else frame


def _draw_sdf(axes: Axes, sdf: pd.Series) -> None:
    time_series(axes, sdf)
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle="--")
    axes.set_ylim(bottom=0 if sdf.min() >= 0 else None)
    axes.set_ylabel("SDF (mean one)")


def _draw_pricing(axes: Axes, assets: pd.DataFrame) -> None:
    actual = assets["mean_return"]
    axes.scatter(actual - assets["pricing_error"], actual, s=18, alpha=0.8, label="Test asset")
    centre = actual.mean()
    axes.axline((centre, centre), slope=1, color=GREY, linewidth=0.8, label="Priced exactly")
    axes.locator_params(nbins=5)
    axes.set_xlabel("Implied mean (return per period)")
    axes.set_ylabel("Sample mean (return per period)")
    legend(axes)


def _draw_errors(axes: Axes, errors: pd.Series) -> None:
    largest_bars(axes, errors, noun="errors")
    axes.set_xlabel("E[M R] (return per period)")


def draw_weights(axes: Axes, weights: pd.Series) -> None:
    """Draw the largest positions as bars."""
    largest_bars(axes, weights, noun="weights")
    axes.set_xlabel("Weight (units held)")
