"""Exercises 1 to 4: conjugates, support functions, subgradients and the prox."""

import cvxpy as cp
import numpy as np

import convexsdf as cs

from ..feedback import close, numbers, require, same_function, same_set, show, solved
from ..tasks import task


@task("01_conjugates")
def quadratic_conjugate(answer, rng):
    a, b = rng.uniform(0.3, 3, 3), rng.standard_normal(3)
    f = cs.Function(lambda x: a @ cp.square(x) / 2 + b @ x)
    meaning = f"for a = {show(a)} and b = {show(b)} the supremum"
    same_function(answer(a, b), f.conjugate(), rng.normal(0, 2, (2, 3)), meaning)


@task("01_conjugates")
def huber_conjugate(answer, rng):
    delta = rng.uniform(0.3, 3)
    f = cs.Function(lambda x: cp.sum(cp.huber(x, delta)) / 2)
    slopes = np.array([[0.97, -0.97], [1.03, 0], [0, -1.03], rng.uniform(-1, 1, 2)]) * delta
    same_function(answer(delta), f.conjugate(), slopes, f"for delta = {delta:.3g} the supremum")


@task("01_conjugates", instances=2)
def log_sum_exp_conjugate(answer, rng):
    y = rng.dirichlet(np.full(3, 4.0))
    points = [y, 0.8 * y, 1.2 * y, y + np.array([1.0, -1.0, 0.0])]
    same_function(answer(), cs.Function(cp.log_sum_exp).conjugate(), points, "the supremum")


@task("02_support_functions")
def box_support(answer, rng):
    lower, upper = np.sort(rng.standard_normal((2, 4)), axis=0)
    box, y = cs.Set(lambda x: [x >= lower, x <= upper]), rng.standard_normal(4)
    meaning = f"the largest y'x from {show(lower)} to {show(upper)}"
    same_function(answer(lower, upper), box.support(), [y, -y], meaning)


@task("02_support_functions")
def ellipsoid_support(answer, rng):
    center, A = rng.standard_normal(3), rng.standard_normal((3, 3))
    ellipsoid = cs.Set(lambda x: [x == center + A @ (u := cp.Variable(3)), cp.norm2(u) <= 1])
    points = rng.standard_normal((2, 3))
    same_function(answer(center, A), ellipsoid.support(), points, "the largest y'x in the set")


@task("02_support_functions")
def top_k_dual_norm(answer, rng):
    k = int(rng.integers(2, 5))
    norm = cs.Function(lambda x: cp.sum_largest(cp.abs(x), k))
    even = rng.uniform(1, 1.2, 6) * rng.choice([-1, 1], 6)
    peaked = even * [9, 1, 1, 1, 1, 0]
    meaning = f"for k = {k} the largest y'x over the unit ball"
    same_function(answer(k), norm.dual_norm(), [even, peaked, -peaked], meaning)


@task("03_subgradients")
def l1_subdifferential(answer, rng):
    x = rng.permutation(rng.uniform(0.5, 2, 4) * [1, -1, 0, 0])
    truth, y = cs.penalties.Lasso().subdifferential(x), rng.normal(0, 2, 4)
    same_set(answer(x), truth, [y, -y, y / 10], f"a subgradient at {show(x)}")


@task("03_subgradients")
def simplex_normal_cone(answer, rng):
    x = rng.permutation([*rng.dirichlet([5, 5]), 0, 0])
    truth, y = cs.sets.Simplex().normal_cone(x), rng.normal(0, 2, 4)
    same_set(answer(x), truth, [y, -y], f"normal to the simplex at {show(x)}")


@task("04_prox_and_moreau")
def envelope_problem(answer, rng):
    f, (z, step) = cs.penalties.PNorm(2), _point_and_step(rng)
    solution = solved(answer(f, z, step), len(z), "x")
    _is_prox(solution.x, f, z, step)
    value = f.envelope(step)(z)
    require(
        close(solution.value, value),
        f"Your minimizer is right, but the value is {solution.value:.5g}, not {value:.5g}.",
    )


@task("04_prox_and_moreau")
def soft_threshold(answer, rng):
    z, step = _point_and_step(rng)
    _is_prox(numbers(answer(z.copy(), step), z.shape), cs.Function(cp.norm1), z, step)


@task("04_prox_and_moreau")
def max_norm_prox(answer, rng):
    z, step = _point_and_step(rng)
    _is_prox(numbers(answer(z.copy(), step), z.shape), cs.Function(cp.norm_inf), z, step)


def _point_and_step(rng):
    """Entries of both signs, above and below the step."""
    step = rng.uniform(1.2, 2)
    return step * rng.permutation([2, -2, 0.5, -0.5]) * rng.uniform(0.8, 1.2, 4), step


def _is_prox(x, f, z, step):
    best = f.prox(z, metric=1 / step)
    found, least = (f(point) + np.sum((point - z) ** 2) / (2 * step) for point in (x, best))
    require(
        close(x, best, 1e-3),
        f"For z = {show(z)} and the step {step:.3g}, your point {show(x)} is not the minimizer: "
        f"its objective is {found:.5g}, and {show(best)} gets {least:.5g}.",
    )
