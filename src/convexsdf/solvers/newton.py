"""Proximal Newton on the dual of ``minimize g(x) + h(A x + b)`` for a separable, curved g.

The dual is to minimize ``Q(t) = g*(-A't) - b't + h*(t)``, and ``x`` is the gradient of ``g*`` at
``-A't``. It has one variable per row of A, however long x is. Iterations begin with a multiple of
the identity for a Hessian, which is nearly right for whitened data; Anderson acceleration corrects
it, and the true Hessian is formed only when progress is too slow to do without.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from .conic import ConicAnswer, solve_conic
from .metric_prox import MetricProx, Proximable
from .program import ConeProgram

#: ``s -> (g*(s), its gradient, the diagonal of its Hessian)``; the value may be infinite.
Link = Callable[[Array], tuple[Any, Array, Array]]

_ITERATIONS = 200
_MEMORY = 8
# The Hessian is summed over this many columns at a time, to avoid a copy of the matrix.
_BLOCK = 2500


@dataclass(frozen=True)
class DualPenalty:
    """The function ``h*``: by closed forms if it has them, and always as a cone program."""

    closed: Proximable | None
    program: Callable[[], ConeProgram]


class Iterate(NamedTuple):
    """A dual point with what it implies; ``value`` is Q, of which ``penalty`` is ``h*``."""

    theta: Array
    slopes: Array
    x: Array
    curvature: Array
    penalty: float
    value: float
    diverged: bool = False


class _Step(NamedTuple):
    """A model's minimizer, ``h*`` there, the predicted change of Q, and the primal residual."""

    target: Array
    move: Array
    penalty: float
    decrease: float
    miss: float


class Newton:
    """Minimizes Q for one matrix A and any number of penalties, keeping its Hessian."""

    def __init__(self, matrix: Array, link: Link, *, path: bool = False) -> None:
        self.matrix, self.link, self._path = matrix, link, path
        self._row_norm = _norm(matrix.ravel()) / len(matrix) ** 0.5
        curvature = link(np.zeros(matrix.shape[1]))[2]
        self.unit = self._row_norm**2 * float(curvature.sum()) / len(curvature) or 1.0
        self._metric: MetricProx | None = None
        self._damping = 1e-11
        self._last: ConicAnswer | None = None

    def solve(
        self,
        offset: Array,
        penalty: DualPenalty,
        starts: list[Array],
        diverges: Callable[[Iterate], bool],
    ) -> Iterate:
        """Iterate from the best start, or from zero if none is usable, and return the last point.

        ``diverges`` is asked, whenever progress is slow, if a point proves Q unbounded.
        """
        with np.errstate(all="ignore"):
            current = self._begin(offset, penalty, starts)
            history, previous = _Anderson(len(offset)), np.inf
            # With a handful of rows, or a conic solve per step, every step deserves its Hessian.
            always = penalty.closed is None or len(offset) <= 8
            refresh = always or (self._path and self._metric is None)
            floor = 1e-7 * (_norm(offset) + self._row_norm * _norm(current.x)) ** 2 / self.unit
            for iteration in range(_ITERATIONS):
                if refresh:
                    if iteration > 4 and diverges(current):
                        return current._replace(diverged=True)
                    self._refresh(current, previous)
                    history.count, previous = 0, np.inf
                model = self._model_step(current, offset, penalty)
                # Iterating down to rounding costs less than having the certificate repair x.
                goal = 1e-13 * self._row_norm * _norm(current.x)
                # A conic subproblem is dear, and a last step of this size leaves errors of 1e-9.
                noise = 1e-9 * max(abs(current.value), floor) * (penalty.closed is None)
                if refresh and abs(model.decrease) <= max(noise, _rounding(current, offset)):
                    return self._finish(current, model, offset)
                if model.miss <= goal:
                    return self._search(current, model, offset)[0]
                following = (
                    None if always else self._accelerated(current, model, offset, penalty, history)
                )
                current, length = following or self._search(current, model, offset)
                if length == 0 and refresh and self._damping >= 1:
                    break
                refresh = always or self._slow(length, model.miss, previous, goal)
                previous = model.miss
        return current

    def _begin(self, offset: Array, penalty: DualPenalty, starts: list[Array]) -> Iterate:
        def cost(theta: Array) -> float:
            if penalty.closed is not None:
                return float(penalty.closed.value(theta))
            answer = solve_conic(penalty.program().fixed(theta), lambda a: a.within(np.inf))
            return answer.value if answer.within(np.inf) else np.inf

        points = (self._at(theta, offset, cost(theta)) for theta in starts)
        finite = (point for point in points if np.isfinite(point.value))
        # Without closed forms each start costs a solve, so the first that is usable will do.
        usable = list(islice(finite, None if penalty.closed else 1))
        if usable:
            return min(usable, key=lambda point: point.value)
        zero = np.zeros(len(offset))
        return self._at(zero, offset, cost(zero))

    def _at(self, theta: Array, offset: Array, cost: float) -> Iterate:
        slopes = -(theta @ self.matrix)
        value, x, curvature = self.link(slopes)
        return Iterate(theta, slopes, x, curvature, cost, value - offset @ theta + cost)

    def _refresh(self, current: Iterate, miss: float) -> None:
        """Form the Hessian, damped so that a step along a flat direction stays of finite length."""
        self._metric, roots = None, np.sqrt(current.curvature)  # free the old factors first
        blocks = (
            self.matrix[:, k : k + _BLOCK] * roots[k : k + _BLOCK]
            for k in range(0, len(roots), _BLOCK)
        )
        hessian = reduce(iadd, (block @ block.T for block in blocks))
        trust = 0.01 * miss / _norm(current.theta) if miss < np.inf and current.theta.any() else 0
        hessian.flat[:: len(hessian) + 1] += max(self._damping * self.unit, trust)
        self._metric = MetricProx(hessian)

    def _model_step(self, current: Iterate, offset: Array, penalty: DualPenalty) -> _Step:
        """Minimize the quadratic model of Q."""
        theta, closed, metric = current.theta, penalty.closed, self._metric
        gradient = -(self.matrix @ current.x + offset)
        target = None
        if closed is not None and metric is None:
            target = closed.prox(theta - gradient / self.unit, 1 / self.unit)
        elif closed is not None and metric is not None:
            target = metric.solve(closed, theta, gradient, 1e-3)
        if closed is not None and target is not None:
            cost = closed.value(target)
        else:
            assert metric is not None
            program, size = penalty.program(), abs(current.value)
            model = program.plus(gradient - metric.hessian @ theta, metric.hessian)
            self._last = solve_conic(
                model, lambda a: a.within(1e-10 * max(size, abs(a.value))), self._last
            )
            v = self._last.point
            target, cost = v[: len(theta)], program.objective(v)
        move = target - theta
        miss = self.unit * _norm(move) if metric is None else _norm(metric.hessian @ move)
        return _Step(target, move, cost, gradient @ move + cost - current.penalty, miss)

    def _accelerated(
        self, current: Iterate, step: _Step, offset: Array, penalty: DualPenalty, history: _Anderson
    ) -> tuple[Iterate, float] | None:
        """Anderson's point, if it does not raise Q."""
        mixed = history.mix(step.target, step.move)
        if mixed is None or penalty.closed is None:
            return None
        trial = self._at(mixed, offset, penalty.closed.value(mixed))
        if trial.value <= current.value or trial.value <= current.value + _rounding(
            current, offset
        ):
            return trial, 1.0
        history.count = 0
        return None

    def _search(self, current: Iterate, step: _Step, offset: Array) -> tuple[Iterate, float]:
        """Armijo's rule. Between two points, convexity bounds ``h*`` by their chord."""
        allowance, length = _rounding(current, offset), 1.0
        trial = self._at(step.target, offset, step.penalty)
        while not trial.value <= current.value + 1e-4 * length * min(step.decrease, 0) + allowance:
            length *= 0.5 if length > 0.1 else 0.2
            if length < 1e-20:
                trial, length = current, 0.0
                break
            chord = current.penalty + length * (step.penalty - current.penalty)
            trial = self._at(current.theta + length * step.move, offset, chord)
        if self._metric is not None:
            factor = 0.1 if length == 1 else 100.0 if length < 0.01 else 1.0
            self._damping = min(max(self._damping * factor, 1e-16), 1.0)
        return trial, length

    def _finish(self, current: Iterate, step: _Step, offset: Array) -> Iterate:
        """Take a last step, too small for Q to register, with x updated to first order.

        Far from the origin the link loses digits to cancellation; this update does not.
        """
        last = self._at(step.target, offset, step.penalty)
        x = current.x - current.curvature * (step.move @ self.matrix)
        return last._replace(x=x) if np.isfinite(last.value) else current

    def _slow(self, length: float, miss: float, previous: float, goal: float) -> bool:
        """Whether a new Hessian would cost less than the iterations that it saves."""
        if length < 1 or not 0 < goal < miss < previous:
            return True
        remaining = math.log(goal / miss) / math.log(miss / previous) if previous < np.inf else 0.0
        worth = 4 + len(self.matrix) / 30
        return bool(remaining > (6 * worth if self._metric is None else worth))


class _Anderson:
    """Extrapolates a fixed-point iteration from its last few steps."""

    def __init__(self, size: int) -> None:
        self._targets, self._moves = np.empty((2, _MEMORY, size))
        self.count = 0

    def mix(self, target: Array, move: Array) -> Array | None:
        kept = min(self.count, _MEMORY)
        changes, shifts = move - self._moves[:kept], target - self._targets[:kept]
        self._targets[self.count % _MEMORY], self._moves[self.count % _MEMORY] = target, move
        self.count += 1
        if not kept:
            return None
        _, weights, failed = lapack.dposv(changes @ changes.T, changes @ move)
        return None if failed else target - weights @ shifts


def _norm(vector: Array) -> float:
    return float(vector @ vector) ** 0.5


def _rounding(current: Iterate, offset: Array) -> float:
    """How far rounding alone can move Q."""
    products = _norm(offset) * _norm(current.theta) + _norm(current.slopes) * _norm(current.x)
    return float(1e-14 * (abs(current.value) + abs(current.penalty) + products))
