"""An SDF for a market, with the portfolio behind it and its certificate."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...catalog.sets import Point
from ...convex.function import Function
from ...convex.set import Set
from ...duality.problem import FenchelProblem
from ...duality.results import Solution
from ...summary import Summarized, Summary
from ..dispersions import describe_dispersion
from .market import Market


class MarketSDF(Summarized):
    """An SDF that prices a market's payoffs within its frictions.

    Attributes
    ----------
    sdf : Series or ndarray of shape (T,)
    mean, volatility, dispersion : float
        The SDF's mean, its standard deviation and ``E phi(M)``.
    weights : Series or ndarray of shape (n,)
        The portfolio that solves the dual. For the least dispersed SDF,
        ``M = link(-constant - payoffs @ weights)``.
    constant : float
        The position in the risk-free payoff that ``mean=`` adds; zero without it.
    positions : ndarray
        The weights, followed by that constant if there is one.
    pricing_errors : Series or ndarray of shape (n,)
        ``E[M X] - P``.
    errors : Set
        The pricing errors that were allowed.
    costs : Function
        The cost of trading that allows exactly those.
    certificate : Certificate
    problem : FenchelProblem
    """

    title = "Minimum-dispersion SDF"

    def __init__(
        self, market: Market, measure: Function, problem: FenchelProblem, solution: Solution
    ) -> None:
        self.market, self._measure = market, measure
        self.problem, self.certificate = problem, solution.certificate
        sdf, self.positions = solution.x, market.portfolio(solution.multipliers)
        self._errors = market.pricing_errors(sdf)
        self.sdf = market.by_state(sdf, "sdf")
        self.mean = float(market.probabilities @ sdf)
        self.volatility = float(np.sqrt(market.probabilities @ (sdf - self.mean) ** 2))
        self.weights = market.by_asset(self.positions, "weight")
        self.constant = float(self.positions[market.assets :].sum())
        self.pricing_errors = market.by_asset(self._errors, "pricing_error")

    @property
    def dispersion(self) -> float:
        return self._measure(self.sdf)

    @property
    def errors(self) -> Set:
        return Point() if self.market.errors is None else self.market.errors

    @property
    def costs(self) -> Function:
        return self.errors.support()

    @property
    def table(self) -> pd.DataFrame:
        """Each payoff's price, pricing error and weight."""
        columns = {"price": self.market.prices, "pricing_error": self._errors}
        return pd.DataFrame(columns | {"weight": self.positions}, self.market.names.rename("asset"))

    def _facts(self) -> dict[str, Any]:
        """The headline numbers, labelled for a summary."""
        return {
            "Dispersion measure": describe_dispersion(self._measure),
            "Dispersion": self.dispersion,
            "Mean": self.mean,
            "Volatility": self.volatility,
            "Range of the SDF": f"{self.sdf.min():.4g} to {self.sdf.max():.4g}",
        }

    def summary(self) -> Summary:
        """The market, the SDF, the certificate and the largest positions."""
        largest = self.table.sort_values("weight", key=abs, ascending=False).head(10)
        return Summary(
            self.title,
            {
                "Market": self.market.facts(),
                "SDF": self._facts(),
                "Certificate": self.certificate.facts(),
            },
            {"Largest positions": largest},
            self.market.notes(),
        )
