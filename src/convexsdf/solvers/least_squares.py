"""Penalized least squares along a path: ``|A x - target|^2 / 2 + penalty(x)``.

A wide design is solved on a working set of columns, which grows until no other column wants in.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from scipy.linalg import qr
from scipy.sparse.linalg import aslinearoperator, cg

from ..arrays import Array
from ..errors import InputError
from .active_set import Separable, solve_design, solve_grams

# The path advances this many points between looks at all the columns.
_STRIDE = 10
# Up to this many columns, or as many as there are rows, the working set is all of them.
_FEW = 300
# The most entries of the working set as a dense matrix, or of its Gram matrix.
_ENTRIES = 400_000_000


class PenaltyPath(Protocol):
    """A penalty at each point of a path. Columns enter in units: singly, or by group."""

    count: int
    units: Array
    forced: Array

    def excess(self, descents: Array, rows: slice) -> Array:
        """For each unit at zero, how far its descent exceeds what the penalty can resist."""

    def solve(
        self, design: Array, target: Array, columns: Any, rows: slice, start: Array
    ) -> tuple[Array, Array]:
        """The solutions and residuals at some points of the path, on the given columns alone."""


class SeparablePath:
    """A `Separable` penalty whose fields have one row or ``count``, and one column or ``size``."""

    def __init__(self, penalty: Separable, count: int, size: int, compile: bool) -> None:
        self.count, self.units = count, np.arange(size)
        self._compile = compile
        self._penalty = penalty
        away = (penalty.lower > 0) | (penalty.upper < 0)
        self.forced = away.any(axis=0) | np.zeros(size, dtype=bool)

    def excess(self, descents: Array, rows: slice) -> Array:
        _, low, high, lower, upper = self._part(rows, slice(None))
        floor, ceiling = np.where(lower < 0, low, -np.inf), np.where(upper > 0, high, np.inf)
        above = descents - ceiling
        return np.maximum(above, floor - descents, out=above)

    def solve(
        self, design: Array, target: Array, columns: Any, rows: slice, start: Array
    ) -> tuple[Array, Array]:
        tables = self._part(rows, columns).stacked(len(range(self.count)[rows]), len(start))
        gram, linear = design.T @ design, target @ design
        x, solved = solve_grams(gram, linear, tables, start, compile=self._compile)
        residuals = target - x @ design.T
        for row in np.flatnonzero(~solved):
            warm = x[row - 1] if row else start
            x[row], residuals[row] = solve_design(design, target, tables[row], warm)
        # What is left of an exact fit is rounding, and would draw other columns in for nothing.
        residuals[np.vecdot(residuals, residuals) < 1e-24 * (target @ target)] = 0.0
        return x, residuals

    def _part(self, rows: slice, columns: Any) -> Separable:
        fields = (field[rows] if len(field) > 1 else field for field in self._penalty)
        return Separable(*(field[:, columns] if field.shape[1] > 1 else field for field in fields))


def solve_path(matrix: Any, target: Array, penalty: PenaltyPath) -> tuple[Array, Array, Array]:
    """Solutions, residuals and ``residuals @ matrix``, with a row for each point of the path.

    The matrix is dense, sparse or an operator.
    """
    height, size = matrix.shape
    if isinstance(matrix, np.ndarray) and size <= max(height, _FEW):
        x, residuals = penalty.solve(matrix, target, slice(None), slice(None), np.zeros(size))
        return x, residuals, residuals @ matrix
    x, descents = np.zeros((penalty.count, size)), np.empty((penalty.count, size))
    residuals = np.empty((penalty.count, height))
    done, start, kept = 0, np.zeros(size), penalty.forced
    latest = (target @ matrix)[None]
    noise = 1e-14 * np.abs(latest).max()
    scores = None
    while done < penalty.count:
        rows = slice(done, min(done + _STRIDE, penalty.count))
        if scores is None:
            scores = penalty.excess(latest, slice(rows.stop - 1, rows.stop))[0]
        chosen = _with_best(kept, scores)
        columns = np.flatnonzero(chosen[penalty.units])
        design = _columns(matrix, columns)
        found, residuals[rows] = penalty.solve(design, target, columns, rows, start[columns])
        x[rows] = 0.0
        x[rows, columns], descents[rows] = found, residuals[rows] @ matrix
        excess = penalty.excess(descents[rows], rows)
        excess[:, chosen] = -np.inf
        wrong = np.flatnonzero(excess.max(axis=1) > noise)
        done = rows.start + wrong[0] if len(wrong) else rows.stop
        last = min(done, rows.stop - 1)
        start, latest = x[last].copy(), descents[last : last + 1]
        if len(wrong):
            kept, scores = chosen, excess.max(axis=0)
        else:
            kept, scores = penalty.forced.copy(), None
            kept[penalty.units[start != 0]] = True
    return x, residuals, descents


def partial_out(
    design: Array, target: Array, free: Array
) -> tuple[Array, Array, Callable[[Array], Array]]:
    """Regress the ``free`` columns out of the others and of the target.

    Also returns the map from stacks of the other coefficients to stacks of all of them.
    """
    if not free.any():
        return design, target, lambda x: x
    norms = np.linalg.norm(design[:, free], axis=0)
    norms[norms == 0] = 1.0
    basis, triangle, order = qr(design[:, free] / norms, mode="economic", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e-13)
    basis, order = basis[:, :rank], order[:rank]
    rest = np.column_stack([design[:, ~free], target])
    shares = basis.T @ rest
    slopes = np.linalg.solve(triangle[:rank, :rank], shares) / norms[order, None]
    rest -= basis @ shares

    def complete(x: Array) -> Array:
        whole = np.zeros((len(x), len(free)))
        whole[:, ~free] = x
        whole[:, np.flatnonzero(free)[order]] = slopes[:, -1] - x @ slopes[:, :-1].T
        return whole

    return rest[:, :-1], rest[:, -1], complete


def ridge_path(design: Array, target: Array, ridge: Array, strengths: Array) -> tuple[Array, Array]:
    """Solutions and residuals under ``strength * sum of ridge x^2 / 2``, all from one SVD."""
    design, target, complete = partial_out(design, target, ridge == 0)
    roots = np.sqrt(ridge[ridge > 0])
    design = design / roots
    if len(design) < len(roots):
        # The rows' Gram matrix is far cheaper, and as good if the ridge drowns its rounding.
        squares, left = np.linalg.eigh(design @ design.T)
        if strengths.min() > 1e-5 * squares[-1]:
            duals = (target @ left / (squares + strengths[:, None])) @ left.T
            return complete(duals @ design / roots), strengths[:, None] * duals
    right, values, left = np.linalg.svd(design.T, full_matrices=False)
    shares = (left @ target) * values / (values**2 + strengths[:, None])
    return complete(shares @ right.T / roots), target - (shares * values) @ left


def ridge_by_products(matrix: Any, target: Array, ridges: Array) -> Array:
    """The solution for each row of ridges, by conjugate gradients: nothing is made dense."""
    x, linear = np.zeros(ridges.shape), target @ matrix
    matrix = aslinearoperator(matrix)
    for row, ridge in enumerate(ridges):
        hessian = matrix.T @ matrix + aslinearoperator(sp.diags_array(ridge))
        x[row] = cg(hessian, linear, x[row - 1], rtol=1e-14, maxiter=5000)[0]
    return x


def _with_best(kept: Array, scores: Array) -> Array:
    """The kept units and the best of the others: half as many again, and at least 30."""
    extra = min(30 + int(kept.sum()) // 2, len(kept))
    chosen = kept.copy()
    chosen[np.argpartition(np.where(kept, np.inf, -scores), extra - 1)[:extra]] = True
    return chosen


def _columns(matrix: Any, columns: Array) -> Array:
    if len(columns) * max(len(columns), matrix.shape[0]) > _ENTRIES:
        most = min(int(_ENTRIES**0.5), _ENTRIES // matrix.shape[0])
        raise InputError(
            f"The fit is not sparse enough: it needs {len(columns):,} columns at once, and at most "
            f"{most:,} fit. Strengthen the penalty, or use fewer columns."
        )
    if isinstance(matrix, np.ndarray):
        return matrix.take(columns, axis=1)
    if hasattr(matrix, "__getitem__"):
        picked = matrix[:, columns]
        return picked.toarray() if sp.issparse(picked) else picked
    return matrix @ sp.eye_array(matrix.shape[1], format="csc")[:, columns].toarray()
