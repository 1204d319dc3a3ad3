"""Single fits against scikit-learn, SciPy, closed forms and hand-written CVXPY."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import convexsdf as cs

P, LS = cs.penalties, cs.PenalizedLS
EXACT = {"tol": 1e-14, "max_iter": 10**6}
GROUPS = [0, 0, 1, 1, 2, 2]


def by_hand(X, y, penalty, constraints=lambda b: []):
    b, level = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum_squares(y - level - X @ b) / (2 * len(y))
    problem = cp.Problem(cp.Minimize(loss + penalty(b)), constraints(b))
    problem.solve(solver="CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10)
    return b.value, problem.value


def group_norms(b):
    return sum(cp.norm2(b[k : k + 2]) for k in (0, 2, 4))


@pytest.mark.parametrize("shape", [(80, 6), (30, 50), (40, 400)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
def test_lasso_ridge_and_elastic_net_match_scikit_learn(draw, rng, shape, intercept, weighted):
    X, y = draw(*shape)
    weights = rng.integers(0, 4, len(y)) * 1.0 if weighted else None
    total, shared = weights.sum() if weighted else len(y), {"fit_intercept": intercept}
    for penalty, peer in [
        (P.Lasso(), linear_model.Lasso(0.2, **EXACT, **shared)),
        (P.ElasticNet(0.3), linear_model.ElasticNet(0.2, l1_ratio=0.3, **EXACT, **shared)),
        (P.Ridge(), linear_model.Ridge(0.2 * total, **shared)),
    ]:
        fit = LS(penalty, alpha=0.2, **shared).fit(X, y, weights)
        peer.fit(X, y, weights)
        assert_allclose(fit.coef_, peer.coef_, rtol=0, atol=1e-9)
        assert fit.intercept_ == pytest.approx(peer.intercept_, abs=1e-8)
        assert_array_equal(fit.coef_ == 0, peer.coef_ == 0)
        assert (fit.certificate_.status, fit.certificate_.route) == ("optimal", "active_set")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [LS(alpha=0.01), cs.PenalizedLSCV(alphas=10, cv=3)], ids=str)
def test_scikit_learns_conventions(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 50


def test_grid_search_tunes_a_parameter_of_the_penalty(draw):
    X, y = draw()
    ratios = [0.1, 0.5, 1.0]
    ours = GridSearchCV(LS(P.ElasticNet(), alpha=0.3), {"penalty__l1_ratio": ratios}).fit(X, y)
    peer = GridSearchCV(linear_model.ElasticNet(0.3, **EXACT), {"l1_ratio": ratios}).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"])
    assert ours.best_estimator_.penalty.l1_ratio == peer.best_params_["l1_ratio"]


@pytest.mark.parametrize(
    ("penalty", "written", "constraints"),
    [
        (P.GroupLasso(GROUPS), group_norms, None),
        (P.Lasso() + cs.sets.NonNegative(), cp.norm1, lambda b: [b >= 0]),
        (P.Huber(0.5), lambda b: cp.sum(cp.huber(b, 0.5)) / 2, None),
        (P.PNorm(np.inf), cp.norm_inf, None),
        (cs.sets.Simplex(), lambda b: 0, lambda b: [b >= 0, cp.sum(b) == 1]),
        (cs.sets.Ball(1.0, norm="l1"), lambda b: 0, lambda b: [cp.norm1(b) <= 1]),
        (cs.Function(lambda b: cp.norm1(cp.diff(b))), lambda b: cp.norm1(cp.diff(b)), None),
        (cs.Set(lambda b: [b[0] <= b[1]]), lambda b: 0, lambda b: [b[0] <= b[1]]),
    ],
    ids=["group", "signed", "huber", "linf", "simplex", "ball", "own function", "own set"],
)
def test_other_penalties_match_cvxpy(draw, penalty, written, constraints):
    X, y = draw()
    fit = LS(penalty, alpha=0.3).fit(X, y)
    coef, value = by_hand(X, y, lambda b: 0.3 * written(b), constraints or (lambda b: []))
    assert_allclose(fit.coef_, coef, atol=2e-5)
    assert fit.certificate_.primal_value == pytest.approx(value, rel=1e-8)
    assert_array_equal(fit.coef_ == 0, np.abs(coef) < 1e-7)


@pytest.mark.parametrize(
    ("known", "declared", "solver"),
    [
        (P.Lasso(), P.Lasso(), "clarabel"),
        (P.Lasso(), P.Lasso(), "scs"),
        (P.Lasso(), cs.Function(cp.norm1), "auto"),
        (P.GroupLasso(GROUPS), cs.Function(group_norms), "auto"),
        (cs.sets.NonNegative(), cs.Set(lambda b: [b >= 0]), "auto"),
    ],
)
def test_zeros_are_exact_on_every_route(draw, known, declared, solver):
    X, y = draw()
    exact = LS(known, alpha=0.5).fit(X, y).coef_
    found = LS(declared, alpha=0.5, solver=solver).fit(X, y).coef_
    assert 0 < np.count_nonzero(exact) < 6
    assert_array_equal(found == 0, exact == 0)
    assert_allclose(found, exact, atol=1e-6)


def test_exact_zeros_keep_a_declared_equality(draw):
    X, y = draw()
    exact = LS(cs.sets.Simplex()).fit(X, y).coef_
    found = LS(cs.Set(lambda b: [b >= 0, cp.sum(b) == 1])).fit(X, y).coef_
    assert_array_equal(found == 0, exact == 0)
    assert not found.all()
    assert found.sum() == pytest.approx(1, abs=1e-14)


def test_an_exact_fit_stays_on_the_fast_route(rng):
    X, y = rng.standard_normal((20, 400)), rng.standard_normal(20)
    fit = LS(cs.sets.NonNegative()).fit(X, y)
    assert_allclose(fit.predict(X), y, atol=1e-10)
    assert (fit.coef_.min(), fit.certificate_.route) == (0, "active_set")


def test_a_box_matches_scipy(draw):
    X, y = draw()
    fit = LS(cs.sets.Box(-0.5, 1.0), fit_intercept=False).fit(X, y)
    assert_allclose(fit.coef_, lsq_linear(X, y, (-0.5, 1.0), "bvls").x, atol=1e-11)


def test_the_adaptive_lasso_is_a_lasso_on_rescaled_columns(draw):
    X, y = draw()
    plain = linear_model.LinearRegression().fit(X, y)
    rate = np.sum((y - plain.predict(X)) ** 2) / (80 - 7) * np.log(80) / 80
    peer = linear_model.Lasso(rate, **EXACT).fit(X * np.abs(plain.coef_), y)
    fit = LS(P.AdaptiveLasso()).fit(X, y)
    assert fit.alpha_ == pytest.approx(rate)
    assert_allclose(fit.coef_, peer.coef_ * np.abs(plain.coef_), atol=1e-10)
    units = np.geomspace(1e-5, 1e5, 6)
    assert_allclose(LS(P.AdaptiveLasso()).fit(X * units, 7 * y).coef_ * units / 7, fit.coef_)


def test_a_pilot_may_be_an_estimator_or_a_vector(draw):
    X, y = draw(30, 50)
    pilot = linear_model.Ridge().fit(X, y).coef_
    expected = LS(P.Lasso(1 / np.abs(pilot)), alpha=0.05).fit(X, y).coef_
    own = P.Adaptive(lambda first: P.Lasso(1 / np.abs(first)), pilot=pilot)
    for rule in (P.AdaptiveLasso(pilot=linear_model.Ridge()), own):
        assert_allclose(LS(rule, alpha=0.05).fit(X, y).coef_, expected)


def test_the_rescaled_nets_undo_their_ridge(draw):
    X, y = draw()
    naive = linear_model.ElasticNet(0.5, l1_ratio=0.2, **EXACT).fit(X, y)
    assert_allclose(LS(P.RescaledElasticNet(0.4), alpha=0.1).fit(X, y).coef_, 1.4 * naive.coef_)
    pilot = 1.4 * linear_model.Ridge(0.4 * 80).fit(X, y).coef_
    coef, _ = by_hand(X, y, lambda b: 0.1 * cp.norm1(b / pilot) + 0.2 * cp.sum_squares(b))
    assert_allclose(LS(P.AdaptiveElasticNet(0.4), alpha=0.1).fit(X, y).coef_, 1.4 * coef, atol=1e-6)


@pytest.mark.parametrize(
    ("penalty", "written"),
    [
        (P.Lasso(), cp.norm1),
        (cs.Function(cp.norm_inf), cp.norm_inf),
        (P.GroupLasso([0, 0, 1, 1]), lambda b: cp.norm2(b[:2]) + cp.norm2(b[2:])),
    ],
)
def test_unpenalized_and_standardized_columns(frame, penalty, written):
    X, y = frame
    fit = LS(penalty, alpha=0.2, unpenalized=["a", "f"], standardize=True).fit(X, y)
    scales = X.std(ddof=0).to_numpy()
    coef, _ = by_hand(X.to_numpy() / scales, y.to_numpy(), lambda b: 0.2 * written(b[1:5]))
    assert_allclose(fit.coef_, coef / scales, atol=2e-5)


@pytest.mark.parametrize("shape", [(300, 20), (40, 90), (60, 2500)])
@pytest.mark.parametrize("kind", ["lasso", "ridge", "net", "group"])
def test_sparse_input_gives_the_dense_answer(rng, shape, kind):
    X = sp.random_array(shape, density=0.1, random_state=rng, format="csr")
    y, weights = X[:, :3] @ [3.0, -2.0, 1.0] + rng.normal(1, 0.1, shape[0]), rng.random(shape[0])
    penalty = {
        "lasso": P.Lasso(),
        "ridge": P.Ridge(),
        "net": P.RescaledElasticNet(0.1),
        "group": P.GroupLasso(np.arange(shape[1]) // 5),
    }[kind]
    model = LS(penalty, alpha=0.05, standardize=True)
    dense = clone(model).fit(X.toarray(), y, weights)
    assert_allclose(model.fit(X, y, weights).coef_, dense.coef_, atol=1e-8)
    assert_allclose(model.predict(X), dense.predict(X.toarray()), atol=1e-8)
    assert "Nonzero coefficients" in repr(model.summary())


def test_a_weighting_matrix_is_gls(draw):
    X, y = draw()
    W = np.linalg.inv(0.6 ** np.abs(np.subtract.outer(np.arange(80), np.arange(80))))
    ones = np.column_stack([np.ones(80), X])
    expected = np.linalg.solve(ones.T @ W @ ones + np.diag([0] + [80 * 0.3] * 6), ones.T @ W @ y)
    fit = LS(P.Ridge(), alpha=0.3).fit(X, y, weighting=W)
    assert_allclose([fit.intercept_, *fit.coef_], expected)


def test_labels_are_aligned_and_returned(frame):
    X, y = frame
    weights = pd.Series([0.0, 1, 2, 3, 4, 5], X.columns)
    fit = LS(P.Lasso(weights.to_numpy()), alpha=0.1).fit(X, y)
    shuffled = LS(P.Lasso(weights[::-1]), alpha=0.1).fit(X, y[::-1])
    pd.testing.assert_series_equal(shuffled.coef_, fit.coef_)
    nested = 0.1 * P.Lasso(weights[::-1]) + cs.sets.Box(-99, 99)
    pd.testing.assert_series_equal(LS(nested).fit(X, y).coef_, fit.coef_)
    pd.testing.assert_series_equal(fit.predict(X[X.columns[::-1]]), fit.predict(X))
    assert fit.predict(X).index.equals(X.index)
    polar = clone(fit).fit(pl.DataFrame(X.to_dict("list")), pl.Series(y.to_numpy()))
    assert polar.coef_.to_dict() == pytest.approx(fit.coef_.to_dict())


def test_fits_pickle_and_run_in_threads(draw):
    X, y = draw()
    model = LS(cs.Function(lambda b: cp.norm1(b)), alpha=0.1)
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda k: clone(model).fit(X, y), range(3)))
    for fit in fits:
        assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(X), fits[0].predict(X))
