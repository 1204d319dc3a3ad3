"""Convex cones with a direct projection."""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np
from scipy.optimize import isotonic_regression, nnls

from ...arrays import Array
from ...convex.conjugate import Conjugate
from ...convex.function import Function
from ...convex.set import Set
from ...convex.traits import Traits, rowwise, set_traits
from ...errors import InputError
from ...inputs import as_array
from ..entry import AbstractEntry


class AbstractCone(AbstractEntry, Set):
    """A cone. What its projection leaves over is the projection on the polar cone (Moreau)."""

    def nearest(self, z: Array) -> Array:
        """The Euclidean projection of one vector."""
        raise NotImplementedError

    def traits(self) -> Traits:
        return set_traits(rowwise(self.nearest))

    def support(self) -> Function:
        return Conjugate(self.indicator(), set_traits(rowwise(lambda z: z - self.nearest(z))))


class SecondOrderCone(AbstractCone):
    """``|x[1:]|_2 <= x[0]``.

    Examples
    --------
    >>> SecondOrderCone().project([0.0, 2.0])
    array([1., 1.])
    """

    def build(self, x: Any) -> Any:
        return [cp.SOC(x[0], x[1:])] if x.size > 1 else [x >= 0]

    def formula(self, x: str = "x") -> str:
        return f"|{x}[1:]|_2 <= {x}[0]"

    def nearest(self, z: Array) -> Array:
        length = np.linalg.norm(z[1:])
        if length <= abs(z[0]):
            return z * (z[0] > 0)
        return (z[0] + length) / 2 * np.append(1.0, z[1:] / length)


class GeneratedCone(AbstractCone):
    """The non-negative combinations of the columns of ``generators``."""

    def __init__(self, generators: Any) -> None:
        self.generators = as_array(generators, "generators", ndim=2)
        self.size = len(self.generators)

    def build(self, x: Any) -> Any:
        return [self.generators @ cp.Variable(self.generators.shape[1], nonneg=True) - x == 0]

    def formula(self, x: str = "x") -> str:
        rows, columns = self.generators.shape
        return f"{x} = <{rows}x{columns} matrix> @ z for some z >= 0"

    def nearest(self, z: Array) -> Array:
        return _on_span(self.generators, z)


class Monotone(AbstractCone):
    """Sequences that never fall, or with ``increasing=False`` never rise.

    Examples
    --------
    >>> Monotone().project([1, 3, 2])
    array([1. , 2.5, 2.5])
    """

    def __init__(self, *, increasing: bool = True) -> None:
        self.increasing = bool(increasing)

    def build(self, x: Any) -> Any:
        return [cp.diff(x if self.increasing else -x) >= 0] if x.size > 1 else []

    def formula(self, x: str = "x") -> str:
        return f"diff({x}) {'>=' if self.increasing else '<='} 0"

    def nearest(self, z: Array) -> Array:
        return isotonic_regression(z, increasing=self.increasing).x


class ConvexSequence(AbstractCone):
    """The values of a convex (or concave) function on an ascending grid, even by default."""

    def __init__(self, grid: Any = None, *, concave: bool = False) -> None:
        self.grid = None if grid is None else as_array(grid, "grid", ndim=1)
        if self.grid is not None and np.any(np.diff(self.grid) <= 0):
            raise InputError("grid must be strictly ascending. Sort it and merge repeated points.")
        self.size = None if self.grid is None else len(self.grid)
        self.sign = -1.0 if concave else 1.0

    def build(self, x: Any) -> Any:
        return [self._bends(x.size) @ x >= 0] if x.size > 2 else []

    def formula(self, x: str = "x") -> str:
        return f"{x} is a {'convex' if self.sign > 0 else 'concave'} sequence"

    def nearest(self, z: Array) -> Array:
        return z - _on_span(-self._bends(len(z)).T, z) if len(z) > 2 else z

    def _bends(self, size: int) -> Array:
        """The changes of slope, as a matrix."""
        gaps = np.ones(size - 1) if self.grid is None else np.diff(self.grid)
        slopes = np.diff(np.eye(size), axis=0) * (gaps.mean() / gaps)[:, None]
        return self.sign * np.diff(slopes, axis=0)


def _on_span(generators: Array, z: Array) -> Array:
    """The projection on the cone that the columns generate."""
    return generators @ nnls(generators, z, maxiter=50 * generators.shape[1])[0]
