"""Exact zeros in a conic solver's answer, which only approaches them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..catalog.sets import Box
from ..convex.traits import ROUNDING
from ..duality.certify import certify
from ..duality.results import Solution
from ..duality.sides import primal_side
from ..duality.solve import solve_terms
from ..duality.terms import Term


def with_exact_zeros(terms: Sequence[Term], solution: Solution, tol: float) -> Solution:
    """Set the near-zero coefficients to zero, if need be solve again, and keep what certifies.

    The new pair must be as accurate as the old, so a small coefficient that is real survives.
    """
    loss, certificate = terms[0], solution.certificate
    tol = min(tol, max(10 * certificate.gap, 1e-12))
    effects = np.abs(solution.x) * loss.matrix.column_norms
    effects /= np.linalg.norm(loss.offset) or 1.0
    for small in (effects <= 1e-6, effects <= 1e-9):
        if not solution.x[small].any():
            break
        if zeroed := regraded(terms, _zeroed(terms[-1], solution.x, small), solution, tol):
            return zeroed
        room = np.where(small, 0.0, np.inf)
        fixed = Term.of("zeros", Box(-room, room).indicator(), len(small))
        again = solve_terms([*terms, fixed], certificate.route, tol)[0]
        if zeroed := regraded(terms, _zeroed(terms[-1], again.x, small), solution, tol):
            return zeroed
    return solution


def regraded(terms: Sequence[Term], x: Array, dual: Solution, tol: float) -> Solution | None:
    """Another x, if the multipliers of ``dual`` certify it."""
    if not np.isfinite(x).all():
        return None
    known, multipliers = dual.certificate, [dual.multipliers[term.name][None] for term in terms]
    side = primal_side(terms, x[None], multipliers)
    if known.dual_infeasibility <= ROUNDING and side.exact[0]:
        # The lower bound stands, and for a declared penalty it costs more than the solve.
        value, miss = float(side.cost[0]), float(side.violation[0])
        width, size = abs(value - known.dual_value), max(abs(value), abs(known.dual_value))
        if width < tol * size:
            found = replace(known, primal_value=value, gap=width / size, primal_infeasibility=miss)
            return Solution(
                x, dual.multipliers, replace(found, status="optimal", evidence="bracket")
            )
    graded = certify(terms, x[None], multipliers, tol=tol, route=known.route, as_given=True)[0]
    return replace(graded, x=x) if graded.certificate.status == "optimal" else None


def _zeroed(penalty: Term, x: Array, small: Array) -> Array:
    """``x`` with these entries zero, and the others moved to restore equalities such as a sum."""
    x = np.where(small, 0.0, x)
    if penalty.function.traits.finite or not penalty.matrix.identity or small.all():
        return x
    program = penalty.program()
    rows, levels = program.A[: program.cones.zero], program.b[: program.cones.zero]
    own = np.flatnonzero(abs(rows[:, len(x) :]).sum(axis=1) == 0)
    if len(own):
        matrix = rows[own][:, : len(x)].toarray()
        x[~small] += np.linalg.lstsq(matrix[:, ~small], levels[own] - matrix @ penalty.image(x))[0]
    return x
