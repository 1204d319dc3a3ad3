"""A function of an affine map, kept in its three parts so that routes can see each."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array, in_order
from .conjugate import Conjugate
from .declared import common_size
from .elementary import Pieces
from .formula import grouped, number
from .function import Function
from .maps import LinearMap
from .piecewise import Piecewise
from .traits import Traits


class Composition(Function):
    """``x -> f(A x + b)``. A ``matrix`` of None is the identity; the offset may be a number.

    ``labels`` name the entries of x, if A's columns did, or with no A the offset's entries.
    """

    def __init__(
        self, function: Function, matrix: LinearMap | None, offset: Array, labels: Any = None
    ) -> None:
        self.function, self.matrix, self.offset, self.labels = function, matrix, offset, labels
        self.compiled = function.compiled
        rows = len(offset) if offset.ndim else None
        if matrix is None:
            self.size = common_size([function.size, rows], "a translated function")
            return
        if rows not in (None, matrix.shape[0]):
            raise InputError(f"The matrix has {matrix.shape[0]} rows, but the offset has {rows}.")
        function.check_size(matrix.shape[0])
        self.size = matrix.shape[1]

    def build(self, x: Any) -> Any:
        image = x if self.matrix is None else self.matrix.matrix @ x
        return self.function.model(image + self.offset if self.offset.any() else image)

    def formula(self, x: str = "x") -> str:
        return self.function.formula(affine_formula(self.matrix, self.offset, x))

    def scaled(self, weight: float = 1.0, radius: float = 1.0) -> Function:
        inner = self.function.scaled(weight, radius)
        return Composition(inner, self.matrix, self.offset * radius, self.labels)

    def __add__(self, other: Any) -> Function:
        if isinstance(other, numbers.Real):  # keep the matrix where routes can see it
            return Composition(self.function + other, self.matrix, self.offset, self.labels)
        return super().__add__(other)

    __radd__ = __add__

    def traits(self) -> Traits:
        inner, matrix, offset = self.function.traits(), self.matrix or LinearMap(None), self.offset
        value, prox, jacobian, nearest = inner.value, inner.prox, inner.jacobian, inner.nearest
        bound = 1.0 if matrix.identity else matrix.frame_bound
        if bound is None:
            prox = jacobian = nearest = None

        def image(x: Array) -> Array:
            return matrix.apply(x) + offset

        # When A A' is a multiple of the identity, a move of the image lifts to a move of x
        # (Bauschke and Combettes, Proposition 24.14).
        def lifted(x: Array, target: Array) -> Array:
            return x + matrix.adjoint(target - image(x)) / bound

        def lifted_jacobian(z: Array, step: float, directions: Array) -> Array:
            assert jacobian is not None
            assert bound is not None
            images = matrix.apply(directions.T).T
            change = jacobian(image(z), step * bound, images) - images
            return directions + matrix.adjoint(change.T).T / bound

        def lenient_value(x: Array) -> Any:
            """Forgives the rounding of A x + b, which can be large beside the image itself."""
            assert value is not None
            u = image(x)
            if inner.finite or inner.nearest is None:
                return value(u)
            near = inner.nearest(u)
            size = np.abs(u - offset).max(axis=-1) + np.abs(offset).max()
            return np.where(np.abs(near - u).max(axis=-1) <= 1e-14 * size, value(near), value(u))

        return Traits(
            value=value and lenient_value,
            prox=prox and (lambda z, step: lifted(z, prox(image(z), step * bound))),
            jacobian=jacobian and lifted_jacobian,
            nearest=nearest and (lambda x: lifted(x, nearest(image(x)))),
            finite=inner.finite,
            indicator=inner.indicator,
        )

    def conjugate(self) -> Function:
        if self.matrix is not None:
            return Conjugate(self)
        return self.function.conjugate() + Pieces(Piecewise(low=-self.offset, high=-self.offset))


def compose(function: Function, A: Any, b: Any) -> Function:
    """``x -> function(A x + b)``, merged with any composition that ``function`` already is."""
    matrix = None if A is None else LinearMap.of(A)
    offset = as_array(0.0 if b is None else b, "The offset")
    if offset.ndim > 1:
        raise InputError(f"The offset must be a vector, but has shape {offset.shape}. Flatten it.")
    source = b if A is None else A
    labels = source.axes[-1] if isinstance(source, pd.Series | pd.DataFrame) else None
    composed = Composition(function, matrix, offset, labels)
    if not isinstance(function, Composition):
        return composed
    if A is None and function.labels is not None:
        if labels is not None:
            offset = as_array(in_order(b, "The offset", function.labels), "The offset")
        labels = function.labels
    outer = function.matrix
    if outer is not None:
        offset = outer.apply(offset * np.ones(outer.shape[1]))
        matrix = outer if matrix is None else outer.after(matrix)
    return Composition(function.function, matrix, offset + function.offset, labels)


def affine_formula(A: Any, b: Any, x: str) -> str:
    """``A x + b`` as text."""
    if A is not None:
        shape = A.shape if hasattr(A, "shape") else np.shape(A)
        x = f"<{'x'.join(map(str, (1, *shape)[-2:]))} matrix> @ {grouped(x)}"
    return f"{x} + {number(b)}".replace("+ -", "- ") if np.any(b) else x
