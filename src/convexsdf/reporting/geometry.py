"""Convex functions and sets as the points that draw them, to the accuracy of a picture."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..convex.elementary import bounds
from ..convex.evaluator import Evaluator
from ..convex.function import Function
from ..convex.set import Set
from ..errors import SolverError
from ..solvers.conic import solve_conic
from ..solvers.program import ConeProgram, couple

_SAMPLES = 161
_MOST_CORNERS = 200


def graph(function: Function, low: float, high: float) -> tuple[Array, Array]:
    """Points ``(x, f(x))`` over the part of an interval that is in the domain; perhaps just one.

    >>> import convexsdf as cs
    >>> x, y = graph(cs.penalties.Lasso().conjugate(), -3, 3)
    >>> x[[0, -1]].round(6), y.max().item()
    (array([-1.,  1.]), 0.0)
    """
    program = clipped(function.domain(), np.array([[low, high]]))
    ends = [furthest(program, np.array([side]), high - low) for side in (-1.0, 1.0)]
    if ends[0] is None or ends[1] is None:
        return np.empty(0), np.empty(0)
    first, last = ends[0][0], ends[1][0]
    narrow = last - first < 1e-5 * (high - low)
    x = np.array([(first + last) / 2]) if narrow else np.linspace(first, last, _SAMPLES)
    return x, values(function, x[:, None])


def values(function: Function, points: Array) -> Array:
    """The function at each row; NaN where it is infinite or too steep to evaluate."""
    evaluator, found = Evaluator(function, points.shape[1]), np.full(len(points), np.nan)
    for place, point in enumerate(points):
        with suppress(SolverError):
            found[place] = evaluator.value(point)
    return np.where(np.isfinite(found), found, np.nan)


def outline(members: Set, window: Array) -> Array:
    """The corners, anticlockwise, of a set in the plane, cut to ``[[left, right], [low, high]]``.

    Each chord is pushed out to the furthest point beyond it, until none lies beyond. So the
    corners of a polygon are exact, and a segment or a point is found as such.

    >>> import convexsdf as cs
    >>> corners = outline(cs.sets.Simplex(), np.array([[-2.0, 2.0], [-2.0, 2.0]]))
    >>> sorted((corners.round(6) + 0).tolist())
    [[0.0, 1.0], [1.0, 0.0]]
    """
    program, width = clipped(members, window), np.ptp(window, axis=1).max()
    angles = 0.3 + np.arange(4) * np.pi / 2  # oblique, so that an upright edge is rarely a tie
    found = [furthest(program, np.array([np.cos(a), np.sin(a)]), width) for a in angles]
    corners = [corner for corner in found if corner is not None]
    chords = list(pairwise(corners + corners[:1]))[::-1]
    polygon: list[Array] = []
    while chords:
        start, end = chords.pop()
        length = np.linalg.norm(end - start)
        if length < 1e-5 * width:
            continue
        normal = np.array([end[1] - start[1], start[0] - end[0]]) / length
        room = len(polygon) + len(chords) < _MOST_CORNERS
        beyond = furthest(program, normal, width) if room else None
        if beyond is not None and normal @ (beyond - start) > 1e-3 * width:
            chords += [(beyond, end), (start, beyond)]
        else:
            polygon.append(start)
    return np.reshape(polygon or corners[:1], (-1, 2))


def normal_fan(members: Set, point: Array, radius: float) -> Array:
    """The boundary of the normal cone at ``point``, cut to a disc around it.

    The cone is the polar of what the set looks like from very near. Inside the set it is a point.
    """
    zoom = 3e-3 * radius
    steps = outline(members, point[:, None] + [-zoom, zoom]) - point
    steps = steps[np.linalg.norm(steps, axis=1) > zoom / 2]
    angles = np.radians(np.arange(0, 360.25, 0.5))
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    lean = (directions @ steps.T / np.linalg.norm(steps, axis=1)).max(axis=1, initial=-1.0)
    return point + radius * directions * (lean <= np.radians(0.3))[:, None]


def clipped(members: Set, window: Array) -> ConeProgram:
    """The indicator of a set within a window, which has a row of bounds for each axis."""
    size = len(window)
    parts = members.indicator(), bounds(window[:, 0], window[:, 1]).indicator()
    return couple(size, [(part.program(size), np.eye(size), np.zeros(size)) for part in parts])


def furthest(program: ConeProgram, direction: Array, width: float) -> Array | None:
    """The feasible point that is furthest along a direction; None if there is none."""
    answer = solve_conic(program.plus(-direction), lambda answer: answer.within(1e-5 * width))
    return answer.point[: program.size] if answer.residual < 1e-6 else None
