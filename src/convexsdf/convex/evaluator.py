"""Numbers from a function: by closed form, by evaluating its model, or by a conic solve."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..errors import InputError, SolverError
from ..solvers.conic import ConicAnswer, attempts, solve_conic
from ..solvers.domain import domain_program, is_empty
from ..solvers.metric_prox import MetricProx, Proximable
from ..solvers.program import ConeProgram
from .direct import DirectValue

if TYPE_CHECKING:
    from .function import Function

#: A point this close to the domain, relative to its own size, is in it.
MEMBERSHIP = 1e-8


class Evaluator:
    """A function at one size, compiled at most once.

    An evaluator lasts for one operation, such as a solve or a path. Functions themselves cache
    nothing, so a changed Parameter or captured array is always seen, and threads share no state.
    """

    def __init__(
        self, function: Function, size: int, compiled: Callable[[], ConeProgram] | None = None
    ) -> None:
        function.check_size(size)
        self.function, self.size = function, size
        self.traits = function.traits()
        self._compiled = compiled or (lambda: function.program(size))

    @cached_property
    def program(self) -> ConeProgram:
        return self._compiled()

    @cached_property
    def conjugate(self) -> Evaluator:
        conjugate = self.function.conjugate()
        shared = self.conjugate_program if conjugate.derived_from is self.function else None
        return Evaluator(conjugate, self.size, shared)

    def conjugate_program(self) -> ConeProgram:
        """The conjugate as derived from the model, ignoring any closed form."""
        self.require_proper()
        return self.program.conjugate()

    @cached_property
    def empty(self) -> bool:
        """Whether no point at all has a finite value."""
        known = self.traits.finite or self.traits.nearest is not None
        return not known and is_empty(self.program)

    def require_proper(self) -> None:
        if self.empty:
            raise InputError(
                f"{self.function} describes an empty set: no vector of length {self.size} "
                "satisfies its constraints. Loosen or remove one of them."
            )

    def value(self, x: Array) -> float:
        """f(x). A value from a solver is returned only if its error bound is small."""
        known = self.exact_value(x)
        if known is not None and (known < np.inf or self.traits.value is None):
            return known
        margin = MEMBERSHIP * np.abs(x).max()
        closed = self.settle_closed(x[None])
        if closed is not None:
            return float(closed[1][0]) if np.abs(closed[0] - x).max() <= margin else np.inf
        if self.program.flat:
            return self.program.d + 0.0 if self.within(x, margin) else np.inf
        return self._solved_value(x, margin)

    def within(self, x: Array, distance: float) -> bool:
        """Whether ``x`` is no further than ``distance`` from the domain."""
        if self.traits.finite:
            return True
        if self.traits.nearest is not None:
            return bool(np.abs(self.traits.nearest(x) - x).max() <= distance)
        known = self.exact_value(x)
        if known is not None and known < np.inf:
            return True
        if self._beyond(x, distance):
            return False
        if _distance(self.program.feasibility(), x, distance).value <= 1.01 * distance + 1e-11:
            return True
        raise SolverError(
            f"Could not decide whether the point lies in the domain of {self.function}. "
            "Rescale the problem to order one."
        )

    def prox(self, z: Array, metric: Any = 1.0) -> Array:
        """The prox in a metric that is a positive number or a positive definite matrix."""
        traits, scalar = self.traits, np.ndim(metric) == 0
        if traits.prox is not None and scalar:
            return np.array(traits.prox(z, 1 / metric))
        if self.proximable is not None:
            point = MetricProx(metric).solve(self.proximable, z, np.zeros_like(z), 0.0)
            if point is not None:
                return point
        matrix = metric * sp.eye_array(self.size) if scalar else metric
        program = self.program.plus(-(matrix @ z), matrix)
        pull = np.abs(matrix @ z).max() * self._unit(z) or 1e-6 * np.max(metric)

        def within(answer: ConicAnswer, accuracy: float) -> bool:
            x, activity = answer.point[: self.size], np.abs(program.c) @ np.abs(answer.point)
            return answer.within(accuracy * max(activity, pull, x @ (matrix @ x)))

        answer = solve_conic(program, lambda answer: within(answer, 1e-11))
        if not within(answer, 1e-8):
            self.require_proper()
            raise SolverError(
                f"Could not compute the prox of {self.function}. Rescale it to order one, and "
                "loosen any curved constraint that no point meets strictly.",
                answer.point[: self.size],
            )
        return answer.point[: self.size]

    @cached_property
    def proximable(self) -> Proximable | None:
        """The closed forms that a prox in any metric needs, if all are known."""
        value, prox, jacobian = self.traits.value, self.traits.prox, self.traits.jacobian
        return Proximable(value, prox, jacobian) if value and prox and jacobian else None

    def settle(self, points: Array, slopes: Array) -> tuple[Array, Array]:
        """For each row, a point of the domain at or near it, and an upper bound on f there.

        ``slopes`` are guesses at subgradients. They set a scale and are not trusted.
        """
        closed = self.settle_closed(points)
        if closed is not None:
            return closed
        rows, values = zip(*map(self._settle_one, points, slopes), strict=True)
        return np.array(rows), np.array(values)

    def settle_closed(self, points: Array) -> tuple[Array, Array] | None:
        """`settle` by closed forms; None if they are not known."""
        traits = self.traits
        if traits.value is None or not (traits.finite or traits.nearest):
            return None
        near = points if traits.finite or traits.nearest is None else traits.nearest(points)
        return near, np.zeros(len(points)) if traits.indicator else traits.value(near)

    def _settle_one(self, x: Array, slope: Array) -> tuple[Array, float]:
        """Minimize ``f(x + move) + price * |move|``; a high enough price keeps x in place."""
        for near in (x, x * (1 - 1e-11), x * (1 - 1e-9)):  # most domains surround zero
            known = self.exact_value(near)
            if known is not None and known < np.inf:
                return near, known
        program, reach = self.program, float(np.linalg.norm(x)) or 1.0
        if not x.any():  # any move away from zero would be large beside the point itself
            answer = solve_conic(program.fixed(x), lambda a: a.within(1e-10 * abs(a.value) + 1e-12))
            if answer.within(np.inf):
                return x, program.d if program.flat else answer.value + answer.error
        price, best = 10 * float(np.linalg.norm(slope)) or 1.0, (x, np.inf)
        for _ in range(1 if program.flat else 3):
            enough = partial(ConicAnswer.within, error=1e-11 * price * reach)
            answer = solve_conic(program.plus_distance(x, price), enough)
            if answer.within(np.inf):
                near, value = answer.point[: self.size], program.objective(answer.point[:-1])
                best = near, value if program.flat else value + answer.error
                if np.linalg.norm(near - x) <= MEMBERSHIP * reach:
                    break
            price *= 1e4
        return best

    def exact_value(self, x: Array) -> float | None:
        """f(x) by arithmetic alone; None if that takes a solver or x may be outside the domain."""
        if self.traits.value is not None:
            return float(self.traits.value(x))
        return None if self.function.compiled else self._direct(x)

    def _solved_value(self, x: Array, margin: float) -> float:
        # A value that cannot be told from zero has no relative error. It is accepted only below
        # a floor that shrinks with the argument, as a fourth power would.
        floor = 1e-9 * min(1.0, self._unit(x)) ** 4
        answers: list[ConicAnswer] = []
        for answer in attempts(self.program.fixed(x)):
            if answer.within(1e-8 * abs(answer.value)):
                return answer.value
            if not answers and not answer.within(floor) and self._beyond(x, margin):
                return np.inf
            answers.append(answer)
        for answer in sorted(answers, key=lambda answer: answer.error):
            size = abs(answer.value)
            if answer.within(max(5e-7 * size, min(1e-7, 2e-5 * size), floor)):
                return answer.value if size > answer.error else 0.0
        raise SolverError(
            f"Could not evaluate {self.function} accurately at this point: the value is extreme in "
            "size, the point is on the edge of the domain, or an inner minimum is unbounded below. "
            "Rescale it to order one, bound the auxiliary variables, or give a closed form."
        )

    def _beyond(self, x: Array, distance: float) -> bool:
        """Whether ``x`` is provably further than ``distance`` from the domain."""
        answer = _distance(self._domain, x, distance)
        if answer.within(np.inf):
            return answer.value - answer.error > distance
        if self.function.derived_from is None:
            self.require_proper()
        return False

    @staticmethod
    def _unit(x: Array) -> float:
        return float(np.abs(x).max()) or 1.0

    @cached_property
    def _domain(self) -> ConeProgram:
        return domain_program(self.program)

    @cached_property
    def _direct(self) -> DirectValue:
        return DirectValue(self.function, self.size)


def _distance(indicator: ConeProgram, x: Array, threshold: float) -> ConicAnswer:
    """The distance from ``x`` to a set, accurately enough to compare it with a threshold."""
    program = indicator.plus_distance(x, 1.0)
    answer = solve_conic(program, lambda a: a.within(abs(a.value - threshold) / 10))
    return answer if answer.within(np.inf) else ConicAnswer(x, x, np.inf, np.inf, np.inf)
