"""Exercises 10 to 13: the lasso, singular designs, the bootstrap and cone tests."""

import numpy as np

import convexsdf as cs

from ..feedback import TOLERANCE, close, holds, numbers, of_type, require, same_set, show, solved
from ..tasks import task


def _lasso(X, y, alpha, **options):
    return cs.PenalizedLS(alpha=alpha, fit_intercept=False, **options).fit(X, y).coef_


def _regression(rng):
    X = rng.standard_normal((20, 4))
    return X, X @ [3, -3, 0, 0] + rng.standard_normal(20), rng.uniform(0.1, 0.4)


@task("10_lasso_as_projection")
def residual_polyhedron(answer, rng):
    X, y, alpha = _regression(rng)
    nearest = of_type(answer(X, alpha), cs.Set).project(y)
    residual = y - X @ _lasso(X, y, alpha)
    found, expected = np.linalg.norm(y - nearest), np.linalg.norm(y - residual)
    require(
        close(nearest, residual, 1e-3),
        f"The projection of y is {found:.4g} from y, and the lasso's residual is {expected:.4g} "
        f"from it. Your set is too {'small' if found > expected else 'large'}.",
    )


@task("10_lasso_as_projection")
def largest_useful_alpha(answer, rng):
    X, y, _ = _regression(rng)
    for target in (y, -y):
        alpha = numbers(answer(X, target))
        require(alpha > 0, f"Your alpha is {alpha:.3g}, but it must be positive.")
        above, below = (_lasso(X, target, alpha * factor) for factor in (1.001, 0.999))
        require(not above.any(), f"Too low: just above {alpha:.4g} the lasso is {show(above)}.")
        require(below.any(), f"Too high: just below {alpha:.4g} the lasso is still zero.")


def _singular_regression(rng):
    """The last column repeats the first, which the lasso selects."""
    X, y, alpha = _regression(rng)
    return np.column_stack([X, X[:, 0]]), y, alpha, np.append(_lasso(X, y, alpha), 0.0)


@task("11_singular_designs")
def all_solutions(answer, rng):
    X, y, alpha, coef = _singular_regression(rng)
    members = of_type(answer(X, coef), cs.Set)
    swapped = coef[[4, 1, 2, 3, 0]]
    for other in (coef, swapped):
        require(holds(members, other), f"Your set is too small: it misses {show(other)}.")

    def objective(b):
        return np.mean((y - X @ b) ** 2) / 2 + alpha * np.abs(b).sum()

    for far in (2 * coef - swapped, 0 * coef, rng.normal(0, 3, 5)):
        b = members.project(far)
        require(
            close(objective(b), objective(coef)),
            f"Your set is too large: it holds {show(b)}, whose objective is {objective(b):.5g}, "
            f"and the minimum is {objective(coef):.5g}.",
        )


@task("11_singular_designs")
def minimum_norm_lasso(answer, rng):
    X, y, alpha = _regression(rng)
    X, weight = np.column_stack([X, 2 * X[:, 0]]), rng.uniform(1.5, 3)
    b = solved(answer(X, y, alpha, weight), 5, "the coefficients").x
    best = _lasso(X, y, alpha, singular="minimum_norm", null_weight=weight)
    require(
        close(b, best, 1e-3),
        f"You get {show(b)}, but the stated objective is least at {show(best)}. Look at the scale "
        "of each term, and penalize only the kernel.",
    )


def _boundary_point(rng):
    return rng.permutation(rng.uniform(0.5, 2, 4) * [1, 1, 0, 0])


@task("12_bootstrap_on_a_boundary")
def limit_cone(answer, rng):
    theta, z = _boundary_point(rng), rng.normal(0, 2, 4)
    truth = cs.sets.NonNegative().tangent_cone(theta)
    same_set(answer(theta), truth, [z, -z], f"a possible error at theta = {show(theta)}")


@task("12_bootstrap_on_a_boundary")
def bootstrap_chance_of_zero(answer, rng):
    n = int(rng.integers(50, 500))
    for mean in rng.uniform(0.3, 1.5, 2) * [1, -1] / np.sqrt(n):
        share = np.mean(mean + rng.standard_normal(100_000) / np.sqrt(n) <= 0)
        found = numbers(answer(mean, n))
        require(
            abs(found - share) < 0.01,
            f"For a mean of {mean:.3g} and n = {n} you give {found:.3f}, but {share:.3f} of "
            "100,000 bootstrap estimates were zero.",
        )


@task("12_bootstrap_on_a_boundary")
def numerical_bootstrap(answer, rng):
    n, theta, shocks = 1e24, _boundary_point(rng), rng.standard_normal((200, 4))
    mean = theta + rng.uniform(1, 1.5, 4) / np.sqrt(n)
    errors = numbers(answer(mean, shocks, n), shocks.shape)
    miss = np.abs(errors - np.where(theta > 0, shocks, np.maximum(shocks, 0)))
    require(miss[:, theta > 0].max() < 0.25, "Off the boundary your errors are not normal.")
    require(
        miss[:, theta == 0].max() < 0.25,
        f"On the boundary your draws miss the limit by {miss.max():.2g} standard errors, even for "
        "n = 1e24. Is the step long enough to make the noise in the sample mean negligible?",
    )


@task("13_cone_tests")
def distance_problem(answer, rng):
    L = rng.standard_normal((4, 3))
    estimate = rng.uniform(0.1, 1, 4) - L @ L[0] * 3 / np.linalg.norm(L[0])
    solution = solved(answer(estimate, L), 3, "u, with an entry for each column of L")
    point = estimate + L @ solution.x
    require(point.min() > -TOLERANCE, f"estimate + L u is {show(point)}, outside the cone.")
    least = cs.project_cone(estimate, L @ L.T).squared_distance
    require(close(solution.value, least), f"Your value is {solution.value:.5g}; W is {least:.5g}.")


@task("13_cone_tests")
def chi_bar_pvalue(answer, rng):
    size, statistic = int(rng.integers(2, 7)), rng.uniform(0.5, 3)
    shocks = rng.standard_normal((100_000, size))
    share = np.mean(np.sum(np.minimum(shocks, 0) ** 2, axis=1) >= statistic)
    found = numbers(answer(statistic, size))
    require(
        abs(found - share) < 0.01,
        f"With {size} entries you give {found:.3f}, but {share:.3f} of 100,000 simulated "
        f"statistics were above {statistic:.3g}.",
    )
