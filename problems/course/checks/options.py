"""Exercises 19 and 20: option portfolios and the kernel SDF."""

import numpy as np

from ..feedback import close, is_sdf, numbers, require, solved
from ..tasks import task


@task("19_carr_madan")
def option_holdings(answer, rng):
    power = rng.uniform(2.5, 4)
    strikes = 0.5 + np.linspace(0, 1, 400) ** rng.uniform(1.5, 2)
    holdings = numbers(answer(lambda k: power * (power - 1) * k ** (power - 2), strikes), (400,))
    for gross in (rng.uniform(0.55, 0.8), rng.uniform(1.2, 1.45)):
        payoffs = np.maximum(np.where(strikes <= 1, strikes - gross, gross - strikes), 0)
        found, claim = 1 + power * (gross - 1) + holdings @ payoffs, gross**power
        require(
            close(found, claim, 0.005),
            f"At R = {gross:.3g} the claim R^{power:.3g} pays {claim:.4g}. With your 400 options, "
            f"the bond and the forward pay {found:.4g}.",
        )


@task("19_carr_madan")
def mean_variance_problem(answer, rng):
    excess = rng.normal(0.4, 1, (40, 4))
    y = excess @ solved(answer(excess), 4, "the portfolio").x
    slope = np.abs((1 + y.mean() - y) @ excess / 40).max()
    require(
        close(slope, 0),
        f"Your portfolio does not minimize -E[y] + Var(y) / 2: a slope of {slope:.3g} is left. Is "
        "the variance centred, halved, and divided by the number of states?",
    )


def _ridge_portfolio(rng):
    """A Gram matrix and a penalty, with the primal's returns and value from the features."""
    features, lam = rng.normal(0.3, 1, (15, 25)), rng.uniform(1.5, 3)
    means = features.mean(axis=0)
    weights = np.linalg.solve(np.cov(features.T, bias=True) + lam * np.eye(25), means)
    return features @ features.T, lam, features @ weights, -means @ weights / 2


@task("20_kernel_sdf")
def kernel_dual(answer, rng):
    gram, lam, y, primal = _ridge_portfolio(rng)
    solution = solved(answer(gram, lam), len(gram), "the SDF on each date")
    is_sdf(solution.x, signed=True)
    require(
        close(solution.value, -primal),
        f"Your value is {solution.value:.5g}, and -P is {-primal:.5g}. Count the factors of T.",
    )
    require(close(solution.x, 1 + y.mean() - y, 1e-3), "Your SDF is not 1 + E[y] - y.")


@task("20_kernel_sdf")
def portfolio_returns(answer, rng):
    gram, lam, y, _ = _ridge_portfolio(rng)
    found = numbers(answer(gram, 1 + y.mean() - y, lam), y.shape)
    require(
        close(found, y),
        f"Your returns have mean {found.mean():.4g} and volatility {found.std():.4g}. Those of the "
        f"optimal portfolio have {y.mean():.4g} and {y.std():.4g}, or differ date by date.",
    )
