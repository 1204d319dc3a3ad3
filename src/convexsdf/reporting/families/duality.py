"""What a problem, its solution and its diagnosis show."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...convex.formula import number
from ...duality.diagnosis import Diagnosis
from ...duality.problem import FenchelProblem
from ...duality.results import Solution
from ..content import Chart, Content, Listing, describe
from ..drawing import ORANGE, ignore_noise, largest_bars, legend
from .duality_perturbation import Perturbation

_GENERAL = "minimize over x the sum of f_i(A_i x + b_i)"
_DUAL = "Its dual:\nmaximize    sum of b_i'y_i - f_i*(y_i)\nsubject to  sum of A_i'y_i = 0"
_SYMBOLS = {
    "f_i": "The function of a term, and f_i* its conjugate. A set stands for its indicator.",
    "y_i": "The multipliers of a term: a subgradient of f_i at A_i x + b_i.",
}
_EPSILON = "epsilon (how far each argument may shift)"
_MEANING = {
    "infeasible": ("x", "Farkas multipliers"),
    "unbounded": ("A ray of descent", "Multipliers"),
}


@describe.register
def _(
    problem: FenchelProblem,
    *,
    term: str | None = None,
    direction: Any = None,
    limits: Any = (-1, 1),
) -> Content:
    solution, diagnosis = problem.solve(), problem.diagnose()
    v = Perturbation.of(problem, term, direction, limits)
    verdict = describe(diagnosis, problem=problem)
    # Where duality fails, the solver's pair means nothing, however good its certificate looks.
    shown = describe(solution, problem=problem) if diagnosis.kind == "strong" else verdict
    sections = {**verdict.summary.sections, **shown.summary.sections}
    chart = Chart(
        "The perturbation function",
        f"The optimal value with u times {number(v.direction)} added to the argument of {v.name}. "
        "The dual value is the highest that a line under this function reaches at u = 0.",
        partial(v.draw, solution=solution, diagnosis=diagnosis),
    )
    return replace(
        shown,
        summary=replace(shown.summary, title="A convex problem", sections=sections),
        lead=diagnosis.explanation,
        charts={"perturbation": chart, **shown.charts},
    )


@describe.register
def _(solution: Solution, *, problem: FenchelProblem | None = None) -> Content:
    point, duals = _MEANING.get(solution.certificate.status, ("The solution", "Multipliers"))
    x, multipliers = _entries({"x": solution.x}), _entries(solution.multipliers)
    charts = {
        "x": Chart(point, "In the units of the problem.", partial(_draw_entries, entries=x)),
        "multipliers": Chart(
            duals,
            "At a solution, the slope of the optimal value in a shift of the term's argument.",
            partial(_draw_entries, entries=multipliers),
        ),
    }
    known = {"x": x, "multipliers": multipliers}
    known = {name: entries for name, entries in known.items() if np.isfinite(entries).all()}
    return Content(
        replace(solution.summary(), tables={}),
        lead=f"The answer is {solution.certificate}.",
        formula=_formula(problem),
        symbols=_SYMBOLS,
        charts={name: charts[name] for name in known},
        tables={
            name: Listing(charts[name].title, charts[name].caption, entries.to_frame("value"))
            for name, entries in known.items()
        },
    )


@describe.register
def _(diagnosis: Diagnosis, *, problem: FenchelProblem | None = None) -> Content:
    charts, tables = {}, {}
    proofs = {
        "multipliers": ("Farkas multipliers", "They add the constraints up to 0 >= 1."),
        "ray": ("A ray of descent", "The objective falls without limit in this direction."),
    }
    vectors = diagnosis.multipliers, {} if diagnosis.ray is None else {"x": diagnosis.ray}
    for (name, words), parts in zip(proofs.items(), vectors, strict=True):
        if parts:
            charts[name] = Chart(*words, partial(_draw_entries, entries=_entries(parts)))
            tables[name] = Listing(*words, _entries(parts).to_frame("value"))
    if diagnosis.relaxations is not None and len(diagnosis.relaxations):
        relaxed = diagnosis.relaxations
        words = "Loosened problems", "Their values rise to the dual value as epsilon falls."
        charts["relaxations"] = Chart(
            *words, partial(_draw_sweep, table=relaxed, limit=diagnosis.dual_value)
        )
        charts["growth"] = Chart(
            "Their multipliers",
            "If these grow without limit as epsilon falls, the dual has no solution.",
            partial(_draw_growth, table=relaxed),
        )
        tables["relaxations"] = Listing(*words, relaxed)
    if diagnosis.boxes is not None and len(diagnosis.boxes):
        words = "Problems in a box", "Their values fall to the primal value as the box grows."
        charts["boxes"] = Chart(
            *words, partial(_draw_sweep, table=diagnosis.boxes, limit=diagnosis.primal_value)
        )
        tables["boxes"] = Listing(*words, diagnosis.boxes)
    if not charts and np.isfinite(diagnosis.primal_value):
        words = "Both values", "The primal value is never below the dual value."
        charts["values"] = Chart(*words, partial(_draw_values, diagnosis=diagnosis))
    summary = replace(diagnosis.summary(), notes=())
    return Content(summary, diagnosis.explanation, _formula(problem), _SYMBOLS, charts, tables)


def _formula(problem: FenchelProblem | None) -> str:
    return f"{_GENERAL if problem is None else problem}\n\n{_DUAL}"


def _entries(vectors: Any) -> pd.Series:
    pairs = {f"{name}[{j}]": y for name, vector in vectors.items() for j, y in enumerate(vector)}
    return pd.Series(pairs, dtype=float).rename_axis("entry")


def _draw_entries(axes: Axes, entries: pd.Series) -> None:
    largest_bars(axes, entries, noun="entries")
    axes.set_xlabel("Value")


def _draw_sweep(axes: Axes, table: pd.DataFrame, limit: float) -> None:
    loosened = table.index.name == "epsilon"
    axes.semilogx(table["value"], marker="o", markersize=4, label="Value")
    if np.isfinite(limit):
        name = "Dual value" if loosened else "Primal value"
        axes.axhline(limit, color=ORANGE, linestyle="--", label=name)
    ignore_noise(axes, 1e-4)
    axes.set_xlabel(_EPSILON if loosened else "Radius (bound on every entry of x)")
    axes.set_ylabel("Optimal value")
    legend(axes)


def _draw_growth(axes: Axes, table: pd.DataFrame) -> None:
    axes.semilogx(table["multiplier_norm"], marker="o", markersize=4)
    ignore_noise(axes, 1e-4)
    axes.set_ylim(bottom=0)
    axes.set_xlabel(_EPSILON)
    axes.set_ylabel("Largest multiplier")


def _draw_values(axes: Axes, diagnosis: Diagnosis) -> None:
    values = [diagnosis.dual_value, diagnosis.primal_value]
    axes.bar_label(axes.barh(["Dual", "Primal"], values, 0.5), fmt="%.8g", padding=4)
    axes.margins(x=0.4)
    axes.set(xlabel="Optimal value", ylabel="Problem")
