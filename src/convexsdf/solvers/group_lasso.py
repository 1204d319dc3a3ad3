"""The group lasso by Newton's method on one number per group.

Since ``w |b| = min over t >= 0 of |b|^2 / (2 t) + w^2 t / 2``, the group lasso is the best of a
family of ridge regressions. Their value is smooth and convex in t, with slope
``(w^2 - |g|^2) / 2`` for a group whose descent is g. A group with t = 0 is exactly zero, and
neither correlation nor a singular design slows the method.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from .active_set import Separable, solve_grams
from .least_squares import partial_out


class GroupPath:
    """``sum of weights[k] |x[labels == k]|``, with a row of weights for each point of a path."""

    def __init__(self, labels: Array, weights: Array) -> None:
        self.count, self.units, self._weights = len(weights), labels, weights
        self.forced = weights[0] == 0

    def excess(self, descents: Array, rows: slice) -> Array:
        squares = [np.bincount(self.units, descent**2) for descent in descents]
        return np.sqrt(squares) - self._weights[rows]

    def solve(
        self, design: Array, target: Array, columns: Any, rows: slice, start: Array
    ) -> tuple[Array, Array]:
        labels = self.units[columns]
        free = self.forced[labels]
        design, target, complete = partial_out(design, target, free)
        weights = self._weights[rows]
        x = np.zeros((len(weights), design.shape[1]))
        if x.size:
            order = np.argsort(labels[~free], kind="stable")
            present, sizes = np.unique(labels[~free], return_counts=True)
            ridges = _Ridges(design[:, order], target, sizes)
            x[:, order] = ridges.follow(weights[:, present], start[~free][order])
        return complete(x), target - x @ design.T


class _Fit(NamedTuple):
    """One ridge regression: its coefficients, descent, value and Cholesky factor."""

    x: Array
    descent: Array
    value: float
    columns: Array
    factor: Array


class _Ridges:
    """The ridge regressions of a design whose groups are consecutive columns."""

    def __init__(self, design: Array, target: Array, sizes: Array) -> None:
        self.gram, self.linear = design.T @ design, target @ design
        self.sizes, self.starts = sizes, np.cumsum(sizes) - sizes
        self.noise = 1e-14 * (target @ target)

    def follow(self, weights: Array, start: Array) -> Array:
        """The solution for each row of weights, started on the line through the last two."""
        x = np.empty((len(weights), len(start)))
        levels = weights.sum(axis=1)
        before = lengths = self._lengths(start)
        for row, weight in enumerate(weights):
            pace = 0.0
            if row > 1 and levels[row - 1] != levels[row - 2]:
                pace = (levels[row] - levels[row - 1]) / (levels[row - 1] - levels[row - 2])
            guess = np.maximum(lengths + np.clip(pace, 0, 2) * (lengths - before), 0.0)
            x[row] = self._minimize(guess / weight, weight)
            before, lengths = lengths, self._lengths(x[row])
        return x

    def _minimize(self, t: Array, weights: Array) -> Array:
        fit = self._fit(t, weights)
        for _ in range(100):
            ratios = self._lengths(fit.descent) / weights
            error = np.where(t > 0, np.abs(ratios - 1), ratios - 1)
            if error.max() <= 1e-13:
                break
            moving = (t > 0) | (error > max(1e-13, 0.5 * error[t == 0].max(initial=0.0)))
            slope = weights**2 * (1 - ratios**2) / 2
            move, hessian = np.zeros_like(t), self._hessian(fit, moving)
            move[moving] = _step(hessian, slope[moving], ratios[moving], t[moving])
            if error.max() <= 1e-6 and (t[moving] > 1e5 * np.abs(move[moving])).all():
                # This close, the first-order change in x is as good as another factorization.
                rates = (move[moving] / t[moving] ** 2).repeat(self.sizes[moving])
                pull = rates * fit.x[fit.columns]
                fit.x[fit.columns] += lapack.dpotrs(fit.factor, pull, lower=True)[0]
                break
            for _ in range(40):
                trial = self._fit(t + move, weights)
                if trial.value <= fit.value + 1e-4 * (slope @ move) + self.noise:
                    break
                move /= 2
            else:
                break
            t, fit = t + move, trial
        return fit.x

    def _fit(self, t: Array, weights: Array) -> _Fit:
        spread = t.repeat(self.sizes)
        columns = np.flatnonzero(spread)
        x, factor = np.zeros(len(spread)), self.gram[columns].take(columns, axis=1)
        if len(columns):
            factor.flat[:: len(columns) + 1] += 1 / spread[columns]
            factor, failed = lapack.dpotrf(factor.T, lower=True, overwrite_a=True, clean=False)
            if failed:
                return _Fit(x, self.linear, np.inf, columns[:0], factor)
            x[columns] = lapack.dpotrs(factor, self.linear[columns], lower=True)[0]
        value = (weights**2 @ t - self.linear @ x) / 2
        return _Fit(x, self.linear - x @ self.gram, value, columns, factor)

    def _hessian(self, fit: _Fit, moving: Array) -> Array:
        """The Hessian in the moving groups: ``G'(M - M inv(M + 1/t) M) G`` for descents G."""
        columns = np.flatnonzero(moving.repeat(self.sizes))
        sizes = self.sizes[moving]
        starts, descent = np.cumsum(sizes) - sizes, fit.descent[columns]
        spread = np.zeros((len(sizes), len(columns)))
        spread[np.arange(len(sizes)).repeat(sizes), np.arange(len(columns))] = descent
        pushes = spread @ self.gram[columns]
        hessian = np.add.reduceat(pushes[:, columns] * descent, starts, axis=1)
        halves = pushes[:, fit.columns].T
        if len(halves):
            halves = lapack.dtrtrs(fit.factor, halves, lower=True)[0]
        return hessian - halves.T @ halves

    def _lengths(self, x: Array) -> Array:
        return np.sqrt(np.add.reduceat(x * x, self.starts))


def _step(hessian: Array, slope: Array, ratios: Array, t: Array) -> Array:
    """The Newton step that keeps t non-negative."""
    # This scaling makes it Newton's method on 1 / |g| = 1 / w, which is nearly linear in t.
    damping = np.sqrt((1 + 1 / np.maximum(ratios, 0.1)) / (2 * np.maximum(ratios, 0.1)))
    hessian = hessian * damping * damping[:, None]
    hessian.flat[:: len(t) + 1] *= 1 + 1e-10
    move, failed = lapack.dposv(hessian, -slope)[1:]
    if not failed and (t + move >= 0).all():
        return move
    hessian.flat[:: len(t) + 1] *= 1 + 1e-6
    bounds = Separable(lower=0.0).stacked(1, len(t))
    return solve_grams(hessian, hessian @ t - slope, bounds, t, compile=False)[0][0] - t
