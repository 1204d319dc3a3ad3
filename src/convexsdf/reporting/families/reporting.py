"""What a comparison of several results shows."""

from __future__ import annotations

from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from ..comparison import Comparison
from ..content import Chart, Content, describe
from ..drawing import GREY, legend, literal

_MOST = 10


@describe.register
def _(comparison: Comparison) -> Content:
    chart = Chart(
        "Estimates",
        "Where a result has standard errors, the bars are two of them long on each side.",
        partial(_draw_estimates, comparison=comparison),
    )
    charts = {"estimates": chart} if len(comparison.estimates) else {}
    return Content(comparison.summary(), charts=charts)


def _draw_estimates(axes: Axes, comparison: Comparison) -> None:
    estimates = comparison.estimates
    shown = estimates.loc[estimates.abs().max(axis=1).nlargest(_MOST).index[::-1]]
    errors, places = comparison.std_errors.reindex(shown.index).fillna(0), np.arange(len(shown))
    shifts = np.linspace(0.4, -0.4, shown.shape[1] + 2)[1:-1]
    for name, shift, marker in zip(shown, shifts, cycle("os^Dv"), strict=False):
        where = shown[name].to_numpy(), places + shift
        reach = 2 * errors[name].to_numpy()
        axes.errorbar(*where, xerr=reach, fmt=marker, ms=4, elinewidth=0.8, label=literal(name))
    axes.set_yticks(places, [literal(name) for _, name in shown.index], fontsize=9)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel("Estimate (in the units of its fit)")
    complete = len(shown) == len(estimates)
    axes.set_ylabel("Name" if complete else f"Largest {_MOST} of {len(estimates)}")
    legend(axes)
