"""The dual of `newton` at every point of a path at once, by accelerated proximal gradients.

For whitened data a multiple of the identity is a good Hessian at most points of a path. Their
iterations then need only products with A, and fifty products cost little more than five when they
are done as one. Points that do not converge this way are left to Newton.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .newton import Link

_MEMORY = 10
_ITERATIONS = 40


@dataclass(frozen=True)
class Penalties:
    """``value(t, rows)`` and ``prox(z, step, rows)`` of the penalties at some rows of the path."""

    value: Callable[[Array, Array], Array]
    prox: Callable[[Array, float, Array], Array]


def solve_together(
    matrix: Array, offset: Array, link: Link, penalties: Penalties, unit: float, count: int
) -> tuple[Array, Array]:
    """Dual points for ``count`` penalties, and which converged. ``unit`` is the Hessian's scale."""
    size, row_norm = len(offset), np.linalg.norm(matrix) / len(matrix) ** 0.5
    result, converged = np.zeros((count, size)), np.zeros(count, dtype=bool)
    rows = np.arange(count)
    trial, best, fallback = np.zeros((3, count, size))
    lowest = np.full(count, np.inf)
    targets, moves = np.zeros((2, count, _MEMORY, size))
    known = np.zeros((count, _MEMORY), dtype=bool)
    for iteration in range(_ITERATIONS):
        smooth, x, _ = link(-trial @ matrix)
        value = smooth - trial @ offset + penalties.value(trial, rows)
        target = penalties.prox(trial + (x @ matrix.T + offset) / unit, 1 / unit, rows)
        move = target - trial
        accepted = value <= lowest + 1e-13 * (np.abs(lowest) + np.abs(trial) @ np.abs(offset))
        accepted &= np.isfinite(value)
        done = accepted & (
            unit**2 * np.vecdot(move, move) <= (3e-14 * row_norm) ** 2 * np.vecdot(x, x)
        )

        # Anderson's extrapolation from the last few steps; after a rise of Q, a shorter plain step.
        known &= accepted[:, None]
        changes = np.where(known[..., None], move[:, None] - moves, 0.0)
        gram = changes @ changes.mT
        diagonal = np.einsum("kii->ki", gram)
        diagonal += 1e-12 * diagonal + (diagonal == 0)
        weights = np.linalg.solve(gram, changes @ np.where(accepted[:, None], move, 0.0)[..., None])
        mixed = target - weights.sum(axis=1) * target + (weights.mT @ targets)[:, 0]
        slot, keep = iteration % _MEMORY, accepted[:, None]
        targets[:, slot], moves[:, slot], known[:, slot] = (
            np.where(keep, target, 0.0),
            move,
            accepted,
        )
        best, lowest = np.where(keep, trial, best), np.where(accepted, value, lowest)
        fallback = np.where(keep, move, fallback / 2)
        trial = np.where(keep, mixed, best + fallback)

        result[rows], converged[rows] = np.where(done[:, None], target, best), done
        if done.any():
            state = rows, trial, best, fallback, lowest, targets, moves, known
            rows, trial, best, fallback, lowest, targets, moves, known = (s[~done] for s in state)
        if len(rows) == 0:
            break
    return result, converged
