"""The smart SDF's declaration, and the range of bounds for which it has a solution."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..catalog.sets import Ball, NonNegative, Point
from ..convex.maps import LinearMap
from ..convex.norms import PNorm
from ..duality.problem import FenchelProblem
from ..duality.results import Solution
from ..solvers.threads import blas_threads
from . import arbitrage
from .budget import least_within_budget
from .dispersions import describe_dispersion
from .portfolio import Link, Portfolio
from .sample import Sample
from .specification import Specification
from .threshold import quick_threshold
from .whitening import Whitening, root_mean_square, whiten


class PricingModel:
    """Minimize the dispersion of M >= 0 with ``E M = 1``, ``E[M F] = 0``, ``h(E[M Z]) <= tau``.

    Z holds the whitened factor residuals. One model serves every tau, and computes the two
    thresholds only when they are asked for.
    """

    def __init__(self, sample: Sample, specification: Specification) -> None:
        self.sample, self.specification = sample.require_enough(), specification
        returns, factors = sample.returns.values, sample.factors.values
        self.dates = len(returns)
        self._leading = self._following = None
        if specification.components is not None:
            self._leading, self._following = specification.components._split(returns)
            factors = np.hstack([factors, returns @ self._leading])
            returns = returns if self._following is None else returns @ self._following
        self.tested, self.priced = returns, factors
        self.dispersion = specification.dispersion_for(self.dates)
        self.norm = specification.norm_for(returns.shape[1])
        self._euclidean = isinstance(self.norm, PNorm) and self.norm.p == 2
        self.whitening = self.whitened(symmetric=not self._euclidean)
        if (riskless := self.whitening.riskless) is not None:
            position = self._unfolded(0.0, 0.0, riskless / np.abs(riskless).sum())
            raise arbitrage.riskless(sample, position)
        self._factor_scales = root_mean_square(factors)
        payoffs = np.vstack([np.ones(self.dates), (factors / self._factor_scales).T])
        self._exact = Point(np.eye(len(payoffs))[0]).compose(LinearMap(payoffs / self.dates))
        self.errors = LinearMap(self.whitening.pricing)

    def whitened(self, *, symmetric: bool) -> Whitening:
        """The test assets in the units in which their errors are bounded."""
        tested, priced = self.tested, self.priced
        if self.specification.whiten:
            ridge, spanned = (
                self.specification.ridge,
                self._leading if self._following is None else None,
            )
            return whiten(tested, priced, ridge, symmetric=symmetric, spanned=spanned)
        unhedged = np.zeros((priced.shape[1], tested.shape[1]))
        return Whitening(tested.T / self.dates, unhedged, np.eye(tested.shape[1]), None)

    def problem(self, tau: float | None = None) -> FenchelProblem:
        """The declaration; with no tau, that for the factors alone. Its variable is the SDF."""
        bound = {} if tau is None else {"errors": Ball(tau, self.norm).compose(self.errors)}
        return FenchelProblem(self.dates, dispersion=self.dispersion, factors=self._exact, **bound)

    def facts(self) -> dict[str, Any]:
        """The dispersion and the norm, labelled for a summary."""
        options = self.specification
        kind = "whitened pricing errors" if options.whiten else "pricing errors"
        return {
            "Dispersion measure": describe_dispersion(self.dispersion),
            "Bounded by tau": f"{self.norm.formula('e')}, for {kind} e",
            **({"Ridge": options.ridge} if options.ridge else {}),
            **(options.components._facts() if options.components else {}),
        }

    def solve(self, taus: Array, solver: str, tol: float) -> list[Solution]:
        """Solve from the loosest bound down. The solutions are in the order given, unchecked."""
        distinct, places = np.unique(taus, return_inverse=True)
        radii = distinct[distinct > 0][::-1]
        found = []
        if len(radii):
            found = self.problem(1.0).path("errors", radii=radii, solver=solver, tol=tol)[::-1]
        if distinct[0] == 0:
            found.insert(0, self._solve_exactly(solver, tol))
        return [found[place] for place in places]

    def tightest(self, level: float, solver: str, tol: float) -> float:
        """The least tau at which an SDF has a dispersion of at most ``level``."""
        error = self.norm.compose(self.errors)
        _, found = least_within_budget(self.problem(), self.loosest, error, level, solver, tol)
        tau = found.certified().value
        return tau if tau > 1e-9 * self.tau_max else 0.0

    def certified(self, solution: Solution, tau: float) -> Solution:
        """The solution if it is optimal. Otherwise raise, with the arbitrage if there is one."""
        if solution.certificate.status != "optimal" and tau < self.tau_min:
            proof = self.portfolio(self._least_error.multipliers)
            cost = tau * self._cost(self._least_error)
            raise arbitrage.below_threshold(self.sample, proof, cost, tau, self.tau_min)
        return solution.certified()

    def portfolio(self, multipliers: Mapping[str, Array]) -> Portfolio:
        """The multipliers as positions in the constant and in the user's factors and assets."""
        exact, root = multipliers["factors"], self.whitening.root
        weights = multipliers.get("errors", np.zeros(len(root))) @ root.T
        return self._unfolded(exact[..., 0], exact[..., 1:] / self._factor_scales, weights)

    def portfolios(self, solutions: Sequence[Solution]) -> Portfolio:
        """`portfolio` with a row for each solution."""
        none = np.zeros(self.errors.shape[0])
        exact = np.array([solution.multipliers["factors"] for solution in solutions])
        errors = np.array([solution.multipliers.get("errors", none) for solution in solutions])
        return self.portfolio({"factors": exact, "errors": errors})

    def symmetric_weights(self, multipliers: Array) -> Array:
        """The multipliers of the errors, as they are under the symmetric root."""
        if not self._euclidean:
            return multipliers.copy()
        root = self.whitened(symmetric=True).root
        return np.linalg.lstsq(root, self.whitening.root @ multipliers)[0]

    def by_tested(self, values: Array, name: str) -> Any:
        """Values labelled by the test assets, or by the components that replace them."""
        if self._leading is None or self._following is None:
            return self.sample.by_asset(values, name)
        first = self._leading.shape[1] + 1
        return pd.Series(values, [f"PC{first + k}" for k in range(len(values))], name=name)

    def link(self, solution: Solution) -> Link:
        slopes = self.portfolio(solution.multipliers).slopes(self.sample)
        return Link(self.dispersion, slopes, solution.x)

    @cached_property
    def loosest(self) -> Solution:
        """The SDF that prices only the factors."""
        return self._factor_feasible(self.problem().solve())

    @cached_property
    def tau_max(self) -> float:
        """The pricing error of the SDF that prices only the factors."""
        return self.norm(self.errors.apply(self.loosest.x))

    @cached_property
    def tau_min(self) -> float:
        """The least pricing error of any admissible SDF, whatever its dispersion."""
        with blas_threads(self.tested.size):
            # It is zero if some SDF prices everything, which one Newton fit shows. With under two
            # dates a payoff that is unlikely (Wendel, 1962), so the arbitrage is sought first.
            crowded = self.dates < 2 * (self.tested.shape[1] + self.priced.shape[1])
            proved = crowded and self._quick_error is not None and self._quick_error.value > 0
            if not proved and self._exact_pricing.certificate.status == "optimal":
                return 0.0
            # The worst payoff of the arbitrage per unit of cost: a bound that the data confirm.
            worst = self.portfolio(self._least_error.multipliers).payoff(self.sample).min()
        significant = worst > 1e-9 * self.norm(self.errors.apply(np.ones(self.dates)))
        return float(worst / self._cost(self._least_error)) if significant else 0.0

    @property
    def lowest_kappa(self) -> float:
        """Zero, or 1% of the range above a positive tau_min, where fits are still well posed."""
        least = self.tau_min and self.tau_min / self.tau_max
        return least and least + 0.01 * (1 - least)

    @property
    def _quadratic(self) -> bool:
        return isinstance(self.dispersion, CressieRead) and self.dispersion.gamma == 2

    @cached_property
    def _exact_pricing(self) -> Solution:
        variance = self.dispersion if self._quadratic else CressieRead(2)
        solver = "newton" if self.errors.shape[0] <= 4 * self.dates else "auto"
        return self.problem(0.0).replace(dispersion=variance).solve(solver=solver)

    def _solve_exactly(self, solver: str, tol: float) -> Solution:
        """The solution at tau = 0. For variance, it is the one that shows tau_min to be zero."""
        if solver == "auto" and self._quadratic:
            certificate = self._exact_pricing.certificate
            if certificate.status == "optimal" and certificate.gap <= tol:
                return self._exact_pricing
        return self.problem(0.0).solve(solver=solver, tol=tol)

    @cached_property
    def _quick_error(self) -> Solution | None:
        return quick_threshold(self._threshold_problem()) if self._sign else None

    @cached_property
    def _least_error(self) -> Solution:
        return self._quick_error or self._factor_feasible(self._threshold_problem().solve())

    def _threshold_problem(self) -> FenchelProblem:
        errors = self.norm.compose(self.errors)
        return FenchelProblem(self.dates, errors=errors, factors=self._exact, **self._sign)

    @property
    def _sign(self) -> dict[str, Any]:
        return {"sign": NonNegative()} if self.specification.nonnegative else {}

    def _cost(self, solution: Solution) -> float:
        return self.norm.dual_norm()(solution.multipliers["errors"])

    def _factor_feasible(self, solution: Solution) -> Solution:
        """Certify a solution that only the factors constrain, or show their arbitrage."""
        if solution.certificate.status != "optimal":
            proof = FenchelProblem(self.dates, factors=self._exact, **self._sign).solve()
            if proof.certificate.status == "infeasible":
                raise arbitrage.in_factors(self.sample, self.portfolio(proof.multipliers))
        return solution.certified()

    def _unfolded(self, constant: Any, exposures: Any, weights: Array) -> Portfolio:
        """Positions in residuals and components, restated in the user's factors and assets."""
        hedged = exposures - weights @ self.whitening.slopes.T
        if self._leading is None:
            return Portfolio(constant, hedged, weights)
        given = self.sample.factors.values.shape[1]
        weights = weights if self._following is None else weights @ self._following.T
        weights = weights + hedged[..., given:] @ self._leading.T
        return Portfolio(constant, hedged[..., :given], weights)
