"""Minimize a dense quadratic plus a penalty whose Euclidean prox is known.

The minimizer is a zero of ``R(t) = t - prox(t - step * gradient)``. Newton's method on R reads the
active face from the prox and solves one linear system per face. The forward-backward envelope, a
smooth function with the same minimizer, safeguards it (Stella, Themelis and Patrinos, 2017).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array

# How many times longer than the safe step that of block pivoting is.
_LONG = 1e3


@dataclass(frozen=True)
class Proximable:
    """A penalty's ``value(t)``, ``prox(z, step)`` and ``jacobian(z, step, directions)``."""

    value: Callable[[Array], Any]
    prox: Callable[[Array, Any], Array]
    jacobian: Callable[[Array, float, Array], Array]


#: No penalty at all.
FREE = Proximable(lambda t: 0.0, lambda z, step: z, lambda z, step, directions: directions)


class _Trial(NamedTuple):
    point: Array
    forward: Array
    backward: Array
    residual: float
    envelope: float


class MetricProx:
    """Solves many such problems for one Hessian, keeping the last face's factorization."""

    def __init__(self, hessian: Array) -> None:
        self.hessian = hessian
        self._factor: tuple[Array, Array] | None = None

    @cached_property
    def step(self) -> float:
        """A step below one over the largest eigenvalue, from a few power iterations."""
        diagonal = self.hessian.diagonal()
        vector = diagonal + np.cos(np.arange(len(diagonal))) * diagonal.max()
        for _ in range(8):
            vector = self.hessian @ (vector / (vector @ vector) ** 0.5)
        return float(0.8 / max((vector @ vector) ** 0.5, diagonal.max()))

    @cached_property
    def _contraction(self) -> Array:
        return np.eye(len(self.hessian)) - self.step * self.hessian

    def solve(
        self, penalty: Proximable, centre: Array, gradient: Array, reduction: float
    ) -> Array | None:
        """Minimize ``gradient'(t - centre) + (t - centre)'H(t - centre)/2 + penalty(t)``.

        Stops when the residual has fallen by ``reduction``; returns None if it does not.
        """
        if penalty is FREE:
            self._factor = self._factor or lapack.dgetrf(self.hessian)[:2]
            return centre - lapack.dgetrs(*self._factor, gradient)[0]
        step = self.step

        def trial(point: Array) -> _Trial:
            move = point - centre
            slope = gradient + self.hessian @ move
            forward = point - step * slope
            backward = penalty.prox(forward, step)
            miss = point - backward
            squared = miss @ miss
            envelope = (gradient + slope) @ move / 2 - slope @ miss + squared / (2 * step)
            return _Trial(
                point, forward, backward, squared**0.5, envelope + penalty.value(backward)
            )

        current = trial(centre)
        target = reduction * current.residual
        for iteration in range(60):
            if current.residual <= max(target, 2e-15 * (current.forward @ current.forward) ** 0.5):
                return current.backward
            if self._factor is not None:
                chord = trial(current.point + self._direction(current))
                if chord.residual <= 0.1 * current.residual and _no_worse(chord, current):
                    current = chord
                    continue
            if iteration in (3, 12):
                pivoted = map(trial, self._pivots(penalty, current.backward, centre, gradient))
                current = min([current, *pivoted], key=lambda candidate: candidate.envelope)
            matrix = -penalty.jacobian(current.forward, step, self._contraction)
            matrix.flat[:: len(matrix) + 1] += 1 + 1e-15
            self._factor = lapack.dgetrf(matrix.T, overwrite_a=True)[:2]
            current = _search(trial, current, self._direction(current))
        return None

    def _pivots(
        self, penalty: Proximable, point: Array, centre: Array, gradient: Array
    ) -> Iterator[Array]:
        """Full Newton steps on R for a very long step, which is block pivoting.

        The safe step is too short for an ill-conditioned Hessian: an entry that crosses a kink
        stays across, where it should stop. The steps end if they stall.
        """
        step, identity = _LONG * self.step, np.eye(len(point))
        misses = [np.inf]
        for _ in range(20):
            forward = point - step * (gradient + self.hessian @ (point - centre))
            miss = penalty.prox(forward, step) - point
            misses.append(miss @ miss)
            if not 1e-18 * (point @ point) < misses[-1] < max(misses[-4:-1]):
                return
            matrix = identity - penalty.jacobian(forward, step, identity - step * self.hessian)
            point = point + lapack.dgesv(matrix, miss)[2]
            yield point

    def _direction(self, current: _Trial) -> Array:
        assert self._factor is not None
        return lapack.dgetrs(*self._factor, current.backward - current.point, trans=1)[0]


def _no_worse(new: _Trial, old: _Trial) -> bool:
    return new.envelope <= old.envelope + 1e-14 * abs(old.envelope)


def _search(trial: Callable[[Array], _Trial], current: _Trial, direction: Array) -> _Trial:
    """The longest halved step that lowers the envelope; the plain prox step always does."""
    for halvings in range(30):
        candidate = trial(current.point + 0.5**halvings * direction)
        if _no_worse(candidate, current):
            return trial(candidate.backward) if halvings else candidate
    return trial(current.backward)
