"""The fundamental theorem of asset pricing, decided: a strictly positive SDF, or an arbitrage."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...catalog.penalties import Linear
from ...catalog.sets import Box
from ...convex.composition import Composition
from ...convex.function import Function
from ...convex.maps import LinearMap
from ...convex.set import Set
from ...duality.problem import FenchelProblem
from ...duality.results import Certificate, Solution
from ...duality.terms import split
from ...errors import ArbitrageError, SolverError
from ...summary import Summarized, Summary
from .market import Market

#: An SDF counts as strictly positive if its smallest value is above this.
POSITIVE = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class ArbitrageTest(Summarized):
    """The verdict of `arbitrage_test`, with its proof.

    Attributes
    ----------
    arbitrage_free : bool
    sdf : Series or ndarray of shape (T,), or None
        A strictly positive SDF, if there is one.
    portfolio : Series or None
        Otherwise an arbitrage: its ``payoff`` is never negative and its ``cost``, frictions
        included, is not positive, and they are not both zero.
    payoff : Series or None
    cost : float or None
    certificate : Certificate
    problem : FenchelProblem
    """

    arbitrage_free: bool
    certificate: Certificate
    problem: FenchelProblem
    market: Market = field(repr=False)
    sdf: Any = None
    portfolio: Any = None
    payoff: Any = None
    cost: float | None = None

    def summary(self) -> Summary:
        """The verdict, and the SDF's range or the arbitrage's largest positions."""
        tables = {}
        if self.arbitrage_free:
            verdict: dict[str, Any] = {
                "Arbitrage": "none: a strictly positive SDF exists",
                "Range of that SDF": f"{self.sdf.min():.4g} to {self.sdf.max():.4g}",
            }
        else:
            verdict = {
                "Arbitrage": "found: no strictly positive SDF exists",
                "Its cost": self.cost,
                "Range of its payoff": f"{self.payoff.min():.4g} to {self.payoff.max():.4g}",
            }
            largest = self.portfolio.sort_values(key=abs, ascending=False).head(10)
            tables["Largest positions"] = largest.to_frame()
        sections = {"Market": self.market.facts(), "Verdict": verdict}
        return Summary(
            "Arbitrage test", sections | {"Certificate": self.certificate.facts()}, tables
        )


def arbitrage_test(
    payoffs: Any,
    prices: Any,
    *,
    errors: Set | None = None,
    costs: Function | Set | None = None,
    exact: Any = None,
    mean: float | None = None,
    probabilities: Any = None,
) -> ArbitrageTest:
    """Find a strictly positive SDF, or else an arbitrage. Exactly one of them exists.

    The arguments are those of `minimum_dispersion`. An SDF that cannot be kept above 1e-7 counts
    as touching zero; the arbitrage may then cost that much per unit of expected payoff.

    Examples
    --------
    >>> payoffs = [[1, 0], [1, 2]]  # a bond and a stock, in two states
    >>> arbitrage_test(payoffs, [1, 1.5]).sdf.round(6)
    array([0.5, 1.5])
    >>> arbitrage_test(payoffs, [1, 2]).portfolio.round(6).tolist()
    [2.0, -1.0]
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
    # The logarithm keeps an SDF away from zero, and Newton finds it far sooner than the floor.
    problem = FenchelProblem(market.states, dispersion=market.dispersion(0), **market.terms)
    if len(market.prices) < market.states:
        solution = problem.solve(solver="newton")
        if solution.certificate.status == "optimal" and solution.x.min() > 100 * POSITIVE:
            sdf = market.by_state(solution.x, "sdf")
            return ArbitrageTest(True, solution.certificate, problem, market, sdf)
    return highest_floor(market)


def highest_floor(market: Market) -> ArbitrageTest:
    """Raise the smallest value of an SDF as far as it goes, up to one.

    The variable is ``(M - floor, floor)``. The dual seeks the cheapest non-negative payoff with
    mean one, so the floor is positive exactly when every such payoff has a positive price.
    """
    last = np.arange(market.states + 1) == market.states
    terms = {}
    for name, term in market.terms.items():
        function, matrix, offset = split(term, market.states)
        widened = np.column_stack([matrix.dense, matrix.dense.sum(axis=1)])
        terms[name] = Composition(function, LinearMap(widened), offset)
    problem = FenchelProblem(
        market.states + 1,
        shortfall=Linear(-1.0 * last) + 2.0,
        sign=Box(np.where(last, -np.inf, 0.0), np.where(last, 1.0, np.inf)),
        **terms,
    )
    solution = problem.solve(tol=POSITIVE / 4)
    if solution.certificate.status != "infeasible" and solution.certified().x[-1] > POSITIVE:
        sdf = market.by_state(solution.x[:-1] + solution.x[-1], "sdf")
        return ArbitrageTest(True, solution.certificate, problem, market, sdf)
    return _arbitrage(market, problem, solution)


def certified(market: Market, problem: FenchelProblem, solution: Solution) -> Solution:
    """The solution if it is optimal. Otherwise raise, with the arbitrage if there is one."""
    status = solution.certificate.status
    if status == "infeasible":
        raise as_error(_arbitrage(market, problem, solution))
    if status != "optimal" and not (test := highest_floor(market)).arbitrage_free:
        raise as_error(test)
    return solution.certified()


def as_error(test: ArbitrageTest) -> ArbitrageError:
    """The arbitrage, as the exception that says why no SDF was found."""
    assert test.cost is not None
    cause = (
        f"No strictly positive SDF exists: a portfolio that costs {test.cost:.6g} never pays "
        f"less than zero, and pays up to {test.payoff.max():.6g}. Check that prices and "
        "payoffs are in the same units (excess returns cost 0 and gross returns 1), allow "
        "larger pricing errors, or use fewer assets or more states."
    )
    return ArbitrageError(cause, None, test.portfolio, test.payoff, test.cost)


def _arbitrage(market: Market, problem: FenchelProblem, solution: Solution) -> ArbitrageTest:
    """The multipliers as a portfolio, whose payoff and cost are recomputed from the data."""
    weights = market.portfolio(solution.multipliers)
    paid, cost = market.payoffs @ weights, market.cost(weights)
    rounding = 1e-8 * float((np.abs(market.payoffs) @ np.abs(weights)).max())
    expected = market.probabilities @ paid
    gains = cost < -rounding or expected > 100 * rounding
    if not (paid.min() >= -rounding and cost <= 2 * POSITIVE * max(expected, 0.0) and gains):
        raise SolverError(
            "The prices are within rounding error of an arbitrage, so neither an SDF nor the "
            "arbitrage can be certified. Drop nearly redundant payoffs, or allow pricing errors.",
            certificate=solution.certificate,
        )
    return ArbitrageTest(
        False,
        solution.certificate,
        problem,
        market,
        portfolio=pd.Series(weights, market.names, name="position"),
        payoff=pd.Series(np.maximum(paid, 0.0), market.table.index, name="payoff"),
        cost=0.0 if abs(cost) <= 1e-4 * rounding else cost,
    )
