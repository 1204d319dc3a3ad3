"""Each side of a certificate: its objective and residual, at a point and at repairs of it.

A slightly infeasible point makes a duality gap meaningless: zero, negative or infinite. So each
side offers a few candidates, moved into the domains of the terms, and every candidate is measured
from scratch. A poor repair can therefore lose a certificate but never fake one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..convex.traits import ROUNDING
from ..solvers.correction import least_change
from .terms import Term


@dataclass(frozen=True)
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
    doubt : ndarray
        The first-order effect of the misses on the objective.
    """

    points: list[Array]
    costs: list[Array]
    misses: list[Array]
    violation: Array
    doubt: Array

    @property
    def cost(self) -> Array:
        return np.sum(self.costs, axis=0)

    @property
    def exact(self) -> Array:
        return (self.violation <= ROUNDING) & np.isfinite(self.cost)


def primal_side(terms: Sequence[Term], x: Array, multipliers: Sequence[Array]) -> Side:
    """Measure a primal point. The multipliers only price its misses."""
    costs, misses = [], []
    violation, doubt = np.zeros(len(x)), np.zeros(len(x))
    for term, y in zip(terms, multipliers, strict=True):
        image = term.image(x)
        near, value = term.settle(image, y)
        miss = near - image
        costs.append(value)
        misses.append(miss)
        if miss.any():
            scale = _reach(term, x, term.matrix.row_norms) + np.abs(term.offset)
            violation = np.maximum(violation, _relative(miss, scale))
            doubt += np.abs(np.vecdot(miss, y))
    return Side([x], costs, misses, violation, doubt)


def dual_side(
    terms: Sequence[Term], x: Array, multipliers: Sequence[Array], known: Side | None = None
) -> Side:
    """Move multipliers into their domains and measure them, reusing those ``known`` already."""
    points, costs = [], []
    for place, (term, y) in enumerate(zip(terms, multipliers, strict=True)):
        if known is not None and y is known.points[place]:
            near, cost = y, known.costs[place]
        else:
            closed = term.function.conjugate.traits.value is not None
            near, value = term.settle_conjugate(y, y if closed else term.image(x))
            cost = value - near @ term.offset
        points.append(near)
        costs.append(cost)
    residual, violation = imbalance(terms, points)
    return Side(points, costs, [residual], violation, np.abs(np.vecdot(residual, x)))


def imbalance(terms: Sequence[Term], multipliers: Sequence[Array]) -> tuple[Array, Array]:
    """The sum of the ``A'y``, which should be zero, and its relative size."""
    pairs = list(zip(terms, multipliers, strict=True))
    residual = sum(term.matrix.adjoint(y) for term, y in pairs)
    scale = sum(_reach(term, y, term.matrix.column_norms) for term, y in pairs)
    return np.asarray(residual), _relative(residual, scale)


def primal_repairs(terms: Sequence[Term], start: Side, ys: Sequence[Array]) -> Iterator[Side]:
    """Clip x into the domains that bound it directly, then correct the other constraints."""
    side, x = start, start.points[0]
    for place, term in enumerate(terms):
        if term.matrix.identity and side.misses[place].any():
            x = x + side.misses[place]
            side = primal_side(terms, x, ys)
            yield side
    limits = [
        place
        for place, term in enumerate(terms)
        if not (term.matrix.identity or term.function.traits.finite)
    ]
    if not any(side.misses[place].any() for place in limits):
        return
    room = np.ones_like(x)
    for term in terms:
        if term.matrix.identity and term.function.traits.room is not None:
            room *= term.function.traits.room(term.image(x) / term.radius[:, None])
    maps = [terms[place].matrix for place in limits]
    for thorough in (False, True):
        x = x + least_change(maps, [side.misses[place] for place in limits], x, room, thorough)
        side = primal_side(terms, x, ys)
        yield side


def dual_repairs(terms: Sequence[Term], start: Side, x: Array) -> Iterator[Side]:
    """Let one term take up the imbalance, in whichever way keeps it in its domain."""
    residual = start.misses[0]
    free = [place for place, term in enumerate(terms) if not term.pinned]

    def changed(place: int, change: Array) -> list[Array]:
        points = list(start.points)
        points[place] = _cancelled(points[place], change)
        return points

    for place in free:
        term = terms[place]
        if not term.matrix.identity:
            continue
        points = changed(place, residual)
        yield dual_side(terms, x, points, start)
        gauge = term.function.conjugate.traits.gauge
        if gauge is not None:  # shrinking all the multipliers together keeps their balance
            excess = np.maximum(gauge(points[place] * (term.radius / term.weight)[:, None]), 1.0)
            fits = np.where(excess < 1 + 1e-4, excess, 1.0)[:, None]
            yield dual_side(terms, x, [y / fits for y in points])
    for place in free:
        # A quadratic loss measures the imbalance in its own metric: this is what exposes a
        # truncated fit to an ill-conditioned design, whose plain residual is tiny.
        term = terms[place]
        if not term.matrix.identity and term.function.conjugate.traits.finite:
            points = changed(place, term.matrix.solve_adjoint(residual))
            points[place] -= term.matrix.solve_adjoint(imbalance(terms, points)[0])
            yield dual_side(terms, x, points, start)


def _cancelled(points: Array, change: Array) -> Array:
    """``points - change``, with zeros for rows in which only rounding is left."""
    left = points - change
    noise = np.abs(left).max(axis=1) <= ROUNDING * np.abs(points).max(axis=1)
    return np.where(noise[:, None], 0.0, left)


def _reach(term: Term, points: Array, norms: Array) -> Array:
    """A bound on each entry of the term's matrix, or its transpose, times the points."""
    if term.matrix.identity:
        return np.abs(points).max(axis=1, keepdims=True)
    return np.sqrt(np.vecdot(points, points))[:, None] * norms


def _relative(miss: Array | int, scale: Array | int) -> Array:
    return (np.abs(miss) / np.maximum(scale, 1e-300)).max(axis=1)
