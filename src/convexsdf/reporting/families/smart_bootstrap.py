"""What the bootstrap of a smart SDF shows."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...smart.bootstrap import SDFBootstrap
from ..content import Chart, Content, Listing, describe
from ..drawing import GREY, INK, ORANGE, SKY, legend, literal

_SHOWN = 14


@describe.register
def _(found: SDFBootstrap) -> Content:
    bound = found.dispersion
    return Content(
        found.summary(),
        lead=(
            f"The least dispersion is estimated at {bound['estimate']:.3g}. Its "
            f"{100 * found.level:g}% interval is {bound['lower']:.3g} to {bound['upper']:.3g}."
        ),
        formula="interval = 2 estimate - quantiles of the draws",
        symbols={
            "draws": "The estimate, recomputed on resampled blocks of dates.",
            "interval": "For the dispersion it is formed for the root, and then squared.",
        },
        charts={
            "dispersion": Chart(
                "The least dispersion",
                "Resamples overstate the estimate as the estimate overstates the truth, so the "
                "interval lies to the left of the draws.",
                partial(_draw_dispersion, found=found),
            ),
            "weights": Chart(
                "The largest weights",
                f"Estimates, each with its own {100 * found.level:g}% interval.",
                partial(_draw_intervals, weights=found.weights),
            ),
        },
        tables={
            "weight_intervals": Listing("All weights", "In units held.", found.weights),
            "dispersion_interval": Listing(
                "The least dispersion",
                "For variance, Var(M) / 2.",
                bound.to_frame().T.rename_axis("name"),
            ),
        },
    )


def _draw_dispersion(axes: Axes, found: SDFBootstrap) -> None:
    draws, bound = found.dispersion_draws, found.dispersion
    axes.hist(draws[np.isfinite(draws)], bins=30, color=SKY, label="Draws")
    axes.axvline(bound["estimate"], color=INK, label="Estimate")
    axes.axvspan(bound["lower"], bound["upper"], color=ORANGE, alpha=0.2, lw=0, label="Interval")
    axes.set_xlabel("Dispersion, E[phi(M)]")
    axes.set_ylabel("Resamples")
    legend(axes)


def _draw_intervals(axes: Axes, weights: pd.DataFrame) -> None:
    largest = weights.sort_values("estimate", key=abs, ascending=False).head(_SHOWN)
    shown, places = largest.sort_values("estimate"), np.arange(len(largest))
    axes.hlines(places, shown["lower"], shown["upper"], color=SKY, linewidth=3)
    axes.plot(shown["estimate"], places, "o", color=INK, markersize=4)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(places, [literal(label) for label in shown.index], fontsize=9)
    axes.set_xlabel("Weight (units held)")
    axes.set_ylabel(f"Largest {len(shown)} of {len(weights)} weights")
