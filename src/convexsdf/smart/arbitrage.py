"""The three ways in which no SDF exists. Each portfolio is checked against the user's own data."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import ArbitrageError, SolverError
from .portfolio import Portfolio
from .sample import Sample


def below_threshold(
    sample: Sample, portfolio: Portfolio, cost: float, tau: float, tau_min: float
) -> Exception:
    """The bound on pricing errors is too tight."""
    cause = (
        f"No SDF keeps the pricing errors within tau = {tau:.6g}. A portfolio for which any such "
        f"SDF would charge at most {cost:.6g} pays more than that on every date. Choose tau above "
        f"tau_min = {tau_min:.6g}, or leave tau and kappa unset."
    )
    return _verified(sample, portfolio, cost, cause, tau_min)


def in_factors(sample: Sample, portfolio: Portfolio) -> Exception:
    """The factors admit arbitrage by themselves."""
    cause = (
        "No SDF prices the factors: a portfolio of them costs nothing and has a positive return "
        "on every date. Check that they are excess returns, and that the risk-free rate is not "
        "among them, or use more dates."
    )
    return _verified(sample, portfolio, 0.0, cause, None)


def riskless(sample: Sample, portfolio: Portfolio) -> Exception:
    """A portfolio has no risk but a positive excess return."""
    dates, assets = sample.returns.values.shape
    remedy = (
        f"With {assets} assets and only {dates} dates this is inevitable. Use fewer assets"
        if assets >= dates - len(sample.factor_names)
        else "Check for a constant column, or for total returns among excess returns"
    )
    cause = (
        "No SDF exists at any tau: a portfolio costs nothing, has no risk in this sample, and "
        f"earns a positive return. {remedy}, or set ridge (say 0.1) to allow it a pricing error."
    )
    return _verified(sample, portfolio, 0.0, cause, None)


def _verified(
    sample: Sample,
    portfolio: Portfolio,
    cost: float,
    cause: str,
    tau_min: float | None,
) -> Exception:
    paid = portfolio.payoff(sample)
    if not paid.min() > cost:
        return SolverError(
            "The data are within rounding error of an arbitrage, so neither an SDF nor the "
            "arbitrage can be certified. Raise tau, or drop nearly redundant assets."
        )
    names = sample.factor_names.append(sample.asset_names)
    positions = pd.Series(np.concatenate(portfolio[1:]), names, name="position")
    payoffs = pd.Series(paid, sample.returns.index, name="payoff")
    return ArbitrageError(cause, tau_min, positions, payoffs, cost)
