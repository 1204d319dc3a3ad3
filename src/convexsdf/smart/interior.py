"""Mehrotra's interior-point method for a linear program whose matrix is dense.

Sparse solvers gain nothing on a matrix of returns. Here a step is one product and one Cholesky
factorization, both at full speed. The answer is a proposal, which the certificate then grades.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array

_ITERATIONS = 60


def solve_linear_program(
    costs: Array, dense: Array, slack: Array, target: Array, upper: Array
) -> tuple[Array, Array]:
    """Minimize ``costs'x`` over ``0 <= x <= upper`` with ``[dense, slack] x = target``.

    Each column of ``slack`` has one entry, and finite bounds are above one. Returns x, and the y
    for which ``costs - [dense, slack]'y`` are the reduced costs.

    Examples
    --------
    >>> row, none = np.array([[1.0, 1.0]]), np.empty((1, 0))
    >>> x, y = solve_linear_program(np.array([1.0, 2.0]), row, none, np.array([3.0]), np.full(2, 2))
    >>> x.round(6), y.round(6)
    (array([2., 1.]), array([2.]))
    """
    matrix, width, squares = np.hstack([dense, slack]), dense.shape[1], slack**2
    # Every bound, lower or upper, has a place in x, a sign, some room and a price.
    places = np.append(np.arange(len(costs)), np.flatnonzero(np.isfinite(upper)))
    signs = np.where(np.arange(len(places)) < len(costs), 1.0, -1.0)
    x, y, prices = np.ones(len(costs)), np.zeros(len(target)), np.ones(len(places))
    room = np.where(signs > 0, 1.0, upper[places] - 1.0)

    def step(wanted: Array) -> tuple[Array, Array, Array]:
        """The Newton step that changes ``room * prices`` by ``wanted``."""
        pull = np.bincount(places, signs * (wanted / room + prices)) + y @ matrix - costs
        dx, dy = pull * freedom, np.zeros_like(y)
        for _ in range(2):  # the second pass regains the digits that the factorization loses
            change = lapack.dpotrs(factor, target - matrix @ (x + dx))[0]
            dx, dy = dx + freedom * (change @ matrix), dy + change
        return dx, dy, (wanted - prices * signs * dx[places]) / room

    for _ in range(_ITERATIONS):
        if not (gap := room @ prices) > 1e-11 * abs(costs @ x):
            break
        freedom = 1 / np.bincount(places, prices / room)
        weighted = dense * np.sqrt(freedom[:width])
        normal = weighted @ weighted.T
        normal.flat[:: len(y) + 1] += squares @ freedom[width:] + 1e-14 * normal.diagonal()
        factor, failed = lapack.dpotrf(normal)
        if failed:
            break
        dx, _, dprices = step(-room * prices)
        droom = signs * dx[places]
        left = (room + _reach(room, droom) * droom) @ (prices + _reach(prices, dprices) * dprices)
        centre = (left / gap) ** 3 * gap / len(room)
        dx, dy, dprices = step(centre - room * prices - droom * dprices)
        droom = signs * dx[places]
        primal, dual = 0.995 * _reach(room, droom), 0.995 * _reach(prices, dprices)
        x, room = x + primal * dx, room + primal * droom
        y, prices = y + dual * dy, prices + dual * dprices
    return x, y


def _reach(values: Array, moves: Array) -> float:
    """The longest step, up to one, that keeps positive values from falling below zero."""
    return 1 / max(1.0, float(np.max(-moves / values)))
