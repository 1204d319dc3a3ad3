"""Norm balls, and the points near a set."""

from __future__ import annotations

import numbers
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from ...arrays import Array
from ...convex.conjugate import Conjugate
from ...convex.elementary import SetAlias, bounds
from ...convex.formula import grouped, number
from ...convex.function import Function
from ...convex.norms import PNorm, p_norm
from ...convex.set import Set
from ...convex.traits import Traits, retraction_traits, rowwise, set_traits
from ...errors import InputError
from ...inputs import as_number
from ..entry import AbstractEntry, as_weights
from ..penalties.separable import Lasso, Ridge

_EXPONENTS = {"l1": 1.0, "l2": 2.0, "linf": np.inf}


def as_norm(norm: Any, choices: str = "'l2', 'l1', 'linf'") -> Function:
    """The function that a ``norm`` option stands for."""
    if isinstance(norm, Function):
        return norm
    if isinstance(norm, str) and norm.lower() in _EXPONENTS:
        return PNorm(_EXPONENTS[norm.lower()])
    if isinstance(norm, numbers.Real):
        return PNorm(float(norm))
    if callable(norm):
        return Function(norm)
    raise InputError(f"norm must be {choices}, an exponent or a Function, not {norm!r}.")


class Ball(AbstractEntry, SetAlias):
    """``norm(weights * (x - center)) <= radius``.

    Parameters
    ----------
    radius : float
    norm : {"l2", "l1", "linf"}, an exponent, or any norm as a Function
        For a mixed ball, pass `MixedNorm` or a sum of norms.
    weights : vector of positive numbers, optional
    center : vector, optional

    Examples
    --------
    >>> Ball(2.0, "l1").project([3, 2])
    array([1.5, 0.5])
    >>> Ball(2.0, "l1").support()([3, 2])
    6.0
    """

    def __init__(
        self, radius: float = 1.0, norm: Any = "l2", *, weights: Any = None, center: Any = None
    ) -> None:
        self.radius, self.norm = as_number(radius, "radius", low=0), as_norm(norm)
        self._weights = None if weights is None else as_weights(weights)
        self._center = center
        if self._weights is None:
            ball = self.norm.sublevel(self.radius)
        elif self._weights.ndim == 0 or self._weights.min() == 0:
            raise InputError("A ball's weights must be a vector of positive numbers.")
        elif isinstance(self.norm, PNorm) and self.radius:
            ball = _WeightedBall(self.norm, self._weights / self.radius)
        else:
            ball = self.norm.compose(sp.diags_array(self._weights)).sublevel(self.radius)
        super().__init__(ball if center is None else ball + center)

    def formula(self, x: str = "x") -> str:
        x = x if self._center is None else f"{x} - {number(self._center)}"
        x = x if self._weights is None else f"{number(self._weights)} * {grouped(x)}"
        return f"{self.norm.formula(x)} <= {number(self.radius)}"


class _WeightedBall(Set):
    """``|weights * x|_p <= 1``."""

    def __init__(self, norm: PNorm, weights: Array) -> None:
        self.norm, self.weights, self.size = norm, weights, len(weights)

    def build(self, x: Any) -> Any:
        return [self.norm.build(cp.multiply(self.weights, x)) <= 1]

    def traits(self) -> Traits:
        p, weights = self.norm.p, self.weights

        def gauge(x: Array) -> Any:
            return p_norm(weights * x, p)

        if p == np.inf:
            return bounds(-1 / weights, 1 / weights).traits()
        if p in (1, 2):
            level = Lasso(weights).sublevel(1.0) if p == 1 else Ridge(weights**2).sublevel(0.5)
            return replace(level.traits(), gauge=gauge)
        return retraction_traits(lambda x: x / np.maximum(gauge(x), 1.0)[..., None], gauge=gauge)

    def support(self) -> Function:
        value = Traits(value=lambda y: p_norm(y / self.weights, self.norm.q), finite=True)
        return Conjugate(self.indicator(), value)


class Neighbourhood(AbstractEntry, Set):
    """The points within a Euclidean ``distance`` of a set, such as a `Ball` of any norm.

    Examples
    --------
    >>> Neighbourhood(Ball(1.0, "linf"), 0.5).support()([3, 4])
    9.5
    """

    def __init__(self, core: Set, distance: float) -> None:
        if not isinstance(core, Set):
            raise InputError(f"Neighbourhood takes a Set, not {type(core).__name__}.")
        self.core, self.size = core, core.size
        self.margin = as_number(distance, "distance", low=0)

    def build(self, x: Any) -> Any:
        return (self.core + Ball(self.margin)).model(x).constraints

    def formula(self, x: str = "x") -> str:
        return f"distance({x}, {self.core}) <= {number(self.margin)}"

    def traits(self) -> Traits:
        inner = self.core.traits().prox
        if inner is None:
            return Traits(indicator=True)

        def project(z: Array) -> Array:
            near = inner(z, 1.0)
            length = np.linalg.norm(z - near)
            return z if length <= self.margin else near + (z - near) * (self.margin / length)

        return set_traits(rowwise(project))

    def support(self) -> Function:
        return self.core.support() + self.margin * PNorm(2)
