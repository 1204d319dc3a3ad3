"""The three ways in which no SDF exists. Each portfolio is checked against the user's own data."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import ArbitrageError, SolverError
from .sample import Sample
from .whitening import Whitening


def payoff(sample: Sample, factor_weights: Array, weights: Array) -> Array:
    """The excess return of a portfolio on each date."""
    return sample.factors.values @ factor_weights + sample.returns.values @ weights


def below_threshold(
    sample: Sample, factor_weights: Array, weights: Array, cost: float, tau: float, tau_min: float
) -> Exception:
    """The bound on pricing errors is too tight."""
    cause = (
        f"No SDF keeps the pricing errors within tau = {tau:.6g}. A portfolio for which any such "
        f"SDF would charge at most {cost:.6g} pays more than that on every date. Choose tau above "
        f"tau_min = {tau_min:.6g}, or leave tau and kappa unset."
    )
    return _verified(sample, factor_weights, weights, cost, cause, tau_min)


def in_factors(sample: Sample, factor_weights: Array) -> Exception:
    """The factors admit arbitrage by themselves."""
    cause = (
        "No SDF prices the factors: a portfolio of them costs nothing and has a positive return "
        "on every date. Check that they are excess returns, and that the risk-free rate is not "
        "among them, or use more dates."
    )
    return _verified(sample, factor_weights, np.zeros(len(sample.asset_names)), 0.0, cause, None)


def riskless(sample: Sample, whitening: Whitening) -> Exception:
    """A portfolio has no risk but a positive excess return."""
    assert whitening.riskless is not None
    weights = whitening.riskless / np.abs(whitening.riskless).sum()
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
    return _verified(sample, -whitening.slopes @ weights, weights, 0.0, cause, None)


def _verified(
    sample: Sample,
    factor_weights: Array,
    weights: Array,
    cost: float,
    cause: str,
    tau_min: float | None,
) -> Exception:
    paid = payoff(sample, factor_weights, weights)
    if not paid.min() > cost:
        return SolverError(
            "The data are within rounding error of an arbitrage, so neither an SDF nor the "
            "arbitrage can be certified. Raise tau, or drop nearly redundant assets."
        )
    names = sample.factor_names.append(sample.asset_names)
    portfolio = pd.Series(np.concatenate([factor_weights, weights]), names, name="position")
    payoffs = pd.Series(paid, sample.returns.index, name="payoff")
    return ArbitrageError(cause, tau_min, portfolio, payoffs, cost)
