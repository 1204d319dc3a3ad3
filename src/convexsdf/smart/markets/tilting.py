"""The SDFs behind good-deal bounds, found by tilting the dispersion towards the claim."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg import lapack

from ...arrays import Array
from ...catalog.dispersions import CressieRead
from ...convex.conjugate import Conjugate
from ...convex.function import Function
from ...convex.set import Set
from ...convex.traits import Traits
from ...duality.problem import FenchelProblem
from ..budget import Pair, newton_pair, spend
from .perspective import solve_perspective
from .results import MarketSDF


class Tilted(Function):
    """``dispersion(x) + slopes'x``. Its conjugate keeps the link that the Newton route needs."""

    def __init__(self, dispersion: Function, slopes: Array) -> None:
        self.dispersion, self.slopes, self.size = dispersion, slopes, len(slopes)

    def build(self, x: Any) -> Any:
        expression, constraints = self.dispersion.model(x)
        return expression + self.slopes @ x, constraints

    def domain(self) -> Set:
        return self.dispersion.domain()

    def conjugate(self) -> Function:
        link = self.dispersion.conjugate().traits().link
        return Conjugate(self, Traits(link=link and (lambda y: link(y - self.slopes))))


class Tilting:
    """Proposes the SDF and the multipliers of either bound on a claim.

    Every SDF agrees on the part of the claim that exactly priced payoffs replicate, so only the
    rest tilts it. That keeps Newton's start near its answer.
    """

    def __init__(self, closest: MarketSDF, claim: Array, measure: Function, tol: float) -> None:
        self.market = market = closest.market
        self.closest, self.claim, self.measure, self.tol = closest, claim, measure, tol
        targets = np.column_stack([claim, np.ones(market.states)])
        self.payoffs = market.payoffs[:, market.exact] / market.scales
        self.hedges, self.redundant = _regress(targets, self.payoffs, market.probabilities)
        self.unhedged = targets - self.payoffs @ self.hedges

    def pair(self, sign: float, level: float | None) -> Pair | None:
        """A candidate for the least value of ``sign * claim``; None if the budget is slack."""
        market, shares = self.market, self.market.probabilities
        hedge, rest = sign * self.hedges[:, 0], sign * self.unhedged[:, 0]
        risk, least = np.sqrt(shares @ rest**2), self.closest.certificate.primal_value
        if risk <= 1e-12 * np.abs(self.claim).max():
            terms = FenchelProblem(market.states, **market.terms).compile()
            found: Any = np.asarray(self.closest.sdf), {t.name: 0 * t.offset for t in terms}
        elif level is None or not isinstance(self.measure, CressieRead):
            return None
        else:
            if self.measure.gamma < 1:  # these have no link for a large gain, so start with none
                hedge = hedge + rest.min() * self.hedges[:, 1]
                rest = rest - rest.min() * (1 - self.unhedged[:, 1])
            guess = np.sqrt(2 * (level - least)) / risk
            if "errors" in market.terms or self.redundant:
                found = spend(lambda t: self._tilted(t * rest), self.measure, least, level, guess)
            else:
                found = self._frictionless(self.measure, rest, level, guess)
        if found is not None:
            found[1]["claim"] = sign * self.claim * shares
            if len(hedge):
                found[1]["prices"] -= hedge
        return found

    def _tilted(self, payoff: Array) -> Pair | None:
        market = self.market
        tilted = Tilted(self.measure, payoff * market.probabilities)
        return newton_pair(FenchelProblem(market.states, tilted=tilted, **market.terms), self.tol)

    def _frictionless(
        self, measure: CressieRead, rest: Array, level: float, t: float
    ) -> Pair | None:
        market = self.market
        costs = np.append(market.prices / market.scales, level)
        start = np.append(self.closest.positions * market.scales, 1.0) / t
        found = solve_perspective(measure, market.probabilities, self.payoffs, costs, rest, start)
        return found and (found[0], {"prices": found[1]})


def _regress(targets: Array, payoffs: Array, shares: Array) -> tuple[Array, bool]:
    """Weighted least squares, refined once, and whether it had to skip redundant payoffs."""
    slopes = np.zeros((payoffs.shape[1], targets.shape[1]))
    if not payoffs.any():
        return slopes, True
    weighted = payoffs * np.sqrt(shares)[:, None]
    factor, pivots, rank, _ = lapack.dpstrf(weighted.T @ weighted, tol=1e-13)
    kept = pivots[:rank] - 1
    for _ in range(2):
        pulls = payoffs.T @ (shares[:, None] * (targets - payoffs @ slopes))
        slopes[kept] += lapack.dpotrs(factor[:rank, :rank], pulls[kept])[0]
    return slopes, rank < len(slopes)
