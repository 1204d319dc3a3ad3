"""What a kernel SDF, its panel and a study of its states show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import InputError
from ...inputs import listing
from ...options.ablation import StateStudy
from ...options.estimator import KernelSDF
from ...options.gram import MOST_DATES
from ...options.holdings import Holdings
from ...options.panel import DROPPED, OptionPanel
from ...options.study import OptionStudy
from ...options.validation import light_shrinkage
from ...summary import Summary
from ..content import Chart, Content, Listing, describe
from ..drawing import literal
from . import options_curves as curves
from . import options_moments, options_shapes  # noqa: F401  (they register their results)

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
    panel, holdings, traded = fit.panel_, fit.holdings(), _is_traded(fit)
    day, grid = listing([holdings.date]), _grid(panel.select(holdings.date))
    trade, free = describe(holdings), partial(fit.refit, shape=None, costs=0.0)
    light = free(shrinkage=light_shrinkage(len(panel)))
    curve = pd.DataFrame(
        {"sdf": fit.curve(grid, traded=traded)}, pd.Index(grid, name="gross_return")
    )
    if traded or callable(fit.dispersion) or len(panel) > MOST_DATES:
        curve["light_estimate"] = light.curve(grid, traded=traded)
    else:
        curve = curve.join(light.bands(grid).add_prefix("light_"))
    ladder = {rho: free(shrinkage=rho).curve(grid, traded=traded) for rho in (10, 1, 0.1, 0.01)}
    charts = {
        "curve": Chart(
            f"The SDF on {day}",
            "The shape depends on the shrinkage. Light shrinkage (3 / T, with no shape or costs) "
            "leaves little bias but much noise; any band is its pointwise 95% band.",
            partial(curves.draw_curve, curve=curve, fitted=fit.shrinkage_, light=light.shrinkage_),
        ),
        "shrinkage": Chart(
            "The same curve as shrinkage falls",
            "Heavy shrinkage leaves little but a slope. Curvature appears as it is lifted. The "
            "legend gives the shrinkage.",
            partial(
                curves.draw_lines, lines=pd.DataFrame(ladder, grid).rename(columns="{:g}".format)
            ),
        ),
        "dates": Chart(
            "The curve across dates",
            "States change its shape, and each date's option prices set its level.",
            partial(curves.draw_fan, curves=_typical_curves(fit)),
        ),
        **_state_charts(fit),
        **trade.charts,
        "sdf": Chart(
            "The realized SDF",
            "A payoff is worth more on the dates where the SDF is high.",
            partial(curves.draw_series, series=fit.sdf_, label="SDF (mean one)"),
        ),
    }
    dated = pd.concat([fit.sdf_, fit.returns_.rename("portfolio_return")], axis=1)
    tables = {
        "curve": Listing(
            f"The whole curve on {day}", "As fitted, and with light shrinkage.", curve
        ),
        **trade.tables,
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
            partial(curves.draw_validation, loss=fit.validation_["loss"], chosen=fit.shrinkage_),
        )
    return Content(
        _without_dropped(fit.summary()),
        lead=(
            f"From {len(panel.frame):,} options on {len(panel):,} dates, at a shrinkage of "
            f"{fit.shrinkage_:.3g}, the portfolio has an in-sample Sharpe ratio of "
            f"{fit.sharpe_ratio_:.3g} per period. It is certified {fit.certificate_.status}, with "
            f"a relative duality gap of {fit.certificate_.gap:.1e}."
        ),
        formula=f"{_FORMULA}\n\nAs declared to the solver:\n{fit.problem_}",
        symbols=_SYMBOLS,
        charts=charts,
        tables=tables,
    )


@describe.register
def _(study: OptionStudy) -> Content:
    parts = [describe(part) for part in (study.fit, study.moments, study.shapes) if part]
    tables = {name: table for part in parts for name, table in part.tables.items()}
    summary = study.summary()
    return Content(
        replace(summary, tables=parts[0].summary.tables),
        lead=" ".join(part.lead for part in parts),
        formula="\n\n".join(part.formula for part in parts),
        symbols={symbol: text for part in parts for symbol, text in part.symbols.items()},
        charts={name: chart for part in parts for name, chart in part.charts.items()},
        tables=tables,
    )


@describe.register
def _(panel: OptionPanel) -> Content:
    counts = pd.Series(np.diff(panel.starts), panel.dates)
    deviations, label = np.sqrt(panel.implied_variances), "Per holding period"
    return Content(
        _without_dropped(panel.summary()),
        charts={
            "options": Chart(
                "Options by date",
                "Those that passed every filter.",
                partial(curves.draw_series, series=counts, label="Options"),
            ),
            "volatility": Chart(
                "Implied standard deviation",
                "Of the gross return, from all of a date's options.",
                partial(curves.draw_series, series=deviations, label=label),
            ),
        },
        tables=_dropped(panel),
    )


@describe.register
def _(holdings: Holdings) -> Content:
    day, hedge = listing([holdings.date]), holdings.hedge_ratio
    chart = Chart(
        f"The trade on {day}",
        f"Held with {hedge:.3g} forwards per unit of wealth. Bars below zero are sales.",
        partial(curves.draw_holdings, holdings=holdings),
    )
    table = Listing(
        f"The options held on {day}",
        f"Per unit of wealth and of forward, beside {hedge:.8g} forwards.",
        holdings.options,
    )
    return Content(holdings.summary(), charts={"holdings": chart}, tables={"holdings": table})


@describe.register
def _(study: StateStudy) -> Content:
    medians = {literal(name): _typical_curves(fit).median() for name, fit in study.fits.items()}
    draw = partial(curves.draw_lines, lines=pd.DataFrame(medians))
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
    return fit.curves(_grid(panel), traded=_is_traded(fit), panel=some)


def _state_charts(fit: KernelSDF) -> dict[str, Chart]:
    """The curves by quartile of the first state, and the surface over each of the first four."""
    panel, charts = fit.panel_, {}
    some = panel.select(panel.dates[:: len(panel) // _DATES_DRAWN + 1])
    names = fit._fitted.training.space.states.names[:4] if len(some) >= 8 else ()
    deviations = np.sqrt(some.implied_variances)
    grid = 1 + min(2.5 * deviations.quantile(0.9), 0.95) * np.linspace(-1, 1, 121)
    for place, name in enumerate(names):
        lines = fit.curves(grid, traded=_is_traded(fit), panel=some)
        lines["state"], lines["reach"] = some.state_values([name])[:, 0], 2.5 * deviations
        quartiles, surface = (_medians(lines, count).rename_axis(name) for count in (4, 20))
        if not place:
            charts["quartiles"] = Chart(
                f"The curve by quartile of {literal(name)}",
                "Medians over each quartile's dates, within 2.5 implied deviations. The legend "
                "gives the state's median.",
                partial(curves.draw_lines, lines=quartiles.T.rename(columns="{:.3g}".format)),
            )
        if len(surface) > 1:
            charts[f"surface_{place + 1}" if place else "surface"] = Chart(
                f"The SDF by return and {literal(name)}",
                "Medians over dates with a similar state, within 2.5 implied deviations.",
                partial(curves.draw_surface, surface=surface),
            )
    return charts


def _medians(lines: pd.DataFrame, count: int) -> pd.DataFrame:
    """The median curve of each quantile of the column state, as far as the column reach."""
    groups = np.ceil(count * lines["state"].rank(pct=True))
    medians = lines.groupby(groups).median().set_index("state")
    reach, grid = medians.pop("reach").to_numpy(), medians.columns.astype(float)
    return medians.set_axis(grid, axis=1).where(np.abs(grid.to_numpy() - 1) <= reach[:, None])


def _is_traded(fit: KernelSDF) -> bool:
    return bool(fit._fitted.training.space.features.names)


def _without_dropped(summary: Summary) -> Summary:
    """A page lists that table with its caption, and should not show it twice."""
    return replace(summary, tables={k: v for k, v in summary.tables.items() if k != DROPPED})


def _dropped(panel: OptionPanel) -> dict[str, Listing]:
    table = Listing(DROPPED, "Each under its first reason.", panel.dropped.to_frame())
    return {"dropped": table} if len(panel.dropped) else {}
