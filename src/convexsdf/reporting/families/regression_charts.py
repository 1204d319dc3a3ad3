"""The charts of a penalized regression."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import ndtri

from ..drawing import BLUE, GREY, INK, ORANGE, largest_bars, legend, literal, strokes

_EFFECT = "Effect of one s.d. (target's units)"
# The most curves that get a name, intervals or bars that are drawn, and points in a scatter.
_NAMED, _ROWS, _POINTS = 5, 14, 2000


def effects(axes: Axes, values: pd.Series) -> None:
    """The largest effects, as bars."""
    largest_bars(axes, values, noun="columns")
    axes.set_xlabel(_EFFECT)


def paths(axes: Axes, values: pd.DataFrame, chosen: float | None) -> None:
    """Each column's effect against alpha."""
    values = values.sort_index()
    sizes = values.abs().mean().to_numpy()
    order = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 200)]
    marker = "." if len(values) < 10 else ""
    if len(others := order[_NAMED:]):
        axes.plot(values.iloc[:, others], color="#bbbbbb", linewidth=0.7, marker=marker)
    for place, (colour, style) in zip(order[:_NAMED], strokes(), strict=False):
        # A leading space keeps matplotlib from hiding a name that starts with an underscore.
        label = f" {literal(values.columns[place], width=12)}"
        axes.plot(values.iloc[:, place], style, color=colour, marker=marker, label=label)
    _alpha_axis(axes, values.index.to_numpy(), chosen)
    axes.set_ylabel(_EFFECT)


def validation(axes: Axes, table: pd.DataFrame, chosen: float) -> None:
    """The held-out error against alpha."""
    table = table.sort_values("alpha")
    alphas, mean, spread = (table[name].to_numpy() for name in ("alpha", "mse", "std_error"))
    axes.plot(alphas, mean, marker=".", markersize=3, label="Mean")
    axes.fill_between(alphas, mean - spread, mean + spread, alpha=0.2, label="One std. error")
    _alpha_axis(axes, alphas, chosen)
    axes.set_ylabel("Held-out MSE (target's units squared)")


def bic(axes: Axes, table: pd.DataFrame, chosen: float | None) -> None:
    """BIC against alpha."""
    table = table.sort_values("alpha")
    best = table.loc[table["bic"].idxmin()]
    axes.plot(table["alpha"], table["bic"], marker=".", markersize=3, label="BIC")
    axes.plot(best["alpha"], best["bic"], "o", color=ORANGE, label="Least")
    _alpha_axis(axes, table["alpha"].to_numpy(), chosen)
    axes.set_ylabel("BIC")


def intervals(axes: Axes, table: pd.DataFrame) -> None:
    """The intervals that are furthest from zero, in standard errors."""
    known = table[table["std_error"] > 0]
    scaled = known[["estimate", "lower", "upper"]].div(known["std_error"], axis=0)
    shown = scaled.sort_values("estimate", key=abs).tail(_ROWS).sort_values("estimate")
    places = np.arange(len(shown))
    axes.hlines(places, shown["lower"], shown["upper"], color=BLUE, linewidth=2)
    axes.plot(shown["estimate"], places, "o", color=INK, markersize=4)
    _named_rows(axes, shown.index, len(table))
    axes.set_xlabel("Coefficient (standard errors)")


def parts(axes: Axes, table: pd.DataFrame) -> None:
    """An estimate and its conjugate, side by side."""
    shown = table.iloc[np.argsort(table.sum(axis=1).abs().to_numpy())[-_ROWS:]]
    places = np.arange(len(shown))
    axes.barh(places + 0.2, shown["estimate"], 0.4, color=BLUE, label="Estimate")
    axes.barh(places - 0.2, shown["conjugate"], 0.4, color=ORANGE, label="Conjugate")
    _named_rows(axes, shown.index, len(table))
    axes.set_xlabel("Coefficient (units of the initial estimate)")
    legend(axes)


def residuals(axes: Axes, fitted: pd.Series, errors: pd.Series) -> None:
    """Residuals against fitted values."""
    rows = _by_rank(errors)
    axes.scatter(fitted.iloc[rows], errors.iloc[rows], s=10, alpha=0.6, linewidths=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.locator_params(nbins=6)
    thinned = f"; {len(rows):,} of the rows" if len(rows) < len(errors) else ""
    axes.set_xlabel(f"Fitted value (target's units){thinned}")
    axes.set_ylabel("Residual (target's units)")


def quantiles(axes: Axes, errors: pd.Series) -> None:
    """The residuals' quantiles against a normal law's."""
    ranks = _ranks(len(errors))
    normal = ndtri((ranks + 0.5) / len(errors))
    axes.scatter(normal, np.sort(errors)[ranks], s=10, linewidths=0, label="Residuals")
    line = errors.mean() + errors.std(ddof=0) * normal[[0, -1]]
    axes.plot(normal[[0, -1]], line, color=GREY, linewidth=0.8, label="Normal")
    axes.set_xlabel("Normal quantile (standard deviations)")
    axes.set_ylabel("Residual (target's units)")
    legend(axes)


def law(axes: Axes, draws: pd.DataFrame) -> None:
    """The distribution functions of the first few coordinates."""
    ranks = _ranks(len(draws))
    for (name, column), (colour, style) in zip(
        draws.iloc[:, :_NAMED].items(), strokes(), strict=False
    ):
        shares, label = (ranks + 1) / len(draws), f" {literal(name, width=12)}"
        axes.plot(np.sort(column)[ranks], shares, style, color=colour, label=label)
    axes.set_xlabel("Root of n times the error (coefficient's units)")
    axes.set_ylabel("Cumulative probability")
    legend(axes)


def _alpha_axis(axes: Axes, alphas: np.ndarray, chosen: float | None) -> None:
    axes.set_xscale("log" if alphas.min() > 0 else "linear")
    axes.set_xlabel("alpha (strength of the penalty)")
    if chosen is not None:
        axes.axvline(chosen, color=INK, linewidth=0.9, linestyle="--", label="Chosen")
    if axes.get_legend_handles_labels()[0]:
        legend(axes)


def _named_rows(axes: Axes, names: pd.Index, total: int) -> None:
    axes.set_yticks(np.arange(len(names)), [literal(name) for name in names], fontsize=9)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(visible=False, axis="y")
    axes.set_ylabel("Columns" if len(names) == total else f"Largest {len(names)} of {total}")


def _ranks(count: int) -> np.ndarray:
    """Evenly spaced ranks that include the lowest and the highest."""
    return np.linspace(0, count - 1, min(count, _POINTS)).round().astype(int)


def _by_rank(errors: pd.Series) -> np.ndarray:
    return np.argsort(errors.to_numpy())[_ranks(len(errors))]
