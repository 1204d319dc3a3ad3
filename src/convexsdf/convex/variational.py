"""First-order behaviour at a point: subgradients, normal and tangent cones, derivatives."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_metric, as_number
from .evaluator import MEMBERSHIP, Evaluator
from .formula import number
from .function import Function
from .set import Set


class Subdifferential(Set):
    """``{y : f(x) + f*(y) <= x'y}``, the slopes at which Fenchel-Young is an equality."""

    def __init__(self, function: Function, x: Any) -> None:
        self.function, self.x = function, function.as_point(x)
        self.size, self.level = len(self.x), _finite_value(function, self.x)

    def build(self, y: Any) -> Any:
        expression, constraints = self.function.conjugate().model(y)
        return [expression + self.level <= self.x @ y, *constraints]

    def formula(self, x: str = "x") -> str:
        return f"{x} is a subgradient of {self.function.formula('u')} at u = {number(self.x)}"

    def contains(self, z: Any, *, tol: float = MEMBERSHIP) -> bool:
        """Whether x is the prox of ``x + z``; without a closed form, whether the gap is small."""
        y, tol = self.as_point(z), as_number(tol, "tol", low=0)
        if self.function.traits().prox is not None:
            miss = np.abs(self.function.prox(self.x + y) - self.x).max()
            return bool(miss <= tol * max(1.0, np.abs(y).max()))
        gap = self.level + self.function.conjugate()(y) - self.x @ y
        return bool(gap <= tol * (1 + abs(self.level) + np.abs(self.x) @ np.abs(y)))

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
        reach = 1e-6 * (np.abs(self.x).max() or 1.0)

        def nearest(t: float) -> Array:
            return conjugate.prox(target + pull / t, t * weights)

        rough = nearest(reach / max(1.0, np.abs(target).max()))
        t = reach / max(np.abs(rough).max(), np.abs(target).max(), 1e-6)
        coarse, fine = nearest(2 * t), nearest(t)
        if np.abs(fine - coarse).max() > 1e-2 * reach / t:
            raise InputError(
                f"{self.function} has no subgradient at {number(self.x)}: its slope is infinite "
                "there. Choose a point inside the domain."
            )
        return 2 * fine - coarse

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


def directional_derivative(function: Function, x: Any, direction: Any) -> float:
    """Extrapolate one-sided differences, using the longest step that shorter ones confirm."""
    point, step = function.as_point(x), function.as_point(direction, "The direction")
    if len(step) != len(point):
        raise InputError(f"The direction has length {len(step)}, but the point {len(point)}.")
    level = _finite_value(function, point)
    if not step.any():
        return 0.0
    evaluator = Evaluator(function, len(point))
    exact = evaluator.exact_value(point) is not None
    unit = (np.abs(point).max() or 1.0) / np.abs(step).max()
    estimates: list[tuple[float, float]] = []
    for t in unit * np.array([1e-7, 1e-6, 1e-5, 1e-4] if exact else [1e-5, 1e-4, 1e-3]):
        near, far = (evaluator.value(point + h * step) for h in (t, 2 * t))
        if far == np.inf:
            break
        noise = (1e-14 if exact else 1e-9) * max(abs(level), abs(far)) / t
        estimates.append(((4 * near - far - 3 * level) / (2 * t), noise))
    if not estimates:
        return np.inf
    slopes = [slope for slope, _ in estimates]
    if len(slopes) > 2 and slopes[0] < 1.05 * slopes[1] < 1.05**2 * slopes[2] < -estimates[0][1]:
        return -np.inf
    best, noise = estimates[0]
    for slope, smaller in estimates[1:]:
        if abs(slope - best) > noise:
            break
        best, noise = slope, smaller
    return float(best)


def _finite_value(function: Function, x: Array) -> float:
    value = function(x)
    if value == np.inf:
        raise InputError(
            f"{number(x)} is outside the domain of {function}, so there are no subgradients, "
            "normals or derivatives there. Project the point on the domain first."
        )
    return value
