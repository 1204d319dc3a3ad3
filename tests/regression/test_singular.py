"""Minimum-norm estimators, the proximal view and the limit theory."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import convexsdf as cs

P, LS = cs.penalties, cs.PenalizedLS


@pytest.fixture
def singular(draw):
    X, y = draw()
    return np.column_stack([X, X[:, 0], X[:, 1] + X[:, 2]]), y


def test_the_minimum_norm_lasso_is_a_prox_in_the_completed_metric(singular):
    X, y = singular
    centred = X - X.mean(axis=0)
    Q, shortest = centred.T @ centred / 80, np.linalg.pinv(centred, 1e-10) @ y
    metric = Q + np.trace(Q) / 8 * (np.eye(8) - np.linalg.pinv(Q, 1e-10) @ Q)
    b = cp.Variable(8)
    objective = cp.quad_form(b - shortest, cp.psd_wrap(metric)) / 2 + 0.1 * cp.norm1(b)
    cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    fit = LS(alpha=0.1, singular="minimum_norm").fit(X, y)
    assert_allclose(fit.coef_, b.value, atol=1e-6)
    assert_allclose(fit.coef_ + fit.conjugate_coef_, shortest, atol=1e-12)
    assert_allclose(fit.metric(), metric, atol=1e-12)
    assert fit.rank_ == fit.summary().sections["Data"]["Rank of centred X"] == 6


@pytest.mark.parametrize(
    "penalty", [P.Lasso(), P.AdaptiveLasso(), P.AdaptiveElasticNet(), cs.sets.NonNegative()]
)
def test_identical_columns_share_their_effect(singular, penalty):
    coef = LS(penalty, alpha=0.05, singular="minimum_norm").fit(*singular).coef_
    assert coef[0] == pytest.approx(coef[6], rel=1e-10)
    assert coef[0] > 0.5


def test_without_a_penalty_the_fit_is_the_shortest(singular):
    X, y = singular
    shortest = np.linalg.pinv(X - X.mean(axis=0), 1e-10) @ y
    for kind in ("classical", "minimum_norm"):
        assert_allclose(LS(alpha=0, singular=kind).fit(X, y).coef_, shortest, atol=1e-10)


def test_minimum_norm_warns_where_it_is_a_poor_choice(draw):
    with pytest.warns(UserWarning, match="far less accurate"):
        LS(alpha=0.1, singular="minimum_norm").fit(*draw(10, 20))
    X, y = draw()
    rounded = np.column_stack([X, X[:, 0] + X[:, 1]]).astype(np.float32)
    with pytest.warns(UserWarning, match="raise rank_tol"):
        LS(alpha=0.1, singular="minimum_norm").fit(rounded, y)
    assert LS(alpha=0.1, singular="minimum_norm", rank_tol=1e-5).fit(rounded, y).rank_ == 6


@pytest.mark.parametrize("penalty", [P.Lasso(), P.GroupLasso([0, 0, 1, 1, 2, 2])])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_conjugate_estimate_is_a_projection(draw, penalty, standardize):
    fit = LS(penalty, alpha=0.3, standardize=standardize).fit(*draw())
    projection = fit.conjugate_set().project(fit.initial_coef_, metric=fit.metric())
    assert_allclose(fit.conjugate_coef_, projection, atol=1e-5)


def test_ridge_has_no_projection(draw):
    with pytest.raises(cs.InputError, match="not sublinear"):
        LS(P.Ridge()).fit(*draw()).conjugate_set()


def test_the_prox_of_least_squares_is_the_fit(frame):
    fit = LS(P.AdaptiveLasso(), alpha=0.05).fit(*frame)
    backwards = fit.metric().iloc[::-1, ::-1]
    parts = cs.proximal_estimate(fit.initial_coef_, backwards, P.AdaptiveLasso(), alpha=0.05)
    assert_allclose(parts.estimate, fit.coef_, atol=1e-12)
    assert_allclose(parts.conjugate, fit.conjugate_coef_, atol=1e-12)


def test_the_orthogonal_lassos_law_is_soft_thresholding():
    theory = cs.LimitTheory(P.Lasso(), [1.0, 0.0], np.eye(2), covariance=4.0)
    law = theory.draws(1.5, drift=[0.0, 1.0], n_draws=1900, random_state=0)
    limit = (law.estimate + law.conjugate).to_numpy()
    assert_allclose(law.conjugate[0], 1.5)
    assert_allclose(law.conjugate[1], np.clip(limit[:, 1], -1.5, 1.5))
    assert_allclose([limit.mean(axis=0), limit.std(axis=0)], [[0, 1], [2, 2]], atol=0.15)
    check = theory.oracle_selection(1.5, n_draws=1900, random_state=0)
    assert not check.holds
    assert check.probability == pytest.approx(2 * norm.cdf(0.75) - 1, abs=0.04)


def test_the_adaptive_lassos_law_is_the_oracles():
    Q = 0.5 ** np.abs(np.subtract.outer(np.arange(3), np.arange(3)))
    theory = cs.LimitTheory(P.AdaptiveLasso(), [1.0, 0.0, -2.0], Q)
    draws = theory.draws(n_draws=1300, random_state=0).estimate
    assert theory.oracle_selection(n_draws=100, random_state=0).holds
    assert_allclose(draws[[0, 2]].cov(), np.linalg.inv(Q[::2, ::2]), atol=0.12)


def test_the_law_matches_large_samples(rng):
    """The same W, put through the theory and through a fit to a million rows' moments."""
    Q, coef = 0.5 + 0.5 * np.eye(4), np.array([1.0, -0.5, 0.0, 0.0])
    for penalty in (P.ElasticNet(0.7), P.GroupLasso([0, 0, 1, 1]), cs.Function(cp.norm1)):
        law = cs.LimitTheory(penalty, coef, Q).draws(1.0, n_draws=3, random_state=1)
        for error, limit in zip(
            law.estimate.values, (law.estimate + law.conjugate).values, strict=True
        ):
            found = cs.proximal_estimate(coef + limit / 1e3, Q, penalty, alpha=1e-3).estimate
            assert_allclose(1e3 * (found - coef), error, atol=0.02)


def test_ridges_bias_has_a_closed_form():
    Q, coef = 0.5 + 0.5 * np.eye(3), np.array([1.0, -2.0, 0.0])
    expected = -0.3 * np.linalg.solve(Q + 0.3 * np.eye(3), coef)
    assert_allclose(cs.LimitTheory(P.Ridge(), coef, Q).bias(0.3), expected)


def test_a_singular_population_needs_the_shortest_coefficients():
    twins = np.ones((2, 2))
    draws = cs.LimitTheory(P.Lasso(), [0.5, 0.5], twins).draws(1.0, n_draws=50, random_state=0)
    assert_allclose(draws.estimate[0], draws.estimate[1])
    with pytest.raises(cs.InputError, match="in its range"):
        cs.LimitTheory(P.Lasso(), [1.0, 0.0], twins)
