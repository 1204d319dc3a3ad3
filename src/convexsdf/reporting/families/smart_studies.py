"""What a rolling study shows: first the measures that cannot leak, then the placebo."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ...inputs import as_choice
from ...smart.limits import evenly_spaced
from ...smart.rolling.results import RollingStudy
from ..content import Chart, Content, Listing, describe
from ..drawing import BLUE, GREY, INK, ORANGE, SKY, legend, literal, time_series
from .smart_charts import dated

_ROWS = 11


@describe.register
def _(study: RollingStudy, *, strategy: str | None = None) -> Content:
    """``strategy`` is the one whose history is drawn, by default the first, or a grid's middle."""
    table = study.table
    usual = table.index[len(table) // 2 if len(table) > _ROWS else 1]
    name = usual if strategy is None else as_choice(strategy, "strategy", table.index)
    rows = evenly_spaced(len(table), _ROWS)
    charts = {
        "sharpe": Chart(
            "Sharpe ratios out of sample",
            "Before trading costs. Each bar is the 95% interval for the gain over the factors "
            "alone, whose own ratio is the dashed line.",
            partial(_draw_sharpe, table=table.iloc[rows], periods=study.periods_a_year),
        ),
        "disjoint": Chart(
            "Pricing errors on disjoint dates",
            "A cross for each of up to five windows, whose weights price all the later dates.",
            partial(_draw_disjoint, disjoint=study.disjoint, names=table.index[rows]),
        ),
        "growth": Chart(
            "Cumulative excess returns",
            f"The portfolios of {name} and of the factors alone, each scaled afterwards to the "
            "same volatility.",
            partial(_draw_growth, returns=study.returns[[name, table.index[0]]]),
        ),
        "sdf": Chart(
            "The SDF out of sample",
            f"For {name}. Each value uses only weights fitted to earlier dates.",
            partial(_draw_history, values=study.sdfs[name], label="SDF"),
        ),
    }
    if study.kappas[name].nunique() > 1:
        draw = partial(_draw_history, values=study.kappas[name], label="kappa (share of tau_max)")
        charts["kappa"] = Chart("The bound in each window", f"For {name}.", draw)
    tables = {
        "scores": Listing("All strategies", "Sharpe ratios and errors are per period.", table),
        "disjoint": Listing("Disjoint scores", "By the window's last date.", study.disjoint),
        "windows": Listing("All windows", "gap is the certified relative gap.", study.windows),
        "sdfs": Listing("The SDFs by date", "Empty where there is none.", dated(study.sdfs)),
        "returns": Listing("Excess returns", "Of each SDF's portfolio.", dated(study.returns)),
    }
    if study.placebo is not None:
        title, caption = "Pooled GLS R2 and its placebos", "Placebos have no true alphas."
        draw = partial(_draw_placebo, study=study, names=table.index[rows])
        charts["placebo"] = Chart(title, f"{caption} Only the distance from them counts.", draw)
        tables["placebo"] = Listing(title, caption, study.placebo)
    return Content(
        study.summary(),
        lead=_lead(name, table.loc[name]),
        formula="M(t) = link(-constant - F(t) b - R(t) w)\n"
        "sharpe = mean(F b + R w) / std(F b + R w)",
        symbols={
            "constant, b, w": "Fitted to the latest window that ends before date t.",
            "F, R": "The excess returns of the factors and of the test assets.",
            "link": "The dispersion's. For variance and M >= 0, link(y) = max(1 + y, 0).",
        },
        charts=charts,
        tables=tables,
    )


def _lead(name: str, row: pd.Series) -> str:
    if np.isnan(row["sharpe"]):
        return f"Too few windows have an SDF for {name} to be scored."
    return (
        f"Out of sample, the portfolio of {name} has a Sharpe ratio of {row['sharpe']:.3g} per "
        f"period. Its gain over the factors alone is {row['sharpe_gain']:.3g}, with a standard "
        f"error of {row['std_error']:.2g}."
    )


def _label_rows(axes: Axes, names: pd.Index) -> None:
    axes.set_yticks(range(len(names)), [literal(name) for name in names], fontsize=9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.set_ylabel("Strategy")


def _draw_sharpe(axes: Axes, table: pd.DataFrame, periods: int | None) -> None:
    scale = np.sqrt(periods or 1)
    ratios, half = scale * table["sharpe"], 1.96 * scale * table["std_error"]
    axes.hlines(range(len(table)), ratios - half, ratios + half, color=SKY, linewidth=3)
    axes.plot(ratios, range(len(table)), "o", color=INK, markersize=5)
    axes.axvline(ratios.iloc[0], color=GREY, linewidth=0.8, linestyle="--")
    _label_rows(axes, table.index)
    axes.set_xlabel(f"Sharpe ratio ({'annualized' if periods else 'per period'})")


def _draw_points(axes: Axes, frame: Any, column: str, names: pd.Index, label: str) -> None:
    places = names.get_indexer(frame["strategy"])
    axes.plot(
        frame[column][places >= 0], places[places >= 0], "x", color=BLUE, alpha=0.6, label=label
    )
    _label_rows(axes, names)


def _draw_disjoint(axes: Axes, disjoint: pd.DataFrame, names: pd.Index) -> None:
    column = "gls_r2" if disjoint["gls_r2"].notna().any() else "rms_error"
    _draw_points(axes, disjoint, column, names, "One window")
    means = disjoint.groupby("strategy")[column].mean()[names]
    axes.plot(means, range(len(names)), "o", color=ORANGE, label="Mean")
    if column == "gls_r2":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("GLS R2" if column == "gls_r2" else "RMS error (return per period)")
    legend(axes)


def _draw_placebo(axes: Axes, study: RollingStudy, names: pd.Index) -> None:
    assert study.placebo is not None
    _draw_points(axes, study.placebo_draws, "pooled_gls_r2", names, "Placebo")
    pooled = study.placebo.loc[names, "pooled_gls_r2"]
    axes.plot(pooled, range(len(names)), "o", color=ORANGE, label="Data")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("Pooled GLS R2")
    legend(axes)


def _draw_growth(axes: Axes, returns: pd.DataFrame) -> None:
    for place, style in enumerate(("-", "--")):
        payoff = returns.iloc[:, place]
        scaled = payoff / (payoff.std() if payoff.std() > 1e-12 else np.inf)
        time_series(axes, scaled.cumsum(), label=literal(payoff.name))
        axes.lines[-1].set(linestyle=style, linewidth=1.2)
    axes.set_ylabel("Sum of returns (in volatilities)")
    legend(axes)


def _draw_history(axes: Axes, values: pd.Series, label: str) -> None:
    time_series(axes, values)
    axes.set_ylim(bottom=0 if values.min() >= 0 else None)
    axes.set_ylabel(label)
