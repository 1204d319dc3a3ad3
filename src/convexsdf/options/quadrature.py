"""A few scenarios that match a chain's risk-neutral moments (Gaussian quadrature).

Carr and Madan's formula prices any polynomial g of the return: ``g(1) + sum of w p g''(m)``.
Stieltjes's recurrence builds the orthonormal polynomials of that pricing rule directly, and so
avoids the matrix of moments, whose condition number explodes with the order.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .panel import OptionPanel

MOST_SCENARIOS = 20


class Scenarios(NamedTuple):
    """Returns with risk-neutral probabilities, by the position of their date, and dates' flags."""

    owner: Array
    returns: Array
    probabilities: Array
    flags: Array


def central_moment(panel: OptionPanel, order: int) -> Array:
    """Each date's risk-neutral mean of ``(R - 1)^order``, for an order of at least two."""
    curvature = order * (order - 1) * (panel.moneyness - 1) ** (order - 2)
    return panel.total(panel.weights * panel.prices * curvature)


def gaussian_scenarios(panel: OptionPanel, count: int) -> Scenarios:
    """``count`` scenarios a date, which match the moments up to order ``2 count - 1``.

    Where no distribution of positive returns has those moments, a date takes the largest smaller
    rule that works, down to two scenarios, and is flagged.
    """
    deviations = np.sqrt(central_moment(panel, 2))
    jacobi, reached = _jacobi(panel, np.where(deviations > 0, deviations, 1.0), count)
    flags, waiting = np.full(len(panel), "", object), np.ones(len(panel), bool)
    parts = [(np.empty(0, int), np.empty(0), np.empty(0))]
    for size in range(count, 1, -1):
        dates = np.flatnonzero(waiting & (reached >= size))
        nodes, vectors = np.linalg.eigh(jacobi[dates, :size, :size])
        returns = 1 + deviations[dates, None] * nodes
        good = (returns > 0).all(axis=1)
        parts += [(dates[good].repeat(size), returns[good].ravel(), vectors[good, 0].ravel() ** 2)]
        waiting[dates[good]] = False
        flags[dates[good]] = f"only {size} scenarios" if size < count else ""
    flags[waiting] = "no scenarios"
    flags[flags != ""] += np.where(
        reached < count,
        ": the strikes are too few or too narrow for the moments",
        ": a further one would have a negative price of the underlying",
    )[flags != ""].astype(object)
    owner, returns, probabilities = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(owner, kind="stable")
    return Scenarios(owner[order], returns[order], probabilities[order], flags)


def _jacobi(panel: OptionPanel, deviations: Array, count: int) -> tuple[Array, Array]:
    """Each date's recurrence in the standardized return, and the order up to which it exists."""
    dates, every = len(panel), np.arange(len(panel))
    # A polynomial is held as its value and two derivatives at every strike, then at the money.
    owner = np.append(panel.owner, every)
    x = np.append(panel.moneyness - 1, np.zeros(dates)) / deviations[owner]
    amounts = panel.weights * panel.prices / deviations[panel.owner] ** 2

    def price(p: Array, q: Array) -> Array:
        curvature = p[2] * q[0] + 2 * p[1] * q[1] + p[0] * q[2]
        return (p[0] * q[0])[-dates:] + panel.total(amounts * curvature[:-dates])

    jacobi, reached = np.zeros((dates, count, count)), np.ones(dates, int)
    before, current, norm = np.zeros((3, len(x))), np.zeros((3, len(x))), np.zeros(dates)
    current[0] = 1.0
    for k in range(count):
        raised = x * current
        raised[1:] += current[:2] * [[1], [2]]
        jacobi[:, k, k] = centre = price(raised, current)
        if k + 1 < count:
            following = raised - centre[owner] * current - norm[owner] * before
            square = price(following, following)
            alive = (reached == k + 1) & (square > 1e-10)
            jacobi[:, k + 1, k] = norm = np.sqrt(np.where(alive, square, 1.0))
            before, current = current, following * (alive / norm)[owner]
            reached += alive
    return jacobi, reached
