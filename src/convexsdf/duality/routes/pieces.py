"""What the two active-set routes read from terms that are separable and piecewise quadratic."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arrays import Array
from ...convex.piecewise import Piecewise
from ...solvers.active_set import Separable
from ..terms import Term


def is_square(term: Term) -> bool:
    """Whether a term is a weighted sum of squares, the same all along the path."""
    piece = term.function.traits.piecewise
    if piece is None or piece.bounded or not piece.smooth or not np.all(piece.ridge):
        return False
    return not term.varies


def along_path(piece: Piecewise | None, weight: Array, radius: Array) -> Separable:
    """``weight * piece(x / radius)`` at each point. A field that does not vary keeps one row."""
    assert piece is not None

    def times(field: Any, factors: Array) -> Array:
        field = np.atleast_2d(field)
        constant = (factors == factors[0]).all() or not field.any()
        return field * (factors[:1] if constant else factors)[:, None]

    slope = weight / radius
    return Separable(
        times(piece.ridge, slope / radius),
        times(piece.low, slope),
        times(piece.high, slope),
        times(piece.lower, radius),
        times(piece.upper, radius),
    )
