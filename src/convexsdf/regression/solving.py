"""Certified solutions of a regression's declaration, with exact zeros on every route."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..convex.evaluator import Evaluator
from ..convex.function import Function
from ..duality.results import Certificate, Solution
from ..duality.solve import solve_terms
from ..duality.terms import Term, blame
from ..errors import SolverError
from ..solvers.active_set import worth_compiling
from ..solvers.program import ConeProgram
from .lasso import solve_lasso
from .model import Model, is_direct
from .zeros import regraded, with_exact_zeros


class Fits(NamedTuple):
    """Certified solutions, with a row for each alpha."""

    x: Array
    certificates: Sequence[Certificate]
    gaps: Array


class Prepared(NamedTuple):
    """What is decided once for all the folds or replicates. It travels to other processes.

    Attributes
    ----------
    program : ConeProgram or None
        The penalty as compiled by CVXPY, if a conic solver will need that.
    compile : bool
        Whether the active-set solver runs compiled.
    """

    program: ConeProgram | None
    compile: bool

    @classmethod
    def of(cls, model: Model, count: int) -> Prepared:
        """Prepare for batches of ``count`` problems."""
        size = len(model.design.scales)
        # An adaptive rule gives another penalty in each fold.
        program = None if model.adaptive else compile_penalty(model.penalty, size)
        return cls(program, worth_compiling(count, size))


def compile_penalty(penalty: Function, size: int) -> ConeProgram | None:
    """The penalty's cone program, unless the active-set route can do without it."""
    with blame("penalty"):
        return None if is_direct(penalty) else Term.of("penalty", penalty, size).function.program


def with_program(term: Term, program: ConeProgram | None) -> Term:
    """The penalty's term, told what `compile_penalty` found."""
    if program is None:
        return term
    known = term.function
    return replace(term, function=Evaluator(known.function, known.size, lambda: program))


def solve_alphas(model: Model, alphas: Array, prepared: Prepared | None = None) -> Fits:
    """A certified solution at each alpha, in the order given."""
    if prepared or len(alphas) > 1:
        size = len(model.design.scales)
        compile = prepared.compile if prepared else worth_compiling(len(alphas), size)
        if found := solve_lasso(model, alphas, compile):
            return Fits(*found, found[1].gaps)
    solutions = _solutions(model, alphas, prepared.program if prepared else None)
    certificates = [solution.certificate for solution in solutions]
    gaps = np.array([certificate.gap for certificate in certificates])
    return Fits(np.array([solution.x for solution in solutions]), certificates, gaps)


def _solutions(model: Model, alphas: Array, program: ConeProgram | None) -> list[Solution]:
    settings, (distinct, places) = model.settings, np.unique(alphas, return_inverse=True)
    weights = distinct[distinct > 0][::-1]
    solutions = []
    if len(weights):
        *others, penalty = model.problem(1.0).compile(len(weights))
        terms = [*others, replace(with_program(penalty, program), weight=penalty.weight * weights)]
        solutions = solve_exactly(terms, settings.solver, settings.tol)[::-1]
    if distinct[0] == 0:
        solutions.insert(0, _unpenalized(model))
    for alpha, solution in zip(distinct, solutions, strict=True):
        if solution.certificate.status != "optimal":
            _explain(model, alpha, solution)
    return [solutions[place] for place in places.tolist()]


def solve_exactly(terms: Sequence[Term], solver: str, tol: float) -> list[Solution]:
    """Solve a declaration whose first term is least squares, and make its zeros exact."""
    terms = [_as_squares(terms[0]), *terms[1:]]
    solutions = solve_terms(terms, solver, tol)
    for row, solution in enumerate(solutions):
        if solution.certificate.route != "active_set" and solution.certificate.status == "optimal":
            solutions[row] = with_exact_zeros([t.select([row]) for t in terms], solution, tol)
    return solutions


def _as_squares(loss: Term) -> Term:
    """The loss with its cone program written down, so that no fold or replicate calls CVXPY."""
    size = loss.function.size

    def program() -> ConeProgram:
        return ConeProgram.zero(size).plus(np.zeros(size), sp.eye_array(size))

    return replace(loss, function=Evaluator(loss.function.function, size, program))


def _unpenalized(model: Model) -> Solution:
    """The fit at alpha zero. Of many equally good ones, it is the shortest."""
    terms, settings = model.problem(0.0).compile(), model.settings
    solution = solve_exactly(terms, settings.solver, settings.tol)[0]
    unique = model.design.regular or model.ridge or not isinstance(model.design.matrix, np.ndarray)
    if unique or not (model.penalty.traits().finite and model.geometry.singular):
        return solution
    return regraded(terms, model.initial, solution, settings.tol) or solution


def _explain(model: Model, alpha: float, solution: Solution) -> None:
    """Raise `SolverError`, with the point in the user's units."""
    point, certificate = solution.x / model.design.scales, solution.certificate
    dense = isinstance(model.design.matrix, np.ndarray)
    remedy = None
    if certificate.status == "inaccurate" and dense:
        if not model.wide and model.geometry.singular:
            remedy = "Drop the redundant ones, or use singular='minimum_norm'."
        elif model.wide and not (alpha and model.penalty.traits().finite):
            remedy = "With so few rows, use a ridge or lasso penalty and a positive alpha."
    if remedy:
        raise SolverError(
            f"No route could certify an answer ({certificate}). The columns of X are dependent up "
            f"to rounding. {remedy}",
            point,
            certificate,
        )
    replace(solution, x=point).certified()
