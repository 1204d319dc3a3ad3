"""Bounds on the price of a claim, from ruling out SDFs that are too dispersed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array
from ...catalog.penalties import Linear
from ...convex.function import Function
from ...convex.set import Set
from ...duality.certify import GAP
from ...duality.problem import FenchelProblem
from ...duality.results import Certificate, Solution
from ...inputs import as_number
from ...solvers.threads import blas_threads
from ...summary import Summarized, Summary
from ..budget import Pair, affordable, budget_set, solve_within_budget
from ..dispersions import describe_dispersion
from .market import Market
from .minimum import least_dispersed
from .results import MarketSDF
from .tilting import Tilting


@dataclass(frozen=True, eq=False, repr=False)
class PriceBounds(Summarized):
    """The range of ``E[M v]`` over the admissible SDFs.

    Attributes
    ----------
    lower, upper : float
        Either is infinite if nothing bounds it, which needs ``max_dispersion=None``.
    lower_sdf, upper_sdf : Series or ndarray of shape (T,)
        The SDFs that attain them; None for an infinite bound, as is its hedge.
    lower_hedge, upper_hedge : Series or ndarray of shape (n,)
        The portfolios that best replicate the claim, for its buyer and for its seller. Without a
        budget and with a risk-free payoff, they pay at most and at least the claim in every state.
    central : float
        The value under ``closest``, the least dispersed SDF.
    certificates, problems : dict
        For "lower" and "upper". The upper problem minimizes ``-E[M v]``.
    """

    lower: float
    upper: float
    lower_sdf: Any
    upper_sdf: Any
    lower_hedge: Any
    upper_hedge: Any
    central: float
    closest: MarketSDF
    claim: Any
    max_dispersion: float | None
    certificates: dict[str, Certificate]
    problems: dict[str, FenchelProblem]
    title: str
    measure: Function

    @property
    def certificate(self) -> Certificate:
        """The certificate with the wider gap."""
        return max(self.certificates.values(), key=lambda certificate: certificate.gap)

    @property
    def lower_probabilities(self) -> Any:
        """The probabilities, reweighted by ``lower_sdf``: the belief behind the lower bound."""
        return self._reweighted(self.lower_sdf)

    @property
    def upper_probabilities(self) -> Any:
        return self._reweighted(self.upper_sdf)

    def summary(self) -> Summary:
        """The market, the budget, the two bounds and their certificates."""
        market = self.closest.market
        bounds = {
            "Lower": self.lower,
            "Under the least dispersed SDF": self.central,
            "Upper": self.upper,
            "Dispersion measure": describe_dispersion(self.measure),
            "Least dispersion": self.closest.dispersion,
            "Largest dispersion allowed": self.max_dispersion or "any",
        }
        proofs = {f"Certificate, {side}": c.facts() for side, c in self.certificates.items()}
        sections = {"Market": market.facts(), "Bounds": bounds} | proofs
        return Summary(self.title, sections, notes=market.notes())

    def _reweighted(self, sdf: Any) -> Any:
        if sdf is None:  # an infinite bound
            return None
        shares = sdf * self.closest.market.probabilities
        return shares / shares.sum()


def good_deal_bounds(
    claim: Any,
    payoffs: Any,
    prices: Any,
    *,
    max_dispersion: float | None,
    errors: Set | None = None,
    costs: Function | Set | None = None,
    exact: Any = None,
    mean: float | None = None,
    probabilities: Any = None,
    dispersion: Any = "variance",
    nonnegative: bool = True,
    solver: str = "auto",
    tol: float = GAP,
) -> PriceBounds:
    """The least and greatest ``E[M v]`` over the SDFs with ``E phi(M) <= max_dispersion``.

    For variance and an SDF with mean one, a largest Sharpe ratio of h is a ``max_dispersion`` of
    ``h^2 / 2`` (Cochrane and Saa-Requejo, 2000). None gives the no-arbitrage bounds. ``claim`` is
    v, with a value per state; the other arguments are those of `minimum_dispersion`.

    Examples
    --------
    >>> payoffs, call = [[1, 80], [1, 100], [1, 120]], [0, 0, 20]
    >>> bounds = good_deal_bounds(call, payoffs, [1, 100], max_dispersion=0.01)
    >>> round(bounds.lower, 4), round(bounds.upper, 4)
    (6.0, 7.3333)
    """
    market = Market(
        payoffs,
        prices,
        errors=errors,
        costs=costs,
        exact=exact,
        mean=mean,
        probabilities=probabilities,
    )
    title = "No-arbitrage bounds" if max_dispersion is None else "Good-deal bounds"
    measure = market.dispersion(dispersion, nonnegative)
    return _bounds(
        title, market, market.per_state(claim, "claim"), measure, max_dispersion, solver, tol
    )


def robust_beliefs(
    outcome: Any,
    moments: Any,
    *,
    max_dispersion: float | None,
    errors: Set | None = None,
    exact: Any = None,
    probabilities: Any = None,
    dispersion: Any = "kl",
    solver: str = "auto",
    tol: float = GAP,
) -> PriceBounds:
    """What investors can expect of an outcome, if their belief satisfies some moment conditions.

    A belief reweights the states by ``M >= 0`` with ``E M = 1``. It must give each column of
    ``moments`` a mean of zero (or a vector of means in ``errors``), and diverge from the data's
    probabilities by ``E phi(M) <= max_dispersion``. The result bounds ``E[M outcome]``; its
    ``closest`` is the belief that diverges least (Chen, Hansen and Hansen, 2020).

    Examples
    --------
    >>> beliefs = robust_beliefs([0, 0, 1], [-1, 0, 1], max_dispersion=None)
    >>> round(beliefs.lower, 6), round(beliefs.central, 6), round(beliefs.upper, 6)
    (0.0, 0.333333, 0.5)
    """
    market = Market(moments, 0.0, errors=errors, exact=exact, mean=1.0, probabilities=probabilities)
    values, measure = market.per_state(outcome, "outcome"), market.dispersion(dispersion)
    return _bounds("Robust beliefs", market, values, measure, max_dispersion, solver, tol)


def _bounds(
    title: str, market: Market, claim: Array, measure: Function, level: Any, solver: str, tol: float
) -> PriceBounds:
    unlimited = level is None or np.array_equal(level, np.inf)
    level = None if unlimited else as_number(level, "max_dispersion", low=0)
    problems, solutions = {}, {}
    found: dict[str, Any] = {}
    with blas_threads(market.payoffs.size):
        closest = least_dispersed(market, measure, solver, tol)
        least = closest.certificate.primal_value
        if level is not None:
            level = affordable(level, least)
        budget = measure.domain() if level is None else budget_set(measure, level)
        tilting = Tilting(closest, claim, measure, tol)
        for side, sign in (("lower", 1.0), ("upper", -1.0)):
            price = Linear(sign * claim * market.probabilities)
            problems[side] = FenchelProblem(
                market.states, claim=price, budget=budget, **market.terms
            )

            def propose(sign: float = sign) -> Pair | None:
                return tilting.pair(sign, level)

            solutions[side] = solve_within_budget(problems[side], propose, solver, tol)
            found |= _side(market, side, sign, solutions[side])
    return PriceBounds(
        **found,
        central=float(market.probabilities @ (claim * np.asarray(closest.sdf))),
        closest=closest,
        claim=market.by_state(claim, "claim"),
        max_dispersion=level,
        certificates={side: solution.certificate for side, solution in solutions.items()},
        problems=problems,
        title=title,
        measure=measure,
    )


def _side(market: Market, side: str, sign: float, solution: Solution) -> dict[str, Any]:
    """One bound with its SDF and its hedge."""
    if solution.certificate.status == "unbounded":
        return {side: -sign * np.inf, f"{side}_sdf": None, f"{side}_hedge": None}
    hedge = -sign * market.portfolio(solution.certified().multipliers)
    return {
        side: sign * solution.value + 0.0,
        f"{side}_sdf": market.by_state(solution.x, "sdf"),
        f"{side}_hedge": market.by_asset(hedge, "position"),
    }
