"""`Function`: a convex function, written once in CVXPY."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_metric, as_number, in_order
from ..solvers.program import ConeProgram
from .declared import AbstractDeclared
from .describe import describe_function, source_name
from .evaluator import Evaluator
from .lift import lift
from .model import Model, as_argument, checked_model
from .traits import Traits, rowwise

if TYPE_CHECKING:
    from .set import Set

# The rules of the calculus are subclasses of Function, so its methods import them when called.


class Function(AbstractDeclared):
    """A closed convex function of a vector.

    Parameters
    ----------
    model : callable
        Takes a CVXPY vector and returns a scalar expression, or ``(expression, constraints)``.
        Variables created inside it are minimized over.
    name : str, optional
        What formulas and error messages call the function.
    size : int, optional
        The length of the argument, if only one makes sense.
    value, prox, conjugate : optional
        Closed forms, which only save time: ``value(x)``, ``prox(z, step)`` for the prox of
        ``step * f``, and a `Function` or `Set`. Test them with `check`.

    Notes
    -----
    A subclass overrides `build`, and may override `traits`, `conjugate` and `formula`.

    Examples
    --------
    >>> import cvxpy as cp
    >>> top_two = Function(lambda x: cp.sum_largest(cp.abs(x), 2))
    >>> top_two([3, -1, 2])
    5.0
    >>> top_two.conjugate()([1, 1, 0]), top_two.conjugate()([1, 1, 1])
    (0.0, inf)
    """

    #: Whether `program` is the primary definition, with the CVXPY model derived from it.
    compiled = False
    #: The function whose automatic conjugate this is.
    derived_from: Function | None = None

    name: str | None = None
    _model: Callable[[Any], Any] | None = None
    _value: Callable[[Array], float] | None = None
    _prox: Callable[[Array, float], Array] | None = None
    _conjugate: Function | Set | None = None

    #: The named set whose indicator this is. Its arguments still have the user's labels.
    indicates: Set | None = None

    def __init__(
        self,
        model: Callable[[Any], Any] | None = None,
        *,
        name: str | None = None,
        size: int | None = None,
        value: Callable[[Array], float] | None = None,
        prox: Callable[[Array, float], Array] | None = None,
        conjugate: Function | Set | None = None,
    ) -> None:
        if type(self).build is Function.build and not callable(model):
            raise InputError(
                "Function takes a Python function of a CVXPY variable, such as "
                f"lambda x: cp.norm1(x), not {type(model).__name__}."
            )
        self._model, self.name, self.size = model, name, size
        self._value, self._prox, self._conjugate = value, prox, conjugate

    def build(self, x: Any) -> Any:
        """The definition: an expression in ``x``, or ``(expression, constraints)``."""
        assert self._model is not None
        return self._model(x)

    def model(self, x: Any) -> Model:
        """``(expression, constraints)`` for your own ``cp.Problem``, with fresh auxiliaries."""
        x = as_argument(x)
        self.check_size(x.size)
        return checked_model(self.build, x, self.__str__)

    def program(self, size: int) -> ConeProgram:
        """The model, compiled to a cone program."""
        return lift(self.model, size, self.__str__)

    def traits(self) -> Traits:
        prox = self._prox
        return Traits(
            value=self._value and rowwise(self._value),
            prox=prox and (lambda z, step: np.asarray(prox(z.copy(), step), dtype=float)),
        )

    def formula(self, x: str = "x") -> str:
        described = None if self.name else describe_function(self.build, self.size, x)
        return described or f"{self.name or source_name(self._model, self)}({x})"

    def __str__(self) -> str:
        return self.formula()

    def __call__(self, x: Any) -> float:
        """The value at ``x``: infinite outside the domain, `SolverError` if it is uncertain."""
        point = self.as_point(x)
        return Evaluator(self, len(point)).value(point)

    def conjugate(self) -> Function:
        """``y -> sup over x of y'x - f(x)``: in closed form if known, derived otherwise."""
        from .conjugate import Conjugate

        return Conjugate(self) if self._conjugate is None else as_function(self._conjugate)

    def prox(self, z: Any, *, metric: Any = None) -> Array:
        """``argmin over x of (x - z)'Q(x - z) / 2 + f(x)``.

        The metric Q is a positive definite matrix, its diagonal, or a number; one by default.
        A Series comes back with its labels, and a labelled metric is aligned with it.
        """
        point, labels = self.as_point(z), z.index if isinstance(z, pd.Series) else None
        metric = as_metric(in_order(metric, "metric", labels), len(point))
        nearest = Evaluator(self, len(point)).prox(point, metric)
        return nearest if labels is None else pd.Series(nearest, labels, name=z.name)

    def conjugate_prox(self, z: Any, *, metric: Any = None) -> Array:
        """The prox of ``t -> f*(Q t)`` in the metric Q. By Moreau, it is ``z - prox(z)``."""
        return self.as_point(z) - self.prox(z, metric=metric)

    def subdifferential(self, x: Any) -> Set:
        """The set of subgradients at ``x``."""
        from .variational import Subdifferential

        return Subdifferential(self, x)

    def derivative(self, x: Any, direction: Any) -> float:
        """The one-sided derivative at ``x`` along ``direction``; it may be infinite."""
        from .derivative import directional_derivative

        return directional_derivative(self, x, direction)

    def compose(self, A: Any = None, b: Any = None) -> Function:
        """``x -> f(A x + b)``. A is a matrix or SciPy operator; None is the identity."""
        from .composition import compose

        return compose(self, A, b)

    def scaled(self, weight: float = 1.0, radius: float = 1.0) -> Function:
        """``x -> weight * f(x / radius)``. A zero weight leaves only the domain."""
        from .calculus import Scaled

        weight = as_number(weight, f"A multiple of a convex function ({self.name or 'f'})", low=0)
        radius = as_number(radius, "radius", low=0, strict=True)
        return Scaled(self, weight, radius) if weight else self.domain().scaled(radius).indicator()

    def infimal_convolution(self, other: Function | Set) -> Function:
        """``x -> min over u of f(u) + other(x - u)``."""
        from .convolution import InfimalConvolution

        return InfimalConvolution(self, as_function(other))

    def envelope(self, step: float = 1.0) -> Function:
        """The Moreau envelope ``x -> min over u of f(u) + |x - u|^2 / (2 step)``."""
        from .elementary import Pieces
        from .piecewise import Piecewise

        ridge = 1 / as_number(step, "step", low=0, strict=True)
        return self.infimal_convolution(Pieces(Piecewise(ridge=ridge)))

    def perspective(self) -> Function:
        """The closure of ``(x, t) -> t f(x / t)``; t is the last entry of the argument."""
        from .convolution import Perspective

        return Perspective(self)

    def sublevel(self, level: float = 1.0) -> Set:
        """The set ``{x : f(x) <= level}``."""
        from .regions import Sublevel

        return Sublevel(self, as_number(level, "level"))

    def domain(self) -> Set:
        """The closure of the set on which f is finite."""
        from .regions import domain_of

        return domain_of(self)

    def dual_norm(self) -> Function:
        """``y -> max of y'x over f(x) <= 1``: for a norm, its dual norm."""
        return self.sublevel(1.0).support()

    def __add__(self, other: Any) -> Function:
        from .calculus import Offset, Sum

        if isinstance(other, numbers.Real):
            return Offset(self, as_number(other, "A constant")) if other else self
        return Sum([self, as_function(other)])

    __radd__ = __add__

    def __sub__(self, other: Any) -> Function:
        return self + -other

    def __neg__(self) -> Function:
        raise InputError(
            f"Minus {self} is not convex. For a linear term, add cs.penalties.Linear(-slopes)."
        )

    def __mul__(self, weight: float) -> Function:
        return self.scaled(weight)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Function:
        return self.scaled(1 / as_number(divisor, "The divisor of a function", low=0, strict=True))


def as_function(term: Any, name: str = "A term") -> Function:
    """A function itself, or the indicator of a set."""
    from .set import Set

    if isinstance(term, Set):
        return term.indicator()
    if isinstance(term, Function):
        return term
    raise InputError(
        f"{name} must be a Function or a Set, not {type(term).__name__}. "
        "Wrap a lambda as cs.Function(lambda x: ...) or cs.Set(lambda x: [...])."
    )
