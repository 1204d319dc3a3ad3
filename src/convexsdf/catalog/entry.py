"""What the catalog's entries share."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Array
from ..convex.conjugate import Conjugate
from ..convex.declared import AbstractDeclared
from ..convex.formula import number
from ..convex.function import Function
from ..convex.traits import set_traits
from ..errors import InputError
from ..inputs import as_array


class AbstractEntry(AbstractDeclared):
    """A catalog entry, whose ``repr`` is the call that makes it."""

    def __repr__(self) -> str:
        params = self.get_params(deep=False).items()
        shown = [f"{name}={_short(value)}" for name, value in params if value is not None]
        return f"{type(self).__name__}({', '.join(shown)})"


def sublinear_conjugate(function: Function, gauge: Any = None) -> Function:
    """The conjugate of a positively homogeneous function with a prox.

    It is the indicator of a set, and by Moreau's identity the projection is ``z - prox(z)``.
    """
    traits = function.traits()
    prox, jacobian = traits.prox, traits.jacobian
    assert prox is not None
    known = set_traits(
        lambda points: np.apply_along_axis(lambda z: z - prox(z, 1.0), -1, points),
        jacobian=jacobian and (lambda z, directions: directions - jacobian(z, 1.0, directions)),
        gauge=gauge,
    )
    return Conjugate(function, known)


def as_entries(values: Any, name: str, *, infinite: bool = False) -> Array:
    """A number that stands for every entry, or a vector."""
    array = as_array(values, name, infinite=infinite)
    if array.ndim > 1 or array.size == 0:
        raise InputError(f"{name} must be a number or a vector, but has shape {array.shape}.")
    return array


def as_weights(weights: Any, *, infinite: bool = False, name: str = "weights") -> Array:
    """Non-negative weights; None is one for every entry."""
    array = as_entries(1.0 if weights is None else weights, name, infinite=infinite)
    if array.min() < 0:
        raise InputError(f"{name} must not be negative: a negative weight is not convex.")
    return array


def _short(value: Any) -> str:
    numeric = isinstance(value, np.ndarray) and value.dtype.kind in "fi"
    return number(value) if numeric else repr(value)
