"""The p-norms and their unit balls. Each is the other's conjugate, with the dual exponent."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from ..arrays import Array
from ..inputs import as_number
from .elementary import bounds
from .formula import number
from .function import Function
from .piecewise import Piecewise
from .set import Set
from .traits import Traits, retraction_traits, set_traits


class PNorm(Function):
    """``(sum of |x|^p)^(1/p)`` for ``p >= 1``; ``p = np.inf`` is the largest absolute entry.

    Examples
    --------
    >>> PNorm(2)([3, 4]), PNorm(1).dual_norm()([3, 4])
    (5.0, 4.0)
    """

    def __init__(self, p: float = 2.0) -> None:
        self.p = np.inf if isinstance(p, float) and p == np.inf else as_number(p, "p", low=1)
        self.q = 1.0 if self.p == np.inf else np.inf if self.p == 1 else self.p / (self.p - 1)

    def build(self, x: Any) -> Any:
        return cp.norm(x, self.p) if self.p in (1, 2, np.inf) else cp.pnorm(x, self.p, approx=False)

    def formula(self, x: str = "x") -> str:
        return f"|{x}|_{number(self.p)}"

    def traits(self) -> Traits:
        if self.p == 1:
            return Piecewise(low=-1.0, high=1.0).traits()
        own = Traits(value=lambda x: p_norm(x, self.p), finite=True)
        own = own.with_prox_from(UnitBall(self.q).traits())
        return replace(own, prox=_linf_prox) if self.p == np.inf else own

    def conjugate(self) -> Function:
        return UnitBall(self.q).indicator()

    def sublevel(self, level: float = 1.0) -> Set:
        if level < 0:
            return super().sublevel(level)
        return UnitBall(self.p).scaled(level) if level else bounds(0.0, 0.0)


class UnitBall(Set):
    """``{x : |x|_p <= 1}``."""

    def __init__(self, p: float) -> None:
        self.norm = PNorm(p)

    def build(self, x: Any) -> Any:
        return [x <= 1, x >= -1] if self.norm.p == np.inf else [self.norm.build(x) <= 1]

    def formula(self, x: str = "x") -> str:
        return f"{self.norm.formula(x)} <= 1"

    def support(self) -> Function:
        return PNorm(self.norm.q)

    def traits(self) -> Traits:
        p = self.norm.p
        if p == np.inf:
            return Piecewise(lower=-1.0, upper=1.0).traits()

        def gauge(x: Array) -> Any:
            return p_norm(x, p)

        def shrink(x: Array) -> Array:
            return x / np.maximum(gauge(x), 1.0)[..., None]

        if p == 1:
            return set_traits(_project_l1, jacobian=_l1_jacobian, gauge=gauge)
        if p == 2:
            return set_traits(shrink, jacobian=_l2_jacobian, gauge=gauge)
        return retraction_traits(shrink, gauge=gauge)


def p_norm(x: Array, p: float) -> Any:
    """The p-norm along the last axis."""
    if p == 2:
        return np.sqrt(np.vecdot(x, x))
    size = np.abs(x)
    if p == 1:
        return size.sum(axis=-1)
    top = size.max(axis=-1)
    if p == np.inf:
        return top
    return top * ((size / np.where(top > 0, top, 1.0)[..., None]) ** p).sum(axis=-1) ** (1 / p)


def simplex_level(x: Array, total: float) -> Array:
    """The number t for which the positive parts of ``x - t`` add up to ``total``."""
    levels = np.sort(x)[..., ::-1].cumsum(axis=-1)
    levels -= total
    levels /= np.arange(1.0, x.shape[-1] + 1)
    return levels.max(axis=-1, keepdims=True)


def _linf_prox(z: Array, step: float) -> Array:
    """Cut the largest entries down to one level, removing ``step`` in all."""
    size = np.abs(z)
    return np.copysign(np.minimum(size, np.maximum(simplex_level(size, step), 0.0)), z)


def _project_l1(z: Array) -> Array:
    return z - _linf_prox(z, 1.0)


def _l1_jacobian(z: Array, directions: Array) -> Array:
    if np.abs(z).sum() <= 1:
        return directions
    signs = np.sign(_project_l1(z))
    return np.abs(signs)[:, None] * directions - np.outer(
        signs, signs @ directions / (signs @ signs)
    )


def _l2_jacobian(z: Array, directions: Array) -> Array:
    squared = z @ z
    if squared <= 1:
        return directions
    return (directions - np.outer(z, z @ directions / squared)) / np.sqrt(squared)
