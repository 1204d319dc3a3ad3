"""Derived conjugates against textbook closed forms, for every kind of cone."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import logsumexp, softmax, xlogy

import convexsdf as cs

N = 4
A = np.array([[2.0, 0.3, 0, 0], [0, 1, -0.4, 0], [0.2, 0, 1.5, 0], [0, 0.1, 0, 0.7]])
Q, C = A.T @ A, np.array([0.5, -1.0, 0.25, 2.0])
W = np.array([0.5, 1.0, 2.0, 3.0])


def norm(y, p=2):
    return np.linalg.norm(y, p)


def zero_if(inside):
    return 0.0 if inside else np.inf


def square(x):
    return cp.reshape(x, (2, 2), order="C")


def spectrum(y):
    return np.linalg.svdvals(y.reshape(2, 2))


def eigenvalues(y):
    return np.linalg.eigvalsh((y.reshape(2, 2) + y.reshape(2, 2).T) / 2)


def symmetric(y):
    return abs(y[1] - y[2]) < 1e-12 * np.abs(y).max()


def on_simplex(y):
    return y.min() >= 0 and abs(y.sum() - 1) < 1e-12


def negative_definite(z):
    return -(z.reshape(2, 2) @ z.reshape(2, 2).T + 0.3 * np.eye(2)).ravel()


def unit_trace(z):
    return negative_definite(z) / negative_definite(z)[[0, 3]].sum()


def positive(z):
    return np.abs(z) + 0.1


def negative(z):
    return -positive(z)


def small(z):
    return 0.2 * np.tanh(z)


def with_split(x):
    u = cp.Variable(x.size)
    return cp.norm1(u) + cp.sum_squares(x - u) / 2


def with_attribute(x):
    t = cp.Variable(x.size, nonneg=True)
    return cp.sum(t), [x <= t]


def with_bounds(x):
    return [x == cp.Variable(x.size, bounds=[-1, 2])]


def with_psd_attribute(x):
    matrix = cp.Variable((2, 2), PSD=True)
    return [square(x) == matrix, cp.trace(matrix) <= 1]


def with_parameter(x):
    return cp.Parameter(nonneg=True, value=3.0) * cp.sum_squares(x)


def hull(x):
    share = cp.Variable(N, nonneg=True)
    return [x == A @ share, cp.sum(share) == 1]


@dataclass
class Case:
    declared: object
    conjugate: object
    dual_point: object = np.array  # maps a normal draw into the conjugate's domain
    primal_point: object = np.array


F, S = cs.Function, cs.Set
CASES = {
    # Linear cones
    "l1": Case(F(cp.norm1), lambda y: zero_if(norm(y, np.inf) <= 1), small),
    "linf": Case(F(cp.norm_inf), lambda y: zero_if(norm(y, 1) <= 1), small),
    "weighted l1": Case(F(lambda x: W @ cp.abs(x)), lambda y: zero_if(all(abs(y) <= W)), small),
    "max": Case(F(cp.max), lambda y: zero_if(on_simplex(y)), softmax),
    "affine": Case(F(lambda x: C @ x + 2), lambda y: zero_if(np.allclose(y, C)) - 2, lambda z: C),
    "top two": Case(
        F(lambda x: cp.sum_largest(cp.abs(x), 2)),
        lambda y: zero_if(norm(y, np.inf) <= 1 and norm(y, 1) <= 2),
        small,
    ),
    "hinge": Case(
        F(lambda x: cp.sum(cp.pos(1 - x))),
        lambda y: y.sum() + zero_if(y.min() >= -1 and y.max() <= 0),
        lambda z: -softmax(z),
    ),
    "attribute": Case(F(with_attribute), lambda y: zero_if(0 <= y.min() <= y.max() <= 1), softmax),
    "box": Case(S(lambda x: [x >= -1, x <= W]), lambda y: np.maximum(-y, W * y).sum()),
    "bounds": Case(S(with_bounds), lambda y: np.maximum(-y, 2 * y).sum()),
    "infinite bound": Case(
        S(lambda x: [x <= np.inf, x >= 1]), lambda y: y.sum() + zero_if(y.max() <= 0), negative
    ),
    "simplex": Case(S(lambda x: [x >= 0, cp.sum(x) == 1]), np.max, primal_point=softmax),
    "l1 ball": Case(S(lambda x: [cp.norm1(x) <= 2]), lambda y: 2 * norm(y, np.inf)),
    "hull": Case(S(hull), lambda y: (y @ A).max(), primal_point=lambda z: A @ softmax(z)),
    "point": Case(S(lambda x: [x == C]), lambda y: y @ C, primal_point=lambda z: C),
    # Quadratic objectives
    "ridge": Case(F(lambda x: cp.sum_squares(x) / 2), lambda y: y @ y / 2),
    "quadratic form": Case(
        F(lambda x: cp.quad_form(x, Q) / 2), lambda y: y @ np.linalg.solve(Q, y) / 2
    ),
    "least squares": Case(
        F(lambda x: cp.sum_squares(A @ x - C) / 2),
        lambda y: norm(np.linalg.solve(A.T, y)) ** 2 / 2 + C @ np.linalg.solve(A.T, y),
    ),
    "elastic net": Case(
        F(lambda x: cp.norm1(x) + cp.sum_squares(x) / 2),
        lambda y: norm(np.maximum(abs(y) - 1, 0)) ** 2 / 2,
    ),
    "huber": Case(
        F(lambda x: cp.sum(cp.huber(x)) / 2),
        lambda y: y @ y / 2 + zero_if(abs(y).max() <= 1),
        small,
    ),
    "split": Case(F(with_split), lambda y: y @ y / 2 + zero_if(abs(y).max() <= 1), small),
    "restricted": Case(
        F(lambda x: (cp.sum_squares(x) / 2, [x >= 0])), lambda y: norm(np.maximum(y, 0)) ** 2 / 2
    ),
    "parameter": Case(F(with_parameter), lambda y: y @ y / 12),
    # Second-order cones
    "l2": Case(F(cp.norm2), lambda y: zero_if(norm(y) <= 1), small),
    "groups": Case(
        F(lambda x: cp.sum(cp.norm(square(x), 2, axis=1))),
        lambda y: zero_if(max(norm(y[:2]), norm(y[2:])) <= 1),
        small,
    ),
    "hyperbola": Case(
        F(lambda x: cp.norm2(cp.hstack([x, 1]))),
        lambda y: -np.sqrt(1 - y @ y) if y @ y <= 1 else np.inf,
        small,
    ),
    "root": Case(
        F(lambda x: -cp.sum(cp.sqrt(x))),
        lambda y: -(1 / (4 * y)).sum() if y.max() < 0 else np.inf,
        negative,
        positive,
    ),
    "inverse": Case(
        F(lambda x: cp.sum(cp.inv_pos(x))),
        lambda y: -2 * np.sqrt(-y).sum() if y.max() <= 0 else np.inf,
        negative,
        positive,
    ),
    "quartic": Case(F(lambda x: cp.sum(x**4) / 4), lambda y: 0.75 * (abs(y) ** (4 / 3)).sum()),
    "four thirds": Case(F(lambda x: 0.75 * cp.sum(cp.abs(x) ** (4 / 3))), lambda y: sum(y**4) / 4),
    "ellipsoid": Case(
        S(lambda x: [cp.norm2(A @ (x - C)) <= 3]),
        lambda y: y @ C + 3 * norm(np.linalg.solve(A.T, y)),
    ),
    "ice cream": Case(
        S(lambda x: [cp.SOC(x[0], x[1:])]),
        lambda y: zero_if(norm(y[1:]) <= -y[0]),
        lambda z: np.r_[-1, small(z[1:])],
    ),
    # Exponential cones
    "exp": Case(
        F(lambda x: cp.sum(cp.exp(x))),
        lambda y: (xlogy(y, y) - y).sum() if y.min() >= 0 else np.inf,
        positive,
    ),
    "entropy": Case(
        F(lambda x: -cp.sum(cp.entr(x))), lambda y: np.exp(y - 1).sum(), primal_point=positive
    ),
    "barrier": Case(
        F(lambda x: -cp.sum(cp.log(x))),
        lambda y: -(1 + np.log(-y)).sum() if y.max() < 0 else np.inf,
        negative,
        positive,
    ),
    "log-sum-exp": Case(
        F(cp.log_sum_exp), lambda y: xlogy(y, y).sum() if on_simplex(y) else np.inf, softmax
    ),
    "logistic": Case(
        F(lambda x: cp.sum(cp.logistic(x))),
        lambda y: (xlogy(y, y) + xlogy(1 - y, 1 - y)).sum() if all(y * (1 - y) >= 0) else np.inf,
        softmax,
    ),
    "simplex entropy": Case(
        F(lambda x: (-cp.sum(cp.entr(x)), [cp.sum(x) == 1])), logsumexp, primal_point=softmax
    ),
    # Power cones
    "power 1.5": Case(
        F(lambda x: cp.sum(cp.power(cp.abs(x), 1.5, approx=False)) / 1.5),
        lambda y: (abs(y) ** 3).sum() / 3,
    ),
    "power pi": Case(
        F(lambda x: cp.sum(cp.power(cp.abs(x), np.pi)) / np.pi),
        lambda y: (abs(y) ** (np.pi / (np.pi - 1))).sum() * (np.pi - 1) / np.pi,
    ),
    "3-norm ball": Case(
        S(lambda x: [cp.pnorm(x, 3, approx=False) <= 2]), lambda y: 2 * norm(y, 1.5)
    ),
    "geometric mean": Case(
        F(lambda x: -cp.geo_mean(x, approx=False)),
        lambda y: zero_if(y.max() < 0 and np.prod(-y) ** (1 / N) >= 1 / N),
        lambda z: negative(z) - 0.3,
        positive,
    ),
    # Semidefinite cones
    "nuclear": Case(
        F(lambda x: cp.normNuc(square(x))), lambda y: zero_if(spectrum(y)[0] <= 1), small
    ),
    "spectral ball": Case(S(lambda x: [cp.sigma_max(square(x)) <= 1]), lambda y: spectrum(y).sum()),
    "largest eigenvalue": Case(
        F(lambda x: cp.lambda_max((square(x) + square(x).T) / 2)),
        lambda y: zero_if(symmetric(y) and on_simplex(eigenvalues(y))),
        unit_trace,
    ),
    "log det": Case(
        F(lambda x: (-cp.log_det(square(x)), [x[1] == x[2]])),
        lambda y: -2 - np.log(-eigenvalues(y)).sum() if eigenvalues(y)[1] < 0 else np.inf,
        negative_definite,
        lambda z: -negative_definite(z),
    ),
    "spectraplex": Case(
        S(with_psd_attribute), lambda y: max(eigenvalues(y)[1], 0), primal_point=unit_trace
    ),
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def function_of(case):
    return case.declared.indicator() if isinstance(case.declared, cs.Set) else case.declared


def close(expected):
    return pytest.approx(expected, abs=1e-6 * (1 + abs(np.nan_to_num(expected, posinf=0))))


@every_case
def test_conjugate_matches_closed_form(case, rng):
    conjugate = function_of(case).conjugate()
    for z in rng.standard_normal((3, N)):
        inside = case.dual_point(z)
        assert np.isfinite(case.conjugate(inside))
        assert conjugate(inside) == close(case.conjugate(inside))
        assert conjugate(2 * z) == close(case.conjugate(2 * z))


@every_case
def test_biconjugate_derived_twice_is_the_original(case, rng):
    function = function_of(case)
    twice = cs.Function(function.conjugate().model).conjugate()  # hides where it came from
    for z in rng.standard_normal((2, N)):
        for x in (case.primal_point(z), 0.3 * z):
            assert twice(x) == close(function(x))


@every_case
def test_extreme_arguments_are_right_or_refused(case, rng):
    conjugate = function_of(case).conjugate()
    for scale in (1e-4, 1e4):
        y = scale * case.dual_point(rng.standard_normal(N))
        with np.errstate(over="ignore"):
            expected = case.conjugate(y)
        try:
            found = conjugate(y)
        except cs.SolverError:
            continue
        assert found == pytest.approx(expected, rel=1e-4, abs=0)


@pytest.mark.parametrize("name", ["ridge", "box", "simplex", "ellipsoid", "l2"])
@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_common_functions_are_not_refused_at_extreme_arguments(name, scale, rng):
    case = CASES[name]
    y = scale * case.dual_point(rng.standard_normal(N))
    assert function_of(case).conjugate()(y) == pytest.approx(case.conjugate(y), rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "name", ["hull", "quadratic form", "root", "entropy", "power pi", "log det"]
)
def test_conjugate_model_works_in_a_users_problem(name, rng):
    case, y = CASES[name], cp.Variable(N)
    point = case.dual_point(rng.standard_normal(N))
    expression, constraints = function_of(case).conjugate().model(2 * y + 1)
    problem = cp.Problem(cp.Minimize(expression), [*constraints, 2 * y + 1 == point])
    assert problem.solve(cp.CLARABEL) == close(case.conjugate(point))


def test_semidefinite_cones_of_higher_order(rng):
    ball = cs.Set(lambda x: [cp.sigma_max(cp.reshape(x, (3, 4), order="C")) <= 1])
    y = rng.standard_normal(12)
    expected = np.linalg.svdvals(y.reshape(3, 4)).sum()
    assert ball.support()(y) == close(expected)
    for solver in ("clarabel", "scs"):
        problem = cs.FenchelProblem(12, gain=cs.penalties.Linear(-y), ball=ball)
        assert problem.solve(solver=solver).certified().value == close(-expected)


def test_a_changed_parameter_is_seen():
    weight = cp.Parameter(nonneg=True, value=1.0)
    conjugate = cs.Function(lambda x: weight * cp.sum_squares(x)).conjugate()
    assert conjugate([2.0]) == close(1.0)
    weight.value = 4.0
    assert conjugate([2.0]) == close(0.25)


def test_exponents_are_not_rounded():
    nearly_l1 = cs.Function(lambda x: cp.pnorm(x, 1.0004))
    assert nearly_l1([1.0, 1.0]) == pytest.approx(2 ** (1 / 1.0004), rel=1e-12)


def test_values_respect_domains_and_survive_large_numbers():
    assert cs.Function(lambda x: cp.sum(cp.inv_pos(x)))([-1.0]) == np.inf
    assert cs.Function(lambda x: cp.sum(x**3))([-1.0]) == np.inf
    assert cs.Function(lambda x: cp.sum(cp.exp(x)))([25.0]) == pytest.approx(np.exp(25))
