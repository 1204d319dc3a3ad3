"""Slater's condition for a problem and for its dual.

If some feasible point lies strictly inside every curved cone, there is no gap and the other side
has a solution. Linear constraints need no slack, and a function that is finite everywhere
restricts nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..convex.elementary import bounds
from ..solvers.conic import solve_conic
from ..solvers.program import ConeProgram, couple
from .terms import Term, blame


def primal_margin(terms: Sequence[Term]) -> float:
    """The verified slack of the primal: zero if there is none, infinite if none is needed."""
    limits = [term for term in terms if not term.function.traits.finite]
    parts = [(term.program(), term.matrix.matrix, term.offset) for term in limits]
    return _margin(terms[0].matrix.shape[1], parts)


def dual_margin(terms: Sequence[Term]) -> float:
    """The same for the dual, whose variables are all the multipliers."""
    size, total = terms[0].matrix.shape[1], sum(len(term.offset) for term in terms)
    balance = sp.hstack([sp.csr_array(term.matrix.matrix).T for term in terms])
    parts, start = [(bounds(0.0, 0.0).indicator().program(size), balance, np.zeros(size))], 0
    for term in terms:
        rows, conjugate = len(term.offset), term.function.conjugate
        if not conjugate.traits.finite:
            with blame(term.name):
                program = conjugate.program.scaled(1.0, term.weight[0] / term.radius[0])
            parts.append((program, sp.eye_array(rows, total, k=start), np.zeros(rows)))
        start += rows
    return _margin(total, parts)


def _margin(size: int, parts: list[tuple[ConeProgram, Any, Array]]) -> float:
    if all(program.cones.polyhedral for program, _, _ in parts):
        return np.inf
    whole = couple(size, parts)
    cones, unit = whole.cones, np.abs(whole.b).max() or 1.0
    inward = cones.interior()
    inward[cones.rows["nonneg"]] = 0
    program = whole.loosened(inward, -unit)
    answer = solve_conic(program, lambda answer: answer.within(-answer.value / 100))
    margin = -answer.value
    return margin if margin > 1e-9 * unit and answer.within(margin / 100) else 0.0
