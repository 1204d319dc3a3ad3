"""The dispersion that a set of options stands for, with or without the bound ``M >= 0``."""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np

from ..arrays import Array
from ..catalog.dispersions import CressieRead, as_dispersion, dispersion_name
from ..convex.elementary import Pieces, bounds
from ..convex.function import Function
from ..convex.piecewise import Piecewise
from ..convex.set import Set
from ..convex.traits import Traits
from ..errors import InputError


class SignedVariance(CressieRead):
    """The mean of ``(x - 1)^2 / 2``, for x of either sign. Its link is ``1 + y``.

    Examples
    --------
    >>> SignedVariance(np.array([0.5, 0.5]))([-1, 3])
    2.0
    """

    probabilities: Array

    def __init__(self, probabilities: Array) -> None:
        super().__init__(2, probabilities=probabilities)

    def build(self, x: Any) -> Any:
        return super().build(x)[0]

    def formula(self, x: str = "x") -> str:
        return f"mean(({x} - 1)^2 / 2)"

    def traits(self) -> Traits:
        return Traits(value=lambda x: self.mean(self.phi(x)), finite=True)

    def domain(self) -> Set:
        return bounds(-np.inf, np.inf)

    def conjugate(self) -> Function:
        return Pieces(Piecewise(ridge=1 / self.probabilities, low=1.0, high=1.0))

    def phi(self, x: Array) -> Array:
        return (x - 1) ** 2 / 2

    def conjugate_parts(self, y: Array) -> tuple[Array, Array, Array]:
        return y * (1 + y / 2), 1 + y, np.ones_like(y)

    def __repr__(self) -> str:
        return "SignedVariance()"


def choose_dispersion(
    dispersion: Any, states: int, *, nonnegative: bool = True, probabilities: Array | None = None
) -> Function:
    """The dispersion of an SDF over some states, which are equally likely by default."""
    chosen = as_dispersion(dispersion)
    if not nonnegative:
        if not (isinstance(chosen, CressieRead) and chosen.gamma == 2):
            raise InputError(
                "Only variance is defined for an SDF that may be negative. Use "
                "dispersion='variance', or leave nonnegative=True."
            )
        return SignedVariance(
            np.full(states, 1 / states) if probabilities is None else probabilities
        )
    if isinstance(chosen, CressieRead) and chosen.probabilities is not None:
        raise InputError(
            "The dispersion must use the same probabilities as the prices. Give it none, and pass "
            "probabilities= to minimum_dispersion."
        )
    if probabilities is None or (isinstance(dispersion, Function) and chosen is not dispersion):
        return chosen
    if isinstance(chosen, CressieRead):
        return CressieRead(chosen.gamma, probabilities=probabilities)
    return Function(lambda x: (cp.sum(cp.multiply(probabilities, dispersion(x))), [x >= 0]))


def describe_dispersion(dispersion: Function) -> str:
    """What a summary calls a dispersion."""
    signed = isinstance(dispersion, SignedVariance)
    return "variance, with M of either sign" if signed else dispersion_name(dispersion)
