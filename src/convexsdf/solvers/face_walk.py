"""The iteration of the active-set solver.

Coordinates between kinks and bounds are the members of a face, on which the objective is quadratic.
Each round admits the coordinates that most want to move, then steps to the minimum of the face,
dropping any member that meets a kink or a bound. The objective never rises, answers are exact to
rounding, and zeros are exact.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Array
from .compiled import interpreted_as, kernel, next_above, select

# The rows in which `_survey` records what `_piece` returns.
PIECE_ROWS = 6
_SLOPE, _LEFT, _RIGHT, _PULL, _URGE, _CLAIM = range(PIECE_ROWS)


@kernel
def walk(
    face: Any, count: int, x: Array, table: Array, pieces: Array, moves: Array, share: float
) -> tuple[int, bool]:
    """Move x to the minimum, in place, from a face that is up to date.

    Returns the number of members, and whether x got there. ``pieces`` and ``moves`` are scratch.
    """
    members, at_minimum = face.members, False
    for _ in range(100 + 5 * len(x)):
        keenest, noise = _survey(x, face.descent, face.norms, table, pieces), face.noise(x)
        if pieces[_URGE, keenest] <= noise:
            return count, True
        for place in range(count):
            pieces[_CLAIM, members[place]] = 0.0
        # A coordinate that is off its kink and bounds, as at a warm start, joins at once. The
        # others wait for the minimum of that face, since most of their urge is gone by then.
        at_minimum = at_minimum or (count == 0 and next_above(pieces[_CLAIM], 1e300, 0) < 0)
        bar, before = max(noise, share * pieces[_URGE, keenest]) if at_minimum else 1e300, count
        j = next_above(pieces[_CLAIM], bar, 0)
        while j >= 0:
            if face.extend(count, j):
                members[count] = j
                count += 1
            j = next_above(pieces[_CLAIM], bar, j + 1)
        if at_minimum and count == before and pieces[_CLAIM, keenest] > 0:
            count = _swap(face, count, keenest, x, pieces, moves)
            if count < 0:
                return 0, False
        else:
            count, at_minimum = _descend(face, count, x, pieces, moves), True
        face.update(x)
    return count, False


@kernel
def _piece(x: Any, descent: Any, norm: Any, low: Any, high: Any, lower: Any, upper: Any) -> tuple:
    """The linear piece that a coordinate is on, or would enter: its slope and its two ends.

    Then the objective's descent along it (the pull), the size of that per unit of the column's norm
    if there is room to move (the urge), and its claim to be a member: infinite inside the piece.
    """
    rising = (x > 0) | ((x == 0) & (descent > high))
    slope, kinked = select(rising, high, low), low < high
    left = select(kinked & rising & (lower < 0), 0.0, lower)
    right = select(kinked & ~rising & (upper > 0), 0.0, upper)
    pull = descent - slope
    urge = select(((pull > 0) & (x < right)) | ((pull < 0) & (x > left)), abs(pull) / norm, 0.0)
    return slope, left, right, pull, urge, select((left < x) & (x < right), np.inf, urge)


def _survey_at_once(x: Array, descent: Array, norms: Array, table: Array, pieces: Array) -> int:
    pieces[:] = _piece(x, descent, norms, *table[1:])
    return int(pieces[_URGE].argmax())


@interpreted_as(_survey_at_once)
def _survey(x: Array, descent: Array, norms: Array, table: Array, pieces: Array) -> int:
    """Record the piece of each coordinate, and return the one with the greatest urge."""
    for j in range(len(x)):
        (
            pieces[_SLOPE, j],
            pieces[_LEFT, j],
            pieces[_RIGHT, j],
            pieces[_PULL, j],
            pieces[_URGE, j],
            pieces[_CLAIM, j],
        ) = _piece(x[j], descent[j], norms[j], table[1, j], table[2, j], table[3, j], table[4, j])
    keenest, most = 0, 0.0
    for j in range(len(x)):
        if pieces[_URGE, j] > most:
            keenest, most = j, pieces[_URGE, j]
    return keenest


@kernel
def _descend(face: Any, count: int, x: Array, pieces: Array, moves: Array) -> int:
    """Step to the minimum of the face, dropping the members that block the way."""
    left = 1.0
    while count:
        move = moves[:count]
        face.newton(move, x, pieces[_PULL], left, pieces[_SLOPE])
        step, place = _reach(x, face.members, move, 1.0, pieces)
        _advance(x, face.members, move, step, place, pieces)
        if place < 0:
            break
        left, count = left * (1 - step), _drop(face, count, place)
    return count


@kernel
def _swap(face: Any, count: int, entering: int, x: Array, pieces: Array, moves: Array) -> int:
    """Trade a dependent column for members, along the flat direction; -1 if nothing ends it."""
    face.extend(count, entering)
    face.members[count], pull = entering, pieces[_PULL, entering]
    move = moves[: count + 1]
    distance = face.dependence(move, np.sign(pull))
    limit = abs(pull) / max(distance, 1e-13 * face.norms[entering]) ** 2
    step, place = _reach(x, face.members, move, limit, pieces)
    if place < 0:
        return -1
    _advance(x, face.members, move, step, place, pieces)
    return count if place == count else _drop(face, count, place)


@kernel
def _reach(x: Array, members: Array, move: Array, step: float, pieces: Array) -> tuple[float, int]:
    """How far x can go along ``move``, up to ``step``, and the place of what blocks it or -1."""
    blocking = -1
    for place in range(len(move)):
        j, speed = members[place], move[place]
        end = pieces[_LEFT, j] if speed < 0 else pieces[_RIGHT, j]
        if abs(end - x[j]) < step * abs(speed):
            step, blocking = (end - x[j]) / speed, place
    return step, blocking


@kernel
def _advance(
    x: Array, members: Array, move: Array, step: float, blocking: int, pieces: Array
) -> None:
    """Take that step, and put what blocked it exactly on its kink or bound."""
    if step:
        for place in range(len(move)):
            j = members[place]
            x[j] = min(max(x[j] + step * move[place], pieces[_LEFT, j]), pieces[_RIGHT, j])
    if blocking >= 0:
        x[members[blocking]] = pieces[_LEFT if move[blocking] < 0 else _RIGHT, members[blocking]]


@kernel
def _drop(face: Any, count: int, place: int) -> int:
    face.shrink(count, place)
    members = face.members
    for later in range(place, count - 1):
        members[later] = members[later + 1]
    return count - 1
