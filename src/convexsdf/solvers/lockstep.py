"""The dual of `newton` at every point of a path at once, by accelerated proximal gradients.

For whitened data a multiple of the identity is a good Hessian at most points of a path. Their
iterations then need only products with A, and fifty products cost little more than five when they
are done as one. Where progress is slow, neighbouring points share one Newton matrix. Points
that do not converge this way are left to Newton.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from .newton import Link

_MEMORY = 8
_ITERATIONS = 40
# At these iterations, points whose move is above this share of the first get a Newton matrix, in
# groups of this size.
_SHARING = {6: (3e-5, 12), 12: (1e-7, 8)}
# With more dual variables than this, those matrices would take too much memory.
_MOST_SHARED = 900


@dataclass(frozen=True)
class Penalties:
    """The penalties at some rows of the path.

    They give ``value(t, rows)`` and ``prox(z, step, rows)``, and for a single row
    ``jacobian(z, step, row, directions)``.
    """

    value: Callable[[Array, Array], Array]
    prox: Callable[[Array, float, Array], Array]
    jacobian: Callable[[Array, float, int, Array], Array]


def solve_together(
    matrix: Array,
    offset: Array,
    link: Link,
    penalties: Penalties,
    unit: float,
    count: int,
) -> tuple[Array, Array]:
    """Dual points for ``count`` penalties, and which converged. ``unit`` is the Hessian's scale."""
    size, row_norm = len(offset), np.linalg.norm(matrix) / len(matrix) ** 0.5
    result, converged = np.zeros((count, size)), np.zeros(count, dtype=bool)
    rows, history = np.arange(count), _Anderson(count, size)
    trial, best, fallback = np.zeros((3, count, size))
    lowest = np.full(count, np.inf)
    shared = _SharedNewton(matrix, penalties, unit)
    for iteration in range(_ITERATIONS):
        smooth, x, curvature = link(-trial @ matrix)
        value = smooth - trial @ offset + penalties.value(trial, rows)
        forward = trial + (x @ matrix.T + offset) / unit
        target = penalties.prox(forward, 1 / unit, rows)
        move = target - trial
        accepted = value <= lowest + 1e-13 * (np.abs(lowest) + np.abs(trial) @ np.abs(offset))
        accepted &= np.isfinite(value)
        lengths = _norms(move)
        done = accepted & (unit * lengths <= 3e-14 * row_norm * _norms(x))
        if iteration == 0:
            first = lengths
        elif iteration in _SHARING:
            share, group = _SHARING[iteration]
            slow = np.flatnonzero(accepted & (lengths > share * first[rows]))
            history.forget(shared.refresh(rows, slow, group, forward, curvature))

        # After a rise of Q, forget the history and take a shorter plain step.
        keep = accepted[:, None]
        step = shared.correct(rows, np.where(keep, move, 0.0))
        mixed = history.mix(trial + step, step, accepted)
        best, lowest = np.where(keep, trial, best), np.where(accepted, value, lowest)
        fallback = np.where(keep, move, fallback / 2)
        trial = np.where(keep, mixed, best + fallback)

        result[rows], converged[rows] = np.where(done[:, None], target, best), done
        if done.all():
            break
        if done.any():
            rows, trial, best, fallback, lowest = (
                state[~done] for state in (rows, trial, best, fallback, lowest)
            )
            history.select(~done)
    return result, converged


class _SharedNewton:
    """Inverse Jacobians of the iteration's residual, each serving a run of neighbouring points."""

    def __init__(self, matrix: Array, penalties: Penalties, unit: float) -> None:
        self._matrix, self._penalties, self._unit = matrix, penalties, unit
        self._runs: list[tuple[int, int, Array]] = []

    def refresh(
        self, rows: Array, slow: Array, group: int, forward: Array, curvature: Array
    ) -> slice:
        """Serve the points at the places ``slow``. Returns the places whose steps have changed."""
        if (
            len(slow) < 2
            or len(self._matrix) > _MOST_SHARED
            or self._polyhedral(forward[slow[-1]], rows[slow[-1]])
        ):
            return slice(0)
        # Single precision is enough for a matrix that only speeds things up.
        single, identity = self._matrix.astype(np.float32), np.eye(len(self._matrix))
        start = rows[slow[0]]
        self._runs = [(a, min(b, start), inverse) for a, b, inverse in self._runs if a < start]
        for run in np.array_split(slow, -(-len(slow) // group)):
            middle = run[len(run) // 2]
            weighted = single * np.sqrt(curvature[middle] / self._unit, dtype=np.float32)
            contraction = self._jacobian(
                forward[middle], rows[middle], identity - weighted @ weighted.T
            )
            factor, pivots, singular = lapack.sgetrf(identity - contraction)
            if not singular:
                inverse = lapack.sgetri(factor, pivots)[0].T.astype(float)
                self._runs.append((rows[run[0]], rows[run[-1]] + 1, inverse))
        return slice(slow[0], None)

    def correct(self, rows: Array, moves: Array) -> Array:
        """Turn plain moves into Newton steps, in place."""
        for start, stop, inverse in self._runs:
            run = slice(*np.searchsorted(rows, [start, stop]))
            moves[run] = moves[run] @ inverse
        return moves

    def _polyhedral(self, z: Array, row: int) -> bool:
        """Then the prox's Jacobian is a projection, on a face that neighbours do not share."""
        once = self._jacobian(z, row, np.cos(np.arange(len(z)))[:, None])
        return np.allclose(self._jacobian(z, row, once), once)

    def _jacobian(self, z: Array, row: int, directions: Array) -> Array:
        return self._penalties.jacobian(z, 1 / self._unit, row, directions)


class _Anderson:
    """Extrapolates many fixed-point iterations, each from its last few steps."""

    def __init__(self, count: int, size: int) -> None:
        self._targets, self._moves = np.zeros((2, count, _MEMORY, size))
        self._products = np.zeros((count, _MEMORY, _MEMORY))
        self._known = np.zeros((count, _MEMORY), dtype=bool)
        self._slot = 0

    def mix(self, target: Array, move: Array, usable: Array) -> Array:
        """The average of the targets whose weights make the same average of the moves shortest."""
        slot = self._slot = (self._slot + 1) % _MEMORY
        self._known[:, slot] = True
        self._known &= usable[:, None]
        self._targets[:, slot], self._moves[:, slot] = target, move
        latest = (self._moves @ move[..., None])[..., 0]
        self._products[:, slot] = self._products[:, :, slot] = latest
        gram = self._products * (self._known[:, None] & self._known[..., None])
        diagonal = np.einsum("kii->ki", gram)
        diagonal += 1e-12 * diagonal + (diagonal == 0)
        weights = np.linalg.solve(gram, self._known[..., None] * 1.0)
        return (weights.mT @ self._targets)[:, 0] / weights.sum(axis=1)

    def forget(self, rows: slice) -> None:
        self._known[rows] = False

    def select(self, rows: Array) -> None:
        self._targets, self._moves = self._targets[rows], self._moves[rows]
        self._products, self._known = self._products[rows], self._known[rows]


def _norms(rows: Array) -> Array:
    return np.sqrt(np.vecdot(rows, rows))
