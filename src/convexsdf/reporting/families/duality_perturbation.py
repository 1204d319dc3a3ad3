"""The perturbation function of a problem, whose behaviour at zero decides duality."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...arrays import Array
from ...duality.diagnosis import Diagnosis
from ...duality.problem import FenchelProblem
from ...duality.results import Solution
from ...duality.solve import solve_terms
from ...duality.terms import Term, whole_program
from ...errors import InputError
from ...inputs import as_array, as_choice
from ...solvers.conic import attempts
from .. import plane
from ..drawing import BLUE, INK, ORANGE, ignore_noise, legend, literal

_SAMPLES = 16
_SHADES = {np.inf: ("Infeasible", "#e4e4e4"), -np.inf: ("Unbounded", "#fbe3d0")}
_ROUGH = 1e-4  # the relative gap that no one can see in a picture


@dataclass(frozen=True)
class Perturbation:
    """``v(u)``: the optimal value once one term's argument is shifted by ``u * direction``."""

    terms: Sequence[Term]
    name: str
    direction: Array
    limits: tuple[float, float]

    @classmethod
    def of(
        cls, problem: FenchelProblem, term: str | None, direction: Any, limits: Any
    ) -> Perturbation:
        """By default the last constraint is shifted, in a direction that changes the value."""
        terms = problem.compile()
        sets = [item.name for item in terms if item.function.traits.indicator]
        name = as_choice(term or (sets or list(problem.terms))[-1], "term", problem.terms)
        length = next(len(item.offset) for item in terms if item.name == name)
        low, high = plane.as_window(limits, 1)[0]
        if direction is not None:
            vector = np.atleast_1d(as_array(direction, "direction"))
            if vector.shape not in ((1,), (length,)):
                raise InputError(f"direction must have the length of {name}'s argument, {length}.")
            return cls(terms, name, vector * np.ones(length), (low, high))
        choices = [np.ones(length), *np.eye(min(length, 3), length)]
        tried = [cls(terms, name, vector, (low, high)) for vector in choices]
        return next((v for v in tried if not np.isclose(v(low / 2), v(high))), tried[0])

    def __call__(self, u: float) -> float:
        """The value; infinite if that is proved, and NaN if it cannot be found."""
        shifted = [
            replace(term, offset=term.offset + u * self.direction)
            if term.name == self.name
            else term
            for term in self.terms
        ]
        rough = next(attempts(whole_program(shifted)))
        if rough.within(_ROUGH * max(abs(rough.value), _ROUGH)):
            return rough.value
        certificate = solve_terms(shifted, "auto", _ROUGH)[0].certificate
        values = {"optimal": certificate.primal_value, "infeasible": np.inf, "unbounded": -np.inf}
        return values.get(certificate.status, np.nan)

    @cached_property
    def curve(self) -> pd.Series:
        """The value at shifts that crowd towards zero, which is left out: it may be ill posed."""
        steps = np.linspace(0.06, 1, _SAMPLES) ** 2
        low, high = self.limits
        if low <= 0 <= high:
            shifts = np.concatenate([low * steps[::-1], high * steps])
        else:
            shifts = np.linspace(low, high, 2 * _SAMPLES)
        values = {u: self(u) for u in shifts if u}
        return pd.Series(values, name="value").rename_axis("u").dropna()

    def draw(self, axes: Axes, solution: Solution, diagnosis: Diagnosis) -> None:
        """The curve, both optimal values, and the supporting line that the multipliers give."""
        curve, primal, dual = self.curve, diagnosis.primal_value, diagnosis.dual_value
        gap = diagnosis.kind == "gap"
        finite = curve[np.isfinite(curve)]
        if diagnosis.kind in ("strong", "dual_not_attained"):
            finite = pd.concat([finite, pd.Series({0.0: primal})]).sort_index()
        axes.plot(finite, color=BLUE, linewidth=2, label="v(u)")
        for value, (name, shade) in _SHADES.items():
            for place, part in enumerate(_stretches(curve == value)):
                axes.axvspan(*part, color=shade, linewidth=0, zorder=0, label="" if place else name)
        if np.isfinite(primal):
            name = "Primal value" if gap else "Optimal value"
            axes.plot(0, primal, "o", color=INK, markersize=6, label=name, zorder=3)
        if gap:
            axes.plot(0, dual, "s", color=ORANGE, mfc="white", label="Dual value", zorder=3)
            axes.annotate(
                "",
                (0, primal),
                (0, dual),
                arrowprops={"arrowstyle": "<->", "shrinkA": 5, "shrinkB": 5},
            )
            axes.annotate("gap", (0, (primal + dual) / 2), (5, 0), textcoords="offset points")
        axes.margins(y=0.15)
        ignore_noise(axes)
        if diagnosis.kind in ("strong", "primal_not_attained") and np.isfinite(dual):
            slope = float(solution.multipliers[self.name] @ self.direction)
            name = f"Multiplier {round(slope, 6) + 0:.3g}"
            axes.axline((0, dual), slope=slope, color=ORANGE, linestyle="--", label=name)
        axes.set_xlim(self.limits)
        axes.locator_params(axis="x", nbins=5)
        axes.set_xlabel(f"u (shift of the argument of {literal(self.name)})")
        axes.set_ylabel("v(u) (optimal value)")
        legend(axes)


def _stretches(chosen: pd.Series) -> list[tuple[float, float]]:
    """The stretches of the shifts marked true, each reaching halfway to its neighbours."""
    shifts = chosen.index.to_numpy()
    edges = np.concatenate([shifts[:1], (shifts[1:] + shifts[:-1]) / 2, shifts[-1:]])
    changes = np.flatnonzero(np.diff(np.concatenate([[0], chosen, [0]])))
    return [(edges[start], edges[stop]) for start, stop in changes.reshape(-1, 2)]
