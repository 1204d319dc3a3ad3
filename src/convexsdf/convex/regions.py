"""Sets that come from a function: its sublevel sets and its domain."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.optimize import brentq

from ..arrays import Array
from ..errors import InputError
from ..solvers.domain import domain_program
from ..solvers.program import ConeProgram
from .conjugate import AbstractCompiled
from .elementary import bounds
from .formula import number
from .function import Function
from .set import Region, Set
from .traits import Traits, retraction_traits, rowwise, set_traits


class Sublevel(Set):
    """``{x : f(x) <= level}``."""

    def __init__(self, function: Function, level: float) -> None:
        self.function, self.level, self.size = function, level, function.size

    def build(self, x: Any) -> Any:
        expression, constraints = self.function.model(x)
        return [expression <= self.level, *constraints]

    def formula(self, x: str = "x") -> str:
        return f"{self.function.formula(x)} <= {number(self.level)}"

    def traits(self) -> Traits:
        inner = self.function.traits()
        if self._is_domain:
            return inner
        if inner.finite and inner.value is not None and inner.prox is not None:
            return set_traits(rowwise(self._project_by_prox))
        return Traits(indicator=True)

    def _project_by_prox(self, z: Array) -> Array:
        """The projection is the prox whose step brings the function down to the level."""
        traits = self.function.traits()
        value, prox = traits.value, traits.prox
        assert value is not None
        assert prox is not None

        def excess(log_step: float) -> float:
            return float(value(prox(z, np.exp(log_step)))) - self.level

        if value(z) <= self.level or excess(-100.0) <= 0:
            return z
        high = next((high for high in range(-20, 101, 10) if excess(high) <= 0), None)
        if high is None:
            raise InputError(f"{self} is an empty set, or has no interior. Raise the level.")
        return prox(z, np.exp(brentq(excess, -100.0, high, xtol=1e-15, maxiter=500)))

    def support(self) -> Function:
        return self.function.conjugate() if self._is_domain else super().support()

    @property
    def _is_domain(self) -> bool:
        return self.level >= 0 and self.function.traits().indicator


class _DomainIndicator(AbstractCompiled):
    def __init__(self, function: Function) -> None:
        self.function, self.size = function, function.size

    def program(self, size: int) -> ConeProgram:
        return domain_program(self.function.program(size))

    def traits(self) -> Traits:
        nearest = self.function.traits().nearest
        return retraction_traits(nearest) if nearest else Traits(indicator=True)

    def formula(self, x: str = "x") -> str:
        return f"indicator({self.function.formula(x)} < inf)"


def domain_of(function: Function) -> Set:
    """The closure of a function's domain, in closed form where its traits give one."""
    traits = function.traits()
    if traits.indicator:
        return Region(function)
    if traits.finite:
        return bounds(-np.inf, np.inf)
    if traits.piecewise is not None:
        return bounds(traits.piecewise.lower, traits.piecewise.upper)
    return Region(_DomainIndicator(function), lambda x: f"{function.formula(x)} < inf")
