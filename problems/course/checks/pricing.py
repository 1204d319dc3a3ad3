"""Exercises 14 to 18: bounds on stochastic discount factors, and on prices."""

import cvxpy as cp
import numpy as np

import convexsdf as cs

from ..feedback import TOLERANCE, close, is_sdf, numbers, of_type, require, same_function, solved
from ..tasks import task

STATES = 30


def _economy(rng):
    """Three payoffs, and their prices under a positive SDF that dislikes them.

    In the first state all three boom, so that an SDF that is linear in them is negative there.
    """
    shocks = rng.standard_normal((STATES, 3))
    shocks[0] = rng.uniform(2, 2.5, 3)
    sdf = np.exp(-0.5 * shocks.sum(axis=1))
    payoffs = 1 + 0.3 * shocks
    return payoffs, sdf @ payoffs / sdf.sum()


def _gross_returns(rng):
    """Returns, a mean for the SDF, and the shortest vector that meets both constraints."""
    payoffs, prices = _economy(rng)
    returns, mean = payoffs / prices, rng.uniform(0.9, 0.98)
    rows = np.vstack([np.ones(STATES), returns.T]) / STATES
    return returns, mean, np.linalg.lstsq(rows, [mean, 1, 1, 1])[0]


@task("14_hansen_jagannathan")
def least_variance_problem(answer, rng):
    returns, mean, best = _gross_returns(rng)
    sdf = solved(answer(returns, mean), STATES, "the SDF in each state").x
    is_sdf(sdf, mean=mean, signed=True)
    prices = sdf @ returns / STATES
    require(close(prices, 1), f"Your SDF gives the returns the prices {prices.round(3)}, not one.")
    require(
        close(sdf.var(), best.var()),
        f"Your SDF has the variance {sdf.var():.5g}; another has only {best.var():.5g}.",
    )


@task("14_hansen_jagannathan")
def volatility_bound(answer, rng):
    returns, mean, best = _gross_returns(rng)
    found = numbers(answer(returns, mean))
    fault = "so yours is no bound" if found > best.std() else "so yours is not sharp"
    require(
        close(found, best.std()),
        f"You give {found:.5g}. The least volatile SDF has {best.std():.5g}, {fault}.",
    )


@task("15_frictions")
def consistent_prices(answer, rng):
    bid, ask = np.sort(rng.uniform(1, 2, (2, 3)), axis=0)
    shortable = rng.permutation([True, True, False])

    def cost(trade):
        allowed = shortable[trade < 0].all()
        return np.where(trade > 0, ask, bid) @ trade if allowed else np.inf

    prices = of_type(answer(bid, ask, shortable), cs.Set)
    trades = np.vstack([np.eye(3), -np.eye(3), np.ones(3)]) * rng.uniform(1, 2, 3)
    meaning = f"with shortable = {shortable.tolist()} the cost of that trade"
    same_function(prices.support(), cost, trades, meaning)


@task("15_frictions")
def friction_problem(answer, rng):
    payoffs, middle = _economy(rng)
    half = rng.uniform(0.005, 0.02, 3)
    quotes = cs.sets.Box(middle - half, middle + half)
    sdf = solved(answer(payoffs, quotes), STATES, "the SDF in each state").x
    is_sdf(sdf)
    miss = np.max(np.abs(sdf @ payoffs / STATES - middle) - half)
    require(miss < TOLERANCE, f"One of your SDF's prices is {miss:.3g} outside its spread.")
    best = cs.minimum_dispersion(
        np.column_stack([np.ones(STATES), payoffs]),
        np.append(1, middle),
        errors=cs.sets.Box(np.append(0, -half), np.append(0, half)),
        dispersion="variance",
    )
    require(
        close(sdf.var(), 2 * best.dispersion),
        f"Your SDF has the variance {sdf.var():.5g}; another has only {2 * best.dispersion:.5g}.",
    )


def _least_entropy(rng):
    payoffs, prices = _economy(rng)
    return payoffs - prices, cs.SmartSDF(tau=0, dispersion="kl").fit(payoffs - prices)


@task("16_entropy_and_utility")
def investor_problem(answer, rng):
    returns, fit = _least_entropy(rng)
    solution = solved(answer(returns), 3, "the portfolio")
    require(
        close(solution.value, -fit.dispersion_),
        f"Your value is {solution.value:.5g}, but the least entropy is {fit.dispersion_:.5g}. "
        "They should add up to zero.",
    )
    require(
        close(solution.x, fit.weights_, 1e-3),
        "The value is right, but w is not the investor's portfolio. Look at its sign and scale.",
    )


@task("16_entropy_and_utility")
def marginal_utility(answer, rng):
    returns, fit = _least_entropy(rng)
    sdf = numbers(answer(returns, fit.weights_), (STATES,))
    is_sdf(sdf)
    error = np.abs(sdf @ returns / STATES).max()
    require(error < TOLERANCE, f"Your SDF gives an excess return the price {error:.3g}, not zero.")
    require(close(sdf, fit.sdf_), "Your SDF prices the assets, but another has less entropy.")


def _sample_without_sdf(rng):
    """Whitened returns, for which the threshold is SmartSDF's, and that threshold."""
    while True:
        noise = rng.standard_normal((12, 8))
        returns = np.linalg.qr(noise - noise.mean(axis=0))[0] * 12**0.5 + rng.normal(0, 0.6, 8)
        threshold = cs.SmartSDF(kappa=1).fit(returns).tau_min_
        if 0.1 < threshold < 0.9:
            return returns, threshold


@task("17_empirical_duality_failure", instances=2)
def threshold_problem(answer, rng):
    returns, threshold = _sample_without_sdf(rng)
    solution = solved(answer(returns), len(returns), "the SDF on each date")
    is_sdf(solution.x)
    require(
        close(solution.value, threshold),
        f"Your value is {solution.value:.5g}, but an SDF exists exactly from {threshold:.5g} on.",
    )


@task("17_empirical_duality_failure", instances=2)
def arbitrage_problem(answer, rng):
    returns, threshold = _sample_without_sdf(rng)
    solution = solved(answer(returns), returns.shape[1], "the portfolio")
    length, worst = np.linalg.norm(solution.x), (returns @ solution.x).min()
    require(length < 1 + TOLERANCE, f"Your portfolio has length {length:.4g}, and so proves less.")
    require(
        close(worst, threshold),
        f"On its worst date your portfolio earns {worst:.4g}, and the best earns {threshold:.4g}.",
    )
    require(close(solution.value, -worst), f"Your value is {solution.value:.4g}, not {-worst:.4g}.")


@task("18_good_deals", instances=2)
def good_deal_sdfs(answer, rng):
    payoffs, prices = _economy(rng)
    least = cs.SmartSDF(tau=0).fit(payoffs - prices)
    cap = least.volatility_ * rng.uniform(1.2, 1.5)
    sdfs = of_type(answer(payoffs, prices, cap), cs.Set)
    far = least.sdf_ + rng.normal(0, 10, STATES)
    sdf = sdfs.project(far)
    is_sdf(sdf)
    require(close(sdf @ payoffs / STATES, prices), "Your set has an SDF that misprices an asset.")
    require(
        sdf.std() < cap + TOLERANCE,
        f"Your set has an SDF with the standard deviation {sdf.std():.4g}, above {cap:.4g}.",
    )
    claim, assets = rng.standard_normal(STATES), np.column_stack([np.ones(STATES), payoffs])
    bounds = cs.good_deal_bounds(claim, assets, np.append(1, prices), max_dispersion=cap**2 / 2)
    highest = sdfs.support()(claim / STATES)
    require(
        close(highest, bounds.upper),
        f"Your SDFs value a claim at up to {highest:.4g}, but the bound is {bounds.upper:.4g}.",
    )


@task("18_good_deals")
def price_bounds(answer, rng):
    # The convex hull of a few SDFs, over which a price is extreme at one of them.
    corners, claim = 6 * rng.dirichlet(np.ones(6), 4), rng.uniform(1, 3, 6)
    hull = cs.Set(lambda M: [corners.T @ (w := cp.Variable(4, nonneg=True)) == M, cp.sum(w) == 1])
    prices = corners @ claim / 6
    lower, upper = numbers(answer(claim, hull), (2,))
    for name, found, price in (("upper", upper, prices.max()), ("lower", lower, prices.min())):
        require(
            close(found, price),
            f"Your {name} bound is {found:.5g}, but the extreme of E[M c] is {price:.5g}.",
        )
