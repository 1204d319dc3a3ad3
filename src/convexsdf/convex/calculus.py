"""Multiples and sums of functions, with the closed forms that survive them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..solvers.program import ConeProgram
from .conjugate import Conjugate
from .declared import common_size
from .elementary import Pieces
from .formula import grouped, number
from .function import Function
from .piecewise import Piecewise
from .set import Set
from .traits import Traits


class Scaled(Function):
    """``x -> weight * f(x / radius)``. Conjugation trades the weight for the radius."""

    def __init__(self, function: Function, weight: float, radius: float) -> None:
        self.function, self.weight, self.radius = function, weight, radius
        self.size, self.compiled = function.size, function.compiled

    def build(self, x: Any) -> Any:
        expression, constraints = self.function.model(x if self.radius == 1 else x / self.radius)
        return self.weight * expression, constraints

    def program(self, size: int) -> ConeProgram:
        return self.function.program(size).scaled(self.weight, self.radius)

    def traits(self) -> Traits:
        return self.function.traits().scaled(self.weight, self.radius)

    def formula(self, x: str = "x") -> str:
        argument = x if self.radius == 1 else f"{grouped(x)} / {number(self.radius)}"
        inner = self.function.formula(argument)
        return inner if self.weight == 1 else f"{number(self.weight)} * {grouped(inner)}"

    def conjugate(self) -> Function:
        return Scaled(self.function.conjugate(), self.weight, self.weight / self.radius)

    def sublevel(self, level: float = 1.0) -> Set:
        return self.function.sublevel(level / self.weight).scaled(self.radius)

    def domain(self) -> Set:
        return self.function.domain().scaled(self.radius)


class Offset(Function):
    """``x -> f(x) + constant``."""

    def __init__(self, function: Function, constant: float) -> None:
        self.function, self.constant = function, constant
        self.size, self.compiled = function.size, function.compiled

    def build(self, x: Any) -> Any:
        expression, constraints = self.function.model(x)
        return expression + self.constant, constraints

    def traits(self) -> Traits:
        inner = self.function.traits()
        value = inner.value
        shifted = value and (lambda x: value(x) + self.constant)
        hidden: dict[str, Any] = dict.fromkeys(
            ("link", "point", "piecewise", "quadratic", "groups")
        )
        return replace(inner, value=shifted, indicator=False, **hidden)

    def formula(self, x: str = "x") -> str:
        return f"{self.function.formula(x)} + {number(self.constant)}".replace("+ -", "- ")

    def conjugate(self) -> Function:
        return Offset(self.function.conjugate(), -self.constant)


class Sum(Function):
    """The sum of several functions of the same argument."""

    def __init__(self, parts: Sequence[Function]) -> None:
        self.parts: list[Function] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, Sum) else [part]
        self.size = common_size((part.size for part in self.parts), "a sum or intersection")

    def build(self, x: Any) -> Any:
        models = [part.model(x) for part in self.parts]
        constraints = [constraint for model in models for constraint in model.constraints]
        return reduce(add, (model.expression for model in models)), constraints

    def formula(self, x: str = "x") -> str:
        return " + ".join(part.formula(x) for part in self.parts)

    def traits(self) -> Traits:
        pieces, others = self._split()
        if pieces is not None and not others:
            return pieces.traits()
        every = [part.traits() for part in self.parts]
        values = [traits.value for traits in every if traits.value is not None]
        limits = [traits for traits in every if not traits.finite]
        combined = Traits(
            value=(lambda x: sum(value(x) for value in values))
            if len(values) == len(every)
            else None,
            nearest=limits[0].nearest if len(limits) == 1 else None,
            gauge=limits[0].gauge if len(limits) == 1 else None,
            room=limits[0].room if len(limits) == 1 else None,
            finite=not limits,
            indicator=all(traits.indicator for traits in every),
        )
        if pieces is None or not pieces.isotropic or len(others) > 1:
            return combined
        # Adding a |x|^2 / 2 + c'x to f only moves the point and shortens the step of f's prox.
        inner = others[0].traits()
        prox, jacobian, ridge, slope = inner.prox, inner.jacobian, pieces.ridge, pieces.low

        def moved(z: Any, step: float) -> tuple[Any, float]:
            return (z - step * slope) / (1 + step * ridge), step / (1 + step * ridge)

        return replace(
            combined,
            prox=prox and (lambda z, step: prox(*moved(z, step))),
            jacobian=jacobian and (lambda z, t, d: jacobian(*moved(z, t), d) / (1 + t * ridge)),
        )

    def conjugate(self) -> Function:
        pieces, others = self._split()
        if pieces is not None and not others:
            return Pieces(pieces).conjugate()
        if pieces is not None and pieces.isotropic and len(others) == 1:
            if pieces.curved:
                return others[0].conjugate().infimal_convolution(Pieces(pieces).conjugate())
            if not np.any(pieces.constant):
                return others[0].conjugate().compose(None, -pieces.low)
        return Conjugate(self)

    def _split(self) -> tuple[Piecewise | None, list[Function]]:
        """The sum of the piecewise parts, and the other parts."""
        found = [(part, part.traits().piecewise) for part in self.parts]
        pieces = [piece for _, piece in found if piece is not None]
        return reduce(add, pieces) if pieces else None, [part for part, p in found if p is None]
