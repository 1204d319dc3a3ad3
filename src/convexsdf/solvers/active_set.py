"""Minimize a quadratic plus a separable function with a kink at zero and bounds.

That covers the lasso, the elastic net, non-negativity, boxes and the dual of a projection on a
polyhedral cone. These are the entry points; `face_walk` has the method.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .compiled import compiled
from .face_walk import PIECE_ROWS, walk
from .faces import CholeskyFace, QRFace

#: From this many coefficients in a batch of problems, compiled code repays its start-up.
COMPILED_FROM = 4000

# Coordinates enter together if their urge is at least this share of the keenest.
_SHARE = 0.25


class Separable(NamedTuple):
    """``sum of ridge x^2 / 2 + max(low x, high x)`` on ``lower <= x <= upper``.

    Each field broadcasts to an array with a row per problem and a column per coordinate.
    """

    ridge: Any = 0.0
    low: Any = 0.0
    high: Any = 0.0
    lower: Any = -np.inf
    upper: Any = np.inf

    def stacked(self, count: int, size: int) -> Array:
        """The fields in one array of shape (count, 5, size)."""
        table = np.empty((count, 5, size))
        for place, field in enumerate(self):
            table[:, place] = field
        return table


def worth_compiling(count: int, size: int) -> bool:
    """Whether to compile for ``count`` problems in ``size`` variables. One problem never is."""
    return count > 1 and count * size >= COMPILED_FROM


def solve_grams(
    grams: Array, linears: Array, tables: Array, start: Array, *, compile: bool
) -> tuple[Array, Array]:
    """Minimize ``x'G x / 2 - linear'x + penalty(x)`` for each penalty in `Separable.stacked`.

    Each problem starts from the answer before it, and keeps its factor if G and the ridge are the
    same. There is one G, or one for each problem, and likewise ``linear``. G may be singular.

    Returns
    -------
    x : ndarray of shape (count, size)
    solved : ndarray of bool
        False where the problem is unbounded or too ill-conditioned; see `solve_design`.

    Examples
    --------
    >>> lasso = Separable(low=-1.0, high=1.0).stacked(1, 2)
    >>> solve_grams(np.eye(2), np.array([3.0, 0.5]), lasso, np.zeros(2), compile=False)[0]
    array([[2., 0.]])
    """
    size = len(start)
    return (compiled(_solve_each) if compile else _solve_each)(
        np.require(grams, float, ["C", "W"]).reshape(-1, size, size),
        np.require(linears, float, ["C", "W"]).reshape(-1, size),
        tables,
        np.array(start, dtype=float),
    )


def solve_afresh(
    gram: Array, linears: Array, table: Array, *, compile: bool
) -> tuple[Array, Array]:
    """`solve_grams` for one G, one penalty and unrelated linear terms, each solved from zero."""
    norms = np.sqrt(gram.diagonal() + table[0])
    norms[norms == 0] = 1.0
    # Where columns resemble each other, few of those that want in will stay: admit them singly.
    likeness = np.abs(np.triu(gram, 1) / np.outer(norms, norms)).max(axis=0).mean()
    share = 1 - 1e-9 if likeness > 0.8 else max(likeness, _SHARE)
    gram, linears, table = (np.require(part, float, ["C", "W"]) for part in (gram, linears, table))
    return (compiled(_solve_afresh) if compile else _solve_afresh)(
        gram, linears, table, norms, share
    )


def solve_design(design: Array, target: Array, table: Array, start: Array) -> tuple[Array, Array]:
    """Minimize ``|design @ x - target|^2 / 2`` plus a penalty by QR, at any condition number.

    ``table`` is one row of `Separable.stacked`. Returns x and its residual.
    """
    ridge, curved = table[0], np.flatnonzero(table[0])
    rows = np.zeros((len(curved), len(ridge)))
    rows[np.arange(len(curved)), curved] = np.sqrt(ridge[curved])
    face = QRFace(np.vstack([design, rows]), np.append(target, np.zeros(len(curved))))
    x = np.clip(start, table[3], table[4])
    face.update(x)
    walk(face, 0, x, table, np.empty((PIECE_ROWS, len(x))), np.empty(len(x)), _SHARE)
    return x, face.residual[: len(target)]


def _solve_each(grams: Array, linears: Array, tables: Array, x: Array) -> tuple[Array, Array]:
    total, size = len(tables), len(x)
    answers, solved = np.empty((total, size)), np.empty(total, dtype=np.bool_)
    factor, members, pieces = (
        np.empty((size, size)),
        np.empty(size, np.int64),
        np.empty((PIECE_ROWS, size)),
    )
    norms, descent, moves = np.empty(size), np.empty(size), np.empty(size)
    count: Any = np.intp(0)  # a literal zero would have numba compile everything twice
    for row in range(total):
        gram, table = grams[row % len(grams)], tables[row]
        refactor = row == 0 or len(grams) > 1
        moved = len(linears) > 1 or row == 0 or not solved[row - 1]
        for j in range(size):
            refactor = refactor or table[0, j] != tables[row - 1, 0, j]
            if not table[3, j] <= x[j] <= table[4, j]:
                x[j], moved = min(max(x[j], table[3, j]), table[4, j]), True
        if refactor:
            count = np.intp(0)
            for j in range(size):
                norms[j] = np.sqrt(gram[j, j] + table[0, j]) or 1.0
        linear = linears[row % len(linears)]
        face = CholeskyFace(gram, table[0], linear, norms, factor, members, descent)
        if refactor or moved:
            face.update(x)
        count, solved[row] = walk(face, count, x, table, pieces, moves, _SHARE)
        for j in range(size):
            answers[row, j] = x[j]
    return answers, solved


def _solve_afresh(
    gram: Array, linears: Array, table: Array, norms: Array, share: float
) -> tuple[Array, Array]:
    total, size = linears.shape
    answers, solved = np.zeros((total, size)), np.empty(total, dtype=np.bool_)
    factor, members, pieces = (
        np.empty((size, size)),
        np.empty(size, np.int64),
        np.empty((PIECE_ROWS, size)),
    )
    descent, moves = np.empty(size), np.empty(size)
    empty: Any = np.intp(0)
    for row in range(total):
        face = CholeskyFace(gram, table[0], linears[row], norms, factor, members, descent)
        face.update(answers[row])
        solved[row] = walk(face, empty, answers[row], table, pieces, moves, share)[1]
    return answers, solved
