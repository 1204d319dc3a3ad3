"""Candidates for a feasible pair, near one that almost is.

A slightly infeasible point makes a duality gap meaningless: zero, negative or infinite. Every
candidate is measured from scratch, so a poor repair can lose a certificate but never fake one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array
from ..convex.traits import ROUNDING
from ..solvers.correction import least_change
from .sides import Side, dual_side, imbalance, primal_side
from .terms import Term


def clipped(terms: Sequence[Term], side: Side, ys: Sequence[Array]) -> Side:
    """Move x into the domains that bound it directly, so that a sign is never off by rounding."""
    for place, term in enumerate(terms):
        if term.matrix.identity and side.misses[place].any():
            side = primal_side(terms, side.points[0] + side.misses[place], ys)
    return side


def primal_repairs(terms: Sequence[Term], side: Side, ys: Sequence[Array]) -> Iterator[Side]:
    """Correct the constraints that act on x through a matrix."""
    if any(side.misses[place].any() for place in _limits(terms)):
        for thorough in (False, True):
            moves = [np.where(side.rounding[:, None], 0.0, miss) for miss in side.misses]
            side = _corrected(terms, side.points[0], moves, ys, thorough)
            yield side


def primal_tightenings(terms: Sequence[Term], start: Side, ys: Sequence[Array]) -> Iterator[Side]:
    """Move the constraints' arguments onto the faces that their multipliers point at.

    Near the edge of feasibility the multipliers are huge, and the least slack opens a gap.
    """
    x, moves = start.points[0], list(start.misses)
    for place in _limits(terms):
        term, y, traits = terms[place], ys[place], terms[place].function.traits
        if traits.indicator and traits.prox is not None:
            image = term.image(x) / term.radius[:, None]
            push = np.abs(image).max(axis=1) / np.maximum(np.abs(y).max(axis=1), 1e-300)
            faces = [traits.prox(point, 1.0) for point in image + 1e-4 * push[:, None] * y]
            moves[place] = (np.array(faces) - image) * term.radius[:, None]
    if any(moves[place].any() for place in _limits(terms)):
        side = _corrected(terms, x, moves, ys, True)
        yield side
        yield from primal_repairs(terms, side, ys)


def _limits(terms: Sequence[Term]) -> list[int]:
    """The places of the terms that constrain x through a matrix."""
    free = [term.matrix.identity or term.function.traits.finite for term in terms]
    return [place for place in range(len(terms)) if not free[place]]


def _corrected(
    terms: Sequence[Term], x: Array, moves: list[Array], ys: Sequence[Array], thorough: bool
) -> Side:
    """Change x as little as possible, and only where it has room, to make the given moves."""
    room, limits = np.ones_like(x), _limits(terms)
    for term in terms:
        if term.matrix.identity and term.function.traits.room is not None:
            room *= term.function.traits.room(term.image(x) / term.radius[:, None])
    maps, wanted = [terms[place].matrix for place in limits], [moves[place] for place in limits]
    moved = primal_side(terms, x + least_change(maps, wanted, x, room, thorough), ys)
    return clipped(terms, moved, ys)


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
    yield from _without_noise(terms, start, x)


def _without_noise(terms: Sequence[Term], start: Side, x: Array) -> Iterator[Side]:
    """Zero the multipliers of terms that exert next to no force, as nothing balances them."""
    pairs = zip(terms, start.points, strict=True)
    forces = np.array([np.abs(term.matrix.adjoint(y)).max(axis=1) for term, y in pairs])
    idle = (forces > 0) & (forces < 1e-6 * forces.max(axis=0))
    if idle.any():
        rows = zip(start.points, idle, strict=True)
        yield dual_side(
            terms, x, [y * ~noise[:, None] if noise.any() else y for y, noise in rows], start
        )


def _cancelled(points: Array, change: Array) -> Array:
    """``points - change``, with zeros for rows in which only rounding is left."""
    left = points - change
    noise = np.abs(left).max(axis=1) <= ROUNDING * np.abs(points).max(axis=1)
    return np.where(noise[:, None], 0.0, left)
