"""Penalties that depend on the order of the entries, or of their sizes."""

from __future__ import annotations

from collections import deque
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from scipy.optimize import isotonic_regression

from ...arrays import Array
from ...convex.formula import number
from ...convex.function import Function
from ...convex.traits import Prox, Traits
from ...errors import InputError
from ...inputs import as_number
from ..entry import AbstractEntry, as_weights, sublinear_conjugate
from .separable import Lasso


class FusedLasso(AbstractEntry, Function):
    """``sum of |x[i + 1] - x[i]| + sparsity * |x|_1``; with no sparsity, total variation.

    Examples
    --------
    >>> FusedLasso().prox([0.0, 0.5, 4.0])
    array([0.75, 0.75, 3.  ])
    """

    def __init__(self, sparsity: float = 0.0) -> None:
        self.sparsity = as_number(sparsity, "sparsity", low=0)

    def build(self, x: Any) -> Any:
        variation = cp.norm1(cp.diff(x)) if x.size > 1 else 0.0
        return variation + self.sparsity * cp.norm1(x) if self.sparsity else variation

    def formula(self, x: str = "x") -> str:
        return f"|diff({x})|_1" + (f" + {number(self.sparsity)} * |{x}|_1" if self.sparsity else "")

    def traits(self) -> Traits:
        lasso = Lasso(self.sparsity).traits()
        size, shrink = lasso.value, lasso.prox
        assert size is not None
        assert shrink is not None

        def prox(z: Array, step: float) -> Array:
            return shrink(_denoise(z, step), step)

        def jacobian(z: Array, step: float, directions: Array) -> Array:
            x = prox(z, step)
            runs = np.cumsum(np.append(0, np.diff(x) != 0))
            return _averaged(directions, runs, (x != 0) | (self.sparsity == 0))

        return Traits(
            value=lambda x: np.abs(np.diff(x)).sum(axis=-1) + size(x),
            prox=_stacking(prox),
            jacobian=jacobian,
            finite=True,
        )

    def conjugate(self) -> Function:
        return sublinear_conjugate(self)


class SortedL1(AbstractEntry, Function):
    """The SLOPE penalty: the largest ``|x|`` takes the first weight, the next the second, etc.

    Examples
    --------
    >>> SortedL1([3, 2, 1])([1, -5, 2])
    20.0
    """

    def __init__(self, weights: Any) -> None:
        self.weights = np.atleast_1d(as_weights(weights))
        if self.weights[0] == 0 or np.any(np.diff(self.weights) > 0):
            raise InputError(
                "The weights of SortedL1 must start positive and never rise. Sort them."
            )
        self.size = len(self.weights)

    def build(self, x: Any) -> Any:
        return cp.dotsort(cp.abs(x), self.weights)

    def formula(self, x: str = "x") -> str:
        return f"{number(self.weights)} @ sort_descending(abs({x}))"

    def traits(self) -> Traits:
        def prox(z: Array, step: float) -> Array:
            order, sizes = np.argsort(-np.abs(z)), np.empty_like(z)
            shrunk = np.abs(z)[order] - step * self.weights
            sizes[order] = isotonic_regression(shrunk, increasing=False).x
            return np.sign(z) * np.maximum(sizes, 0.0)

        def jacobian(z: Array, step: float, directions: Array) -> Array:
            x = prox(z, step)
            return _averaged(directions, np.unique(np.abs(x), return_inverse=True)[1], np.sign(x))

        return Traits(
            value=lambda x: _descending(x) @ self.weights,
            prox=_stacking(prox),
            jacobian=jacobian,
            finite=True,
        )

    def conjugate(self) -> Function:
        budgets = self.weights.cumsum()
        return sublinear_conjugate(
            self, gauge=lambda y: (_descending(y).cumsum(axis=-1) / budgets).max(axis=-1)
        )


def _stacking(prox: Prox) -> Prox:
    """Extend a prox to a stack of points, with a column of steps."""

    def each(z: Array, step: Any) -> Array:
        if z.ndim == 1:
            return prox(z, step)
        return np.array(list(map(prox, z, np.broadcast_to(step, (len(z), 1))[:, 0].tolist())))

    return each


def _averaged(directions: Array, clusters: Array, signs: Array) -> Array:
    """Project on the moves that keep each cluster tied, up to signs; a zero sign cannot move."""
    members = sp.csr_array((signs * 1.0, (clusters, np.arange(len(clusters)))))
    return members.T @ (members @ directions / np.bincount(clusters)[:, None])


def _descending(x: Array) -> Array:
    return -np.sort(-np.abs(x), axis=-1)


def _denoise(z: Array, step: float) -> Array:
    """The prox of total variation, by dynamic programming in linear time (Johnson, 2013).

    The derivative of the cost so far is piecewise linear in the latest entry. Each knot stores the
    change of its slope and level, and the derivative is clipped to ``[-step, step]`` at each entry.
    """
    knots: deque[tuple[float, float, float]] = deque()
    floors, ceilings, clip = [], [], 0.0

    def crossing(value: float, target: float, side: int) -> tuple[float, float, float]:
        """Walk in from one end to where the derivative reaches the target."""
        slope, level = 1.0, -value - side * clip
        while knots and side * (slope * knots[0 if side > 0 else -1][0] + level - target) < 0:
            _, slope_change, level_change = knots.popleft() if side > 0 else knots.pop()
            slope, level = slope + side * slope_change, level + side * level_change
        return (target - level) / slope, side * slope, side * (level - target)

    for value in z[:-1].tolist():
        left = crossing(value, -step, 1)
        knots.appendleft(left)
        right = crossing(value, step, -1)
        knots.append(right)
        floors.append(left[0])
        ceilings.append(right[0])
        clip = step
    x = [crossing(float(z[-1]), 0.0, 1)[0]]
    for floor, ceiling in zip(reversed(floors), reversed(ceilings), strict=True):
        x.append(min(max(x[-1], floor), ceiling))
    return np.array(x[::-1])
