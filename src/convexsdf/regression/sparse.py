"""A sparse design that is centred without filling in its zeros."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

from ..arrays import Array


class CentredSparse(LinearOperator):
    """``X - outer(ones, means)``. Like an array, it can be divided and gives up its columns.

    Examples
    --------
    >>> centred = CentredSparse(sp.csc_array([[2.0, 0], [0, 0]]), np.ones(2), np.array([1.0, 0]))
    >>> (centred / 2)[:, [0]]
    array([[ 0.5],
           [-0.5]])
    """

    def __init__(self, X: sp.csc_array, ones: Array, means: Array) -> None:
        super().__init__(float, X.shape)
        self.X, self.ones, self.means = X, ones, means

    def __getitem__(self, key: tuple[slice, Any]) -> Array:
        rows, columns = key
        return self.X[:, columns].toarray()[rows] - np.outer(self.ones[rows], self.means[columns])

    def __truediv__(self, scales: Any) -> CentredSparse:
        factors = np.ones(self.shape[1]) / scales
        return CentredSparse(self.X @ sp.diags_array(factors), self.ones, self.means * factors)

    def _matmat(self, points: Array) -> Array:
        return self.X @ points - np.outer(self.ones, self.means @ points)

    def _rmatmat(self, points: Array) -> Array:
        return self.X.T @ points - np.outer(self.means, self.ones @ points)

    def _rmatvec(self, point: Array) -> Array:
        return self._rmatmat(point.reshape(-1, 1))
