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
from .market import Market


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

    def __init__(
        self,
        market: Market,
        claim: Array,
        measure: Function,
        start: Array,
        least: float,
        tol: float,
    ) -> None:
        self.market, self.claim, self.measure = market, claim, measure
        self.start, self.least, self.tol = start, least, tol
        targets = np.column_stack([claim, np.ones(market.states)])
        payoffs = market.payoffs[:, market.exact] / market.scales
        self.hedges = _regress(targets, payoffs, market.probabilities)
        self.unhedged = targets - payoffs @ self.hedges

    def pair(self, sign: float, level: float | None) -> Pair | None:
        """A candidate for the least value of ``sign * claim``; None if the budget is slack."""
        market, shares = self.market, self.market.probabilities
        hedge, rest = sign * self.hedges[:, 0], sign * self.unhedged[:, 0]
        risk = np.sqrt(shares @ rest**2)
        if risk <= 1e-12 * np.abs(self.claim).max():
            terms = FenchelProblem(market.states, **market.terms).compile()
            found: Any = self.start, {term.name: 0 * term.offset for term in terms}
        elif level is None or not isinstance(self.measure, CressieRead):
            return None
        else:
            if self.measure.gamma < 1:  # these have no link for a large gain, so start with none
                hedge, rest = (
                    hedge + rest.min() * self.hedges[:, 1],
                    (rest - rest.min() * (1 - self.unhedged[:, 1])),
                )
            guess = np.sqrt(2 * max(level - self.least, 0.0)) / risk
            found = spend(lambda t: self._tilted(t * rest), self.measure, self.least, level, guess)
        if found is not None:
            found[1]["claim"] = sign * self.claim * shares
            if len(hedge):
                found[1]["prices"] -= hedge
        return found

    def _tilted(self, payoff: Array) -> Pair | None:
        market = self.market
        tilted = Tilted(self.measure, payoff * market.probabilities)
        return newton_pair(FenchelProblem(market.states, tilted=tilted, **market.terms), self.tol)


def _regress(targets: Array, payoffs: Array, shares: Array) -> Array:
    """Weighted least squares on as many payoffs as are independent, refined once."""
    slopes = np.zeros((payoffs.shape[1], targets.shape[1]))
    if not payoffs.any():
        return slopes
    weighted = payoffs.T * shares
    factor, pivots, rank, _ = lapack.dpstrf(weighted @ payoffs, tol=1e-13)
    kept = pivots[:rank] - 1
    for _ in range(2):
        pulls = weighted @ (targets - payoffs @ slopes)
        slopes[kept] += lapack.dpotrs(factor[:rank, :rank], pulls[kept])[0]
    return slopes
