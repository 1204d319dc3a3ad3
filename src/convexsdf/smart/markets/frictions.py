"""Frictions, as the sets of pricing errors ``E[M X] - P`` that they allow.

A set C and a cost of trading are two descriptions of one market: holding ``w`` costs ``P'w`` plus
the largest ``w'e`` over C. `costs_of` and `errors_of` go from either to the other. The same set
can be read as ambiguity: trading is free, and C holds the differences between prices and the
valuations that our own probabilities may give.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...catalog.penalties import MixedNorm
from ...catalog.sets import Ball, Box, Neighbourhood, NonPositive, Point
from ...convex.function import Function, as_function
from ...convex.set import Region, Set
from ...errors import InputError
from ...inputs import as_array, as_number, as_symmetric
from .labelled import AbstractLabelled, AssetBox, LabelledCost, WhitenedBall

__all__ = [
    "bid_ask",
    "convex_bound",
    "costs_of",
    "errors_of",
    "mixed_norm",
    "near_ball",
    "no_short_sales",
    "norm_bound",
    "portfolio_cone",
    "proportional_costs",
]


def costs_of(errors: Set) -> Function:
    """What a portfolio costs on top of ``P'w`` in the market that allows these pricing errors.

    Examples
    --------
    >>> costs_of(proportional_costs(0.01))([2, -3])
    0.05
    """
    if not isinstance(errors, Set):
        raise InputError(f"errors must be a Set, not {type(errors).__name__}. See cs.frictions.")
    return LabelledCost(errors) if isinstance(errors, AbstractLabelled) else errors.support()


def errors_of(costs: Function | Set) -> Set:
    """The pricing errors e with ``w'e <= costs(w)`` for every portfolio w.

    The cost is any convex function with ``costs(0) >= 0``; a set stands for the portfolios that
    may be held. Without a fixed fee, only what small trades cost matters: a quadratic cost allows
    no error at all.

    Examples
    --------
    >>> import convexsdf as cs
    >>> [0.01, -0.005] in errors_of(0.01 * cs.penalties.Lasso())
    True
    """
    if isinstance(costs, LabelledCost):
        return costs.errors
    function = as_function(costs, "costs")
    pieces = function.traits().piecewise
    if pieces is None or np.any(pieces.constant):
        return function.conjugate().sublevel(0.0)
    # The errors are the slopes at zero. A sign that may not be held has an infinite slope.
    lower = np.where(np.less(pieces.lower, 0), pieces.low, -np.inf)
    return Box(lower, np.where(np.greater(pieces.upper, 0), pieces.high, np.inf))


def implied_errors(costs: Function | Set, size: int) -> Set:
    """`errors_of` for a known number of assets, in a form that solvers can rely on."""
    function, errors = as_function(costs, "costs"), errors_of(costs)
    if isinstance(costs, LabelledCost):
        return errors
    fee = function(np.zeros(size))
    if not 0 <= fee < np.inf:
        raise InputError(f"costs must be finite and not negative for no trade, but is {fee:g}.")
    if fee > 0 or errors.traits().piecewise or function.conjugate().traits().indicator:
        return errors
    if function.conjugate().program(size).flat:  # the cost doubles with the portfolio
        return Region(function.conjugate(), errors.formula)
    raise InputError(
        f"The cost {function} is zero for no trade, and not proportional to the size of a trade. "
        "Only what small trades cost affects prices: drop the terms that grow faster (such as "
        "market impact), or add the fixed fee as a constant."
    )


def no_short_sales(assets: Sequence[Any] | None = None) -> Set:
    """``e <= 0``: an asset that cannot be shorted may be overpriced.

    ``assets`` names the restricted columns, by default all. The others are priced exactly.
    """
    if assets is None:
        return NonPositive()
    names = list(assets) if np.iterable(assets) and not isinstance(assets, str) else [assets]
    return AssetBox(pd.Series(-np.inf, names), 0.0) if names else Point()


def portfolio_cone(cone: Set) -> Set:
    """The errors allowed when portfolios must lie in a cone: its polar cone."""
    return errors_of(cone)


def bid_ask(bid: Any, ask: Any) -> Set:
    """``bid <= E[M X] <= ask``, whatever prices the payoffs are given.

    Series may quote only some of the assets; the others are priced exactly. Outside a market,
    the set holds the errors relative to the mid prices.
    """
    return AssetBox(bid, ask, quotes=True)


def proportional_costs(buy: Any, sell: Any = None) -> Set:
    """``-sell <= e <= buy``: a cost for each unit bought, and for each unit sold short.

    Costs are in the units of the prices, and equal unless ``sell`` is given. For returns, a unit
    is one dollar, so 0.001 is ten basis points.
    """
    sell = buy if sell is None else sell
    if min(np.min(as_array(cost, "A cost", infinite=True)) for cost in (buy, sell)) < 0:
        raise InputError("Proportional costs cannot be negative. Pass both as positive numbers.")
    return AssetBox(np.negative(sell), buy)


def norm_bound(tau: float, norm: Any = "l2", *, covariance: Any = None) -> Set:
    """``norm(W e) <= tau``, with W the symmetric inverse root of ``covariance``, or the identity.

    The cost is tau times the dual norm of ``W^-1 w``. With the payoffs' covariance and l2, that
    is tau times the portfolio's volatility: ambiguity about Sharpe ratios.
    """
    ball = Ball(tau, norm)
    if covariance is None:
        return ball
    values, vectors = np.linalg.eigh(as_symmetric(covariance, "covariance"))
    if not values[0] > 1e-13 * values[-1]:
        raise InputError(
            "covariance is not positive definite. Leave out riskless and redundant payoffs (name "
            "them in exact=), or add a small multiple of the identity."
        )
    root = vectors / np.sqrt(values) @ vectors.T
    labelled = isinstance(covariance, pd.DataFrame)
    return WhitenedBall(ball, root, covariance.columns if labelled else None)


def mixed_norm(tau: float, norm: str = "l1", *, l2_weight: float = 0.5) -> Set:
    """``(1 - l2_weight) norm(e) + l2_weight l2(e) <= tau``, for ``"l1"`` or ``"linf"``."""
    return Ball(tau, MixedNorm(norm, l2_weight=l2_weight))


def near_ball(radius: float, tau: float, norm: Any = "linf") -> Set:
    """The errors within a Euclidean distance tau of ``norm(e) <= radius``.

    The cost is ``radius * dual(w) + tau * l2(w)``: for linf, Kozak, Nagel and Santosh's.
    """
    return Neighbourhood(Ball(radius, norm), tau)


def convex_bound(function: Function, tau: float) -> Set:
    """``function(e) <= tau``, for any convex function."""
    return as_function(function, "function").sublevel(as_number(tau, "tau"))
