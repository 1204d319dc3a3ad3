"""The value of a CVXPY model by arithmetic, where no auxiliary variable has to be optimized."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import cvxpy as cp
import numpy as np

from ..arrays import Array
from .lift import require_values
from .traits import ROUNDING

if TYPE_CHECKING:
    from .function import Function

# These atoms compute their value with a solver, at its default tolerance.
_SOLVED = {"indicator", "PartialProblem", "SuppFuncAtom"}


class DirectValue:
    """Evaluates a model exactly, or returns None if that takes a solver.

    CVXPY's own ``value`` ignores domains (``inv_pos(-1)`` is -1), so they are checked first.
    """

    def __init__(self, function: Function, size: int) -> None:
        self._x = cp.Variable(size)
        self._expression, self._constraints = function.model(self._x)
        parts = [self._expression, *self._constraints]
        require_values([p for part in parts for p in part.parameters()], function.__str__)
        explicit = all(v.id == self._x.id for part in parts for v in part.variables())
        self._usable = explicit and not any(map(_needs_solver, parts))

    def __call__(self, x: Array) -> float | None:
        if not self._usable:
            return None
        self._x.value = x
        sides = [self._expression, *(side for part in self._constraints for side in part.args)]
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            if not all(_holds(part) for side in sides for part in side.domain):
                return None
            if not all(map(_holds, self._constraints)):
                return None
            value = float(np.squeeze(self._expression.value))
        return None if np.isnan(value) else value


def _needs_solver(node: Any) -> bool:
    return type(node).__name__ in _SOLVED or any(map(_needs_solver, node.args))


def _holds(constraint: Any) -> bool:
    """Whether a constraint is met, up to rounding in its sides."""
    if type(constraint).__name__ not in ("Equality", "Inequality", "SOC", "PSD", "NonNeg", "Zero"):
        return False
    sides = [np.abs(side.value) for side in constraint.args]
    size = max(np.max(side, where=np.isfinite(side), initial=0.0) for side in sides)
    return bool(np.all(np.abs(constraint.residual) <= ROUNDING * size))
