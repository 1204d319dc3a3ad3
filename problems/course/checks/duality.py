"""Exercises 5 to 9: dual problems, optimality conditions, and how duality fails."""

import cvxpy as cp
import numpy as np
from scipy.optimize import nnls

import convexsdf as cs

from ..feedback import TOLERANCE, close, numbers, of_type, require, same_function, solved
from ..tasks import task


def _denoising(rng):
    """An instance, and the solution of its primal."""
    z, D, weight = rng.normal(0, 2, 8), np.diff(np.eye(8), axis=0), rng.uniform(0.3, 0.8)
    loss, jumps = cs.penalties.Ridge().compose(None, -z), weight * cs.penalties.Lasso().compose(D)
    return z, D, weight, cs.FenchelProblem(8, loss=loss, jumps=jumps).solve().certified()


@task("05_fenchel_duality")
def denoising_dual(answer, rng):
    z, D, weight, primal = _denoising(rng)
    dual = solved(answer(z, D, weight), len(D), "u, with an entry for each difference")
    bound = z @ z / 2 - dual.value
    fault = "breaks weak duality" if bound > primal.value else "leaves a gap"
    require(
        close(bound, primal.value),
        f"Your dual bounds P by {bound:.5g}, and P is {primal.value:.5g}. That {fault}.",
    )
    require(
        close(dual.x, primal.multipliers["jumps"], 1e-3),
        "The value is right, but u is not the multiplier of w |Dx|_1. Look at its sign and scale.",
    )


@task("05_fenchel_duality")
def denoised(answer, rng):
    z, D, weight, primal = _denoising(rng)
    x = numbers(answer(z, D, primal.multipliers["jumps"]), z.shape)
    value = np.sum((x - z) ** 2) / 2 + weight * np.abs(D @ x).sum()
    require(
        close(value, primal.value),
        f"Your x has the objective {value:.5g}, above the dual bound {primal.value:.5g}.",
    )


def _portfolio(rng):
    """Means and a covariance, built around a chosen optimum x and its multipliers."""
    root = rng.standard_normal((5, 15))
    covariance, x = root @ root.T / 15, rng.permutation([*rng.dirichlet([5, 5, 5]), 0, 0])
    lam, s = rng.uniform(1.5, 3), rng.uniform(0.1, 1, 5) * (x == 0)
    return lam * covariance @ x - s + rng.uniform(0.2, 1), covariance, x


@task("06_slater_kkt_sensitivity")
def capped_portfolio(answer, rng):
    means, covariance, best = _portfolio(rng)
    cap = best @ covariance @ best / 2
    solution = solved(answer(means, covariance, cap), len(means), "the portfolio")
    x, risk = solution.x, solution.x @ covariance @ solution.x / 2
    require(close(x.sum(), 1), f"Your weights add up to {x.sum():.5g}, not to one.")
    require(x.min() > -TOLERANCE, f"Your portfolio is short: it has a weight of {x.min():.3g}.")
    require(risk < cap + TOLERANCE, f"Half your variance is {risk:.5g}, above the cap {cap:.5g}.")
    require(
        close(solution.value, -means @ best),
        f"Your value is {solution.value:.5g}, but the best portfolio has {-means @ best:.5g}.",
    )


@task("06_slater_kkt_sensitivity")
def slater_threshold(answer, rng):
    # A risky asset that moves with the others, which an unconstrained investor would short.
    betas = rng.uniform(0.8, 1.2, 4) * [1, 1, 1, 3]
    covariance = np.outer(betas, betas) + np.diag(rng.uniform(0.2, 0.5, 4))
    threshold = numbers(answer(covariance))

    def feasible(cap):
        risk = cs.Set(lambda x: [cp.quad_form(x, covariance) <= 2 * cap])
        problem = cs.FenchelProblem(4, risk=risk, budget=cs.sets.Simplex())
        return problem.primal().solve(cp.CLARABEL) < np.inf

    require(feasible(1.01 * threshold), f"Too low: a cap 1% above {threshold:.5g} is infeasible.")
    require(not feasible(0.99 * threshold), f"Too high: a cap 1% below {threshold:.5g} is met.")


@task("06_slater_kkt_sensitivity")
def kkt_multipliers(answer, rng):
    means, covariance, x = _portfolio(rng)
    lam, s = answer(means, covariance, x)
    lam, s = numbers(lam), numbers(s, x.shape)
    require(min(lam, s.min()) > -TOLERANCE, "The multiplier of an inequality cannot be negative.")
    require(close(s @ x, 0), "Complementary slackness fails: s is not zero on the assets held.")
    nu = means - lam * covariance @ x + s
    require(close(nu, nu.mean()), "Stationarity fails: no single nu fits all the assets.")


def _gap_objective(depth):
    return cs.Function(lambda x: cp.maximum(-depth, -cp.geo_mean(x)))


@task("07_duality_gap")
def escaping_point(answer, rng):
    depth, u = rng.uniform(1.2, 3), 10 ** rng.uniform(-6, -1)
    x = numbers(answer(depth, u), (2,))
    require(close(x[0] / u, 1), f"Your point is infeasible: x[0] is {x[0]:.3g}, and u is {u:.3g}.")
    value = _gap_objective(depth)(x)
    require(close(value, -depth), f"The objective there is {value:.5g}, not {-depth:.5g}.")


@task("07_duality_gap", instances=2)
def bounded_value(answer, rng):
    depth, radius = rng.uniform(1.2, 3), rng.uniform(5, 20)
    for u in depth**2 / radius * rng.uniform([0.1, 1.5], [0.8, 3]):
        box = cs.sets.Box([u, 0], [u, radius])
        value = cs.FenchelProblem(2, objective=_gap_objective(depth), box=box).solve().value
        found = numbers(answer(depth, u, radius))
        require(
            close(found, value),
            f"For d = {depth:.3g}, u = {u:.3g} and r = {radius:.3g} you give {found:.5g}, but the "
            f"minimum is {value:.5g}.",
        )


@task("07_duality_gap", instances=2)
def gap_problem(answer, rng):
    primal, dual = rng.uniform(0.3, 1), rng.uniform(-2, -0.3)
    terms = of_type(answer(primal, dual), cs.FenchelProblem).terms
    require("objective" in terms, "Keep the name 'objective' for the function.")
    for u, side, value in ((0.0, "primal", primal), (1e-6, "dual", dual)):
        found = min(terms["objective"]([u, other]) for other in [0, *np.geomspace(1e-2, 1e14, 9)])
        require(
            close(found, value, 0.01),
            f"Your v({u:g}) is {found:.3f}, so your {side} value is not {value:.3f}.",
        )


def _negative_dual(a):
    """-g(y) is the conjugate of the objective at -y."""
    return cs.Function(lambda x: -a * cp.sqrt(x[0])).conjugate().compose([[-1.0]])


@task("08_non_attainment")
def negative_dual_function(answer, rng):
    a, points = rng.uniform(1.2, 3), rng.uniform(0.3, 3, (3, 1)) * [[1], [1], [-1]]
    same_function(answer(a), _negative_dual(a), points, f"for a = {a:.3g}, -g(y)")


@task("08_non_attainment")
def good_enough_multiplier(answer, rng):
    a, epsilon = rng.uniform(1.2, 3), 10 ** rng.uniform(-6, -2)
    y = numbers(answer(a, epsilon))
    require(y > 0, f"The multiplier {y:.3g} gives no finite bound.")
    x = np.geomspace(1e-20, 1e4, 20_000)
    bound = np.min(y * x - a * np.sqrt(x))
    require(
        bound >= -epsilon * (1 + TOLERANCE),
        f"For a = {a:.3g}, your multiplier {y:.3g} proves only {bound:.3g}, not {-epsilon:.3g}.",
    )


@task("08_non_attainment", instances=1)
def unattained_problem(answer, rng):
    level = rng.uniform(0.5, 2)
    problem = of_type(answer(level), cs.FenchelProblem)
    near, far = (sum(term([x]) for term in problem.terms.values()) for x in (4.0, 1e12))
    require(
        close(far, level, 0.01),
        f"Far out, at x = 1e12, your objective is {far:.4g}. It should tend to {level:.4g}.",
    )
    require(near > far, "Your objective already has its least value at x = 4.")
    # No sample of points rules out a minimizer, but the diagnosis can prove that there is one.
    verdict = problem.diagnose()
    require(verdict.evidence != "verified", f"That is another case: {verdict}")


def _market(rng):
    """Payoffs, prices that admit no arbitrage, and prices that admit one."""
    payoffs = rng.uniform(0.5, 1.5, (6, 3))
    fair = payoffs.T @ rng.dirichlet(np.ones(6))
    return payoffs, fair, fair * [1, 1, 6]


@task("09_farkas_and_arbitrage")
def state_price_problem(answer, rng):
    payoffs, *quotes = _market(rng)
    for prices in quotes:
        q = solved(answer(payoffs, prices), len(payoffs), "a price for each state").x
        require(q.min() > -TOLERANCE, f"One of your state prices is negative: {q.min():.3g}.")
        found, least = np.linalg.norm(payoffs.T @ q - prices), nnls(payoffs.T, prices)[1]
        require(
            close(found, least, 1e-3),
            f"Your state prices miss the market's by {found:.4g}; others miss by {least:.4g}.",
        )


@task("09_farkas_and_arbitrage")
def arbitrage(answer, rng):
    payoffs, _, prices = _market(rng)
    theta = numbers(answer(payoffs, prices, nnls(payoffs.T, prices)[0]), prices.shape)
    cost, worst, noise = prices @ theta, (payoffs @ theta).min(), 1e-7 * np.abs(theta).max()
    require(cost < -noise, f"Your portfolio costs {cost:.3g}. An arbitrage pays you today.")
    require(worst >= -noise, f"Your portfolio loses {-worst:.3g} in some state.")
