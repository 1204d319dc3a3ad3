"""What a path of smart SDFs shows."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ...smart.path import SDFPath
from ..content import Chart, Content, Listing, describe
from ..drawing import ORANGE, legend
from .smart_charts import KAPPA, smart_problem


@describe.register
def _(path: SDFPath) -> Content:
    table = path.table.sort_values("kappa")
    unit = "Sharpe ratio" if path.specification.whiten else "return"
    return Content(
        path.summary(),
        lead=(
            f"Smart SDFs at {len(table)} bounds on the pricing errors. A tighter bound "
            "prices the test assets better in sample, and costs a more dispersed SDF."
        ),
        **smart_problem(path.specification),
        charts={
            "frontier": Chart(
                "The dispersion frontier",
                "No SDF lies in the shaded region.",
                partial(_draw_frontier, table=table, tau_min=path.tau_min, unit=unit),
            ),
            "r2": Chart(
                "Two kinds of fit",
                "GLS R2 is the share of the spread in whitened mean returns that the SDF explains. "
                "Time-series R2 is its average squared correlation with the assets.",
                partial(_draw_r2, table=table),
            ),
            "tradeoff": Chart(
                "The trade-off between the two R2",
                "A point per bound.",
                partial(_draw_tradeoff, table=table),
            ),
        },
        tables={
            "path": Listing(
                "The whole path",
                "Volatility is per period, and gap is the certified relative duality gap.",
                path.table.set_index("kappa"),
            ),
        },
    )


def _draw_frontier(axes: Axes, table: pd.DataFrame, tau_min: float, unit: str) -> None:
    tau, dispersion = table["tau"], table["dispersion"]
    shade: dict[str, Any] = {"color": "#dddddd", "linewidth": 0}
    axes.plot(tau, dispersion, marker=".", markersize=4, label="Least dispersion")
    axes.fill_between(tau, dispersion, label="No SDF", **shade)
    if tau_min > 0:
        axes.axvspan(0, tau_min, **shade)
        axes.axvline(tau_min, color=ORANGE, linestyle="--", label="tau_min")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.set_xlabel(f"tau ({unit} per period)")
    axes.set_ylabel("Dispersion, E[phi(M)]")
    legend(axes)


def _draw_r2(axes: Axes, table: pd.DataFrame) -> None:
    axes.plot(table["kappa"], table["gls_r2"], marker=".", markersize=4, label="GLS")
    axes.plot(table["kappa"], table["time_series_r2"], "--x", markersize=3, label="Time series")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(KAPPA)
    axes.set_ylabel("R2")
    legend(axes)


def _draw_tradeoff(axes: Axes, table: pd.DataFrame) -> None:
    axes.plot(table["gls_r2"], table["time_series_r2"], marker=".", markersize=4)
    for place, side, shift in ((0, "right", (0, 22)), (-1, "left", (22, 0))):
        row = table.iloc[place]
        axes.annotate(
            f"kappa = {row['kappa']:.2g}",
            (row["gls_r2"], row["time_series_r2"]),
            shift,
            textcoords="offset points",
            horizontalalignment=side,
        )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("GLS R2")
    axes.set_ylabel("Time-series R2")
