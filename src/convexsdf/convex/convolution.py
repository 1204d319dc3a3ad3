"""Functions defined by minimizing over an inner variable."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from ..arrays import Array
from .conjugate import Conjugate
from .declared import common_size
from .elementary import Alias
from .formula import grouped
from .function import Function
from .norms import PNorm
from .piecewise import Piecewise
from .set import Set
from .traits import Traits, rowwise


class InfimalConvolution(Function):
    """``x -> min over u of left(u) + right(x - u)``, whose conjugate is a sum."""

    def __init__(self, left: Function, right: Function) -> None:
        self.left, self.right = left, right
        self.size = common_size([left.size, right.size], "an infimal convolution or Minkowski sum")

    def build(self, x: Any) -> Any:
        u = cp.Variable(x.size)
        left, right = self.left.model(u), self.right.model(x - u)
        return left.expression + right.expression, left.constraints + right.constraints

    def formula(self, x: str = "x") -> str:
        u = "u" * (1 + x.count("u"))
        return f"min({self.left.formula(u)} + {self.right.formula(f'{x} - {u}')} over {u})"

    def conjugate(self) -> Function:
        return self.left.conjugate() + self.right.conjugate()

    def traits(self) -> Traits:
        left, right = self.left.traits(), self.right.traits()
        boxes = [t.piecewise for t in (left, right) if t.indicator and t.piecewise is not None]
        if len(boxes) == 2:
            lower, upper = boxes[0].lower + boxes[1].lower, boxes[0].upper + boxes[1].upper
            return Piecewise(lower=lower, upper=upper).traits()
        known = Traits(
            finite=left.finite or right.finite, indicator=left.indicator and right.indicator
        )
        for inner, other in ((left, right), (right, left)):
            quadratic = other.piecewise
            if (
                quadratic
                and quadratic.isotropic
                and quadratic.curved
                and inner.value
                and inner.prox
            ):
                return _envelope(inner, other, known)
        return known


def _envelope(inner: Traits, quadratic: Traits, known: Traits) -> Traits:
    """The Moreau envelope's closed forms: the inner variable is a prox."""
    value, prox, jacobian, pieces = inner.value, inner.prox, inner.jacobian, quadratic.piecewise
    rest = quadratic.value
    assert value and prox and pieces and rest  # noqa: PT018
    width, shift = 1 / pieces.ridge, pieces.low / pieces.ridge

    def envelope_value(x: Array) -> float:
        u = prox(x + shift, width)
        return (0.0 if inner.indicator else value(u)) + rest(x - u)

    def envelope_prox(z: Array, step: float) -> Array:
        return z + step / (step + width) * (prox(z + shift, step + width) - z - shift)

    return replace(
        known,
        value=rowwise(envelope_value),
        prox=envelope_prox,
        jacobian=jacobian
        and (lambda z, t, d: d + t / (t + width) * (jacobian(z + shift, t + width, d) - d)),
    )


class Distance(Alias):
    """The Euclidean distance to a set."""

    def __init__(self, members: Set) -> None:
        super().__init__(InfimalConvolution(members.indicator(), PNorm(2)))
        self.members = members

    def formula(self, x: str = "x") -> str:
        return f"distance({x}, {self.members})"

    def traits(self) -> Traits:
        project = self.members.traits().prox
        if project is None:
            return Traits(finite=True)

        def prox(z: Array, step: float) -> Array:
            move = project(z, 1.0) - z
            return z + move * (step / max(step, float(np.linalg.norm(move))))

        value = rowwise(lambda x: np.linalg.norm(project(x, 1.0) - x))
        return Traits(value=value, prox=prox, finite=True)


class Perspective(Alias):
    """``(x, t) -> t f(x / t)``, closed at ``t = 0``: the support of ``f*(y) + s <= 0``."""

    def __init__(self, function: Function) -> None:
        conjugate = function.conjugate()

        def below(v: Any) -> list[Any]:
            expression, constraints = conjugate.model(v[:-1])
            return [expression + v[-1] <= 0, *constraints]

        size = function.size and function.size + 1
        super().__init__(Conjugate(Set(below, name="the epigraph's polar", size=size).indicator()))
        self.function = function

    def formula(self, x: str = "x") -> str:
        x = grouped(x)
        return f"{x}[-1] * {grouped(self.function.formula(f'{x}[:-1] / {x}[-1]'))}"

    def __call__(self, x: Any) -> float:
        point = self.as_point(x)
        t = float(point[-1])
        return t * self.function(point[:-1] / t) if t > 0 else super().__call__(point)
