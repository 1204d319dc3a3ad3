"""A quadratic form whose matrix may be known only by its products."""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from .formula import grouped
from .function import Function
from .maps import LinearMap
from .traits import Traits


class QuadraticForm(Function):
    """``x'Gx / 2`` for a symmetric positive semidefinite G, which is not checked.

    Values and certificates take only products with G. The CVXPY model factors it.

    Examples
    --------
    >>> QuadraticForm(LinearMap(np.diag([2.0, 0.0])))([3, 1])
    9.0
    """

    def __init__(self, matrix: LinearMap) -> None:
        self.matrix, self.size = matrix, matrix.shape[0]

    def build(self, x: Any) -> Any:
        return cp.sum_squares(root(self.matrix.dense) @ x) / 2

    def formula(self, x: str = "x") -> str:
        return f"{grouped(x)} @ <{self.size}x{self.size} matrix> @ {grouped(x)} / 2"

    def traits(self) -> Traits:
        multiply = self.matrix.apply
        return Traits(
            value=lambda x: np.vecdot(x, multiply(x)) / 2,
            gradient=multiply,
            finite=True,
            quadratic=self.matrix,
        )


def root(matrix: Array) -> Array:
    """A matrix R with ``R'R = G`` up to rounding, and only as many rows as G has rank.

    Examples
    --------
    >>> root(np.array([[1.0, 2.0], [2.0, 4.0]]))
    array([[1., 2.]])
    """
    factor, pivots, rank, _ = lapack.dpstrf(matrix)
    rows = np.zeros((max(rank, 1), len(matrix)))
    rows[:rank, pivots - 1] = np.triu(factor[:rank])
    return rows
