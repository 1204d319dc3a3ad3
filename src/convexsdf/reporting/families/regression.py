"""What a penalized regression, its path, its intervals and its limit law show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...errors import InputError
from ...regression.analysis import Analysis
from ...regression.fitted import AbstractPenalizedLS
from ...regression.intervals import Inference
from ...regression.limits import Draws
from ...regression.path import RegressionPath
from ...regression.proximal import ProximalEstimate
from ..content import Chart, Content, Listing, describe
from . import regression_charts as draw

_FORMULA = "minimize  |y - intercept - X b|^2 / (2 n) + alpha * penalty(b)"
_SYMBOLS = {
    "y, X": "The target and the regressors, in n rows. With weights, the loss is a weighted mean.",
    "b": "The coefficients, in units of y per unit of their column. If the columns are scaled, "
    "the penalty sees the coefficients of the scaled columns.",
    "alpha": "The strength of the penalty. It has no effect on a constraint.",
}
_UNITS = "In units of the target per unit of the column."


@describe.register
def _(fit: AbstractPenalizedLS) -> Content:
    if not hasattr(fit, "certificate_"):
        raise InputError(f"This {type(fit).__name__} has not been fitted. Call fit first.")
    table, charts, tables = fit.table(), {}, {}
    charts["coefficients"] = Chart(
        "Effects",
        "Each coefficient times the standard deviation of its column (with no intercept, its root "
        "mean square), so that columns in different units can be compared.",
        partial(draw.effects, values=table["effect"]),
    )
    level = pd.DataFrame({"coef": [fit.intercept_]}, ["(intercept)"])
    tables["coefficients"] = Listing(
        "All coefficients",
        f"{_UNITS} The conjugate is what the penalty took from the initial estimate, and the "
        "effect is the coefficient times its column's standard deviation.",
        pd.concat([table, level] if fit.intercept_ else [table]).rename_axis("name"),
    )
    if hasattr(fit, "cv_table_"):
        charts["validation"] = Chart(
            "Cross-validation",
            "The mean over the folds, with one standard error on each side.",
            partial(draw.validation, table=fit.cv_table_, chosen=fit.alpha_),
        )
        tables["cross_validation"] = Listing(
            "Held-out errors",
            "In squared units of the target. The gap is the largest of any fold.",
            fit.cv_table_.set_index("alpha"),
        )
    return Content(
        fit.summary(),
        lead=(
            f"At alpha = {fit.alpha_:.4g}, {np.count_nonzero(table['coef'])} of {len(table)} "
            f"coefficients are not zero. The certificate says that the fit is "
            f"{fit.certificate_.status}."
        ),
        formula=f"{_FORMULA}\n\nAs declared to the solver:\n{fit.problem_}",
        symbols=_SYMBOLS,
        charts=charts,
        tables=tables,
    )


@describe.register
def _(path: RegressionPath, *, alpha: float | None = None) -> Content:
    charts = {
        "path": Chart(
            "Coefficient paths",
            "Each coefficient times the standard deviation of its column. The largest are named.",
            partial(draw.paths, values=path.effects(), chosen=alpha),
        )
    }
    if path.table["bic"].notna().all():
        charts["bic"] = Chart(
            "BIC along the path",
            "Lower is better. It is n log(mean squared error) + log(n) degrees of freedom.",
            partial(draw.bic, table=path.table, chosen=alpha),
        )
    return Content(
        path.summary(),
        lead=f"Certified fits at {len(path.alphas)} strengths of the penalty.",
        formula=_FORMULA,
        symbols=_SYMBOLS,
        charts=charts,
        tables={
            "path": Listing(
                "The whole path",
                "mse is in sample, df the degrees of freedom, and gap the relative duality gap.",
                path.table.set_index("alpha"),
            ),
            "path_coefficients": Listing(
                "Coefficients along the path",
                f"{_UNITS} Columns that are zero throughout are left out.",
                path.frame().loc[:, lambda frame: frame.any()],
            ),
        },
    )


@describe.register
def _(found: Inference) -> Content:
    level, table = f"{100 * found.level:g}%", found.table
    excluded = int(((table["lower"] > 0) | (table["upper"] < 0)).sum())
    if found.intercept is not None:
        table = pd.concat([table, found.intercept.to_frame("(intercept)").T])
    return Content(
        found.summary(),
        lead=f"{excluded} of {len(found.table)} {level} intervals exclude zero. {found.notes[0]}",
        charts={
            "intervals": Chart(
                f"{level} intervals",
                "Each is divided by its standard error, so that all fit on one axis. They hold one "
                "at a time, not jointly.",
                partial(draw.intervals, table=found.table),
            )
        },
        tables={
            "inference": Listing(
                f"All {level} intervals",
                f"{_UNITS} The p-value is for a coefficient of zero.",
                table.rename_axis("name"),
            )
        },
    )


@describe.register
def _(found: Analysis) -> Content:
    fit, errors = describe(found.fit), found.weighted_residuals()
    charts, tables = dict(fit.charts), dict(fit.tables)
    parts = [] if found.path is None else [describe(found.path, alpha=found.fit.alpha_)]
    for part in parts + ([] if found.inference is None else [describe(found.inference)]):
        charts |= {name: chart for name, chart in part.charts.items() if name != "bic"}
        tables |= part.tables
    charts["residuals"] = Chart(
        "Residuals and fitted values",
        "A bend suggests a missing term, and a funnel unequal variances. A slope is the penalty's "
        "shrinkage. Residuals are scaled by the roots of any weights.",
        partial(draw.residuals, fitted=found.residuals["fitted"], errors=errors),
    )
    charts["quantiles"] = Chart(
        "Residuals against a normal law",
        "Ends that bend away from the line mean heavy tails or outliers.",
        partial(draw.quantiles, errors=errors),
    )
    index = found.residuals.index
    tables["residuals"] = Listing(
        "Fitted values and residuals",
        "In units of the target.",
        found.residuals.rename_axis("row") if index.names == [None] else found.residuals,
    )
    return replace(fit, summary=found.summary(), charts=charts, tables=tables)


@describe.register
def _(found: ProximalEstimate) -> Content:
    table = pd.DataFrame({"estimate": found.estimate, "conjugate": found.conjugate})
    caption = "The estimate and its conjugate add up to the initial estimate."
    return Content(
        found.summary(),
        formula=f"minimize  (b - initial)'W (b - initial) / 2 + alpha * penalty(b)\n\n"
        f"As declared to the solver:\n{found.problem}",
        symbols={"W": "The weighting matrix.", "alpha": _SYMBOLS["alpha"]},
        charts={
            "parts": Chart("Moreau's decomposition", caption, partial(draw.parts, table=table))
        },
        tables={"parts": Listing("Both parts", caption, table.rename_axis("name"))},
    )


@describe.register
def _(law: Draws) -> Content:
    caption = "Of the root of n times the estimate's error. A jump is a mass at one point."
    return Content(
        law.summary(),
        charts={"law": Chart("The limit law", caption, partial(draw.law, draws=law.estimate))},
        tables={"draws": Listing("All draws", caption, law.estimate.rename_axis("draw"))},
    )
