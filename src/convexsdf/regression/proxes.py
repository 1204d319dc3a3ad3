"""Many proxes of one penalty, each certified: bootstrap replicates and draws from a limit law."""

from __future__ import annotations

from dataclasses import fields

import numpy as np

from ..arrays import Array
from ..catalog.penalties import Ridge
from ..convex.elementary import Pieces
from ..convex.function import Function
from ..convex.maps import LinearMap
from ..convex.piecewise import Piecewise
from ..duality.terms import Term
from ..solvers.active_set import Separable, solve_grams
from ..solvers.program import ConeProgram
from .solving import solve_exactly, with_program


class Metrics:
    """A stack of positive definite matrices, or a stack of one that serves every point.

    Raises `numpy.linalg.LinAlgError` if one of them is singular up to rounding.
    """

    def __init__(self, matrices: Array) -> None:
        self.matrices, self.factors = matrices, np.linalg.cholesky(matrices)
        pivots, diagonals = (np.einsum("kii->ki", stack) for stack in (self.factors, matrices))
        if not (pivots**2 > 1e-11 * diagonals).all():
            raise np.linalg.LinAlgError("Singular matrix")

    def whiten(self, vectors: Array) -> Array:
        """``inv(L) v`` for each row, where ``L L'`` is its matrix."""
        factors, solved = self.factors, vectors.copy()
        for j in range(vectors.shape[1]):
            solved[:, j] -= np.vecdot(factors[:, j, :j], solved[:, :j])
            solved[:, j] /= factors[:, j, j]
        return solved

    def solve(self, vectors: Array) -> Array:
        """``inv(M) v`` for each row."""
        factors, solved = self.factors, self.whiten(vectors)
        for j in reversed(range(vectors.shape[1])):
            solved[:, j] /= factors[:, j, j]
            solved[:, :j] -= factors[:, j, :j] * solved[:, j, None]
        return solved

    def times(self, vectors: Array) -> Array:
        """``M v`` for each row."""
        return (self.matrices @ vectors[:, :, None])[:, :, 0]


def proxes(
    points: Array,
    metrics: Metrics,
    penalty: Function | Piecewise,
    *,
    solver: str,
    tol: float,
    compile: bool,
    program: ConeProgram | None = None,
) -> tuple[Array, Array]:
    """Minimize ``(x - point)'M (x - point) / 2 + penalty(x)`` for each point.

    A `Piecewise` penalty may have a row for each point. Separable penalties are solved and graded
    in one batch; other penalties, and any point that fails there, go through `FenchelProblem`'s
    routes one by one. Returns the minimizers and their relative duality gaps.
    """
    count, size = points.shape
    piece = penalty if isinstance(penalty, Piecewise) else penalty.traits().piecewise
    x, gaps = np.empty_like(points), np.full(count, np.inf)
    if piece is not None and solver in ("auto", "active_set"):
        separable = Separable(*(getattr(piece, name) for name in Separable._fields))
        linears, tables = metrics.times(points), separable.stacked(count, size)
        x = solve_grams(metrics.matrices, linears, tables, np.zeros(size), compile=compile)[0]
        gaps = _gaps(x, points, linears, metrics, piece)
    shared = None
    if isinstance(penalty, Function):
        shared = with_program(Term.of("penalty", penalty, size), program)
    for row in np.flatnonzero(~(gaps <= tol)).tolist():
        root = metrics.factors[row % len(metrics.factors)].T
        loss = Term.of("loss", Ridge().compose(LinearMap(root), -root @ points[row]), size)
        term = shared or Term.of("penalty", _row_of(piece, row, points.shape), size)
        solution = solve_exactly([loss, term], solver, tol)[0].certified()
        x[row], gaps[row] = solution.x, solution.certificate.gap
    return x, gaps


def _gaps(x: Array, points: Array, linears: Array, metrics: Metrics, piece: Piecewise) -> Array:
    """The duality gaps of feasible pairs, recomputed from x, relative as in a `Certificate`."""
    value, conjugate = piece.traits().value, piece.conjugate_traits()
    assert value and conjugate.value and conjugate.nearest  # noqa: PT018
    pulls = metrics.times(points - x)
    slopes, penalties = conjugate.nearest(pulls), value(x)
    misfit = metrics.whiten(slopes - pulls)
    gaps = (
        penalties + conjugate.value(slopes) - np.vecdot(slopes, x) + np.vecdot(misfit, misfit) / 2
    )
    objectives = np.abs(np.vecdot(pulls, points - x) / 2 + penalties)
    return np.abs(gaps) / np.maximum(objectives, 5e-5 * np.vecdot(linears, points) + 1e-300)


def _row_of(piece: Piecewise | None, row: int, shape: tuple[int, ...]) -> Function:
    parts = (np.broadcast_to(getattr(piece, field.name), shape) for field in fields(Piecewise))
    return Pieces(Piecewise(*(part[row] for part in parts)))
