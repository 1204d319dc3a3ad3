import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator
from scipy.special import softmax

import convexsdf as cs
from convexsdf import penalties, sets

L1, L2, RIDGE = penalties.Lasso(), penalties.PNorm(2), penalties.Ridge()
TOP = cs.Function(lambda x: cp.sum_largest(cp.abs(x), 2))
DISC = cs.Set(lambda x: [cp.norm2(x) <= 1])
A = np.cos(np.arange(15.0) ** 2).reshape(3, 5)
SHIFT = np.array([0.5, -1.0, 0.0, 2.0, 0.3])
TURN = 2 * np.linalg.qr(A.T)[0].T

# Each rule, and whether it keeps a closed-form prox.
RULES = {
    "multiple": (2.5 * L2, True),
    "dilation": (penalties.Huber().scaled(3.0, 0.5), True),
    "zero multiple": (0 * cs.Function(lambda x: -cp.sum(cp.log(x))), False),
    "constant": (L2 + 3, True),
    "piecewise sum": (L1 + 0.5 * RIDGE + sets.Box(-0.2, 1), True),
    "ridge sum": (L2 + 2 * RIDGE + penalties.Linear(SHIFT), True),
    "linear sum": (L2 + penalties.Linear(SHIFT), True),
    "general sum": (2 * TOP + L2 + sets.NonNegative(), False),
    "translation": (L2.compose(None, SHIFT), True),
    "tight frame": (L1.compose(TURN, [1, 0, -1]), True),
    "composition": (L1.compose(A, 1.0), False),
    "two compositions": (RIDGE.compose(A, [1, 2, 3]).compose(np.tril(A.T @ A), SHIFT), False),
    "scaled composition": (L2.compose(A, 1.0).scaled(2.0, 3.0) + 1, False),
    "separable": (cs.SeparableSum([L2, sets.Simplex()], sizes=[3, 2]), True),
    "separable pieces": (cs.SeparableSum([L1, sets.Box(0, [1, 2])], sizes=[3, 2]), True),
    "convolution": (L1.infimal_convolution(1.5 * L2), False),
    "envelope": (L2.envelope(0.7), True),
    "tilted envelope": (L1.infimal_convolution(RIDGE + penalties.Linear(0.2 * SHIFT)), True),
    "declared envelope": (TOP.envelope(2.0), False),
    "perspective": (RIDGE.perspective(), False),
    "dual norm": (TOP.dual_norm(), False),
    "conjugate": (TOP.conjugate(), False),
    "box intersection": (sets.Box(-1, 1) & sets.NonNegative(), True),
    "intersection": (DISC & sets.Simplex(), False),
    "product": (sets.Ball().product(sets.Box(0, 1), sizes=[3, 2]), True),
    "box sum": (sets.Box(-1, 0) + sets.Box(0, np.abs(SHIFT)), True),
    "Minkowski sum": (DISC + sets.Simplex(), False),
    "moved set": (2 * sets.Simplex() + SHIFT, True),
    "polar ball": (sets.Ball(2.0, "l1").polar(), True),
    "polar cone": (sets.Monotone().polar(), True),
    "declared polar": ((DISC + 0.2 * SHIFT).polar(), False),
    "gauge": (sets.Box(-1, 2).gauge(), True),
    "distance": (sets.Simplex().distance(), True),
    "declared distance": (DISC.distance(), False),
    "sublevel": (penalties.ElasticNet().sublevel(2.0), True),
    "domain": (cs.Function(lambda x: cp.sum(cp.inv_pos(x + 1))).domain(), False),
}


@pytest.mark.parametrize(("term", "closed"), RULES.values(), ids=RULES)
def test_rules_agree_with_their_models_and_keep_closed_forms(term, closed):
    assert cs.check(term, size=5, points=3).passed
    assert (term.traits().prox is not None) == closed
    assert "lambda" not in str(term)


def test_values_of_composed_functions(rng):
    x = rng.standard_normal(5)
    assert (2 * L1 + L2 / 4 + 1)(x) == pytest.approx(2 * abs(x).sum() + np.linalg.norm(x) / 4 + 1)
    for matrix in (A, sp.csr_array(A), aslinearoperator(A)):
        twice = L1.compose(matrix, [1, 2, 3]).compose(2 * np.eye(5), SHIFT)
        assert twice(x) == pytest.approx(abs(A @ (2 * x + SHIFT) + [1, 2, 3]).sum())
    assert L1.envelope(2.0)([1.0, 5.0]) == pytest.approx(1 / 4 + 4)
    assert TOP.dual_norm()(x) == pytest.approx(max(abs(x).max(), abs(x).sum() / 2))
    assert DISC.distance()([3, 4]) == pytest.approx(4)
    assert sets.Box(-1, 2).gauge()([3, -1]) == pytest.approx(1.5)
    assert (DISC + sets.Box(0, 1)).support()([3, -4]) == pytest.approx(8)


def test_perspective_is_right_on_vectorized_cones_and_closed_at_zero():
    perspective = cs.Function(lambda x: -cp.sum(cp.sqrt(x))).perspective()
    assert perspective([1, 4, 9]) == pytest.approx(-9)
    assert cs.Function(perspective.model)([1, 4, 9]) == pytest.approx(-9)
    assert L2.perspective()([3, 4, 0]) == pytest.approx(5)
    assert RIDGE.perspective()([1, 1, -1]) == np.inf


@given(
    st.integers(0, 10**6), st.sampled_from([L1, L2, penalties.PNorm(np.inf), TOP, sets.Simplex()])
)
def test_prox_in_a_metric_matches_cvxpy(seed, term):
    rng = np.random.default_rng(seed)
    root, z = rng.standard_normal((7, 5)) * np.geomspace(0.2, 5, 5), 3 * rng.standard_normal(5)
    x = cp.Variable(5)
    expression, constraints = term.model(x)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(root @ (x - z)) / 2 + expression), constraints)
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11)
    prox = term.project if isinstance(term, cs.Set) else term.prox
    assert_allclose(prox(z, metric=root.T @ root), x.value, atol=1e-4)


def test_conjugate_prox_is_the_prox_of_the_conjugate_in_the_metric(rng):
    Q, z = A.T @ A + np.eye(5), 2 * rng.standard_normal(5)
    direct = TOP.conjugate().compose(Q).prox(z, metric=Q)
    assert_allclose(TOP.conjugate_prox(z, metric=Q), direct, atol=1e-6)
    assert_allclose(L1.prox([3, 3], metric=[1, 2]), [2, 2.5])


@pytest.mark.parametrize("l1", [L1, cs.Function(cp.norm1)], ids=["closed", "declared"])
def test_subdifferential_and_derivative_at_a_kink(l1):
    x = [2.0, 0.0, -1.0]
    subgradients = l1.subdifferential(x)
    assert [1, 0.3, -1] in subgradients
    assert [1, 1.01, -1] not in subgradients
    assert [0.9, 0, -1] not in subgradients
    assert_allclose(subgradients.project([5, 0.4, 5]), [1, 0.4, -1], atol=1e-5)
    assert_allclose(subgradients.project([0, -7, 0]), [1, -1, -1], atol=1e-5)
    assert l1.derivative(x, [1, -2, 1]) == pytest.approx(2, abs=1e-7)
    assert subgradients.support()([1, -2, 1]) == pytest.approx(2, abs=1e-7)


def test_subdifferential_of_curved_functions(rng):
    x, direction = rng.standard_normal((2, 4))
    for function, gradient in (
        (cs.Function(cp.norm2), x / np.linalg.norm(x)),
        (cs.Function(cp.log_sum_exp), softmax(x)),
        (cs.Function(cp.sum_squares).conjugate(), x / 2),
    ):
        assert_allclose(function.subdifferential(x).project(np.zeros(4)), gradient, atol=1e-4)
        assert function.derivative(x, direction) == pytest.approx(gradient @ direction, abs=1e-5)


def test_derivatives_can_be_infinite():
    root = cs.Function(lambda x: -cp.sum(cp.sqrt(x)))
    assert root.derivative([0.0], [1.0]) == -np.inf
    assert root.derivative([0.0], [-1.0]) == np.inf
    assert cs.Function(lambda x: -cp.sum(cp.entr(x))).derivative([0.0], [1.0]) == -np.inf
    assert cs.Function(lambda x: cp.sum(x**1.5)).derivative([0.0], [1.0]) == pytest.approx(
        0, abs=1e-3
    )
    with pytest.raises(cs.InputError, match="no subgradient"):
        root.subdifferential([0.0]).project([1.0])
    with pytest.raises(cs.InputError, match="outside the domain"):
        root.subdifferential([-1.0])


@pytest.mark.parametrize("ball", [sets.Ball(), DISC], ids=["closed", "declared"])
def test_normal_and_tangent_cones_of_a_ball(ball):
    x = np.array([0.6, 0.8])
    normal, tangent = ball.normal_cone(x), ball.tangent_cone(x)
    assert_allclose(normal.project([1, 1]), 1.4 * x, atol=1e-3)
    assert_allclose(tangent.project([1, 1]), [1, 1] - 1.4 * x, atol=1e-3)
    assert 3 * x in normal
    assert [1, 0] not in normal
    assert [-1, 0] in tangent
    assert [1, 0] not in tangent
    assert_allclose(ball.normal_cone(x / 2).project([1, 1]), 0, atol=1e-6)


def test_cones_of_a_polyhedron_work_inside_problems():
    tangent = sets.Simplex().tangent_cone([1.0, 0.0, 0.0])
    problem = cs.FenchelProblem(3, distance=RIDGE.compose(None, [0, -3, 3]), cone=tangent)
    assert_allclose(problem.solve().certified().x, [-1.5, 1.5, 0], atol=1e-6)
    Q = np.diag([1.0, 2.0, 3.0])
    assert_allclose(tangent.project([0, 3, -3], metric=Q), [-2, 2, 0], atol=1e-6)


def test_membership_has_a_tolerance():
    for members in (sets.NonNegative(), cs.Set(lambda x: [1e-6 * x >= 0])):
        assert [1, -1e-10] in members
        assert [1, -1e-6] not in members
        assert members.contains([1, -1e-6], tol=1e-5)


def test_formulas_are_readable():
    weights = np.arange(4.0)
    declared = cs.Function(lambda x: cp.sum_squares(cp.multiply(weights, x) - 1) + cp.norm2(x[1:]))
    assert str(declared) == "sum_squares([0, 1, 2, 3] * x - 1) + norm(x[1:4], 2)"
    assert (
        str(2 * TOP + L2.compose(A, 1.0)) == "2 * sum_largest(abs(x), 2) + |<3x5 matrix> @ x + 1|_2"
    )
    assert str(DISC & sets.NonNegative()) == "{x : norm(x, 2) <= 1, 0 <= x}"
    assert str(cs.Function(cp.norm1, name="turnover") / 4) == "0.25 * turnover(x)"
    assert str(L1.conjugate()) == "indicator(-1 <= x <= 1)"
