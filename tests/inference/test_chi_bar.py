import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.stats import binom, chi2

import convexsdf as cs
from convexsdf.inference.null_draws import binding_counts


def weights(covariance, cone=None, **options):
    zero = np.zeros(len(covariance))
    return cs.cone_test(zero, covariance, cone, random_state=0, **options).weights


@pytest.mark.parametrize("size", [6, 12])
def test_independent_entries_have_binomial_weights(size):
    expected = binom.pmf(range(size + 1), size, 0.5)
    np.testing.assert_allclose(weights(np.eye(size)), expected, atol=0.012)


@pytest.mark.parametrize("size", [5, 40])
@pytest.mark.parametrize("reach", [0.02, 0.3])
def test_each_draw_counts_the_multipliers_that_scipy_finds(size, reach):
    distances = np.subtract.outer(*[np.linspace(0, 1, size)] * 2)
    root = np.linalg.cholesky(np.exp(-((distances / reach) ** 2)) + 1e-4 * np.eye(size))
    noise = np.random.default_rng(0).standard_normal((200, size))
    expected = [np.count_nonzero(nnls(root.T, z)[0]) for z in noise]
    assert binding_counts(root, 0, noise, compile=True).tolist() == expected


@pytest.mark.parametrize("rho", [-0.9, 0.0, 0.6])
def test_two_entries_have_arccosine_weights(rho):
    both = np.arccos(rho) / (2 * np.pi)
    found = weights(np.array([[4, 2 * rho], [2 * rho, 1]]))
    np.testing.assert_allclose(found, [0.5 - both, 0.5, both], atol=0.01)


def test_a_simple_order_has_stirling_weights():
    found = weights(np.eye(4), cs.sets.Monotone())
    np.testing.assert_allclose(found, np.array([1, 6, 11, 6, 0]) / 24, atol=0.012)


def test_a_subspace_gives_the_wald_test():
    test = cs.cone_test([1.0, 2.0, 5.0], np.eye(3), cs.sets.Point().compose(np.eye(3)[:2]))
    assert (test.statistic, test.pvalue) == pytest.approx((5, chi2.sf(5, 2)))
    assert (test.critical_value, test.simulation_error) == pytest.approx((chi2.isf(0.05, 2), 0))


def test_a_circular_cone_has_its_intrinsic_volumes():
    side = np.sqrt(2) / 4
    found = weights(np.eye(3), cs.sets.SecondOrderCone(), n_draws=4000)
    np.testing.assert_allclose(found, [0.5 - side, side, side, 0.5 - side], atol=0.02)


def test_repeating_an_entry_changes_nothing():
    single = cs.cone_test([-2.0], [[1.0]])
    double = cs.cone_test([-2.0, -2.0], np.ones((2, 2)))
    assert (double.statistic, double.pvalue) == pytest.approx((4, single.pvalue))
    assert single.pvalue == pytest.approx(chi2.sf(4, 1) / 2)


@pytest.mark.parametrize("null", ["cone", "zero"])
@pytest.mark.parametrize("rank", [2, 7])
def test_the_size_is_the_level(null, rank):
    rng = np.random.default_rng(1)
    root = np.abs(rng.standard_normal((5, rank))) * [1, *[-0.5] * (rank - 1)]
    covariance, estimates = root @ root.T, rng.standard_normal((400, rank)) @ root.T
    test = cs.cone_test(estimates[0], covariance, null=null, level=0.2, random_state=0)
    distances = np.array([cs.project_cone(e, covariance).squared_distance for e in estimates])
    whole = np.vecdot(estimates @ np.linalg.pinv(covariance, rtol=1e-12), estimates)
    statistics = distances if null == "cone" else whole - distances
    assert test.statistic == pytest.approx(statistics[0], abs=1e-8)
    assert np.mean(statistics > test.critical_value) == pytest.approx(0.2, abs=0.055)
    assert test.tail(test.critical_value) == pytest.approx(0.2)


def test_the_simulation_error_covers_the_spread_over_seeds():
    estimate = [-2.0, -1.0, 0.5, 1.0]
    tests = [cs.cone_test(estimate, np.eye(4), n_draws=1000, random_state=s) for s in range(40)]
    spread = np.std([test.pvalue for test in tests])
    assert spread == pytest.approx(tests[0].simulation_error, rel=0.35)


def test_the_extremes():
    assert cs.cone_test([1.0, 2.0], np.eye(2)).pvalue == 1
    assert cs.cone_test([-1.0, -2.0], np.eye(2), null="zero").pvalue == 1
    assert cs.cone_test([-1.0, 0.5], [[1, -1], [-1, 1]]).pvalue == 0
    assert cs.cone_test([1.0, 2.0], np.ones((2, 2)), null="zero").pvalue == 0
    assert cs.cone_test([1.0, 2.0], np.zeros((2, 2))).pvalue == 1
    assert 0 < cs.cone_test([-20.0, 1.0], np.eye(2)).pvalue < 1e-80


def test_workers_do_not_change_the_draws():
    covariance = np.eye(12) + 0.5
    np.testing.assert_array_equal(weights(covariance), weights(covariance, n_jobs=2))


def test_the_summary_states_the_null():
    assert "the true value is zero" in str(cs.cone_test([1.0], [[1.0]], null="zero").summary())
