"""Sets cut out by linear equations and inequalities."""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np

from ...arrays import Array
from ...convex.conjugate import Conjugate
from ...convex.elementary import SetAlias, bounds
from ...convex.formula import number
from ...convex.function import Function
from ...convex.maps import LinearMap
from ...convex.norms import simplex_level
from ...convex.set import Set
from ...convex.traits import Traits, set_traits, unmoved
from ...errors import InputError
from ...inputs import as_number
from ..entry import AbstractEntry, as_entries


class Box(AbstractEntry, SetAlias):
    """``lower <= x <= upper``. Each bound is a number or a vector, and may be infinite or None.

    Examples
    --------
    >>> Box(0, [1, 2]).project([3, -3])
    array([1., 0.])
    """

    def __init__(self, lower: Any = None, upper: Any = None) -> None:
        low = as_entries(-np.inf if lower is None else lower, "lower", infinite=True)
        high = as_entries(np.inf if upper is None else upper, "upper", infinite=True)
        if low.ndim and high.ndim and low.shape != high.shape:
            raise InputError(f"Box has {low.size} lower bounds but {high.size} upper bounds.")
        crossed = np.atleast_1d((low > high) | (low == np.inf) | (high == -np.inf))
        if crossed.any():
            raise InputError(
                f"Box is an empty set: no number lies between the bounds of entry "
                f"{crossed.argmax()}. Make lower <= upper."
            )
        super().__init__(bounds(low, high))


class NonNegative(Box):
    """``x >= 0``."""

    def __init__(self) -> None:
        super().__init__(lower=0.0)


class NonPositive(Box):
    """``x <= 0``."""

    def __init__(self) -> None:
        super().__init__(upper=0.0)


class Point(Box):
    """``x == value``. Composed with a matrix, it states linear equations."""

    def __init__(self, value: Any = 0.0) -> None:
        super().__init__(value, value)


class Polyhedron(AbstractEntry, SetAlias):
    """``A x <= b``. As a term of a problem, it has one multiplier per row of A."""

    def __init__(self, A: Any, b: Any = 0.0) -> None:
        super().__init__(Box(upper=b).compose(A))


class Simplex(AbstractEntry, Set):
    """``x >= 0`` with ``sum(x) == total``.

    Examples
    --------
    >>> Simplex().project([1.0, 0.5, -1.0])
    array([0.75, 0.25, 0.  ])
    """

    def __init__(self, total: float = 1.0) -> None:
        self.total = as_number(total, "total", low=0, strict=True)

    def build(self, x: Any) -> Any:
        return [x >= 0, cp.sum(x) - self.total == 0]

    def formula(self, x: str = "x") -> str:
        return f"{x} >= 0, sum({x}) = {number(self.total)}"

    def traits(self) -> Traits:
        def project(z: Array) -> Array:
            return np.maximum(z - simplex_level(z, self.total), 0.0)

        def jacobian(z: Array, directions: Array) -> Array:
            inside = project(z) > 0
            return inside[:, None] * (directions - directions[inside].mean(axis=0))

        return set_traits(project, jacobian=jacobian)

    def support(self) -> Function:
        known = Traits(value=lambda y: self.total * y.max(axis=-1), finite=True)
        return Conjugate(self.indicator(), known)


class AffineSet(AbstractEntry, Set):
    """``A x == b``. Rows may repeat or depend on each other, as long as they agree."""

    def __init__(self, A: Any, b: Any = 0.0) -> None:
        matrix, level = LinearMap.of(A), as_entries(b, "b")
        if level.shape not in ((), matrix.shape[:1]):
            raise InputError(f"A has {matrix.shape[0]} rows, but b has {level.size} entries.")
        norms = np.where(matrix.row_norms > 0, matrix.row_norms, 1.0)
        rows, level = matrix.dense / norms[:, None], level / norms
        left, values, right = np.linalg.svd(rows, full_matrices=False)
        kept = values > 1e-13 * values[0]
        reached = level @ left[:, kept]
        if np.abs(left[:, kept] @ reached - level).max() > 1e-10 * np.abs(level).max():
            raise InputError("AffineSet is an empty set: its equations contradict each other.")
        self.shape, self.size = matrix.shape, matrix.shape[1]
        self._basis, self._centre = right[kept], (reached / values[kept]) @ right[kept]

    def build(self, x: Any) -> Any:
        return [self._basis @ (x - self._centre) == 0] if len(self._basis) else []

    def formula(self, x: str = "x") -> str:
        return f"<{self.shape[0]}x{self.shape[1]} matrix> @ {x} = b"

    def traits(self) -> Traits:
        return set_traits(
            lambda z: z - self._across(z) + self._centre,
            jacobian=lambda z, directions: directions - self._across(directions.T).T,
        )

    def support(self) -> Function:
        def value(y: Array) -> Any:
            return np.where(unmoved(y, self._across(y)), y @ self._centre, np.inf)

        return Conjugate(self.indicator(), Traits(value=value, nearest=self._across))

    def _across(self, z: Array) -> Array:
        """The part of z in the span of the rows."""
        return z @ self._basis.T @ self._basis
