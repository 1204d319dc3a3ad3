"""Each side of a certificate: the objective and the residuals of a primal or a dual point."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from ..arrays import Array
from ..convex.traits import ROUNDING
from .terms import Term


@dataclass(frozen=True, eq=False)
class Side:
    """A primal or a dual candidate, with a row for each point of the path.

    Attributes
    ----------
    points : list of ndarray
        ``[x]``, or the multipliers of each term.
    costs : list of ndarray
        Each term's share of the objective to be minimized (for the dual, of its negative).
    misses : list of ndarray
        The move that would take each term's argument into its domain, or ``[sum of A'y]``.
    violation : ndarray
        The largest miss, relative to the numbers that produced it.
    rounding : ndarray
        Whether rounding alone explains every miss.
    doubt : ndarray
        The first-order effect of the misses on the objective.
    """

    points: list[Array]
    costs: list[Array]
    misses: list[Array]
    violation: Array
    rounding: Array
    doubt: Array

    @cached_property
    def cost(self) -> Array:
        return sum(self.costs[1:], self.costs[0])

    @cached_property
    def exact(self) -> Array:
        return self.rounding & np.isfinite(self.cost)


def primal_side(terms: Sequence[Term], x: Array, multipliers: Sequence[Array]) -> Side:
    """Measure a primal point. The multipliers only price its misses."""
    costs, misses = [], []
    violation, doubt, rounding = np.zeros(len(x)), np.zeros(len(x)), np.ones(len(x), dtype=bool)
    for term, y in zip(terms, multipliers, strict=True):
        image = term.image(x)
        near, value = term.settle(image, y)
        miss = near - image
        costs.append(value)
        misses.append(miss)
        if np.count_nonzero(miss):
            # Entry by entry, so that a huge variable cannot excuse a miss among small ones. An
            # entry that should be zero has no size of its own, and borrows a little.
            scale = term.matrix.magnitudes(x) + np.abs(term.offset)
            share = _relative(miss, scale)
            rounding &= share <= ROUNDING
            if not rounding.all():
                share = _relative(miss, scale + 1e-3 * _reach(term, x, term.matrix.row_norms))
            violation = np.maximum(violation, share)
            doubt += np.abs(np.vecdot(miss, y))
    return Side([x], costs, misses, violation, rounding, doubt)


def dual_side(
    terms: Sequence[Term], x: Array, multipliers: Sequence[Array], known: Side | None = None
) -> Side:
    """Move multipliers into their domains and measure them, reusing those ``known`` already."""
    points, costs, proven = [], [], np.ones(len(x), dtype=bool)
    for place, (term, y) in enumerate(zip(terms, multipliers, strict=True)):
        closed = term.function.conjugate.traits.value is not None
        if not (closed or term.pinned):
            proven &= y.any(axis=1)  # that zero is in the domain rests on a solver's residuals
        if known is not None and y is known.points[place]:
            near, cost = y, known.costs[place]
        else:
            near, value = term.settle_conjugate(y, y if closed else term.image(x))
            cost = value - near @ term.offset
        points.append(near)
        costs.append(cost)
    residual, violation = imbalance(terms, points)
    doubt = np.abs(np.vecdot(residual, x))
    return Side(points, costs, [residual], violation, proven & (violation <= ROUNDING), doubt)


def imbalance(terms: Sequence[Term], multipliers: Sequence[Array]) -> tuple[Array, Array]:
    """The sum of the ``A'y``, which should be zero, and its relative size."""
    pairs = list(zip(terms, multipliers, strict=True))
    residual = reduce(add, (term.matrix.adjoint(y) for term, y in pairs))
    scale: Any = 0.0
    for term, y in sorted(pairs, key=lambda pair: not pair[0].matrix.identity):
        scale = scale + _reach(term, y, term.matrix.column_norms)
        violation = _relative(residual, scale)
        if violation.max() <= ROUNDING:  # more terms could only make it smaller
            break
    return residual, violation


def _reach(term: Term, points: Array, norms: Array) -> Array:
    """A bound on each entry of the term's matrix, or its transpose, times the points."""
    if term.matrix.identity:
        return np.abs(points).max(axis=1, keepdims=True)
    return np.sqrt(np.vecdot(points, points))[:, None] * norms


def _relative(miss: Array, scale: Array) -> Array:
    return (np.abs(miss) / np.maximum(scale, 1e-300)).max(axis=1)
