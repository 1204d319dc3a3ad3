"""One family of closed forms behind the lasso, ridge, elastic net, boxes and linear terms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from ..arrays import Array
from .formula import number, power
from .traits import Traits, unmoved


@dataclass(frozen=True)
class Piecewise:
    """``sum of ridge x^2 / 2 + max(low x, high x) + constant`` on ``lower <= x <= upper``.

    Each field is a number or a vector; only the bounds may be infinite. The family is closed under
    sums and scaling, so ``Lasso() + NonNegative()`` keeps its prox and its fast route.
    """

    ridge: Any = 0.0
    low: Any = 0.0
    high: Any = 0.0
    lower: Any = -np.inf
    upper: Any = np.inf
    constant: Any = 0.0

    @classmethod
    def kinked(cls, low: Any, high: Any) -> Piecewise:
        """``max(low x, high x)``, where an infinite slope forbids that sign of x."""
        floor, ceiling = np.isinf(low), np.isinf(high)
        if not (_any(floor) or _any(ceiling)):
            return cls(low=low, high=high)
        return cls(
            low=np.where(floor, np.where(ceiling, 0.0, high), low),
            high=np.where(ceiling, np.where(floor, 0.0, low), high),
            lower=np.where(floor, 0.0, -np.inf),
            upper=np.where(ceiling, 0.0, np.inf),
        )

    @property
    def size(self) -> int | None:
        fields = self.ridge, self.low, self.high, self.lower, self.upper, self.constant
        shape = np.broadcast(*fields).shape
        return shape[0] if shape else None

    @cached_property
    def bounded(self) -> bool:
        """Whether any bound is finite."""
        return _any(self.lower != -np.inf) or _any(self.upper != np.inf)

    @cached_property
    def smooth(self) -> bool:
        """Whether there is no kink at zero."""
        return not _any(self.low != self.high)

    @cached_property
    def curved(self) -> bool:
        return _any(self.ridge)

    @cached_property
    def sloped(self) -> bool:
        return _any(self.low) or _any(self.high)

    @property
    def isotropic(self) -> bool:
        """Whether this is a linear function plus a multiple of the squared norm."""
        return self.smooth and not self.bounded and np.ndim(self.ridge) == 0

    def __add__(self, other: Piecewise) -> Piecewise:
        return Piecewise(
            self.ridge + other.ridge,
            self.low + other.low,
            self.high + other.high,
            np.maximum(self.lower, other.lower),
            np.minimum(self.upper, other.upper),
            self.constant + other.constant,
        )

    def scaled(self, weight: float, radius: float) -> Piecewise:
        """``x -> weight * f(x / radius)``."""
        slope = weight / radius
        bounds = self.lower * radius, self.upper * radius
        rates = self.ridge * slope / radius, self.low * slope, self.high * slope
        return Piecewise(*rates, *bounds, self.constant * weight)

    def conjugate(self) -> Piecewise | None:
        """The conjugate, if it is in the family too."""
        if not self.curved and not self.sloped:
            return replace(Piecewise.kinked(self.lower, self.upper), constant=-self.constant)
        if not self.curved and not self.bounded:
            return Piecewise(lower=self.low, upper=self.high, constant=-self.constant)
        if self.smooth and not self.bounded and np.all(self.ridge):
            slope = -self.low / self.ridge
            level = self.ridge * slope**2 / 2 - self.constant
            return Piecewise(1 / self.ridge, slope, slope, constant=level)
        return None

    def model(self, x: Any) -> tuple[Any, list[Any]]:
        """The CVXPY expression and constraints."""
        ones = np.ones(x.size)
        expression = cp.Constant(np.sum(self.constant * ones))
        if self.curved:
            expression += cp.sum_squares(cp.multiply(np.sqrt(self.ridge / 2) * ones, x))
        if self.sloped:
            expression += ((self.high + self.low) / 2 * ones) @ x
            if not self.smooth:
                expression += ((self.high - self.low) / 2 * ones) @ cp.abs(x)
        lower, upper = self.lower * ones, self.upper * ones
        fixed = lower == upper
        floors, ceilings = np.isfinite(lower) & ~fixed, np.isfinite(upper) & ~fixed
        constraints = [x[fixed] - lower[fixed] == 0] if fixed.any() else []
        constraints += [x[floors] >= lower[floors]] if floors.any() else []
        constraints += [x[ceilings] <= upper[ceilings]] if ceilings.any() else []
        return expression, constraints

    def condition(self, x: str) -> str:
        """The bounds, as text."""
        if np.array_equal(self.lower, self.upper):
            return f"{x} = {number(self.lower)}"
        left = f"{number(self.lower)} <= " if np.isfinite(self.lower).any() else ""
        right = f" <= {number(self.upper)}" if np.isfinite(self.upper).any() else ""
        return f"{left}{x}{right}" if self.bounded else f"any {x}"

    def formula(self, x: str) -> str:
        parts = []
        if self.sloped and self.smooth:
            parts.append(f"sum({number(self.low)} * {x})")
        elif self.sloped and np.array_equal(-self.low, self.high):
            parts.append(f"|{'' if np.all(self.high == 1) else number(self.high) + ' * '}{x}|_1")
        elif self.sloped:
            parts.append(f"sum(max({number(self.low)} * {x}, {number(self.high)} * {x}))")
        if self.curved:
            factor = "" if np.all(self.ridge == 1) else f"{number(self.ridge)} * "
            parts.append(f"sum({factor}{power(x, 2)}) / 2")
        parts += [f"sum({number(self.constant)})"] if np.any(self.constant) else []
        parts += [f"indicator({self.condition(x)})"] if self.bounded else []
        return " + ".join(parts) or "0"

    def traits(self) -> Traits:
        if _any(self.lower > self.upper):
            return Traits()  # empty: the conic route reports it
        flat = not (self.curved or self.sloped or _any(self.constant))
        around_zero = self.bounded and not (_any(self.lower > 0) or _any(self.upper < 0))
        return Traits(
            value=self._value,
            prox=self._prox,
            jacobian=self._jacobian,
            nearest=self._clip,
            gauge=self._gauge if around_zero else None,
            room=(lambda x: ((x > self.lower) & (x < self.upper)) * 1.0) if self.bounded else None,
            link=self._link if self.smooth and self.curved and not self.bounded else None,
            finite=not self.bounded,
            indicator=flat,
            point=np.asarray(self.lower) if flat and not _any(self.lower != self.upper) else None,
            piecewise=self,
        )

    def conjugate_traits(self) -> Traits:
        """The closed forms of the conjugate, whether or not it is in the family."""
        straight = np.equal(self.ridge, 0)
        domain = Piecewise(
            lower=np.where(straight & np.isinf(self.lower), self.low, -np.inf),
            upper=np.where(straight & np.isinf(self.upper), self.high, np.inf),
        )

        def maximizer(y: Array) -> Array:
            excess = y - np.clip(y, self.low, self.high)
            with np.errstate(divide="ignore", invalid="ignore"):
                return self._clip(np.where(excess == 0, 0.0, excess / self.ridge))

        def value(y: Array) -> Any:
            inside = domain._clip(y)
            x = maximizer(inside)
            return np.where(unmoved(y, inside), (x * inside).sum(axis=-1) - self._sum(x), np.inf)

        def link(y: Array) -> tuple[Any, Array, Array]:
            free = (y - self.low) / self.ridge
            x = self._clip(free)
            return np.vecdot(x, y) - self._sum(x), x, (x == free) / self.ridge

        smooth = self.smooth and not straight.any()
        known = domain.traits()
        return Traits(
            value=value,
            nearest=known.nearest,
            gauge=known.gauge,
            link=link if smooth else None,
            finite=known.finite,
        )

    def _clip(self, x: Array) -> Array:
        return np.minimum(np.maximum(x, self.lower), self.upper) if self.bounded else x

    def _sum(self, x: Array) -> Any:
        entries = np.maximum(self.low * x, self.high * x) + self.constant
        return (entries + self.ridge / 2 * x * x if self.curved else entries).sum(axis=-1)

    def _value(self, x: Array) -> Any:
        total = self._sum(x)
        return np.where(unmoved(x, self._clip(x)), total, np.inf) if self.bounded else total

    def _link(self, x: Array) -> tuple[Any, Array, Array]:
        return self._sum(x), self.ridge * x + self.low, self.ridge * np.ones_like(x)

    def _unbounded_prox(self, z: Array, step: Any) -> Array:
        shrunk = z - np.minimum(np.maximum(z, step * self.low), step * self.high)
        return shrunk / (1 + step * self.ridge) if self.curved else shrunk

    def _prox(self, z: Array, step: Any) -> Array:
        return self._clip(self._unbounded_prox(z, step))

    def _jacobian(self, z: Array, step: float, directions: Array) -> Array:
        x = self._unbounded_prox(z, step)
        moving = (x > self.lower) & (x < self.upper) & ((x != 0) | np.equal(self.low, self.high))
        return (moving / (1 + step * self.ridge))[:, None] * directions

    def _gauge(self, x: Array) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.abs(x / np.where(x > 0, self.upper, self.lower))
        return np.where(x == 0, 0.0, ratios).max(axis=-1)


def _any(entries: Any) -> bool:
    """``np.any`` at a tenth of its overhead, which is what small fits spend their time on."""
    return bool(np.count_nonzero(entries) if isinstance(entries, np.ndarray) else entries)
