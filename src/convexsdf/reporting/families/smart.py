"""What a fitted SDF and the scores of any SDF show. The family's other pages load with this one."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...errors import InputError
from ...smart.base import AbstractSDF
from ...smart.estimator import SmartSDF
from ...smart.linear import KozakNagelSantosh, LinearSDF
from ...smart.metrics import LABELS, SDFScores
from ..content import Chart, Content, Listing, describe
from ..drawing import ORANGE, legend
from . import smart_bootstrap, smart_bounds, smart_markets, smart_paths, smart_studies  # noqa: F401
from .smart_charts import KAPPA, SYMBOLS, dated, draw_weights, named, pricing_charts, smart_problem

_SCORES = LABELS | {"utility": "Held-out utility"}


@describe.register
def _(fit: SmartSDF) -> Content:
    _require_fitted(fit)
    lead = (
        f"The least dispersed SDF that keeps the pricing errors of {fit.n_features_in_} assets "
        f"within tau = {fit.tau_:.4g} has a volatility of {fit.volatility_:.3g} per period."
    )
    content = _content(fit, lead, **smart_problem(fit.specification_))
    return _with_selection(content, fit.selection_, fit.kappa_)


@describe.register
def _(fit: KozakNagelSantosh) -> Content:
    _require_fitted(fit)
    content = _content(
        fit,
        f"With a ridge of {fit.ridge_:.3g} and a lasso of {fit.lasso:.3g}, the shrunk SDF has a "
        f"volatility of {fit.volatility_:.3g} per period.",
        "minimize    Var(M) / 2 + distance(E[M R], box)^2 / (2 ridge)\n"
        "subject to  E[M] = 1,  E[M F] = 0",
        SYMBOLS | {"box": "The pricing errors that are all at most lasso in absolute value."},
    )
    return _with_selection(content, fit.selection_, fit.ridge_)


@describe.register
def _(fit: LinearSDF) -> Content:
    _require_fitted(fit)
    return _content(
        fit,
        f"The linear SDF that best prices {fit.n_features_in_} assets has a volatility of "
        f"{fit.volatility_:.3g} per period.",
        "minimize    |W E[M R]|^2 / 2  over b\nwhere       M = 1 - (F - E[F]) b",
        SYMBOLS | {"W": "The identity or, for GLS weighting, the inverse root of cov(R)."},
    )


@describe.register
def _(scores: SDFScores) -> Content:
    return Content(
        scores.summary(),
        lead=(
            f"The SDF leaves pricing errors of {scores.rms_error:.3g} per period, in root mean "
            f"square, and on average explains {scores.time_series_r2:.0%} of an asset's variance."
        ),
        formula="R2 = 1 - (norm(centred W E[M R]) / norm(centred W E[R]))^2",
        symbols={
            "M": "The SDF, scaled to mean one on these dates.",
            "R": "The excess returns of the test assets.",
            "W": "For GLS, the symmetric inverse root of cov(R); for OLS, the identity.",
        },
        charts=pricing_charts(pd.Series(scores.sdf), scores.table),
        tables={
            "scores": Listing("All assets", "Per period, in the returns' units.", scores.table)
        },
    )


def _require_fitted(fit: AbstractSDF) -> None:
    if not hasattr(fit, "certificate_"):
        raise InputError(f"This {type(fit).__name__} has not been fitted. Call fit first.")


def _content(fit: AbstractSDF, lead: str, formula: str, symbols: dict[str, str]) -> Content:
    sdf = pd.Series(fit.sdf_)
    parts = {
        "constant": pd.Series({"constant": fit.constant_}),
        "factor": named(fit.factor_weights_, "factor"),
        "asset": named(fit.weights_, "asset"),
    }
    weights = pd.concat(pd.DataFrame({"kind": kind, "weight": parts[kind]}) for kind in parts)
    held = weights["weight"].iloc[1:]
    assets = pd.DataFrame(
        {
            "mean_return": named(fit.mean_returns_, "asset"),
            "pricing_error": named(fit.pricing_errors_, "asset"),
            "beta": named(fit.betas_, "asset"),
        }
    )
    portfolio = Chart(
        "The portfolio behind the SDF",
        "The SDF is low when this portfolio of factors and assets does well.",
        partial(draw_weights, weights=held[held != 0] if held.any() else held),
    )
    return Content(
        fit.summary(),
        lead=f"{lead} Its certificate says that it is {fit.certificate_.status}, in sample.",
        formula=f"{formula}\n\nAs declared to the solver:\n{fit.problem_}",
        symbols=symbols,
        charts=pricing_charts(sdf, assets) | {"weights": portfolio},
        tables={
            "weights": Listing(
                "All weights",
                "M = link(-payoff), where payoff is the constant plus the weights times the excess "
                "returns. For variance, link(y) = 1 + y, or zero if that is negative and M >= 0.",
                weights.rename_axis("name"),
            ),
            "pricing_errors": Listing(
                "All pricing errors",
                "Per period, in the units of the returns. Beta is the slope on the SDF.",
                assets.rename_axis("asset"),
            ),
            "sdf": Listing("The SDF by date", "Its mean is one.", dated(sdf.to_frame("sdf"))),
        },
    )


def _with_selection(content: Content, scores: Any, chosen: float) -> Content:
    if scores is None:
        return content
    title, caption = f"The choice of {scores.index.name}", "The score of each candidate."
    chart = Chart(title, caption, partial(_draw_selection, scores=scores, chosen=chosen))
    return replace(
        content,
        charts={**content.charts, "selection": chart},
        tables={**content.tables, "selection": Listing(title, caption, scores)},
    )


def _draw_selection(axes: Axes, scores: pd.DataFrame, chosen: float) -> None:
    finite = scores.where(np.isfinite(scores))
    for name, style in zip(scores, ("-", "-."), strict=False):
        axes.plot(finite[name], style, marker=".", markersize=4, label=_SCORES.get(name, name))
    axes.axvline(chosen, color=ORANGE, linestyle="--", label="Chosen")
    if scores.index.name == "ridge":
        axes.set_xscale("log")
    if "utility" in scores:  # overfitting costs far more than fitting gains, and would hide it
        best, start = finite["utility"].max(), finite["utility"].iloc[0]
        room = max(best - start, abs(start), 1e-3)
        if finite["utility"].min() < best - 4 * room:
            axes.set_ylim(best - 4 * room, best + room / 3)
    axes.set_xlabel("Ridge (return per period, squared)" if scores.index.name == "ridge" else KAPPA)
    axes.set_ylabel("Utility per period" if "utility" in scores else "R2")
    legend(axes)
