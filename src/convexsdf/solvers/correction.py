"""The smallest weighted change of x that moves its images by given amounts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import lstsq

from ..arrays import Array


def least_change(
    maps: Sequence[Any], misses: Sequence[Array], x: Array, room: Array, thorough: bool
) -> Array:
    """Minimize ``sum of change^2 / room`` with ``A change = miss`` for each map, row by row.

    The quick way is a few conjugate-gradient steps on all rows at once, which is enough when the
    maps are nearly orthogonal. The ``thorough`` way solves each row's least-squares problem.
    """
    norms = np.concatenate([matrix.row_norms for matrix in maps])
    norms = np.where(norms > 0, norms, 1.0)
    residual = np.hstack(misses) / norms
    goal = 1e-14 * np.sqrt(np.vecdot(x, x))
    change, rows = np.zeros_like(x), np.flatnonzero(np.abs(residual).max(axis=1) > goal)
    if thorough:
        stacked = np.vstack([matrix.dense for matrix in maps]) / norms[:, None]
        for row in rows:
            root = np.sqrt(room[row])
            solution = lstsq(stacked * root, residual[row], 1e-9, lapack_driver="gelsy")[0]
            change[row] = root * solution
    else:
        change[rows] = _conjugate_gradients(maps, norms, residual[rows], room[rows], goal[rows])
    return change


def _conjugate_gradients(
    maps: Sequence[Any], norms: Array, residual: Array, room: Array, goal: Array
) -> Array:
    """The changes that bring each row's residual below its goal; zero where that fails."""
    ends = np.cumsum([matrix.shape[0] for matrix in maps])
    blocks = [(A, slice(end - A.shape[0], end)) for A, end in zip(maps, ends, strict=True)]
    change, direction, squared = np.zeros_like(room), residual, np.vecdot(residual, residual)
    for _ in range(25):
        unfinished = np.abs(residual).max(axis=1) > goal
        if not unfinished.any():
            break
        scaled = direction / norms
        move = room * sum(A.adjoint(scaled[:, block]) for A, block in blocks)
        image = np.concatenate([A.apply(move) for A in maps], axis=1) / norms
        curvature = np.vecdot(direction, image)
        length = np.where(unfinished & (curvature > 0), squared / curvature, 0.0)[:, None]
        change += length * move
        residual = residual - length * image
        squared, previous = np.vecdot(residual, residual), squared
        direction = residual + np.where(previous > 0, squared / previous, 0.0)[:, None] * direction
    return np.where((np.abs(residual).max(axis=1) <= goal)[:, None], change, 0.0)
