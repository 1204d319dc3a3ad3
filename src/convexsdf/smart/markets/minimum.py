"""The least dispersed SDF for any payoffs, and its twin: the best priced for a given dispersion."""

from __future__ import annotations

from typing import Any

from ...catalog.sets import Ball
from ...catalog.sets.balls import as_norm
from ...convex.function import Function
from ...convex.set import Set
from ...duality.certify import GAP
from ...duality.problem import FenchelProblem
from ...duality.results import Solution
from ...errors import InputError
from ...inputs import as_number
from ...solvers.threads import blas_threads
from ..budget import least_within_budget
from .existence import POSITIVE, as_error, certified, highest_floor
from .market import Market
from .results import MarketSDF


def minimum_dispersion(
    payoffs: Any,
    prices: Any,
    *,
    errors: Set | None = None,
    costs: Function | Set | None = None,
    exact: Any = None,
    mean: float | None = None,
    probabilities: Any = None,
    dispersion: Any = "variance",
    nonnegative: bool = True,
    solver: str = "auto",
    tol: float = GAP,
) -> MarketSDF:
    """Minimize ``E phi(M)`` over ``M >= 0`` with ``E[M X] - P`` in a convex set.

    Parameters
    ----------
    payoffs : table of shape (T, n)
        X, with a row per state or date. A column of ones is a risk-free asset; none is assumed.
    prices : float, or vector of length n
        P: zero for excess returns, one for gross returns. A table of shape (T, n) is averaged.
    errors : Set, optional
        The pricing errors that are allowed, by default none. See `frictions`.
    costs : Function, optional
        In place of ``errors``, what a portfolio costs to trade on top of its price.
    exact : list, optional
        Columns to price exactly, by label or else by number. Frictions apply to the others.
    mean : float, optional
        ``E M``, the price of a risk-free payoff of one.
    probabilities : vector of length T, optional
        Of the states, which by default are equally likely.
    dispersion : {"variance", "kl", "hellinger"}, float, Function or callable
        As in `SmartSDF`.
    nonnegative : bool
        If False, M may be negative, and the dispersion must be variance.

    Returns
    -------
    MarketSDF
        With ``sdf``, ``weights``, ``dispersion``, ``certificate`` and ``problem``.

    Raises
    ------
    ArbitrageError
        If no SDF exists. It carries the portfolio that proves it.

    Examples
    --------
    >>> fit = minimum_dispersion([[1, 0], [1, 2]], [1, 1.5])
    >>> fit.sdf.round(6), round(fit.dispersion, 6)
    (array([0.5, 1.5]), 0.125)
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
    return least_dispersed(market, market.dispersion(dispersion, nonnegative), solver, tol)


def least_dispersed(market: Market, measure: Function, solver: str, tol: float) -> MarketSDF:
    """`minimum_dispersion` for a market that is already declared."""
    problem = FenchelProblem(market.states, dispersion=measure, **market.terms)
    solution = certified(market, problem, problem.solve(solver=solver, tol=tol))
    # Without a mean, zero prices any excess returns. It is the best only under arbitrage.
    if abs(solution.x).max() < POSITIVE and not (test := highest_floor(market)).arbitrage_free:
        raise as_error(test)
    return MarketSDF(market, measure, problem, solution)


class LeastError(MarketSDF):
    """A `MarketSDF` with the least pricing errors that a dispersion budget affords.

    Attributes
    ----------
    tau : float
        The norm of its pricing errors. ``weights`` has a dual norm of one, unless tau is zero.
    """

    title = "Least pricing error within a dispersion budget"

    def __init__(
        self, market: Market, measure: Function, problem: FenchelProblem, solution: Solution
    ) -> None:
        super().__init__(market, measure, problem, solution)
        self.tau = max(solution.value, 0.0)

    def _facts(self) -> dict[str, Any]:
        return {"Least pricing error (tau)": self.tau} | super()._facts()


def least_pricing_error(
    payoffs: Any,
    prices: Any,
    *,
    max_dispersion: float,
    norm: Any = "l2",
    exact: Any = None,
    mean: float | None = None,
    probabilities: Any = None,
    dispersion: Any = "variance",
    nonnegative: bool = True,
    solver: str = "auto",
    tol: float = GAP,
) -> LeastError:
    """Minimize ``norm(E[M X] - P)`` over the SDFs with ``E phi(M) <= max_dispersion``.

    It traces the same frontier as `minimum_dispersion` with ``errors=Ball(tau, norm)``, from the
    other axis, and takes the same arguments. The norm covers the payoffs not named in ``exact``.

    Examples
    --------
    >>> fit = least_pricing_error([[0], [2]], [1.5], mean=1, max_dispersion=0.02)
    >>> fit.sdf.round(6), round(fit.tau, 6)
    (array([0.8, 1.2]), 0.3)
    """
    level, size = as_number(max_dispersion, "max_dispersion", low=0), as_norm(norm)
    options = {"exact": exact, "mean": mean, "probabilities": probabilities}
    market = Market(payoffs, prices, errors=Ball(1.0), **options)
    if "errors" not in market.terms:
        raise InputError("exact names every payoff, so no pricing error is left to minimize.")
    measure, places = market.dispersion(dispersion, nonnegative), market.frictional
    error = size.compose(market.valuation(places), -market.prices[places])
    loosest = FenchelProblem(market.states, dispersion=measure, **market.terms).replace(errors=None)
    with blas_threads(market.payoffs.size):
        start = certified(market, loosest, loosest.solve(solver=solver, tol=tol))
        problem, solution = least_within_budget(loosest, start, error, level, solver, tol)
    tau = max(solution.certified().value, 0.0)
    market.errors = Ball(tau, size)
    return LeastError(market, measure, problem, solution)
