"""The lasso's paths and folds, where the general certificate would cost more than the solve.

The dual of ``|A x - z|^2 / 2 + alpha |w x|_1`` is to maximize ``z'r - |r|^2 / 2`` subject to
``|A'r| <= alpha w``. Any x is feasible, and so is its residual once it is shrunk enough, so the two
values bracket the optimum. Both are computed here from x alone. Whatever is not certified here goes
to the general routes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..duality.results import Certificate
from ..solvers.active_set import Separable, solve_grams
from ..solvers.least_squares import SeparablePath, solve_path
from .model import Model
from .products import CrossProducts
from .settings import Settings

# The methods here are exact, so a larger gap than this means that digits were lost.
_EXACT = 1e-9


@dataclass(frozen=True)
class Brackets(Sequence[Certificate]):
    """The certificates of optimal, feasible pairs, made when they are asked for."""

    primal: Array
    dual: Array
    gaps: Array

    @classmethod
    def of(cls, squares: Array, fitted: Array, excess: Array, penalties: Array) -> Brackets:
        """From ``r'r``, ``z'r``, the largest ``|A'r| / (alpha w)`` and the penalty's value."""
        shrink = 1 / np.maximum(excess, 1.0)
        primal, dual = squares / 2 + penalties, shrink * (fitted - shrink * squares / 2)
        return cls(primal, dual, np.abs((primal - dual) / primal))

    def __len__(self) -> int:
        return len(self.gaps)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return Brackets(self.primal[row], self.dual[row], self.gaps[row])
        values = float(self.primal[row]), float(self.dual[row]), float(self.gaps[row])
        return Certificate("optimal", *values, 0.0, 0.0, "bracket", "active_set")


def lasso_weights(model: Model) -> Array | None:
    """The weights, if the model is a lasso on every column: one number, or one for each."""
    piece = model.penalty.traits().piecewise
    if piece is None or piece.curved or piece.bounded or np.count_nonzero(piece.constant):
        return None
    weights = np.atleast_1d(piece.high)
    symmetric = weights.min() > 0 and not np.count_nonzero(weights + piece.low)
    return weights if symmetric and not model.ridge and model.settings.solver == "auto" else None


@np.errstate(all="ignore")
def solve_lasso(model: Model, alphas: Array, compile: bool) -> tuple[Array, Brackets] | None:
    """The solutions at these alphas, if they fall and the model is a lasso."""
    if not _falling(alphas) or (weights := lasso_weights(model)) is None:
        return None
    (matrix, target), gram = model.loss, model.design.gram
    size, dense = matrix.shape[1], isinstance(matrix, np.ndarray)
    tall = dense and size <= len(target)
    if tall or (dense and _is_small(size, alphas, compile)):
        gram = gram if gram is not None and matrix is model.design.matrix else matrix.T @ matrix
        attempts = _attempts(gram, target @ matrix, weights, alphas, compile)
    else:
        path = SeparablePath(_pieces(weights, alphas), len(alphas), size, compile)
        attempts = iter([solve_path(matrix, target, path)[0]])
    for x in attempts:
        used: Any = slice(None) if tall else np.flatnonzero(x.any(axis=0))
        residuals = target - x[:, used] @ matrix[:, used].T
        found = Brackets.of(
            np.vecdot(residuals, residuals),
            residuals @ target,
            _largest(residuals @ matrix, weights) / alphas,
            alphas * (np.abs(x[:, used]) @ (weights * np.ones(size))[used]),
        )
        if found.gaps.max() <= min(model.settings.tol, _EXACT):
            return x, found
    return None


@np.errstate(all="ignore")
def solve_fold(
    products: CrossProducts, settings: Settings, weights: Array, alphas: Array, compile: bool
) -> tuple[Array, Array, Array] | None:
    """Coefficients, intercepts and gaps from cross-products, which are never factored.

    Each gap includes what rounding in the cross-products could hide.
    """
    gram, linear, square, means = products.centred()
    variances, sizes = gram.diagonal(), np.sqrt(products.sizes / products.total)
    if not (_falling(alphas) and (variances > 1e-6 * sizes[:-1] ** 2).all()):
        return None
    if settings.standardize:
        weights = weights * (np.sqrt(variances) if settings.scales is None else settings.scales)
    for x in _attempts(gram, linear, weights, alphas, compile):
        descents, fitted, lengths = linear - x @ gram, square - x @ linear, np.abs(x)
        squares, penalties = (
            fitted - np.vecdot(x, descents),
            lengths @ (weights * np.ones(len(gram))),
        )
        found = Brackets.of(
            squares, fitted, _largest(descents, weights) / alphas, alphas * penalties
        )
        gaps = found.gaps + 1e-15 * (lengths @ sizes[:-1] + sizes[-1]) ** 2 / np.abs(found.primal)
        if gaps.max() <= min(settings.tol, _EXACT):
            return x, means[-1] - x @ means[:-1], gaps
    return None


def _falling(alphas: Array) -> bool:
    return bool(alphas[-1] > 0 and (alphas[1:] <= alphas[:-1]).all())


def _largest(descents: Array, weights: Array) -> Array:
    """The largest ``|descent| / weight`` of each row. The descents are overwritten."""
    np.abs(descents, out=descents)
    return descents.max(axis=1) / weights if len(weights) == 1 else (descents / weights).max(axis=1)


def _pieces(weights: Array, alphas: Array) -> Separable:
    slopes, zero = alphas[:, None] * weights, np.zeros((1, 1))
    return Separable(zero, -slopes, slopes, zero - np.inf, zero + np.inf)


def _is_small(size: int, alphas: Array, compile: bool) -> bool:
    """Interpreted, the active-set solver pays by the alpha, and the homotopy by the column."""
    return not compile and size <= 2 * len(alphas)


def _attempts(
    gram: Array, linear: Array, weights: Array, alphas: Array, compile: bool
) -> Iterator[Array]:
    size = len(linear)
    if _is_small(size, alphas, compile):
        yield _homotopy(gram, linear, weights, alphas)
    tables = _pieces(weights, alphas).stacked(len(alphas), size)
    yield solve_grams(gram, linear, tables, np.zeros(size), compile=compile)[0]


def _homotopy(gram: Array, linear: Array, weights: Array, alphas: Array) -> Array:
    """Follow x, linear in alpha until a coefficient enters or leaves. Ties may derail it."""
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
