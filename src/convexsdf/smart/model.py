"""The smart SDF's declaration, and the range of bounds for which it has a solution."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..catalog.dispersions import CressieRead, as_dispersion, dispersion_name
from ..catalog.sets import Ball, NonNegative, Point
from ..catalog.sets.balls import as_norm
from ..convex.function import Function
from ..convex.maps import LinearMap
from ..convex.norms import PNorm
from ..duality.problem import FenchelProblem
from ..duality.results import Solution
from ..errors import InputError
from ..inputs import as_number
from . import arbitrage
from .sample import Sample
from .whitening import root_mean_square, whiten


class PricingModel:
    """Minimize the dispersion of M >= 0 with ``E M = 1``, ``E[M F] = 0``, ``h(E[M Z]) <= tau``.

    Z holds the whitened factor residuals. One model serves every tau, and computes the two
    thresholds only when they are asked for.
    """

    def __init__(self, sample: Sample, *, norm: Any, dispersion: Any, ridge: float) -> None:
        self.sample = sample.require_enough()
        returns, factors = sample.returns.values, sample.factors.values
        self.dates = len(returns)
        self.dispersion = as_dispersion(dispersion)
        self.norm = _pricing_norm(norm, returns.shape[1])
        euclidean = isinstance(self.norm, PNorm) and self.norm.p == 2
        ridge = as_number(ridge, "ridge", low=0)
        self.whitening = whiten(returns, factors, ridge, symmetric=not euclidean)
        if self.whitening.riskless is not None:
            raise arbitrage.riskless(sample, self.whitening)
        self._factor_scales = root_mean_square(factors)
        payoffs = np.vstack([np.ones(self.dates), (factors / self._factor_scales).T])
        self._exact = Point(np.eye(len(payoffs))[0]).compose(LinearMap(payoffs / self.dates))
        self._errors = LinearMap(self.whitening.pricing)

    def problem(self, tau: float) -> FenchelProblem:
        """The declaration. Its variable is the SDF on each date."""
        return FenchelProblem(
            self.dates,
            dispersion=self.dispersion,
            factors=self._exact,
            errors=Ball(tau, self.norm).compose(self._errors),
        )

    def facts(self) -> dict[str, str]:
        """The dispersion and the norm, labelled for a summary."""
        bounded = f"{self.norm.formula('e')}, for whitened pricing errors e"
        return {"Dispersion measure": dispersion_name(self.dispersion), "Bounded by tau": bounded}

    def certified(self, solution: Solution, tau: float) -> Solution:
        """The solution if it is optimal. Otherwise raise, with the arbitrage if there is one."""
        if solution.certificate.status != "optimal" and tau < self.tau_min:
            _, factor_weights, weights = self.portfolio(self._least_error)
            cost = tau * self._cost(self._least_error)
            raise arbitrage.below_threshold(
                self.sample, factor_weights, weights, cost, tau, self.tau_min
            )
        return solution.certified()

    def portfolio(self, solution: Solution) -> tuple[float, Array, Array]:
        """The multipliers as positions in the constant and in the user's factors and assets."""
        exact, assets = solution.multipliers["factors"], len(self.whitening.root)
        weights = self.whitening.root @ solution.multipliers.get("errors", np.zeros(assets))
        hedged = exact[1:] / self._factor_scales - self.whitening.slopes @ weights
        return float(exact[0]), hedged, weights

    @cached_property
    def tau_max(self) -> float:
        """The pricing error of the SDF that prices only the factors."""
        problem = FenchelProblem(self.dates, dispersion=self.dispersion, factors=self._exact)
        return self.norm(self._errors.apply(self._factor_feasible(problem.solve()).x))

    @cached_property
    def tau_min(self) -> float:
        """The least pricing error of any non-negative SDF, whatever its dispersion."""
        # It is usually zero, and one Newton fit shows that at a hundredth of the cost.
        exact = self.problem(0.0).replace(dispersion=CressieRead(2)).solve(solver="newton")
        if exact.certificate.status == "optimal":
            return 0.0
        # The worst payoff of the arbitrage per unit of cost: a bound that the data confirm.
        _, factor_weights, weights = self.portfolio(self._least_error)
        worst = arbitrage.payoff(self.sample, factor_weights, weights).min()
        significant = worst > 1e-9 * self.norm(self._errors.apply(np.ones(self.dates)))
        return float(worst / self._cost(self._least_error)) if significant else 0.0

    @cached_property
    def _least_error(self) -> Solution:
        errors = self.norm.compose(self._errors)
        problem = FenchelProblem(self.dates, errors=errors, factors=self._exact, sign=NonNegative())
        return self._factor_feasible(problem.solve())

    def _cost(self, solution: Solution) -> float:
        return self.norm.dual_norm()(solution.multipliers["errors"])

    def _factor_feasible(self, solution: Solution) -> Solution:
        """Certify a solution that only the factors constrain, or show their arbitrage."""
        if solution.certificate.status != "optimal":
            proof = FenchelProblem(self.dates, factors=self._exact, sign=NonNegative()).solve()
            if proof.certificate.status == "infeasible":
                raise arbitrage.in_factors(self.sample, self.portfolio(proof)[1])
        return solution.certified()


def _pricing_norm(norm: Any, assets: int) -> Function:
    if isinstance(norm, str) and norm.lower() == "scaled_linf":
        return np.sqrt(assets) * PNorm(np.inf)
    function = as_norm(norm, "'l2', 'l1', 'linf', 'scaled_linf'")
    if not isinstance(function, PNorm):
        probe = np.cos(np.arange(assets))
        size = function(probe)
        if not (0 < size < np.inf and np.isclose(function(3 * probe), 3 * size, rtol=1e-5, atol=0)):
            raise InputError(
                f"norm must be a norm, but {function} is not finite, positive and proportional to "
                "its argument. Use cp.norm2 in place of cp.sum_squares, for example."
            )
    return function
