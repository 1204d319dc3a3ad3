"""The options of a smart SDF, checked once and shared by all its windows and resamples."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..catalog.sets import Point
from ..catalog.sets.balls import as_norm
from ..convex.function import Function
from ..convex.norms import PNorm
from ..convex.set import Region, Set
from ..convex.traits import Traits
from ..errors import InputError
from ..inputs import as_number
from ..solvers.program import ConeProgram
from .components import PrincipalComponents
from .dispersions import choose_dispersion


@dataclass(frozen=True)
class Specification:
    """Everything that defines a smart SDF but its data and its bound."""

    norm: Function
    dispersion: Function
    scaled: bool = False
    nonnegative: bool = True
    whiten: bool = True
    ridge: float = 0.0
    components: PrincipalComponents | None = None

    @classmethod
    def of(
        cls,
        assets: int,
        *,
        norm: Any = "l2",
        dispersion: Any = "variance",
        nonnegative: bool = True,
        whiten: bool = True,
        ridge: float = 0.0,
        components: Any = None,
    ) -> Specification:
        ridge = as_number(ridge, "ridge", low=0)
        if ridge and not whiten:
            raise InputError("ridge shrinks the covariance that whitens. Without whiten, drop it.")
        if not (components is None or isinstance(components, PrincipalComponents)):
            raise InputError(
                f"components must be None or such as cs.PrincipalComponents(factors=1), not "
                f"{components!r}."
            )
        scaled = isinstance(norm, str) and norm.lower() == "scaled_linf"
        size = PNorm(np.inf) if scaled else _checked_norm(norm, assets)
        measure = choose_dispersion(dispersion, 1, nonnegative=nonnegative)
        return cls(size, measure, scaled, bool(nonnegative), bool(whiten), ridge, components)

    def norm_for(self, assets: int) -> Function:
        return np.sqrt(assets) * self.norm if self.scaled else self.norm

    def dispersion_for(self, dates: int) -> Function:
        return (
            self.dispersion if self.nonnegative else choose_dispersion(2, dates, nonnegative=False)
        )

    def compiled_once(self) -> Specification:
        """For many fits: terms declared in CVXPY keep their cone programs between them."""
        norm, dispersion = self.norm, self.dispersion
        if _is_declared(norm):
            norm = _RememberedNorm(norm)
        if _is_declared(dispersion):
            dispersion = _Remembered(dispersion)
        return replace(self, norm=norm, dispersion=dispersion)


class _Remembered(Function):
    """A declared function that is compiled once for each size."""

    def __init__(self, function: Function) -> None:
        self.function, self.size = function, function.size
        self._programs: dict[int, ConeProgram] = {}

    def build(self, x: Any) -> Any:
        return self.function.model(x)

    def program(self, size: int) -> ConeProgram:
        if size not in self._programs:
            self._programs[size] = self.function.program(size)
        return self._programs[size]

    def traits(self) -> Traits:
        return self.function.traits()

    def formula(self, x: str = "x") -> str:
        return self.function.formula(x)


class _RememberedNorm(_Remembered):
    """Its balls are all multiples of one."""

    def __init__(self, norm: Function) -> None:
        super().__init__(norm)
        self._ball = Region(_Remembered(norm.sublevel(1.0).indicator()))

    def sublevel(self, level: float = 1.0) -> Set:
        return self._ball.scaled(level) if level else Point()


def _is_declared(function: Function) -> bool:
    return function.traits().value is None and not isinstance(function, _Remembered)


def _checked_norm(norm: Any, assets: int) -> Function:
    function = as_norm(norm, "'l2', 'l1', 'linf', 'scaled_linf'")
    if not isinstance(function, PNorm):
        probe = np.cos(np.arange(function.size or assets))
        size = function(probe)
        if not (0 < size < np.inf and np.isclose(function(3 * probe), 3 * size, rtol=1e-5, atol=0)):
            raise InputError(
                f"norm must be a norm, but {function} is not finite, positive and proportional to "
                "its argument. Use cp.norm2 in place of cp.sum_squares, for example."
            )
    return function
