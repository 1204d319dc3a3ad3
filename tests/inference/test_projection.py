import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression, nnls

import convexsdf as cs
from convexsdf.inference.null_draws import orthant_distances

RAYS = np.random.default_rng(0).standard_normal((6, 20)) + 0.8
ROWS = np.random.default_rng(1).standard_normal((9, 6)) + 0.5
POLYHEDRAL = {
    "orthant": cs.sets.NonNegative(),
    "negative": cs.sets.NonPositive(),
    "some signs": cs.sets.Box([0, 0, -np.inf, -np.inf, 0, 0], [np.inf, 0, 0, np.inf, np.inf, 0]),
    "more rows than entries": cs.sets.Polyhedron(ROWS),
    "repeated rows": cs.sets.NonNegative().compose(np.vstack([ROWS[:3], ROWS[:3]])),
    "monotone": cs.sets.Monotone(),
    "concave": cs.sets.ConvexSequence(concave=True),
    "independent rays": cs.sets.GeneratedCone(RAYS[:, :4]),
    "dependent rays": cs.sets.GeneratedCone(RAYS),
    "intersection": cs.sets.Monotone() & cs.sets.NonNegative(),
    "declared": cs.Set(lambda x: [x[0] >= x[1], x[2] == x[3]]),
}
OTHER = {
    "second order": cs.sets.SecondOrderCone(),
    "lifted": cs.Set(lambda x: [cp.norm1(x[1:]) <= x[0]]),
    "exponential": cs.Set(lambda x: [cp.ExpCone(x[:2], x[2:4], x[4:])]),
}


def instance(seed, size=6, rank=None):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((size, rank or size + 2))
    return root @ rng.standard_normal(root.shape[1]), root @ root.T, root


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(-6, 6))
def test_the_orthant_matches_scipy_in_any_units(seed, size, exponent):
    estimate, covariance, _ = instance(seed, size)
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    point, distance = nnls(whitener, whitener @ estimate)
    units = 10.0 ** (exponent * np.linspace(0, 1, size))
    found = cs.project_cone(estimate * units, covariance * np.outer(units, units))
    np.testing.assert_allclose(found.point / units, point, atol=1e-8)
    assert found.squared_distance == pytest.approx(distance**2, abs=1e-8)
    assert found.certificate.route == "dual_active_set"


@pytest.mark.parametrize("rank", [None, 3])
@pytest.mark.parametrize("name", [*POLYHEDRAL, *OTHER])
def test_any_cone_matches_cvxpy_and_its_multiplier_is_dual(name, rank):
    cone = (POLYHEDRAL | OTHER)[name]
    estimate, covariance, root = instance(3, rank=rank)
    found = cs.project_cone(estimate, covariance, cone)
    u = cp.Variable(root.shape[1])
    plain = cp.Problem(cp.Minimize(cp.sum_squares(u)), cone.model(estimate + root @ u).constraints)
    assert found.squared_distance == pytest.approx(plain.solve(cp.CLARABEL), abs=1e-5)
    assert found.problem.dual().solve(cp.CLARABEL) == pytest.approx(plain.value / 2, abs=1e-5)
    np.testing.assert_allclose(found.point, estimate + covariance @ found.multiplier, atol=1e-7)
    assert found.multiplier @ found.point == pytest.approx(0, abs=1e-7)
    assert cone.contains(found.point, tol=1e-7)
    assert cone.polar().contains(-found.multiplier, tol=1e-6)
    assert (found.certificate.route == "dual_active_set") == (name in POLYHEDRAL)


def test_the_monotone_cone_gives_isotonic_regression():
    rng = np.random.default_rng(0)
    estimate, variances = rng.standard_normal(30), rng.uniform(0.1, 3, 30)
    found = cs.project_cone(estimate, np.diag(variances), cs.sets.Monotone())
    np.testing.assert_allclose(found.point, isotonic_regression(estimate, weights=1 / variances).x)


@pytest.mark.parametrize(
    "covariance", [[[1.0, -1.0], [-1.0, 1.0]], [[0.0, 0.0], [0.0, 1.0]], np.zeros((2, 2))]
)
def test_a_cone_out_of_reach_comes_with_its_proof(covariance):
    found = cs.project_cone([-1.0, 0.5], covariance)
    assert (found.squared_distance, found.certificate.status) == (np.inf, "infeasible")
    assert found.multiplier.min() >= 0 > found.multiplier @ [-1.0, 0.5]
    np.testing.assert_allclose(covariance @ found.multiplier, 0, atol=1e-9)
    assert "singular" in str(found.summary())


def test_labels_align_and_come_back():
    estimate, covariance, _ = instance(0, 3)
    names = list("abc")
    frame = pd.DataFrame(covariance, names, names).loc[list("cab"), list("bca")]
    found = cs.project_cone(pd.Series(estimate, names), frame)
    expected = pd.Series(cs.project_cone(estimate, covariance).point, names, name="projection")
    pd.testing.assert_series_equal(found.point, expected)
    assert list(found.table.index) == names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [[1, 2], [2, 1]]), "not positive semidefinite"),
        (([1, 2], [[-1e-12, 0], [0, 1]]), "not positive semidefinite"),
        (([1, 2], [[1, 0.5], [0, 1]]), "not symmetric"),
        (([1, 2], np.eye(3)), "shape"),
        (([1, np.nan], np.eye(2)), "missing"),
        ((np.eye(2), np.eye(2)), "must be a vector"),
        ((np.zeros(10_001), None), "10,000"),
        (([1, 2], np.eye(2), np.eye(2)), "must be a Set"),
        (([1, 2], np.eye(2), cs.sets.Box(0, 1)), "not written as a cone"),
        (([1, 2], np.eye(2), cs.sets.Ball(1.0)), "not written as a cone"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(cs.InputError, match=message):
        cs.project_cone(*arguments)


def test_stacked_distances_match_single_projections():
    estimates, covariances, _ = map(np.array, zip(*map(instance, range(8)), strict=True))
    each = [
        cs.project_cone(*pair).squared_distance for pair in zip(estimates, covariances, strict=True)
    ]
    np.testing.assert_allclose(orthant_distances(covariances, estimates), each, atol=1e-9)


def test_labelled_restrictions_are_aligned_with_the_estimate():
    estimate = pd.Series([3.0, 1.0, 2.0], list("abc"))
    cone = cs.sets.NonNegative().compose(pd.DataFrame([[1.0, -1.0, 0.0]], columns=list("cab")))
    assert cs.project_cone(estimate, np.eye(3), cone).squared_distance == pytest.approx(0.5)
    assert cs.cone_test(estimate, np.eye(3), cone).statistic == pytest.approx(0.5)
