"""What a smart SDF and a path of them show."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ...errors import InputError
from ...smart.estimator import SmartSDF
from ...smart.path import SDFPath
from ..content import Chart, Content, Listing, describe
from ..drawing import GREY, ORANGE, largest_bars, legend, time_series

_FORMULA = """\
minimize    E[phi(M)]  over M >= 0
subject to  E[M] = 1,  E[M F] = 0
            norm(W E[M R]) <= tau"""

_SYMBOLS = {
    "M": "The stochastic discount factor (SDF): one value per date.",
    "E": "The mean over the dates in the sample. All results are in sample.",
    "phi": "The dispersion measure. For variance, phi(M) = (M - 1)^2 / 2.",
    "F, R": "The excess returns of the factors and of the test assets.",
    "W": "The symmetric inverse root of the covariance of what is left of R after regressing it "
    "on F. It puts pricing errors, and so tau, in units of a Sharpe ratio per period.",
    "tau": "The bound on pricing errors. No SDF exists below tau_min, and from tau_max on only "
    "the factors matter. kappa is tau / tau_max.",
}
_KAPPA = "kappa (bound on pricing errors / tau_max)"


@describe.register
def _(fit: SmartSDF) -> Content:
    if not hasattr(fit, "certificate_"):
        raise InputError("This SmartSDF has not been fitted. Call fit first.")
    sdf = pd.Series(fit.sdf_)
    parts = {
        "constant": pd.Series({"constant": fit.constant_}),
        "factor": _named(fit.factor_weights_, "factor"),
        "asset": _named(fit.weights_, "asset"),
    }
    weights = pd.concat(pd.DataFrame({"kind": kind, "weight": parts[kind]}) for kind in parts)
    assets = pd.DataFrame(
        {
            "mean_return": _named(fit.mean_returns_, "asset"),
            "pricing_error": _named(fit.pricing_errors_, "asset"),
        }
    )
    return Content(
        fit.summary(),
        lead=(
            f"The least dispersed SDF that keeps the pricing errors of {len(assets)} assets within "
            f"tau = {fit.tau_:.4g} has a volatility of {fit.volatility_:.3g} per period. Its "
            f"certificate says that it is {fit.certificate_.status}."
        ),
        formula=f"{_FORMULA}\n\nAs declared to the solver:\n{fit.problem_}",
        symbols=_SYMBOLS,
        charts={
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
            "weights": Chart(
                "The portfolio behind the SDF",
                "The SDF is low when this portfolio of factors and assets does well.",
                partial(_draw_weights, weights=weights["weight"].iloc[1:]),
            ),
        },
        tables={
            "weights": Listing(
                "All weights",
                "M = link(-payoff), where payoff is the constant plus the weights times the excess "
                "returns. For variance, link(y) = max(1 + y, 0).",
                weights.rename_axis("name"),
            ),
            "pricing_errors": Listing(
                "All pricing errors",
                "Per period, in the units of the returns.",
                assets.rename_axis("asset"),
            ),
            "sdf": Listing("The SDF by date", "Its mean is one.", _dated(sdf.to_frame("sdf"))),
        },
    )


@describe.register
def _(path: SDFPath) -> Content:
    table = path.table.sort_values("kappa")
    return Content(
        path.summary(),
        lead=(
            f"Smart SDFs at {len(table)} bounds on the pricing errors. A tighter bound prices the "
            "test assets better, and costs a more dispersed SDF."
        ),
        formula=_FORMULA,
        symbols=_SYMBOLS,
        charts={
            "frontier": Chart(
                "The dispersion frontier",
                "No SDF lies in the shaded region.",
                partial(_draw_frontier, table=table, tau_min=path.tau_min),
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


def _named(values: Any, prefix: str) -> pd.Series:
    if isinstance(values, pd.Series):
        return values.set_axis(values.index.to_flat_index())
    return pd.Series(values, [f"{prefix}{j}" for j in range(len(values))], dtype=float)


def _dated(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename_axis("date") if frame.index.names == [None] else frame


def _draw_sdf(axes: Axes, sdf: pd.Series) -> None:
    time_series(axes, sdf)
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle="--")
    axes.set_ylim(bottom=0)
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


def _draw_weights(axes: Axes, weights: pd.Series) -> None:
    largest_bars(axes, weights, noun="weights")
    axes.set_xlabel("Weight (units held)")


def _draw_frontier(axes: Axes, table: pd.DataFrame, tau_min: float) -> None:
    tau, dispersion = table["tau"], table["dispersion"]
    shade: dict[str, Any] = {"color": "#dddddd", "linewidth": 0}
    axes.plot(tau, dispersion, marker=".", markersize=4, label="Least dispersion")
    axes.fill_between(tau, dispersion, label="No SDF", **shade)
    if tau_min > 0:
        axes.axvspan(0, tau_min, **shade)
        axes.axvline(tau_min, color=ORANGE, linestyle="--", label="tau_min")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.set_xlabel("tau (Sharpe ratio per period)")
    axes.set_ylabel("Dispersion, E[phi(M)]")
    legend(axes)


def _draw_r2(axes: Axes, table: pd.DataFrame) -> None:
    axes.plot(table["kappa"], table["gls_r2"], marker=".", markersize=4, label="GLS")
    axes.plot(table["kappa"], table["time_series_r2"], "--x", markersize=3, label="Time series")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(_KAPPA)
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
