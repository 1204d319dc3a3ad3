"""`Set`: a convex set, written once as CVXPY constraints."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_number
from .declared import AbstractDeclared
from .describe import describe_set, source_name
from .evaluator import MEMBERSHIP, Evaluator
from .formula import grouped, number
from .function import Function, as_function
from .model import Model
from .traits import Traits, rowwise, set_traits


class Set(AbstractDeclared):
    """A closed convex set of vectors.

    Parameters
    ----------
    constraints : callable
        Takes a CVXPY vector and returns a list of constraints. It may create other variables.
    name : str, optional
        What formulas and error messages call the set.
    size : int, optional
        The length of its vectors, if only one makes sense.
    project, support : optional
        Closed forms, which only save time: ``project(z)`` and a `Function`. Test them with `check`.

    Notes
    -----
    A subclass overrides `build`, and may override `traits`, `support` and `formula`.

    Examples
    --------
    >>> import cvxpy as cp
    >>> budget = Set(lambda x: [x >= 0, cp.sum(x) <= 1])
    >>> [0.2, 0.3] in budget, round(budget.support()([3, -1]), 6)
    (True, 3.0)
    >>> print(budget)
    {x : 0 <= x, sum(x) <= 1}
    """

    name: str | None = None
    #: In ``&`` and ``+``, the set with the higher priority builds the result.
    _priority = 0
    _constraints: Callable[[Any], Any] | None = None
    _project: Callable[[Array], Array] | None = None
    _support: Function | None = None

    def __init__(
        self,
        constraints: Callable[[Any], Any] | None = None,
        *,
        name: str | None = None,
        size: int | None = None,
        project: Callable[[Array], Array] | None = None,
        support: Function | None = None,
    ) -> None:
        if type(self).build is Set.build and not callable(constraints):
            raise InputError(
                "Set takes a Python function of a CVXPY variable, such as lambda x: [x >= 0], "
                f"not {type(constraints).__name__}."
            )
        self._constraints, self.name, self.size = constraints, name, size
        self._project, self._support = project, support

    def build(self, x: Any) -> Any:
        """The definition: a list of constraints on ``x``."""
        assert self._constraints is not None
        return self._constraints(x)

    def model(self, x: Any) -> Model:
        """``(0, constraints)`` for your own ``cp.Problem``, with fresh auxiliaries."""
        return self.indicator().model(x)

    def traits(self) -> Traits:
        """The closed forms of the indicator."""
        return set_traits(rowwise(self._project)) if self._project else Traits(indicator=True)

    def formula(self, x: str = "x") -> str:
        described = None if self.name else describe_set(Indicator(self).build, self.size, x)
        return described or f"{x} in {self.name or source_name(self._constraints, self)}"

    def __str__(self) -> str:
        return f"{{x : {self.formula()}}}"

    def indicator(self) -> Function:
        """The function that is zero on the set and infinite elsewhere."""
        return Indicator(self)

    def support(self) -> Function:
        """``y -> sup of y'x over the set``: in closed form if known, derived otherwise."""
        from .conjugate import Conjugate

        return Conjugate(self.indicator()) if self._support is None else self._support

    def contains(self, z: Any, *, tol: float = MEMBERSHIP) -> bool:
        """Whether ``z`` is within ``tol * max(1, max |z|)`` of the set."""
        point = self.as_point(z)
        distance = as_number(tol, "tol", low=0) * max(1.0, np.abs(point).max())
        return Evaluator(self.indicator(), len(point)).within(point, distance)

    def __contains__(self, z: Any) -> bool:
        return self.contains(z)

    def project(self, z: Any, *, metric: Any = None) -> Array:
        """The point of the set nearest to ``z`` in the metric Q, as in `Function.prox`."""
        return self.indicator().prox(z, metric=metric)

    def polar(self) -> Set:
        """``{y : y'x <= 1 for all x in the set}``; for a cone, the polar cone."""
        return self.support().sublevel(1.0)

    def gauge(self) -> Function:
        """``x -> the least t >= 0 with x in t * set``, for a set that contains zero."""
        return self.polar().support()

    def distance(self) -> Function:
        """The Euclidean distance to the set, as a function."""
        from .convolution import Distance

        return Distance(self)

    def normal_cone(self, x: Any) -> Set:
        """The directions that point away from the set at its member ``x``."""
        return self.indicator().subdifferential(x)

    def tangent_cone(self, x: Any) -> Set:
        """The closure of the directions that lead into the set from ``x``."""
        from .variational import TangentCone

        return TangentCone(self, x)

    def compose(self, A: Any = None, b: Any = None) -> Set:
        """``{x : A x + b in the set}``."""
        from .composition import affine_formula

        function = self.indicator().compose(A, b)
        return Region(function, lambda x: self.formula(affine_formula(A, b, x)))

    def scaled(self, radius: float) -> Set:
        """The set stretched by a positive factor; also written ``radius * set``."""
        radius = as_number(radius, "A multiple of a set", low=0, strict=True)
        function = self.indicator().scaled(radius=radius)
        return Region(function, lambda x: self.formula(f"{grouped(x)} / {number(radius)}"))

    def product(self, *others: Set, sizes: Sequence[int] | None = None) -> Set:
        """The Cartesian product. ``sizes`` gives the length of each part, if they do not."""
        from .separable import SeparableSum

        parts = [self, *others]
        total = SeparableSum(parts, sizes=sizes)

        def condition(x: str) -> str:
            pairs = zip(parts, total.arguments(x), strict=True)
            return ", ".join(part.formula(argument) for part, argument in pairs)

        return Region(total, condition)

    def __and__(self, other: Set) -> Set:
        if not isinstance(other, Set) or other._priority > self._priority:
            return NotImplemented
        function = self.indicator() + other.indicator()
        return Region(function, lambda x: f"{self.formula(x)}, {other.formula(x)}")

    def __add__(self, other: Any) -> Any:
        """The Minkowski sum with a set, or the translation by a vector."""
        if isinstance(other, Function) or getattr(other, "_priority", 0) > self._priority:
            return NotImplemented
        if not isinstance(other, Set):
            return self.compose(None, np.negative(other))
        function = self.indicator().infimal_convolution(other)
        return Region(function, lambda x: f"{x} in {self} + {other}")

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + (-other if isinstance(other, Set | Function) else np.negative(other))

    def __neg__(self) -> Set:
        """The reflection through the origin."""
        if self.size is not None:
            return self.compose(-sp.eye_array(self.size))
        reflected = Set(lambda x: self.model(-x).constraints)
        return Region(reflected.indicator(), lambda x: self.formula(f"-{grouped(x)}"))

    def __mul__(self, radius: float) -> Set:
        return self.scaled(radius)

    __rmul__ = __mul__


class Indicator(Function):
    """Zero on a set and infinite elsewhere."""

    def __init__(self, members: Set) -> None:
        self.members, self.size = members, members.size

    def build(self, x: Any) -> Any:
        built = self.members.build(x)
        return 0.0, built if isinstance(built, list | tuple) else [built]

    def traits(self) -> Traits:
        return self.members.traits()

    def formula(self, x: str = "x") -> str:
        return f"indicator({self.members.formula(x)})"

    def conjugate(self) -> Function:
        return as_function(self.members.support())

    def domain(self) -> Set:
        return self.members


class Region(Set):
    """The set whose indicator is a given function. Sets get their calculus from functions'."""

    def __init__(self, function: Function, condition: Callable[[str], str] | None = None) -> None:
        self.function, self.condition, self.size = function, condition, function.size

    def build(self, x: Any) -> Any:
        return self.function.model(x).constraints

    def traits(self) -> Traits:
        return self.function.traits()

    def formula(self, x: str = "x") -> str:
        return self.condition(x) if self.condition else f"{self.function.formula(x)} < inf"

    def indicator(self) -> Function:
        return self.function

    def support(self) -> Function:
        return self.function.conjugate()
