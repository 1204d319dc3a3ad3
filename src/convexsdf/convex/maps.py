"""The linear part of a term: the identity, a dense or sparse matrix, or an operator."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import svd
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array


class LinearMap:
    """A matrix, kept in the form it came in, with whatever has been computed from it.

    Problems that share a map share its norms and factorization. The operand is neither copied nor
    checked (`of` does both); None stands for the identity of the given size.
    """

    def __init__(self, operand: Any, size: int = 0) -> None:
        self.operand = operand
        self.identity = operand is None
        self.shape: tuple[int, int] = (size, size) if operand is None else operand.shape

    @classmethod
    def of(cls, matrix: Any) -> LinearMap:
        """Check and copy a user's matrix; a vector is one row."""
        if isinstance(matrix, LinearMap):
            return matrix
        if isinstance(matrix, LinearOperator):
            return cls(matrix)
        if sp.issparse(matrix):
            operand = sp.csr_array(matrix, dtype=float, copy=True)
            as_array(operand.data, "The matrix")
            return cls(operand)
        operand = as_array(matrix, "The matrix")
        if operand.ndim not in (1, 2) or operand.size == 0:
            raise InputError(f"The matrix needs rows and columns, but has shape {operand.shape}.")
        return cls(np.atleast_2d(operand))

    @property
    def entries(self) -> int:
        """The work of one product, roughly."""
        return self.shape[0] if self.identity else self.shape[0] * self.shape[1]

    def apply(self, points: Array) -> Array:
        """``A x`` for a vector, or for each row of a stack."""
        if self.identity:
            return points
        dense = isinstance(self.operand, np.ndarray)
        return points @ self.operand.T if dense else (self.operand @ points.T).T

    def adjoint(self, points: Array) -> Array:
        """``A'y`` for a vector, or for each row of a stack."""
        if self.identity:
            return points
        dense = isinstance(self.operand, np.ndarray)
        return points @ self.operand if dense else (self.operand.T @ points.T).T

    def magnitudes(self, points: Array) -> Array:
        """``|A| |x|`` for each row of a stack, the scale of rounding errors in ``A x``."""
        if isinstance(self.operand, LinearOperator):
            return np.linalg.norm(points, axis=1, keepdims=True) * self.row_norms
        if isinstance(self.operand, np.ndarray) and self.entries > 1e6:  # too large to keep a copy
            blocks = np.array_split(self.operand, min(16, self.shape[0]))
            return np.hstack([np.abs(points) @ np.abs(block).T for block in blocks])
        return self._absolute.apply(np.abs(points))

    @cached_property
    def _absolute(self) -> LinearMap:
        return self if self.identity else LinearMap(abs(self.operand))

    def after(self, first: LinearMap) -> LinearMap:
        """The map that applies ``first`` and then this one."""
        if isinstance(self.operand, LinearOperator) or isinstance(first.operand, LinearOperator):
            return LinearMap(aslinearoperator(self.operand) @ aslinearoperator(first.operand))
        return LinearMap(self.operand @ first.operand)

    @cached_property
    def matrix(self) -> Any:
        """The entries, dense or sparse. For an operator this takes a product per column."""
        if self.identity:
            return sp.eye_array(self.shape[0], format="csr")
        if isinstance(self.operand, LinearOperator):
            return self.operand @ np.eye(self.shape[1])
        return self.operand

    @property
    def dense(self) -> Array:
        return self.matrix.toarray() if sp.issparse(self.matrix) else self.matrix

    @cached_property
    def row_norms(self) -> Array:
        return np.ones(self.shape[0]) if self.identity else _row_norms(self.operand)

    @cached_property
    def column_norms(self) -> Array:
        return self.row_norms if self.identity else _row_norms(self.operand.T)

    @cached_property
    def frame_bound(self) -> float | None:
        """The number v with ``A A' = v I``, if there is one (checked for small matrices)."""
        rows, columns = self.shape
        if not rows <= columns <= 1000 or isinstance(self.operand, LinearOperator):
            return None
        gram = self.dense @ self.dense.T
        tight = np.abs(gram - gram[0, 0] * np.eye(rows)).max() < 1e-14 * gram[0, 0]
        return float(gram[0, 0]) if tight else None

    def solve_adjoint(self, targets: Array) -> Array:
        """The shortest ``y`` with ``A'y`` closest to each target, in the units of the columns."""
        left, values, right, scales = self._decomposition
        return ((targets / scales) @ right.T / values) @ left.T

    @cached_property
    def _decomposition(self) -> tuple[Array, Array, Array, Array]:
        scales = np.where(self.column_norms > 0, self.column_norms, 1.0)
        left, values, right = svd(self.dense / scales, full_matrices=False, check_finite=False)
        kept = values > 1e-14 * values[0]
        return left[:, kept], values[kept], right[kept], scales


def _row_norms(operand: Any) -> Array:
    if isinstance(operand, np.ndarray):
        return np.sqrt(np.einsum("ij,ij->i", operand, operand))
    if sp.issparse(operand):
        return np.sqrt(operand.power(2).sum(axis=1))
    # Norms only set the scale of residuals, so for an operator a few products are enough.
    probes = np.random.default_rng(0).standard_normal((operand.shape[1], 8))
    return np.sqrt(np.mean((operand @ probes) ** 2, axis=1))
