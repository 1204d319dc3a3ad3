"""What a kernel SDF, its panel and a study of its states show."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...arrays import Array
from ...errors import InputError
from ...inputs import listing
from ...options.ablation import StateStudy
from ...options.estimator import KernelSDF
from ...options.holdings import Holdings
from ...options.panel import OptionPanel
from ...options.summary import light_shrinkage
from ..content import Chart, Content, Listing, describe
from ..drawing import BLUE, GREY, ORANGE, legend, literal, time_series

_FORMULA = """\
minimize    E[phi(M)] + M'GM / (2 lam T^2)  over M with E[M] = 1
dually      -E[y] + Var(y) / 2 + lam |h|^2 / 2  over claims h (for variance)
            y = h'(1) (R - 1) + sum of w h''(m) (payoff - price),  M = 1 + E[y] - y"""

_SYMBOLS = {
    "M": "The stochastic discount factor (SDF): one value on each of T dates.",
    "R, m": "The underlying at expiry, and an option's strike, both over the forward.",
    "h": "A smooth claim on R, which may depend on the states. Forwards and options replicate it.",
    "y": "The excess return of that portfolio; w is the width of an option's strike interval.",
    "G": "The dates' Gram matrix. M'GM / T^2 is the squared norm of the options' pricing errors.",
    "lam": "The penalty. The shrinkage is lam over the mean diagonal entry of the centred G.",
    "phi": "The dispersion measure. For variance, phi(M) = (M - 1)^2 / 2.",
}
_DATES_DRAWN = 400


@describe.register
def _(fit: KernelSDF) -> Content:
    if not hasattr(fit, "certificate_"):
        raise InputError("This KernelSDF has not been fitted. Call fit first.")
    panel, holdings, traded = fit.panel_, fit.holdings(), bool(np.size(fit.features or []))
    day, grid = listing([holdings.date]), _grid(panel.select(holdings.date))
    free = partial(fit.refit, shape=None, costs=0.0)
    light = free(shrinkage=light_shrinkage(len(panel)))
    curve = pd.DataFrame(
        {"sdf": fit.curve(grid, traded=traded)}, pd.Index(grid, name="gross_return")
    )
    if traded or callable(fit.dispersion):
        curve["light_estimate"] = light.curve(grid, traded=traded)
    else:
        curve = curve.join(light.bands(grid).add_prefix("light_"))
    ladder = {rho: free(shrinkage=rho).curve(grid, traded=traded) for rho in (10, 1, 0.1, 0.01)}
    charts = {
        "curve": Chart(
            f"The SDF on {day}",
            "The shape depends on the shrinkage. Light shrinkage (3 / T, with no shape or costs) "
            "has less bias and more noise; any band is its pointwise 95% band.",
            partial(_draw_curve, curve=curve, fitted=fit.shrinkage_, light=light.shrinkage_),
        ),
        "shrinkage": Chart(
            "The same curve as shrinkage falls",
            "Heavy shrinkage leaves little but a slope. Curvature appears as it is lifted.",
            partial(_draw_lines, lines=pd.DataFrame(ladder, grid).rename(columns="{:g}".format)),
        ),
        "dates": Chart(
            "The curve across dates",
            "States change its shape, and each date's option prices set its level.",
            partial(_draw_fan, curves=_typical_curves(fit)),
        ),
        "holdings": Chart(
            f"The trade on {day}",
            f"Held with {holdings.hedge_ratio:.3g} forwards per unit of wealth. Bars below zero are "
            "sales.",
            partial(_draw_holdings, holdings=holdings),
        ),
        "sdf": Chart(
            "The realized SDF",
            "A payoff is worth more on the dates where the SDF is high.",
            partial(_draw_series, series=fit.sdf_, label="SDF (mean one)"),
        ),
    }
    dated = pd.concat([fit.sdf_, fit.returns_.rename("portfolio_return")], axis=1)
    tables = {
        "curve": Listing(f"The SDF on {day}", "As fitted, and with light shrinkage.", curve),
        "holdings": Listing(
            f"The options held on {day}",
            f"Per unit of wealth and of forward, beside {holdings.hedge_ratio:.8g} forwards.",
            holdings.options,
        ),
        "sdf": Listing(
            "The SDF by date",
            "Returns are per holding period, before costs.",
            dated.assign(gross_return=panel.gross_returns),
        ),
        **_dropped(panel),
    }
    if fit.validation_ is not None:
        caption = "Of the pooled returns on later dates than those fitted, per holding period."
        tables["validation"] = Listing("Validation", caption, fit.validation_)
        charts["validation"] = Chart(
            "Validation",
            "Below zero, the portfolio beat not trading on later dates. Large losses are cut off.",
            partial(_draw_validation, loss=fit.validation_["loss"], chosen=fit.shrinkage_),
        )
    return Content(
        fit.summary(),
        lead=(
            f"From {len(panel.frame):,} options on {len(panel):,} dates, at a shrinkage of "
            f"{fit.shrinkage_:.3g}, the portfolio has an in-sample Sharpe ratio of "
            f"{fit.sharpe_ratio_:.3g} per period. It is certified {fit.certificate_.status}, with a "
            f"relative duality gap of {fit.certificate_.gap:.1e}."
        ),
        formula=f"{_FORMULA}\n\nAs declared to the solver:\n{fit.problem_}",
        symbols=_SYMBOLS,
        charts=charts,
        tables=tables,
    )


@describe.register
def _(panel: OptionPanel) -> Content:
    counts = pd.Series(np.diff(panel.starts), panel.dates)
    deviations, label = np.sqrt(panel.implied_variances), "Per holding period"
    return Content(
        panel.summary(),
        charts={
            "options": Chart(
                "Options by date",
                "Those that passed every filter.",
                partial(_draw_series, series=counts, label="Options"),
            ),
            "volatility": Chart(
                "Implied standard deviation",
                "Of the gross return, from all of a date's options.",
                partial(_draw_series, series=deviations, label=label),
            ),
        },
        tables=_dropped(panel),
    )


@describe.register
def _(study: StateStudy) -> Content:
    medians = {literal(name): _typical_curves(fit).median() for name, fit in study.fits.items()}
    draw = partial(_draw_lines, lines=pd.DataFrame(medians))
    return Content(
        study.summary(),
        charts={"curves": Chart("The median curve", "Across dates, for each set of states.", draw)},
        tables={"states": Listing("The fits", "Sharpe ratios are per period.", study.table)},
    )


def _grid(panel: OptionPanel) -> Array:
    reach = min(2.5 * panel.implied_deviation, 0.95)
    return np.linspace(1 - reach, 1 + reach, 61)


def _typical_curves(fit: KernelSDF) -> pd.DataFrame:
    panel = fit.panel_
    some = panel.select(panel.dates[:: len(panel) // _DATES_DRAWN + 1])
    return fit.curves(_grid(panel), traded=bool(np.size(fit.features or [])), panel=some)


def _dropped(panel: OptionPanel) -> dict[str, Listing]:
    table = Listing("Quotes dropped", "Each under its first reason.", panel.dropped.to_frame())
    return {"dropped": table} if len(panel.dropped) else {}


def _label_curve(axes: Axes) -> None:
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle=":")
    axes.set_xlabel("Gross return on the forward")
    axes.set_ylabel("SDF")
    legend(axes)


def _draw_curve(axes: Axes, curve: pd.DataFrame, fitted: float, light: float) -> None:
    axes.plot(curve["sdf"], linewidth=2, label=f"Fitted ({fitted:.2g})")
    axes.plot(curve["light_estimate"], "--", label=f"Light shrinkage ({light:.2g})")
    if "light_lower" in curve:
        lower, upper = curve["light_lower"], curve["light_upper"]
        axes.fill_between(curve.index, lower, upper, color=ORANGE, alpha=0.15, linewidth=0)
    _label_curve(axes)


def _draw_lines(axes: Axes, lines: pd.DataFrame) -> None:
    for place, (label, line) in enumerate(lines.items()):
        axes.plot(line, linestyle=("-", "--", "-.", ":")[place % 4], label=label)
    _label_curve(axes)


def _draw_fan(axes: Axes, curves: pd.DataFrame) -> None:
    axes.plot(curves.median(), label="Median")
    for tail, label in ((0.05, "5% to 95%, and quartiles"), (0.25, None)):
        ends = curves.quantile([tail, 1 - tail]).to_numpy()
        axes.fill_between(curves.columns, *ends, color=BLUE, alpha=0.18, linewidth=0, label=label)
    _label_curve(axes)


def _draw_holdings(axes: Axes, holdings: Holdings) -> None:
    for kind, label, colour in (("P", "Puts", BLUE), ("C", "Calls", ORANGE)):
        side = holdings.options["quantity"][holdings.options["type"] == kind]
        axes.vlines(side.index, 0, side, color=colour, linewidth=1.2, label=label)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel("Moneyness (strike / forward)")
    axes.set_ylabel("Quantity (per unit of wealth)")
    legend(axes)


def _draw_series(axes: Axes, series: pd.Series, label: str) -> None:
    time_series(axes, series)
    axes.set_ylabel(label)


def _draw_validation(axes: Axes, loss: pd.Series, chosen: float) -> None:
    axes.semilogx(loss, marker=".", markersize=4)
    axes.axvline(chosen, color=ORANGE, linestyle="--", label="Chosen")
    axes.axhline(0, color=GREY, linewidth=0.8)
    depth = max(-loss.min(), loss.quantile(0.3), 1e-12)
    axes.set_ylim(min(loss.min(), 0) - 0.3 * depth, 3 * depth)
    axes.set_xlabel("Shrinkage")
    axes.set_ylabel("Held-out loss (per period)")
    legend(axes)
