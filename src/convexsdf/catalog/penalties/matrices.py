"""Penalties that go through a matrix decomposition."""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np

from ...arrays import Array
from ...convex.elementary import Pieces
from ...convex.formula import grouped
from ...convex.function import Function
from ...convex.piecewise import Piecewise
from ...convex.traits import Traits
from ...errors import InputError
from ...inputs import as_symmetric, semidefinite_root
from ..entry import AbstractEntry, sublinear_conjugate


class NuclearNorm(AbstractEntry, Function):
    """The sum of the singular values of ``x.reshape(shape)``, filled row by row.

    Examples
    --------
    >>> NuclearNorm((2, 2))([3, 0, 0, -4])
    7.0
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        if np.shape(shape) != (2,) or np.asarray(shape).dtype.kind != "i" or min(shape) < 1:
            raise InputError(f"shape must be the numbers of rows and columns, not {shape!r}.")
        self.shape, self.size = tuple(shape), shape[0] * shape[1]

    def build(self, x: Any) -> Any:
        return cp.normNuc(cp.reshape(x, self.shape, order="C"))

    def formula(self, x: str = "x") -> str:
        return f"nuclear_norm(reshape({x}, {self.shape}))"

    def traits(self) -> Traits:
        def prox(z: Array, step: float) -> Array:
            left, values, right = np.linalg.svd(z.reshape(self.shape), full_matrices=False)
            return ((left * np.maximum(values - step, 0.0)) @ right).ravel()

        return Traits(value=lambda x: self._spectrum(x).sum(axis=-1), prox=prox, finite=True)

    def conjugate(self) -> Function:
        return sublinear_conjugate(self, gauge=lambda y: self._spectrum(y)[..., 0])

    def _spectrum(self, x: Array) -> Array:
        return np.linalg.svdvals(x.reshape(*x.shape[:-1], *self.shape))


class _Rotated(Function):
    """A separable function of the coordinates in an orthonormal basis. So is its conjugate."""

    def __init__(self, function: Function, basis: Array) -> None:
        self._function, self._basis, self.size = function, basis, len(basis)
        self._composed = function.compose(basis.T)

    def build(self, x: Any) -> Any:
        return self._composed.model(x)

    def formula(self, x: str = "x") -> str:
        return self._composed.formula(x)

    def traits(self) -> Traits:
        return self._composed.traits()

    def conjugate(self) -> Function:
        return _Rotated(self._function.conjugate(), self._basis)


class Quadratic(AbstractEntry, _Rotated):
    """``x'Qx / 2`` for a positive semidefinite Q, which may be singular.

    Examples
    --------
    >>> round(Quadratic([[2, 1], [1, 2]]).conjugate()([3, 3]), 12)
    3.0
    """

    def __init__(self, Q: Any) -> None:
        root = semidefinite_root(as_symmetric(Q, "Q"), "Q")
        basis, values, _ = np.linalg.svd(root)
        ridge = np.pad(values**2, (0, len(basis) - len(values)))
        super().__init__(Pieces(Piecewise(ridge=ridge)), basis)

    def formula(self, x: str = "x") -> str:
        return f"{grouped(x)}' <{self.size}x{self.size} matrix> {grouped(x)} / 2"
