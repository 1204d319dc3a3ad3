"""A few points that stand for many."""

import heapq

import numpy as np

from ..arrays import Array


def pool(points: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """The centres and total weights of at most ``most`` cells that partition weighted points.

    The cell with the largest weighted sum of squares is cut at its centre, again and again, so a
    set of no more than ``most`` distinct points comes back as it is. Weights must be positive.

    Examples
    --------
    >>> centres, totals = pool(np.array([[0.0], [1.0], [9.0]]), np.ones(3), 2)
    >>> sorted(zip(centres[:, 0].tolist(), totals.tolist()))
    [(0.5, 2.0), (9.0, 1.0)]
    """

    def cell(members: Array) -> tuple[float, int, Array, Array, Array]:
        own, mass = points[members], weights[members]
        centre = own[0] + mass @ (own - own[0]) / mass.sum()
        squares = mass @ (own - centre) ** 2
        upper = (own > centre)[:, squares.argmax()] if squares.any() else np.zeros(len(own), bool)
        divisible = upper.any() and not upper.all()
        return -squares.sum() * divisible, members[0], members, centre, upper

    cells = [cell(np.arange(len(points)))]
    while len(cells) < most and cells[0][0] < 0:
        _, _, members, _, upper = heapq.heappop(cells)
        heapq.heappush(cells, cell(members[upper]))
        heapq.heappush(cells, cell(members[~upper]))
    return np.array([item[3] for item in cells]), np.array([weights[c[2]].sum() for c in cells])
