"""Paths, BIC and cross-validation."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit

import convexsdf as cs

P, LS, CV = cs.penalties, cs.PenalizedLS, cs.PenalizedLSCV
EXACT = {"tol": 1e-13, "max_iter": 10**6}


@pytest.mark.parametrize("shape", [(80, 6), (100, 60), (30, 700)])
def test_the_lasso_path_is_the_homotopys(draw, shape):
    X, y = draw(*shape)
    path = LS().path(X, y)
    centred = X - X.mean(axis=0), y - y.mean()
    knots, _, coefs = linear_model.lars_path(*centred, method="lasso", alpha_min=path.alphas[-1])
    expected = np.array([np.interp(-path.alphas, -knots, row) for row in coefs]).T
    assert path.alphas[0] == pytest.approx(knots[0])
    assert_allclose(path.coefs, expected, atol=1e-9)
    assert not path.coefs[0].any()
    assert path.table["gap"].max() < 1e-10


@pytest.mark.parametrize(
    "penalty",
    [P.Ridge(), P.ElasticNet(), P.AdaptiveLasso(), P.GroupLasso(list("aabbcc")), P.PNorm(2)],
)
def test_a_path_is_its_single_fits_in_the_order_given(draw, penalty):
    X, y = draw()
    alphas = [0.1, 0.0, 2.0, 0.1, *np.geomspace(1, 0.01, 9)]
    path = LS(penalty).path(X, y, alphas=alphas)
    for row in range(5):
        fit = LS(penalty, alpha=alphas[row]).fit(X, y)
        assert_allclose(path.coefs[row], fit.coef_, atol=1e-6)
        assert path.table["mse"][row] == pytest.approx(np.mean((y - fit.predict(X)) ** 2))


@pytest.mark.parametrize("penalty", [P.Lasso(), P.ElasticNet(), P.GroupLasso(list("aabbcc"))])
def test_degrees_of_freedom_are_the_divergence_of_the_fit(draw, penalty):
    X, y = draw(20, 6)
    model = LS(penalty, alpha=0.4)
    fitted = model.fit(X, y).predict(X)
    moves = [model.fit(X, y + 1e-6 * unit).predict(X) - fitted for unit in np.eye(20)]
    freedom = model.path(X, y, alphas=[0.4]).table["df"][0]
    assert freedom == pytest.approx(np.trace(moves) / 1e-6, rel=1e-5)


@pytest.mark.parametrize("shape", [(80, 6), (20, 30), (60, 50)])
def test_the_lassos_own_bracket_is_the_general_certificate(draw, rng, shape):
    X, y = draw(*shape)
    lasso = P.Lasso(rng.uniform(0.5, 2, shape[1]))
    own, general = LS(lasso).path(X, y), LS(lasso, solver="active_set").path(X, y)
    assert_allclose(own.coefs, general.coefs, atol=1e-9)
    assert_array_equal(own.coefs == 0, general.coefs == 0)
    for found, expected in zip(own.certificates, general.certificates, strict=True):
        assert_allclose([found.primal_value, found.dual_value], expected.primal_value, rtol=1e-10)


def test_a_wrong_lasso_path_is_not_certified(draw, monkeypatch):
    X, y = draw()
    expected = LS().path(X, y).coefs
    errors = CV().fit(X, y).mse_path_
    wrong = 1.001 * expected
    monkeypatch.setattr(
        "convexsdf.regression.lasso._attempts", lambda *given: [wrong[: len(given[3])]]
    )
    assert_allclose(LS().path(X, y).coefs, expected, atol=1e-10)
    assert_allclose(CV().fit(X, y).mse_path_, errors)


def test_bic_is_minimized_over_the_path(draw):
    X, y = draw()
    path = LS().path(X, y)
    mse = np.mean((y - path.intercepts[:, None] - path.coefs @ X.T) ** 2, axis=1)
    bic = 80 * np.log(mse) + np.log(80) * np.count_nonzero(path.coefs, axis=1)
    assert LS(alpha="bic").fit(X, y).alpha_ == path.alphas[bic.argmin()]


@pytest.mark.parametrize("shape", [(80, 6), (30, 40)])
@pytest.mark.parametrize("cv", [4, KFold(3, shuffle=True, random_state=0), TimeSeriesSplit(3)])
@pytest.mark.parametrize("weighted", [False, True])
def test_cross_validation_matches_scikit_learn(draw, rng, shape, cv, weighted):
    X, y = draw(*shape)
    weights = rng.uniform(0.2, 2, len(y)) if weighted else None
    fit = CV(alphas=np.geomspace(2, 0.05, 8), cv=cv).fit(X, y, weights)
    peer = linear_model.LassoCV(alphas=fit.alphas_, cv=cv, **EXACT).fit(X, y, weights)
    assert_allclose(fit.mse_path_, peer.mse_path_, rtol=1e-7)
    assert fit.alpha_ == peer.alpha_
    assert_allclose(fit.coef_, peer.coef_, atol=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"penalty": P.AdaptiveLasso()},
        {"penalty": P.AdaptiveLasso(pilot=linear_model.Ridge())},
        {"standardize": True},
    ],
)
def test_nothing_is_learnt_from_the_held_out_rows(draw, options):
    X, y = draw()
    alphas, groups = [0.5, 0.02], np.arange(80) % 7
    fit = CV(alphas=alphas, cv=GroupKFold(3), **options).fit(X, y, groups=groups)
    search = GridSearchCV(
        LS(**options), {"alpha": alphas}, cv=GroupKFold(3), scoring="neg_mean_squared_error"
    ).fit(X, y, groups=groups)
    assert_allclose(fit.cv_table_["mse"], -search.cv_results_["mean_test_score"])


def test_an_outlier_in_the_held_out_rows_costs_no_accuracy(draw):
    X, y = draw()
    X[[0, 50], [1, 2]] = 1e7
    fit = CV(alphas=[0.1], cv=2).fit(X, y)
    for fold, (train, test) in enumerate(KFold(2).split(X)):
        errors = y[test] - LS(alpha=0.1).fit(X[train], y[train]).predict(X[test])
        assert fit.mse_path_[0, fold] == pytest.approx(np.mean(errors**2), rel=1e-7)


def test_the_one_standard_error_rule(draw):
    fit = CV(cv=10, rule="one_se").fit(*draw())
    mean, best = fit.mse_path_.mean(axis=1), fit.mse_path_.mean(axis=1).argmin()
    allowed = mean[best] + fit.mse_path_[best].std(ddof=1) / 10**0.5
    assert fit.alpha_ == fit.alphas_[mean <= allowed].max() > fit.alphas_[best]


def test_a_declared_penalty_compiles_once(draw, compilations):
    X, y = draw(40, 3)
    own, alphas = cs.Function(lambda b: cp.norm1(b)), [0.5, 0.1]
    LS(own).path(X, y, alphas=alphas)
    assert len(compilations) == 1
    fit = CV(own, alphas=alphas, cv=3).fit(X, y)
    assert len(compilations) == 2
    fit.inference(X, y, method="bootstrap", n_draws=27, random_state=0)
    assert len(compilations) == 3
    assert_array_equal(fit.coef_ == 0, CV(alphas=alphas, cv=3).fit(X, y).coef_ == 0)


def test_the_one_standard_error_rule_needs_more_than_one_split(draw):
    with pytest.raises(cs.InputError, match="no standard error"):
        cs.PenalizedLSCV(cv=[(np.arange(40), np.arange(40, 80))], rule="one_se").fit(*draw())
