"""The active-set route on the dual: a squared distance, subject to linear bounds.

The dual of ``minimize |x|^2 / 2 + f(A x + b)`` is to minimize ``y'AA'y / 2 - b'y + f*(y)``. For a
box f, that is least squares with signs on y, and it needs no inverse of ``AA'``.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...solvers.active_set import (
    Separable,
    solve_afresh,
    solve_design,
    solve_grams,
    worth_compiling,
)
from ..terms import Term, multipliers_of
from .pieces import along_path, is_square
from .proposal import Proposal

# The most rows for which their Gram matrix is formed.
_ROWS = 3000


def propose(terms: Sequence[Term], tol: float) -> Proposal | None:
    """Solve to rounding, whatever ``tol``, carrying the active set along the path."""
    square = next((term for term in terms if term.matrix.identity and is_square(term)), None)
    others = [term for term in terms if term is not square]
    if square is None or not 0 < sum(len(term.offset) for term in others) <= _ROWS:
        return None
    if not all(
        t.function.traits.piecewise and t.function.conjugate.traits.piecewise for t in others
    ):
        return None
    assert square.function.traits.piecewise is not None
    piece = square.function.traits.piecewise.scaled(square.weight[0], square.radius[0])
    centre = -square.offset - piece.low / piece.ridge
    rows = np.vstack([term.matrix.dense for term in others])
    images = rows @ centre + np.concatenate([term.offset for term in others])
    whitened = rows / np.sqrt(piece.ridge)
    tables = np.concatenate([_table(term) for term in others], axis=2)
    gram, (*_, lower, upper) = whitened @ whitened.T, tables[0]
    if len(tables) == 1 and lower.max() <= 0 <= upper.min():
        y, solved = solve_afresh(gram, images[None], tables[0], compile=False)
    else:
        many = worth_compiling(len(tables), len(rows))
        y, solved = solve_grams(gram, images, tables, np.zeros(len(rows)), compile=many)
    moves = -y @ whitened
    # Long multipliers that nearly cancel mean rows so dependent that their Gram matrix blurs them.
    blurred = np.abs(y) @ np.linalg.norm(whitened, axis=1) > 300 * np.linalg.norm(moves, axis=1)
    for point in np.flatnonzero(blurred | ~solved):
        y[point], moves[point] = _by_qr(whitened, images, tables[point]) or (y[point], moves[point])
    found = {t.name: part for t, part in zip(others, multipliers_of(others, y), strict=True)}
    found[square.name] = moves * np.sqrt(piece.ridge)
    return Proposal(centre + moves / np.sqrt(piece.ridge), [found[term.name] for term in terms])


def _by_qr(rows: Array, images: Array, table: Array) -> tuple[Array, Array] | None:
    """The multipliers and the move, by Lawson and Hanson's least-distance programming.

    None unless every row is an equation or has a single bound, and some move meets them all.
    """
    ridge, low, high, lower, upper = table
    ends = np.concatenate([lower, upper])
    if ridge.any() or (low != high).any() or ends[np.isfinite(ends)].any():
        return None
    excess, norms = images - low, np.linalg.norm(rows, axis=1)
    unit = np.max(np.abs(excess) / np.where(norms > 0, norms, np.inf)) or 1.0
    design, target = np.vstack([rows.T, excess / unit]), np.append(np.zeros(rows.shape[1]), 1.0)
    signs = Separable(lower=lower, upper=upper).stacked(1, len(rows))[0]
    y, residual = solve_design(design, target, signs, np.zeros(len(rows)))
    share = residual[-1] / unit
    return (y / share, residual[:-1] / share) if residual[-1] > 1e-14 else None


def _table(term: Term) -> Array:
    """The pieces of a term's conjugate at each point of the path."""
    piece = term.function.conjugate.traits.piecewise
    scaled = along_path(piece, term.weight, term.weight / term.radius)
    return scaled.stacked(len(term.weight), len(term.offset))
