"""First-order behaviour at a point: subgradients, and normal and tangent cones."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_metric, as_number
from .derivative import finite_value
from .evaluator import MEMBERSHIP, Evaluator
from .formula import number
from .function import Function
from .set import Set


class Subdifferential(Set):
    """``{y : f(x) + f*(y) <= x'y}``, the slopes at which Fenchel-Young is an equality."""

    def __init__(self, function: Function, x: Any) -> None:
        self.function, self.x = function, function.as_point(x)
        self.size, self.level = len(self.x), finite_value(function, self.x)

    def build(self, y: Any) -> Any:
        expression, constraints = self.function.conjugate().model(y)
        return [expression + self.level <= self.x @ y, *constraints]

    def formula(self, x: str = "x") -> str:
        return f"{x} is a subgradient of {self.function.formula('u')} at u = {number(self.x)}"

    def contains(self, z: Any, *, tol: float = MEMBERSHIP) -> bool:
        """Whether x is the prox of ``x + z``; without a closed form, to about six digits."""
        y, tol = self.as_point(z), as_number(tol, "tol", low=0)
        if self.function.traits().prox is None:
            gap = self.level + self.function.conjugate()(y) - self.x @ y
            if not gap <= tol * (1 + abs(self.level) + np.abs(self.x) @ np.abs(y)):
                return False
            tol = max(tol, 1e-6)  # the gap alone grows only with the square of an error
        miss = np.abs(self.function.prox(self.x + y) - self.x).max()
        return bool(miss <= tol * max(1.0, np.abs(y).max()))

    def project(self, z: Any, *, metric: Any = None) -> Array:
        """The nearest subgradient, to about six digits.

        The defining inequality has no interior, which defeats solvers. Its minimizers are the
        limit, as t falls, of those of ``f*(y) - x'y + t |y - z|^2 / 2``: a prox of the conjugate.
        A kink within about ``1e-6 |x|`` of x is treated as if it were at x.
        """
        target = self.as_point(z)
        weights = as_metric(metric, len(target))
        weights = weights / np.max(weights)
        pull = self.x / weights if np.ndim(weights) == 0 else np.linalg.solve(weights, self.x)
        conjugate = Evaluator(self.function, len(target)).conjugate

        def nearest(t: float) -> Array:
            """A subgradient at a point about ``t |y|`` away from x."""
            return conjugate.prox(target + pull / t, t * weights)

        for share in (1e-6, 1e-10) if conjugate.traits.prox else (1e-6,):
            distance = share * (np.abs(self.x).max() or 1.0)
            guess = nearest(distance / max(1.0, np.abs(target).max()))
            length = max(np.abs(guess).max(), np.abs(target).max(), 1e-6)
            coarse, fine = nearest(2 * distance / length), nearest(distance / length)
            if np.abs(fine - coarse).max() <= 1e-2 * length:  # they have a limit
                return 2 * fine - coarse
        raise InputError(
            f"{self.function} has no subgradient at {number(self.x)} that can be resolved: its "
            "slope is infinite there, or changes abruptly right beside it. Choose a point inside "
            "the domain, with entries of similar size."
        )

    def support(self) -> Function:
        """The directional derivative, as a function of the direction."""
        return _Derivative(self)


class _Derivative(Function):
    def __init__(self, subgradients: Subdifferential) -> None:
        self.subgradients, self.size = subgradients, subgradients.size

    def build(self, x: Any) -> Any:
        return Set.support(self.subgradients).model(x)

    def formula(self, x: str = "x") -> str:
        return Set.support(self.subgradients).formula(x)

    def conjugate(self) -> Function:
        return self.subgradients.indicator()

    def __call__(self, x: Any) -> float:
        if not self.subgradients.function.traits().indicator:
            return self.subgradients.function.derivative(self.subgradients.x, x)
        normal = self.subgradients.project(x)
        return 0.0 if np.abs(normal).max() <= 1e-5 * np.abs(x).max() else np.inf


class TangentCone(Set):
    """The polar of the normal cone. Every vector is the sum of its projections on the two."""

    def __init__(self, members: Set, x: Any) -> None:
        self.normal = members.normal_cone(x)
        self.size = self.normal.size

    def build(self, x: Any) -> Any:
        return self.normal.polar().model(x).constraints

    def formula(self, x: str = "x") -> str:
        return f"{x} @ n <= 0 whenever {self.normal.formula('n')}"

    def support(self) -> Function:
        return self.normal.indicator()

    def polar(self) -> Set:
        return self.normal

    def project(self, z: Any, *, metric: Any = None) -> Array:
        target = self.as_point(z)
        Q = as_metric(metric, len(target))
        inverse = np.linalg.inv(Q) if np.ndim(Q) else 1 / Q
        return target - np.dot(inverse, self.normal.project(np.dot(Q, target), metric=inverse))

    def contains(self, z: Any, *, tol: float = MEMBERSHIP) -> bool:
        """Whether the normal part of ``z`` vanishes; it is known to five digits at best."""
        target = self.as_point(z)
        return bool(np.abs(self.normal.project(target)).max() <= max(tol, 1e-5) * np.abs(z).max())
