"""Minimizing something else, among the SDFs whose dispersion is within a budget.

The budget has one multiplier, 1/t. For a known t, minimizing ``dispersion + t * objective`` is a
job for the Newton route, and a few secant steps find the t that spends the budget exactly. The
pair is then certified on the problem as declared, and Clarabel takes over if that fails.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..catalog.sets import Point
from ..convex.conjugate import Conjugate
from ..convex.function import Function
from ..convex.regions import Sublevel
from ..convex.set import Set
from ..convex.traits import Traits, retraction_traits, rowwise
from ..duality.certify import certify
from ..duality.problem import FenchelProblem
from ..duality.results import Solution
from ..duality.solve import ROUTES
from ..duality.terms import split
from ..errors import InputError

#: An SDF, and the multipliers of the terms by name.
Pair = tuple[Array, dict[str, Array]]

_SECANT_STEPS = 25


class Budget(Sublevel):
    """``dispersion(x) <= level``, with the closed forms that certify a point on its edge."""

    function: CressieRead

    def traits(self) -> Traits:
        def nearest(x: Array) -> Array:
            """By convexity, shrinking ``x - 1`` shrinks the dispersion at least as much."""
            inside = x if own.nearest is None else own.nearest(x)
            excess = self.function.mean(self.function.phi(inside))[..., None] / self.level
            return np.where(excess <= 1, inside, 1 + (inside - 1) / np.maximum(excess, 1.0))

        own = self.function.traits()
        return retraction_traits(nearest)

    def support(self) -> Function:
        return Conjugate(self.indicator(), Traits(value=rowwise(self._highest), finite=True))

    def _highest(self, y: Array) -> float:
        """The least over s > 0 of ``s (level + dispersion*(y / s))``; every s bounds it above."""
        link = self.function.conjugate().traits().link
        assert link is not None
        size = float(np.sqrt(np.sum(y * y * self.function.odds(len(y))) / (2 * self.level)))
        if size == 0:
            return 0.0
        bounds = []

        def overspent(log_s: float) -> float:
            s = size * np.exp(log_s)
            value, x, _ = link(y / s)
            spent = x @ y / s - value
            bounds.append(s * (self.level + value))
            return float(np.tanh(spent / self.level - 1)) if np.isfinite(spent) else 1.0

        with np.errstate(all="ignore"):
            side = np.sign(overspent(0.0))
            steps = (side * step for step in (0.25, 1, 4, 16, 64))
            far = next((step for step in steps if overspent(step) * side <= 0), None)
            if side and far is not None:
                brentq(overspent, 0.0, far, xtol=1e-7)
        return float(np.nanmin(bounds))


def budget_set(dispersion: Function, level: float) -> Set:
    """The SDFs whose dispersion is at most ``level``."""
    closed = isinstance(dispersion, CressieRead)
    return Budget(dispersion, level) if closed else dispersion.sublevel(level)


def covers(level: float, least: float) -> bool:
    """Whether a budget reaches the least dispersion, up to the accuracy of the latter."""
    return level >= least * (1 - 1e-7)


def affordable(level: float, least: float) -> float:
    """Refuse a budget that no SDF meets, and widen by a hair one that only one SDF meets.

    With no room at all the budget has no multiplier, so nothing could be certified.
    """
    if not covers(level, least):
        raise InputError(
            f"max_dispersion = {level:.6g} is below {least:.6g}, the least dispersion of any "
            "admissible SDF. Raise it. For variance, dispersion is half the squared volatility."
        )
    return max(level, least * (1 + 1e-7) + 1e-10)


def newton_pair(problem: FenchelProblem, tol: float) -> Pair | None:
    """What the Newton route proposes, not yet certified; None if the route does not apply."""
    with np.errstate(all="ignore"):  # a trial may overshoot the link's domain
        proposal = ROUTES["newton"](problem.compile(), tol)
    if proposal is None or proposal.rays:
        return None
    return proposal.x[0], {
        n: y[0] for n, y in zip(problem.terms, proposal.multipliers, strict=True)
    }


def spend(
    penalized: Callable[[float], Pair | None],
    dispersion: Function,
    least: float,
    level: float,
    guess: float,
) -> Pair | None:
    """The pair that spends the budget, from the minimizers of ``dispersion + t * objective``.

    Their dispersion rises from ``least`` like t squared, so its root is nearly linear in t.
    Returns None if no t spends it all.
    """
    goal, t = np.sqrt(level - least), guess
    low, high, last = 0.0, np.inf, (0.0, 0.0)
    for _ in range(_SECANT_STEPS):
        pair = penalized(t)
        if pair is None:
            return None
        spent = dispersion(pair[0]) if np.isfinite(pair[0]).all() else np.inf
        if abs(spent - level) <= 1e-9 * (level - least) + 1e-14 * level:
            return pair[0], {name: y / t for name, y in pair[1].items()}
        root = np.sqrt(max(spent - least, 0.0))
        low, high = (t, high) if root < goal else (low, t)
        rise = root - last[1]
        if high == np.inf and rise <= 1e-9 * goal:
            return None
        secant = t + (goal - root) * (t - last[0]) / rise if 0 < abs(rise) < np.inf else np.nan
        last = (t, root) if root < np.inf else last
        t = min(secant, 30 * t) if low < secant < high else (low + high) / 2
    return None


def solve_within_budget(
    problem: FenchelProblem, propose: Callable[[], Pair | None], solver: str, tol: float
) -> Solution:
    """Certify a proposed pair, or else solve the problem, whose budget is the term "budget"."""
    pair = propose() if solver in ("auto", "newton") else None
    if pair is not None:
        terms = problem.compile()
        x, given = pair
        pulls = [t.matrix.adjoint(given[t.name]) for t in terms if t.name != "budget"]
        given["budget"] = -np.sum(pulls, axis=0)
        multipliers = [given[term.name][None] for term in terms]
        solution = certify(terms, x[None], multipliers, tol=tol, route="newton")[0]
        if solution.certificate.status == "optimal" or solver == "newton":
            return solution
    return problem.solve(solver=solver, tol=tol)


def least_within_budget(
    loosest: FenchelProblem, start: Solution, error: Function, level: float, solver: str, tol: float
) -> tuple[FenchelProblem, Solution]:
    """Minimize a norm of pricing errors. ``start`` solves ``loosest``, which ignores them."""
    dispersion = loosest.terms["dispersion"]
    level = affordable(level, start.value)
    problem = loosest.replace(dispersion=None, errors=error, budget=budget_set(dispersion, level))
    _, matrix, offset = split(error, loosest.size)

    def penalized(t: float) -> Pair | None:
        return newton_pair(loosest.replace(errors=t * error), tol)

    def propose() -> Pair | None:
        risk = np.sqrt(loosest.size * np.mean(matrix.row_norms**2)) or 1.0
        guess = np.sqrt(2 * (level - start.value)) / risk / 4
        pair = spend(penalized, dispersion, start.value, level, guess)
        if pair is not None:
            return pair
        # With a budget to spare, an SDF that prices everything needs no multipliers.
        exact = newton_pair(loosest.replace(errors=Point(-offset).compose(matrix)), tol)
        return exact and (exact[0], {name: 0 * y for name, y in exact[1].items()})

    return problem, solve_within_budget(problem, propose, solver, tol)
