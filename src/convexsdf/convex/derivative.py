"""One-sided derivatives, from difference quotients over a ladder of ever shorter steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError, SolverError
from .evaluator import Evaluator
from .formula import number
from .function import Function

#: The largest error of a derivative that is returned, relative to the slopes nearby.
_ACCURACY = 1e-4


class _Quotient(NamedTuple):
    """A difference quotient, extrapolated to a step of zero, and the most that noise adds to it."""

    slope: float
    noise: float


def directional_derivative(function: Function, x: Any, direction: Any) -> float:
    """The quotient of the longest step that all shorter ones confirm."""
    point, step = function.as_point(x), function.as_point(direction, "The direction")
    if len(step) != len(point):
        raise InputError(f"The direction has length {len(step)}, but the point {len(point)}.")
    level = finite_value(function, point)
    if not step.any():
        return 0.0
    ladder = _Ladder(Evaluator(function, len(point)), point, step, level)
    if ladder.leaves_domain():
        return np.inf
    quotients = list(ladder.quotients())[::-1]
    if _falls_forever(quotients[:3]):
        return -np.inf
    best = quotients[0]
    if len(quotients) == 1 and abs(best.slope) <= best.noise:  # flat even over the longest step
        return 0.0
    error = abs(quotients[1].slope - best.slope) if len(quotients) > 1 else best.noise
    for longer in quotients[1:]:
        if abs(longer.slope - best.slope) > best.noise + longer.noise:
            break
        best, error = longer, abs(longer.slope - best.slope) + longer.noise
    if error > _ACCURACY * max(abs(best.slope), ladder.secant):
        raise SolverError(
            f"The derivative of {function} at {number(point)} cannot be resolved: its difference "
            f"quotients have not settled where rounding takes over (at about {best.slope:.3g}). "
            "Subtract any large constant from the function, or rescale it to order one."
        )
    return best.slope


def finite_value(function: Function, x: Array) -> float:
    """The value at a point that has to be in the domain."""
    value = function(x)
    if value == np.inf:
        raise InputError(
            f"{number(x)} is outside the domain of {function}, so there are no subgradients, "
            "normals or derivatives there. Project the point on the domain first."
        )
    return value


class _Ladder:
    """The function along a ray, on which ``level`` is its first value."""

    def __init__(self, function: Evaluator, point: Array, step: Array, level: float) -> None:
        self.function, self.point, self.step, self.level = function, point, step, level
        known = function.exact_value(point)
        self.exact = known is not None and known < np.inf
        # The steps at which the point as a whole, and the first and last of its entries, double.
        self.whole = float(np.abs(point).max() or 1.0) / np.abs(step).max()
        moving = (point != 0) & (step != 0)
        doublings = np.abs(point[moving] / step[moving])
        self.first = doublings.min(initial=self.whole)
        self.last = min(doublings.max(initial=0.0), self.whole)
        #: The steepest slope over any step tried: a scale for a derivative near zero.
        self.secant = 0.0

    def at(self, length: float) -> float:
        there = self.point + length * self.step
        if not self.exact:
            return self.function.value(there)
        known = self.function.exact_value(there)
        return np.inf if known is None else known

    def leaves_domain(self) -> bool:
        return self.at(2e-7 * self.first if self.exact else 2e-5 * self.whole) == np.inf

    def quotients(self) -> Iterator[_Quotient]:
        """From long steps to short ones, until noise hides the slope."""
        precision = 2e-15 if self.exact else 1e-9
        for length in self.whole * 10.0 ** -np.arange(1, 61 if self.exact else 6):
            near, far = self.at(length), self.at(2 * length)
            if far == np.inf:
                continue
            self.secant = max(self.secant, abs(far - self.level) / (2 * length))
            slope = (4 * near - far - 3 * self.level) / (2 * length)
            size = max(abs(self.level), abs(far), self.last * max(abs(slope), self.secant))
            yield _Quotient(float(slope), precision * size / length)
            if precision * size / length > 1e-3 * max(abs(slope), self.secant):
                return


def _falls_forever(shortest: list[_Quotient]) -> bool:
    """Whether the quotients fall as the step shrinks, by amounts that do not die out."""
    if len(shortest) < 3:
        return False
    last, before = np.diff([quotient.slope for quotient in shortest])
    return bool(last > 0.95 * before > 2 * shortest[0].noise)
