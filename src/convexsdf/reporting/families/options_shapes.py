"""What the shape tests of a kernel SDF show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...options.shape_study import ShapeStudy
from ...options.shape_tests import ShapeTest
from ..content import Chart, Content, Listing, describe
from ..drawing import BLUE, GREY, INK, ORANGE, legend, literal, strokes

_FORMULA = "shape statistic  minimize |u|^2  subject to  estimate + L u has the shape's sign"
_SYMBOLS = {
    "estimate": "The SDF's slope (for decreasing) or curvature on a grid of returns.",
    "L": "A root of that estimate's covariance, so that u is in standard errors.",
}


@describe.register
def _(test: ShapeTest) -> Content:
    charts = {"estimate": _estimate_chart(test)}
    if test.draws is not None:
        charts["null"] = Chart(
            "The statistic under the null",
            "The share of simulated samples with a statistic at least this large.",
            partial(_draw_null, test=test),
        )
    caption = "The SDF's derivative in the gross return, and the nearest values with the shape."
    tables = {"estimate": Listing("The estimate", caption, test.table)}
    return Content(test.summary(), _verdict(test), _FORMULA, _SYMBOLS, charts, tables)


@describe.register
def _(study: ShapeStudy) -> Content:
    split = "" if study.by is None else f", by quartile of {literal(study.by)}"
    charts = {
        "slope": _estimate_chart(study.tests["decreasing"]),
        "curvature": _estimate_chart(study.tests["convex"]),
    }
    for shape, test in study.tests.items():
        charts[f"pvalues_{shape}"] = Chart(
            f"Is the SDF {shape}?",
            f"The distribution of p-values over random grids{split}. Left of the dotted line, the "
            "shape is rejected.",
            partial(_draw_pvalues, pvalues=study.pvalues[shape], level=test.level),
        )
    pvalues = study.pvalues.set_axis(list(map(" ".join, study.pvalues.columns)), axis=1)
    tables = {
        "shape_tests": Listing(
            "Shape tests", "At the median state. Each row's null is that shape.", study.verdicts
        ),
        "shape_quartiles": Listing(
            f"Shape tests on random grids{split}",
            "The share of grids on which the shape is not rejected, and medians over the grids.",
            study.table.reset_index("quartile"),
        ),
        "shape_pvalues": Listing("Their p-values", "A row per random grid.", pvalues),
    }
    lead = " ".join(map(_verdict, study.tests.values()))
    return Content(replace(study.summary(), tables={}), lead, _FORMULA, _SYMBOLS, charts, tables)


def _verdict(test: ShapeTest) -> str:
    outcome = "rejected" if test.rejected else "not rejected"
    return f"A {test.shape} SDF is {outcome} at {100 * test.level:g}% (p = {test.pvalue:.3g})."


def _estimate_chart(test: ShapeTest) -> Chart:
    noun = "slope" if test.shape == "decreasing" else "curvature"
    return Chart(
        f"The SDF's {noun}",
        "As tested, with light shrinkage and two pointwise standard errors on each side.",
        partial(_draw_estimate, test=test, noun=noun),
    )


def _draw_estimate(axes: Axes, test: ShapeTest, noun: str) -> None:
    table = test.table.sort_index()
    estimate, width = table["estimate"], 2 * table["std_error"]
    axes.plot(estimate, label="Estimate")
    axes.fill_between(table.index, estimate - width, estimate + width, color=BLUE, alpha=0.15, lw=0)
    axes.plot(table["nearest"], "--", label=f"Nearest {test.shape} SDF")
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel("Gross return on the forward")
    axes.set_ylabel(f"SDF per unit of return{' squared' if noun == 'curvature' else ''}")
    legend(axes)


def _draw_null(axes: Axes, test: ShapeTest) -> None:
    draws = np.sort(np.asarray(test.draws))
    axes.step(draws, np.arange(len(draws), 0, -1) / len(draws), label="Simulated")
    axes.axvline(test.statistic, color=ORANGE, linestyle="--", label="This sample")
    axes.axhline(test.level, color=INK, linestyle=":", linewidth=1, label="Level")
    axes.set_yscale("log")
    axes.set_xlabel("Statistic (squared standard errors)")
    axes.set_ylabel("Share of draws")
    legend(axes)


def _draw_pvalues(axes: Axes, pvalues: pd.DataFrame, level: float) -> None:
    for (label, column), (colour, style) in zip(pvalues.items(), strokes(), strict=False):
        steps, shares = np.r_[0, np.sort(column), 1], np.r_[np.linspace(0, 1, len(column) + 1), 1]
        axes.step(steps, shares, where="post", color=colour, linestyle=style, label=label)
    axes.axvline(level, color=INK, linestyle=":", linewidth=1)
    axes.set_xlabel("p-value")
    axes.set_ylabel("Share of grids at or below it")
    legend(axes)
