"""Choosing a route, certifying what it proposes, and falling back to the conic one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_choice, as_number
from ..solvers.conic import attempts
from ..solvers.threads import blas_threads
from .alternatives import disprove, farkas
from .certify import certify
from .results import Solution
from .routes import active_set, dual_active_set, krylov, newton
from .routes.proposal import Route
from .terms import Term, multipliers_of, whole_program

#: The fast routes, in the order in which ``solver="auto"`` tries them.
ROUTES: dict[str, Route] = {
    "active_set": active_set.propose,
    "dual_active_set": dual_active_set.propose,
    "krylov": krylov.propose,
    "newton": newton.propose,
}
CONIC = ("clarabel", "scs")


def solve_terms(terms: Sequence[Term], solver: str, tol: float) -> list[Solution]:
    """A solution at each point of the path. A route asked for by name is the only one tried."""
    solver = as_choice(solver, "solver", ["auto", *ROUTES, *CONIC])
    tol = as_number(tol, "tol", low=0, high=1, strict=True)
    count = len(terms[0].weight)
    found: dict[int, Solution] = {}
    with blas_threads(max(term.matrix.entries for term in terms)):
        for name in ROUTES:
            rows = [row for row in range(count) if not _settled(found.get(row))]
            if rows and solver in ("auto", name):
                pending = terms if len(rows) == count else [term.select(rows) for term in terms]
                found.update(zip(rows, _fast(pending, name, tol), strict=False))
        if solver in ROUTES and not found:
            raise InputError(
                f"The {solver} route does not apply to these terms. Use solver='auto', which "
                "takes a fast route where one applies."
            )
        for row in range(count):
            if solver not in ROUTES and not _settled(found.get(row)):
                name = "clarabel" if solver == "auto" else solver
                solution = _conic([term.select([row]) for term in terms], name, tol)
                found[row] = min(solution, found.get(row, solution), key=_shortfall)
    return [found[row] for row in range(count)]


def _fast(terms: Sequence[Term], route: str, tol: float) -> list[Solution]:
    proposal = ROUTES[route](terms, tol)
    if proposal is None:
        return []
    solutions = certify(terms, proposal.x, proposal.multipliers, tol=tol, route=route)
    for row in proposal.rays:
        ray = [y[[row]] for y in proposal.multipliers]
        nowhere = np.zeros_like(proposal.x[[row]])
        proof = farkas([term.select([row]) for term in terms], nowhere, ray, route)
        solutions[row] = (
            proof if proof and proof.certificate.evidence == "bracket" else solutions[row]
        )
    return solutions


def _conic(terms: Sequence[Term], solver: str, tol: float) -> Solution:
    """Try the solver in several ways; if it finds nothing feasible, look for the reason."""
    program, graded = whole_program(terms), []
    searched = False
    for answer in attempts(program, solver):
        if answer.residual > 1e-5 and not searched:
            searched, proof = True, disprove(terms, solver)
            if proof is not None:
                return proof
        x, ys = answer.point[None, : program.size], multipliers_of(terms, answer.multipliers[None])
        for pair in _with_zeros(x, ys, answer.within(np.inf)):
            solution = certify(terms, *pair, tol=tol, route=solver)[0]
            # Residuals are relative to x, so a solver that drifts to infinity makes them small.
            if solution.certificate.evidence == "residuals" and answer.residual > 1e-6:
                doubted = replace(solution.certificate, status="inaccurate")
                solution = replace(solution, certificate=doubted)
            if _settled(solution):
                return solution
            graded.append(solution)
    return (None if searched else disprove(terms, solver)) or min(graded, key=_shortfall)


def _with_zeros(x: Array, ys: list[Array], converged: bool) -> Iterator[tuple[Array, list[Array]]]:
    """The pair, and then with either side zero: a solver only approaches zero, and noise in place
    of zero has a relative residual of one.
    """  # noqa: D205
    yield x, ys
    if converged:
        zeros = [np.zeros_like(y) for y in ys]
        yield from ((x, zeros), (np.zeros_like(x), ys), (np.zeros_like(x), zeros))


def _settled(solution: Solution | None) -> bool:
    return solution is not None and solution.certificate.status != "inaccurate"


def _shortfall(solution: Solution) -> tuple[bool, float]:
    c = solution.certificate
    return not _settled(solution), max(c.gap, c.primal_infeasibility, c.dual_infeasibility)
