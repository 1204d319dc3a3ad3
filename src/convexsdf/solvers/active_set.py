"""Minimize a quadratic plus a separable function with a kink at zero and bounds.

That covers the lasso, the elastic net, non-negativity, boxes and the dual of a projection on a
polyhedral cone. Coordinates between kinks and bounds are the members of a face, on which the
objective is quadratic. Each round admits the coordinates that most want to move, then steps to the
minimum of the face, dropping any member that meets a kink or a bound. The objective never rises,
answers are exact to rounding, and zeros are exact.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .compiled import compiled, kernel
from .faces import CholeskyFace, QRFace

#: From this many coefficients in a batch of problems, compiled code repays its start-up.
COMPILED_FROM = 4000

# What `_survey` records of a coordinate's linear piece: its slope and ends, the objective's descent
# along it, and the size of that descent per unit of the column's norm if there is room to move.
_SLOPE, _LEFT, _RIGHT, _PULL, _URGE = range(5)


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
    _solve(face, 0, x, table, np.empty((len(x), 5)), np.empty(len(x)))
    return x, face.residual[: len(target)]


def _solve_each(grams: Array, linears: Array, tables: Array, x: Array) -> tuple[Array, Array]:
    total, size = len(tables), len(x)
    answers, solved = np.empty((total, size)), np.empty(total, dtype=np.bool_)
    factor, members, pieces = np.empty((size, size)), np.empty(size, np.int64), np.empty((size, 5))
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
        count, solved[row] = _solve(face, count, x, table, pieces, moves)
        for j in range(size):
            answers[row, j] = x[j]
    return answers, solved


@kernel
def _solve(
    face: Any, count: int, x: Array, table: Array, pieces: Array, moves: Array
) -> tuple[int, bool]:
    """Move x to the minimum, in place, from a face that is up to date.

    Returns the number of members, and whether x got there. The last two are scratch space.
    """
    members, at_minimum = face.members, False
    for _ in range(100 + 5 * len(x)):
        keenest, noise = _survey(x, face.descent, face.norms, table, pieces), face.noise(x)
        if pieces[keenest, _URGE] <= noise:
            return count, True
        for place in range(count):
            pieces[members[place], _URGE] = -1.0
        # A coordinate that is off its kink and bounds, as at a warm start, joins at once. The
        # others wait for the minimum of that face, since most of their urge is gone by then.
        bar, before = max(noise, 0.25 * pieces[keenest, _URGE]) if at_minimum else np.inf, count
        for j in range(len(x)):
            urge = pieces[j, _URGE]
            wanted = urge > bar or (urge >= 0 and pieces[j, _LEFT] < x[j] < pieces[j, _RIGHT])
            if wanted and face.extend(count, j):
                members[count] = j
                count += 1
        if at_minimum and count == before and pieces[keenest, _URGE] > 0:
            count = _swap(face, count, keenest, x, pieces, moves)
            if count < 0:
                return 0, False
        else:
            count, at_minimum = _descend(face, count, x, pieces, moves), True
        face.update(x)
    return count, False


@kernel
def _survey(x: Array, descent: Array, norms: Array, table: Array, pieces: Array) -> int:
    """Describe the linear piece that each coordinate is on, or would enter; return the keenest."""
    keenest, most = 0, 0.0
    for j in range(len(x)):
        here, low, high, left, right = x[j], table[1, j], table[2, j], table[3, j], table[4, j]
        slope = high if here > 0 or (here == 0 and descent[j] > high) else low
        if low < high:
            left, right = (max(left, 0.0), right) if slope == high else (left, min(right, 0.0))
        pull = descent[j] - slope
        urge = abs(pull) / norms[j] if (here < right if pull > 0 else here > left) else 0.0
        pieces[j, _SLOPE], pieces[j, _PULL], pieces[j, _URGE] = slope, pull, urge
        pieces[j, _LEFT], pieces[j, _RIGHT] = left, right
        if urge > most:
            keenest, most = j, urge
    return keenest


@kernel
def _descend(face: Any, count: int, x: Array, pieces: Array, moves: Array) -> int:
    """Step to the minimum of the face, dropping the members that block the way."""
    left = 1.0
    while count:
        move = moves[:count]
        face.newton(move, x, pieces[:, _PULL], left, pieces[:, _SLOPE])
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
    face.members[count], pull = entering, pieces[entering, _PULL]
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
        end = pieces[j, _LEFT] if speed < 0 else pieces[j, _RIGHT]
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
            x[j] = min(max(x[j] + step * move[place], pieces[j, _LEFT]), pieces[j, _RIGHT])
    if blocking >= 0:
        x[members[blocking]] = pieces[members[blocking], _LEFT if move[blocking] < 0 else _RIGHT]


@kernel
def _drop(face: Any, count: int, place: int) -> int:
    face.shrink(count, place)
    members = face.members
    for later in range(place, count - 1):
        members[later] = members[later + 1]
    return count - 1
