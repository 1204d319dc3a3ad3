"""`FenchelProblem`: minimize a sum of convex functions of affine maps."""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from ..convex.function import Function, as_function
from ..convex.set import Set
from ..errors import InputError
from ..inputs import as_array
from .certify import GAP, certify
from .diagnosis import Diagnosis, diagnose
from .results import Certificate, Solution
from .solve import solve_terms
from .terms import Term, blame, split


class FenchelProblem:
    """Minimize ``sum of f_i(A_i x + b_i)`` over a vector x.

    Its dual is to maximize ``sum of b_i'y_i - f_i*(y_i)`` subject to ``sum of A_i'y_i = 0``.

    Parameters
    ----------
    size : int
        The length of x.
    **terms : Function or Set
        Each term under its name. ``f.compose(A, b)`` gives it a matrix and an offset.

    Examples
    --------
    >>> import convexsdf as cs
    >>> problem = FenchelProblem(
    ...     2, loss=cs.penalties.Ridge().compose(None, [-1.0, 2.0]), sign=cs.sets.NonNegative()
    ... )
    >>> solution = problem.solve()
    >>> solution.x.round(6), solution.multipliers["sign"].round(6), solution.certificate.status
    (array([1., 0.]), array([ 0., -2.]), 'optimal')
    """

    size: int
    terms: dict[str, Function]

    def __init__(self, size: int, /, **terms: Function | Set) -> None:
        if not isinstance(size, numbers.Integral) or size < 1 or not terms:
            raise InputError(
                "FenchelProblem takes the length of x and at least one named term, as in "
                "FenchelProblem(3, loss=f, budget=C)."
            )
        self.size = int(size)
        self.terms = {name: as_function(term, f"Term {name!r}") for name, term in terms.items()}
        for name, function in self.terms.items():
            with blame(name):
                function.check_size(self.size)

    def replace(self, **terms: Function | Set | None) -> FenchelProblem:
        """A problem with terms changed, added or (for None) removed. Other terms are shared."""
        if unknown := [name for name in terms if terms[name] is None and name not in self.terms]:
            raise InputError(f"There is no term {unknown[0]!r} to remove, only {list(self.terms)}.")
        merged = {name: term for name, term in (self.terms | terms).items() if term is not None}
        return FenchelProblem(self.size, **merged)

    def primal(self) -> cp.Problem:
        """The problem in CVXPY. Its variable is ``var_dict["x"]``."""
        x = cp.Variable(self.size, name="x")
        objective, constraints = 0, []
        for name, declared in self.terms.items():
            function, matrix, offset = split(declared, self.size)
            # A variable for each image keeps a dense matrix from being repeated in every cone.
            u = x + offset if matrix.identity else cp.Variable(len(offset), name=f"{name}.argument")
            constraints += [] if matrix.identity else [matrix.matrix @ x + offset - u == 0]
            with blame(name):
                model = function.model(u)
            objective, constraints = objective + model.expression, constraints + model.constraints
        return cp.Problem(cp.Minimize(objective), constraints)

    def dual(self) -> cp.Problem:
        """The dual in CVXPY. The multipliers of a term are ``var_dict[name]``."""
        objective, balance, constraints = 0, 0, []
        for name, declared in self.terms.items():
            function, matrix, offset = split(declared, self.size)
            y = cp.Variable(len(offset), name=name)
            with blame(name):
                model = function.conjugate().model(y)
            objective += offset @ y - model.expression
            balance += y if matrix.identity else matrix.matrix.T @ y
            constraints += model.constraints
        return cp.Problem(cp.Maximize(objective), [balance == 0, *constraints])

    def solve(self, *, solver: str = "auto", tol: float = GAP) -> Solution:
        """Solve both sides and certify the pair.

        Read ``solution.certificate.status``, or call ``solution.certified()`` to raise unless it
        is optimal.

        Parameters
        ----------
        solver : str
            ``"auto"`` takes a fast route where the terms allow one, and Clarabel if there is none
            or its answer fails. ``"clarabel"``, ``"scs"`` or a fast route's name forces that one.
        tol : float
            The relative gap that counts as optimal.
        """
        return solve_terms(self.compile(), solver, tol)[0]

    def path(
        self,
        term: str,
        *,
        weights: Any = None,
        radii: Any = None,
        solver: str = "auto",
        tol: float = GAP,
    ) -> list[Solution]:
        """Solve with one term ``f(u)`` replaced by ``weight * f(u / radius)``, for many values.

        ``weights`` strengthen a penalty and ``radii`` stretch a set; all must be positive. Terms
        are compiled once, each solution starts the next, and the path is certified in one pass.
        """
        if term not in self.terms or (weights is None) == (radii is None):
            raise InputError(
                f"path() takes one of the terms {list(self.terms)}, and weights or radii."
            )
        field, name = ("radius", "radii") if weights is None else ("weight", "weights")
        factors = as_array(radii if weights is None else weights, name, ndim=1)
        if not (len(factors) and factors.min() > 0):
            raise InputError(f"{name} must be positive numbers. For zero, replace() the term.")
        terms = [
            dataclasses.replace(t, **{field: getattr(t, field) * factors}) if t.name == term else t
            for t in self.compile(len(factors))
        ]
        return solve_terms(terms, solver, tol)

    def certify(self, x: Any, multipliers: Mapping[str, Any], *, tol: float = GAP) -> Certificate:
        """Grade a pair from any source: x, and the multipliers of every term by name."""
        if not isinstance(multipliers, Mapping):
            raise InputError(f"multipliers must be a dict with the keys {list(self.terms)}.")
        terms = self.compile()
        given = {"x": x, **{f"multipliers[{t.name!r}]": multipliers.get(t.name, []) for t in terms}}
        sizes = [self.size, *(len(term.offset) for term in terms)]
        arrays = [np.ravel(as_array(value, name))[None] for name, value in given.items()]
        for name, array, size in zip(given, arrays, sizes, strict=True):
            if array.size != size:
                raise InputError(f"{name} must have length {size}, not {array.size}.")
        graded = certify(terms, arrays[0], arrays[1:], tol=tol, route="given", as_given=True)
        return graded[0].certificate

    def diagnose(self) -> Diagnosis:
        """Say whether strong duality holds and, if it does not, how it fails."""
        return diagnose(self.compile())

    def compile(self, count: int = 1) -> list[Term]:
        """The terms as routes and certificates see them, for a path of ``count`` points."""
        return [Term.of(name, function, self.size, count) for name, function in self.terms.items()]

    def __str__(self) -> str:
        width = max(map(len, self.terms))
        lines = [f"  {name:<{width}}  {function}" for name, function in self.terms.items()]
        return "\n".join([f"minimize over x in R^{self.size} the sum of", *lines])

    def __repr__(self) -> str:
        return f"<FenchelProblem in {self.size} variables: {', '.join(self.terms)}>"
