"""Hansen and Jagannathan's bound on the volatility of an SDF, and their distance from the SDFs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...catalog.sets import Point
from ...convex.elementary import Pieces
from ...convex.function import Function
from ...convex.piecewise import Piecewise
from ...convex.set import Set
from ...duality.certify import GAP
from ...duality.problem import FenchelProblem
from ...duality.results import Certificate, Solution
from ...duality.terms import split
from ...errors import InputError
from ...inputs import as_array
from ...solvers.threads import blas_threads
from ...summary import Summarized, Summary
from ..limits import as_count, evenly_spaced
from .existence import certified
from .market import Market
from .results import MarketSDF


@dataclass(frozen=True, eq=False, repr=False)
class VolatilityFrontier(Summarized):
    """The least volatility of an SDF at each mean.

    Attributes
    ----------
    table : DataFrame
        A row per mean: ``mean``, ``volatility`` (M of either sign), ``volatility_nonnegative`` and
        the larger certified ``gap``. A volatility is infinite where it is proved that no SDF has
        that mean, and NaN where neither that nor an SDF could be certified.
    certificates : dict
        For each of the two columns, a list with one per row.
    """

    table: pd.DataFrame
    certificates: dict[str, list[Certificate]]
    market: Market

    def summary(self) -> Summary:
        """The market, the lowest point of the frontier and about ten rows of the table."""
        table = self.table.set_index("mean")
        shown = evenly_spaced(len(table))
        frontier = {
            "Means": len(table),
            "Lowest volatility": table["volatility"].min(),
            "Lowest with M >= 0": table["volatility_nonnegative"].min(),
            "Largest certified gap": f"{table['gap'].max():.1e}",
        }
        market = {k: v for k, v in self.market.facts().items() if k != "Mean of the SDF"}
        return Summary(
            "Hansen-Jagannathan frontier",
            {"Market": market, "Frontier": frontier},
            {"Along the frontier": table.iloc[shown].drop(columns="gap")},
        )


def hansen_jagannathan_frontier(
    payoffs: Any,
    prices: Any,
    *,
    means: Any = 41,
    errors: Set | None = None,
    costs: Function | Set | None = None,
    exact: Any = None,
    probabilities: Any = None,
    solver: str = "auto",
    tol: float = GAP,
) -> VolatilityFrontier:
    """The least standard deviation of an SDF at each mean, with and without ``M >= 0``.

    ``means`` is a list, or a count of even steps around the frictionless frontier's lowest point
    (around one, for excess returns). The other arguments are those of `minimum_dispersion`.

    Examples
    --------
    >>> frontier = hansen_jagannathan_frontier([[0.9], [1.3]], 1.0, means=[0.9, 1.2])
    >>> frontier.table[["volatility", "volatility_nonnegative"]].round(6).to_numpy()
    array([[0.05, 0.05],
           [1.6 ,  inf]])
    """
    options = {"errors": errors, "costs": costs, "exact": exact, "probabilities": probabilities}
    market = Market(payoffs, prices, mean=1.0, **options)
    grid = _grid(market, means)
    measures = {
        "volatility": market.dispersion(2, False),
        "volatility_nonnegative": market.dispersion(2),
    }
    matrix, levels = split(market.terms["prices"], market.states)[1], market.prices[market.exact]
    solutions: dict[str, list[Solution]] = {name: [] for name in measures}
    with blas_threads(market.payoffs.size):
        for mean in grid:
            priced = Point(np.append(levels[:-1], mean) / market.scales).compose(matrix)
            for name, measure in measures.items():
                terms = market.terms | {"prices": priced}
                problem = FenchelProblem(market.states, dispersion=measure, **terms)
                solutions[name].append(problem.solve(solver=solver, tol=tol))
    table = pd.DataFrame({"mean": grid})
    for name, found in solutions.items():
        table[name] = [_volatility(solution, market.probabilities) for solution in found]
    certificates = {name: [s.certificate for s in found] for name, found in solutions.items()}
    table["gap"] = np.max([[c.gap for c in column] for column in certificates.values()], axis=0)
    return VolatilityFrontier(table, certificates, market)


class SDFDistance(MarketSDF):
    """A `MarketSDF` that is the admissible SDF nearest to a candidate.

    Attributes
    ----------
    distance : float
        The root mean square of their difference. It is also the candidate's largest pricing error
        on a traded payoff with a mean square of one, if the SDF may be negative.
    candidate, candidate_errors : Series or ndarray
        The candidate, and its own pricing errors.
    weights : Series or ndarray of shape (n,)
        The most mispriced portfolio. It pays ``candidate - sdf``, wherever ``M >= 0`` is slack.
    """

    title = "Hansen-Jagannathan distance"

    def __init__(
        self, market: Market, candidate: Array, problem: FenchelProblem, solution: Solution
    ) -> None:
        super().__init__(market, market.dispersion(2, False), problem, solution)
        self.distance = float(np.sqrt(market.probabilities @ (solution.x - candidate) ** 2))
        self.candidate = market.by_state(candidate, "candidate")
        self.candidate_errors = market.by_asset(market.pricing_errors(candidate), "pricing_error")

    def _facts(self) -> dict[str, Any]:
        return {
            "Distance": self.distance,
            "Largest pricing error of the candidate": float(np.abs(self.candidate_errors).max()),
            "Mean of the nearest SDF": self.mean,
            "Its volatility": self.volatility,
            "Its range": f"{self.sdf.min():.4g} to {self.sdf.max():.4g}",
        }


def hansen_jagannathan_distance(
    candidate: Any,
    payoffs: Any,
    prices: Any,
    *,
    nonnegative: bool = False,
    errors: Set | None = None,
    costs: Function | Set | None = None,
    exact: Any = None,
    mean: float | None = None,
    probabilities: Any = None,
    solver: str = "auto",
    tol: float = GAP,
) -> SDFDistance:
    """How far a candidate SDF is, in root mean square, from one that prices the payoffs.

    Without frictions it is ``sqrt(e' E[X X']^-1 e)`` for the candidate's pricing errors e. With
    ``nonnegative`` it is the second distance, to the SDFs with ``M >= 0``. For excess returns,
    pass ``mean=1``. The other arguments are those of `minimum_dispersion`.

    Examples
    --------
    >>> round(hansen_jagannathan_distance([1, 1], [[1, 0], [1, 2]], [1, 1.5]).distance, 6)
    0.5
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
    given = market.per_state(candidate, "candidate")
    squares = Piecewise(ridge=market.probabilities, lower=-given if nonnegative else -np.inf)
    problem = FenchelProblem(
        market.states, distance=Pieces(squares).compose(None, -given), **market.terms
    )
    solution = certified(market, problem, problem.solve(solver=solver, tol=tol))
    return SDFDistance(market, given, problem, solution)


def _volatility(solution: Solution, shares: Array) -> float:
    status, sdf = solution.certificate.status, solution.x
    if status != "optimal":
        return np.inf if status == "infeasible" else np.nan
    return float(np.sqrt(shares @ (sdf - shares @ sdf) ** 2))


def _grid(market: Market, means: Any) -> Array:
    if not isinstance(means, int | np.integer):
        listed = np.atleast_1d(as_array(means, "means"))
        if listed.ndim != 1 or not listed.size:
            raise InputError("means must be a count, or a list of numbers.")
        return listed
    payoffs, prices, shares = market.payoffs[:, :-1], market.prices[:-1], market.probabilities
    steps = np.linspace(-1, 1, as_count(means, "means", low=2, each=market.states))
    risky, expected = np.ptp(payoffs, axis=0) > 0, shares @ payoffs
    if (~risky & (expected != 0))[market.exact[:-1]].any():
        raise InputError(
            "A risk-free payoff fixes the mean of the SDF, so the frontier is one point. Drop "
            "that column, or call minimum_dispersion."
        )
    # At mean v, the variance is the squared length of a - v b.
    moves = (payoffs - expected) * np.sqrt(shares)[:, None]
    a, b = np.linalg.lstsq(moves.T, np.column_stack([prices, expected]))[0].T
    if not (b @ b > 0 and (lowest := a @ b / (b @ b)) > 0):
        return 1 + 0.1 * steps
    reach = 3 * max(float(np.linalg.norm(a - lowest * b)), 0.3 * lowest) / np.sqrt(b @ b)
    return lowest + min(reach, lowest / 2) * steps
