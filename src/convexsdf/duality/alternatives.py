"""Proofs that a problem has no solution: Farkas multipliers, or a ray of descent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..convex.elementary import bounds
from ..convex.norms import PNorm
from ..solvers.conic import ConicAnswer, solve_conic
from .certify import INFEASIBILITY, best_dual
from .results import Certificate, Evidence, Solution
from .sides import primal_side
from .terms import Term, multipliers_of, shifted_program, whole_program


def disprove(terms: Sequence[Term], route: str) -> Solution | None:
    """Look for a proof of infeasibility, and then of unboundedness."""
    x, multipliers = closest_approach(domains(terms))
    proof = farkas(terms, x, multipliers, route)
    if proof is not None:
        return proof
    with np.errstate(all="ignore"):
        feasible = primal_side(domains(terms), x, multipliers).violation[0] <= INFEASIBILITY
    return _descent(terms, route) if feasible else None


def domains(terms: Sequence[Term]) -> list[Term]:
    """The feasibility problem: each function replaced by the indicator of its domain."""
    return [term.with_function(term.function.function.domain().indicator()) for term in terms]


def closest_approach(sets: Sequence[Term]) -> tuple[Array, list[Array]]:
    """Minimize the length of the shifts that would put every argument in its set.

    This has a solution even when the sets miss each other by less than a solver can detect.
    """
    size, total = sets[0].matrix.shape[1], sum(len(term.offset) for term in sets)

    def enough(answer: ConicAnswer) -> bool:
        return answer.within(max(1e-3 * answer.value, 1e-11 * np.abs(answer.point).max()))

    answer = solve_conic(shifted_program(sets, PNorm(2).program(total)), enough)
    x, stacked = np.nan_to_num(answer.point[None, :size]), np.nan_to_num(answer.multipliers[None])
    return x, multipliers_of(sets, stacked)


def farkas(
    terms: Sequence[Term], x: Array, multipliers: Sequence[Array], route: str
) -> Solution | None:
    """Verify that multipliers prove infeasibility; ``x`` is a point that nearly fits.

    They do if their ``A'y`` cancel while the sum of ``b'y - sup of y'u over the domain`` is
    positive, since a feasible point would make that sum at most zero.
    """
    sets = domains(terms)
    side = best_dual(sets, x, multipliers)
    pairs = list(zip(sets, side.points, strict=True))
    size = sum(np.vecdot(np.abs(y), np.abs(t.matrix.apply(x)) + np.abs(t.offset)) for t, y in pairs)
    margin, violation = -side.cost[0], float(side.violation[0])
    noise = max(1e-10 * np.max(size), 1e3 * np.abs(side.misses[0][0]) @ np.abs(x[0]))
    if not (margin > noise and violation <= INFEASIBILITY):
        return None
    certificate = Certificate(
        "infeasible", np.inf, np.inf, 0.0, np.inf, violation, _evidence(side.exact), route
    )
    proof = {term.name: y[0] / margin for term, y in pairs}
    return Solution(np.full(x.shape[1], np.nan), proof, certificate)


def recession(terms: Sequence[Term]) -> list[Term]:
    """Each term's slope at infinity, as a function of the direction."""
    return [
        replace(
            term.with_function(term.function.conjugate.function.domain().support()),
            offset=np.zeros_like(term.offset),
        )
        for term in terms
    ]


def _descent(terms: Sequence[Term], route: str) -> Solution | None:
    size = terms[0].matrix.shape[1]
    slopes = [*recession(terms), Term.of("length", bounds(-1.0, 1.0).indicator(), size)]
    answer = solve_conic(whole_program(slopes), lambda a: a.within(1e-3 * abs(a.value)))
    ray, multipliers = answer.point[None, :size], multipliers_of(slopes, answer.multipliers[None])
    if not (answer.within(-1e-3 * answer.value) and np.abs(ray).max() > 0.999):
        return None
    with np.errstate(all="ignore"):
        side = primal_side(slopes, ray, multipliers)
    violation = float(side.violation[0])
    noise = max(1e3 * side.doubt[0], 1e-9 * np.abs(side.costs).sum())
    if not (-side.cost[0] > noise and violation <= INFEASIBILITY):
        return None
    certificate = Certificate(
        "unbounded", -np.inf, -np.inf, 0.0, violation, np.inf, _evidence(side.exact), route
    )
    return Solution(ray[0], {t.name: np.full(len(t.offset), np.nan) for t in terms}, certificate)


def _evidence(exact: Array) -> Evidence:
    return "bracket" if exact[0] else "residuals"
