"""Pictures of a kernel SDF's curve and trade."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...options.holdings import Holdings
from ..drawing import BLUE, GREY, ORANGE, legend, literal, strokes, time_series


def label_curve(axes: Axes) -> None:
    """The axes of an SDF against the return."""
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle=":")
    axes.set_xlabel("Gross return on the forward")
    axes.set_ylabel("SDF")
    legend(axes)


def draw_curve(axes: Axes, curve: pd.DataFrame, fitted: float, light: float) -> None:
    """The fitted curve, and a lightly shrunken one with its band."""
    axes.plot(curve["sdf"], linewidth=2, label=f"Fitted ({fitted:.2g})")
    axes.plot(curve["light_estimate"], "--", label=f"Light shrinkage ({light:.2g})")
    if "light_lower" in curve:
        lower, upper = curve["light_lower"], curve["light_upper"]
        axes.fill_between(curve.index, lower, upper, color=ORANGE, alpha=0.15, linewidth=0)
    label_curve(axes)


def draw_lines(axes: Axes, lines: pd.DataFrame) -> None:
    """A curve for each column."""
    for (label, line), (colour, style) in zip(lines.items(), strokes(), strict=False):
        axes.plot(line.dropna(), color=colour, linestyle=style, label=label)
    label_curve(axes)


def draw_fan(axes: Axes, curves: pd.DataFrame) -> None:
    """Quantiles across the rows of some curves."""
    axes.plot(curves.median(), label="Median")
    for tail, label in ((0.05, "5% to 95%, and quartiles"), (0.25, None)):
        ends = curves.quantile([tail, 1 - tail]).to_numpy()
        axes.fill_between(curves.columns, *ends, color=BLUE, alpha=0.18, linewidth=0, label=label)
    label_curve(axes)


def draw_holdings(axes: Axes, holdings: Holdings) -> None:
    """The quantity of each option."""
    for kind, label, colour in (("P", "Puts", BLUE), ("C", "Calls", ORANGE)):
        side = holdings.options["quantity"][holdings.options["type"] == kind]
        axes.vlines(side.index, 0, side, color=colour, linewidth=1.2, label=label)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel("Moneyness (strike / forward)")
    axes.set_ylabel("Quantity (per unit of wealth)")
    legend(axes)


def draw_series(axes: Axes, series: pd.Series, label: str) -> None:
    """A value for each date."""
    time_series(axes, series)
    axes.set_ylabel(label)


def draw_validation(axes: Axes, loss: pd.Series, chosen: float) -> None:
    """The held-out loss near its minimum."""
    axes.semilogx(loss, marker=".", markersize=4)
    axes.axvline(chosen, color=ORANGE, linestyle="--", label="Chosen")
    axes.axhline(0, color=GREY, linewidth=0.8)
    depth = max(-loss.min(), loss.quantile(0.3), 1e-12)
    axes.set_ylim(min(loss.min(), 0) - 0.3 * depth, 3 * depth)
    axes.set_xlabel("Shrinkage")
    axes.set_ylabel("Held-out loss (per period)")
    legend(axes)


def draw_surface(axes: Axes, surface: pd.DataFrame) -> None:
    """Curves in colour, with a row for each value of the state that names the index."""
    values = np.ma.masked_invalid(surface.to_numpy())
    mesh = axes.contourf(surface.columns, surface.index, values, levels=12, cmap="cividis")
    axes.figure.colorbar(mesh, ax=axes, label="SDF")
    axes.set_xlabel("Gross return on the forward")
    axes.set_ylabel(f"{literal(surface.index.name)} (its own units)")
