"""The lasso's paths and folds, where the general certificate would cost more than the solve.

The dual of ``|A x - z|^2 / 2 + alpha |w x|_1`` is to maximize ``z'r - |r|^2 / 2`` subject to
``|A'r| <= alpha w``. Any x is feasible, and so is its residual once it is shrunk enough, so the two
values bracket the optimum. Both are computed here from x alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..duality.results import Certificate
from ..solvers.active_set import Separable
from ..solvers.least_squares import SeparablePath, solve_path
from .model import Model


@dataclass(frozen=True)
class Brackets(Sequence[Certificate]):
    """The certificates of optimal, feasible pairs, made when they are asked for."""

    primal: Array
    dual: Array
    gaps: Array

    def __len__(self) -> int:
        return len(self.gaps)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return Brackets(self.primal[row], self.dual[row], self.gaps[row])
        values = float(self.primal[row]), float(self.dual[row]), float(self.gaps[row])
        return Certificate("optimal", *values, 0.0, 0.0, "bracket", "active_set")


def solve_lasso(model: Model, alphas: Array, compile: bool) -> tuple[Array, Brackets] | None:
    """The solutions at falling alphas; None unless the model is a lasso and all are certified."""
    weights = _weights(model)
    if weights is None or not alphas[-1] > 0:
        return None
    matrix, target = model.loss
    # Interpreted, the active-set solver pays by the alpha, and the homotopy by the column.
    small = not compile and isinstance(matrix, np.ndarray) and matrix.shape[1] <= 2 * len(alphas)
    general, tol = partial(_active_set, compile=compile), model.settings.tol
    attempts: list[tuple[Any, float]] = [(_homotopy, min(tol, 1e-11))] if small else []
    for solve, enough in [*attempts, (general, tol)]:
        with np.errstate(all="ignore"):
            x = solve(matrix, target, weights, alphas)
            found = _brackets(matrix, target, weights, alphas, x)
        if found.gaps.max() <= enough:
            return x, found
    return None


def _active_set(matrix: Any, target: Array, weights: Array, alphas: Array, compile: bool) -> Array:
    slopes, zero = alphas[:, None] * weights, np.zeros((1, 1))
    pieces = Separable(zero, -slopes, slopes, zero - np.inf, zero + np.inf)
    path = SeparablePath(pieces, len(alphas), matrix.shape[1], compile)
    return solve_path(matrix, target, path)[0]


def _homotopy(matrix: Array, target: Array, weights: Array, alphas: Array) -> Array:
    """Follow x, linear in alpha until a coefficient enters or leaves. Ties may derail it."""
    gram, linear = matrix.T @ matrix, target @ matrix
    x, signs, done = np.zeros((len(alphas), len(linear))), np.zeros(len(linear)), 0
    for _ in range(5 * len(linear)):
        # On this piece x = base - alpha * rate, and the descent is pull + alpha * drift.
        members = signs.nonzero()[0]
        rows, sides = gram[members], np.array([linear, signs * weights])[:, members]
        line = lapack.dposv(rows[:, members], sides.T)[1].T if len(members) else sides
        (base, rate), (explained, drift) = line, line @ rows
        pull = linear - explained
        room = weights - np.sign(pull) * drift
        events = np.where(room > 1e-9 * weights, np.abs(pull) / room, 0.0)
        events[members] = np.where(signs[members] * rate < 0, base / rate, 0.0)
        turning = events.argmax()
        stop = max(done, int(np.count_nonzero(alphas >= events[turning] * (1 - 1e-14))))
        x[done:stop, members] = base - alphas[done:stop, None] * rate
        if (done := stop) == len(alphas):
            break
        signs[turning] = 0.0 if signs[turning] else np.sign(pull[turning])
    return x


def _weights(model: Model) -> Array | None:
    """The weights of a lasso that penalizes every column: one number, or one for each."""
    piece, plain = model.penalty.traits().piecewise, not model.ridge
    if piece is None or piece.curved or piece.bounded or np.count_nonzero(piece.constant):
        return None
    weights = np.atleast_1d(piece.high)
    symmetric = weights.min() > 0 and not np.count_nonzero(weights + piece.low)
    return weights if plain and symmetric and model.settings.solver == "auto" else None


def _brackets(matrix: Any, target: Array, weights: Array, alphas: Array, x: Array) -> Brackets:
    tall = isinstance(matrix, np.ndarray) and len(target) >= x.shape[1]
    used: Any = slice(None) if tall else np.flatnonzero(x.any(axis=0))
    residuals = target - x[:, used] @ matrix[:, used].T
    penalties = np.abs(x[:, used]) @ (weights * np.ones(x.shape[1]))[used]
    descents = residuals @ matrix
    np.abs(descents, out=descents)
    excess = descents.max(axis=1) / weights if len(weights) == 1 else (descents / weights).max(1)
    shrink, squares = np.minimum(alphas / excess, 1.0), np.vecdot(residuals, residuals)
    primal = squares / 2 + alphas * penalties
    dual = shrink * (residuals @ target - shrink * squares / 2)
    return Brackets(primal, dual, np.abs(primal - dual) / primal)
