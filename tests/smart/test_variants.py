"""The variants of SmartSDF and the linear SDFs, against closed forms and CVXPY."""

import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import convexsdf as cs


@pytest.fixture(scope="module")
def data(simulate):
    return simulate()


@pytest.fixture(scope="module")
def anomalies(shared):
    frame = pd.read_csv(shared / "data/returns/kns_anom50.csv", index_col=0).dropna()
    return frame.filter(regex="^r_")


def moments(R):
    return np.asarray(R).mean(axis=0), np.cov(np.asarray(R).T, ddof=0)


def inverse_root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors / np.sqrt(values) @ vectors.T


def check_closed_forms(R):
    mean, cov = moments(R)
    exact = cs.SmartSDF(tau=0, nonnegative=False).fit(R)
    tangency = np.linalg.solve(cov, mean)
    assert exact.weights_.to_numpy() == pytest.approx(tangency, abs=1e-9)
    assert exact.volatility_ == pytest.approx(np.sqrt(mean @ tangency), abs=1e-9)
    distance = cs.hansen_jagannathan_distance(np.ones(len(R)), R, 0, mean=1).distance
    assert distance == pytest.approx(np.sqrt(mean @ tangency), abs=1e-9)
    for ridge in (1e-5, 1e-3, 1e-1):
        shrunk = np.linalg.solve(cov + ridge * np.eye(len(mean)), mean)
        tau = ridge * np.linalg.norm(shrunk)
        ours = cs.KozakNagelSantosh(ridge=ridge).fit(R)
        for fit in (ours, cs.SmartSDF(tau=tau, whiten=False, nonnegative=False).fit(R)):
            assert fit.weights_.to_numpy() == pytest.approx(shrunk, abs=1e-9)
            assert fit.sdf_.to_numpy() == pytest.approx(1 - (R - mean) @ shrunk, abs=1e-9)
        assert ours.tau_ == pytest.approx(tau, rel=1e-9)


def test_hansen_jagannathan_and_ridge_closed_forms(data):
    check_closed_forms(data[0])


def test_the_closed_forms_on_fifty_anomalies(anomalies):
    assert anomalies.shape[1] == 50
    check_closed_forms(anomalies)


@given(
    st.integers(0, 1000), st.sampled_from([0, 0.01, 0.4, 0.9, 1]), st.sampled_from(["l2", "linf"])
)
def test_either_sign_shrinks_the_whitened_alphas(simulate, seed, kappa, norm):
    R, F = simulate(dates=40, assets=6, seed=seed, alpha=0.02)
    fit = cs.SmartSDF(kappa=kappa, norm=norm, nonnegative=False).fit(R, factors=F)
    X = np.column_stack([np.ones(40), F])
    coef = np.linalg.lstsq(X, R)[0]
    a = inverse_root(moments(R - X @ coef)[1]) @ coef[0]
    theta = (1 - kappa) * a if norm == "l2" else a - np.clip(a, -fit.tau_, fit.tau_)
    mean, cov = moments(F)
    assert fit.whitened_weights_.to_numpy() == pytest.approx(theta, abs=1e-9)
    assert fit.whitened_errors_.to_numpy() == pytest.approx(a - theta, abs=1e-9)
    assert fit.volatility_**2 == pytest.approx(mean @ np.linalg.solve(cov, mean) + theta @ theta)
    assert fit.predict(R, factors=F).to_numpy() == pytest.approx(fit.sdf_)


@pytest.mark.parametrize("assets", [8, 60])
def test_the_elastic_net_matches_cvxpy(simulate, assets):
    R, F = simulate(dates=50, assets=assets)
    fit = cs.KozakNagelSantosh(ridge=1e-3, lasso=2e-3).fit(R, factors=F)
    X = np.hstack([F, R])
    w = cp.Variable(X.shape[1])
    risk = cp.sum_squares((X - X.mean(axis=0)) @ w) / 100
    penalty = 1e-3 * cp.sum_squares(w[2:]) / 2 + 2e-3 * cp.norm1(w[2:])
    cp.Problem(cp.Minimize(1e3 * (risk - X.mean(axis=0) @ w + penalty))).solve(cp.CLARABEL)
    assert np.r_[fit.factor_weights_, fit.weights_] == pytest.approx(w.value, abs=1e-3)
    assert 0 < np.count_nonzero(fit.weights_) < assets
    assert fit.certificate_.route == "newton"
    twin = cs.minimum_dispersion(
        X, 0, mean=1, exact=[0, 1], errors=cs.frictions.near_ball(2e-3, fit.tau_), nonnegative=False
    )
    assert twin.sdf == pytest.approx(fit.sdf_, abs=1e-4)


def test_the_ridge_comes_from_a_prior_or_from_held_out_folds(data):
    R = data[0]
    prior = cs.KozakNagelSantosh(prior_sharpe=0.2).fit(R)
    assert prior.ridge_ == pytest.approx(np.trace(moments(R)[1]) / (180 * 0.04))
    fit = cs.KozakNagelSantosh(folds=3).fit(R)
    utilities = []
    for block in np.split(np.arange(180), 3):
        mean, cov = moments(R.drop(R.index[block]))
        w = np.linalg.solve(cov + fit.ridge_ * np.eye(8), mean)
        y = -(R.iloc[block] - mean) @ w
        utilities.append(mean @ w - np.mean(y + y**2 / 2))
    assert fit.selection_["utility"].max() == pytest.approx(np.mean(utilities))


@pytest.mark.parametrize("norm", ["l2", "l1", "linf"])
def test_unwhitened_errors_match_cvxpy_with_more_assets_than_dates(simulate, norm):
    R, F = simulate(dates=30, assets=40)
    fit = cs.SmartSDF(whiten=False, norm=norm).fit(R, factors=F)
    M = cp.Variable(30, nonneg=True)
    error = cp.norm(R.to_numpy().T @ M / 30, {"l2": 2, "l1": 1, "linf": "inf"}[norm])
    exact = [cp.mean(M) == 1, F.to_numpy().T @ M == 0]
    least = cp.Problem(cp.Minimize(100 * error), exact).solve(cp.CLARABEL) / 100
    value = cp.Problem(cp.Minimize(cp.sum_squares(M - 1)), [*exact, error <= fit.tau_])
    assert fit.tau_min_ == pytest.approx(least, rel=1e-6)
    assert fit.dispersion_ == pytest.approx(value.solve(cp.CLARABEL) / 60, rel=1e-5)


def test_either_sign_still_has_a_threshold_with_more_assets_than_dates(simulate):
    R, _ = simulate(dates=20, assets=30)
    mean, centred = R.mean().to_numpy(), (R - R.mean()).to_numpy()
    hidden = np.linalg.norm(mean - centred.T @ np.linalg.lstsq(centred.T, mean)[0])
    with pytest.raises(cs.ArbitrageError) as caught:
        cs.SmartSDF(tau=hidden / 2, whiten=False, nonnegative=False).fit(R)
    assert caught.value.tau_min == pytest.approx(hidden, rel=1e-6)


@pytest.mark.parametrize("dispersion", ["variance", "kl"])
@pytest.mark.parametrize("norm", ["l2", "scaled_linf"])
def test_a_dispersion_budget_gives_back_its_bound(data, norm, dispersion):
    R, F = data
    fit = cs.SmartSDF(kappa=0.4, norm=norm, dispersion=dispersion).fit(R, factors=F)
    twin = clone(fit).set_params(kappa=None, max_dispersion=fit.dispersion_).fit(R, factors=F)
    assert twin.tau_ == pytest.approx(fit.tau_, rel=1e-8)
    assert twin.set_params(max_dispersion=10.0).fit(R, factors=F).tau_ == 0
    with pytest.raises(cs.InputError, match="least dispersion"):
        twin.set_params(max_dispersion=1e-9).fit(R, factors=F)


@pytest.mark.parametrize(
    ("assets", "norm"), [(None, "l2"), (None, "l1"), (4, "linf"), ("all", "l1")]
)
def test_components_equal_the_same_portfolios_formed_by_hand(data, assets, norm):
    R, F = data
    components = R @ np.linalg.eigh(R.cov())[1][:, ::-1]
    tested = R if assets is None else components.iloc[:, 2 : 6 if assets == 4 else None]
    options = {"kappa": 0.5, "norm": norm, "whiten": assets is None}
    by_hand = cs.SmartSDF(**options).fit(tested, factors=np.hstack([F, components.iloc[:, :2]]))
    fit = cs.SmartSDF(components=cs.PrincipalComponents(factors=2, assets=assets), **options)
    fit = pickle.loads(pickle.dumps(fit.fit(R, factors=F)))
    assert fit.sdf_.to_numpy() == pytest.approx(by_hand.sdf_, abs=1e-8)
    assert fit.predict(R, factors=F).to_numpy() == pytest.approx(fit.sdf_, abs=1e-8)
    assert list(fit.weights_.index) == list(R)
    assert np.abs(fit.whitened_errors_.to_numpy()) == pytest.approx(
        np.abs(by_hand.whitened_errors_.to_numpy()), abs=1e-8
    )


@pytest.mark.parametrize("weighting", ["identity", "gls"])
def test_the_linear_sdf_is_a_cross_sectional_regression(data, weighting):
    R, F = data
    mean, cov = moments(R)
    root = inverse_root(cov) if weighting == "gls" else np.eye(8)
    slopes = np.linalg.lstsq(root @ R.T @ (F - F.mean()) / 180, root @ mean)[0]
    fit = cs.LinearSDF(weighting=weighting).fit(R, factors=F)
    assert fit.factor_weights_.to_numpy() == pytest.approx(slopes)
    assert fit.predict(R, factors=F).to_numpy() == pytest.approx(1 - (F - F.mean()) @ slopes)
    with pytest.raises(cs.InputError, match="independent"):
        cs.LinearSDF().fit(R)


def test_scores_on_a_shifted_window_follow_their_definitions(data):
    R, F = data
    model = cs.SmartSDF(kappa=0.5, dispersion="kl")
    fit, later = model.fit(R[:120], factors=F), R[60:]
    M = fit.predict(later, factors=F)
    M /= M.mean()
    mean, cov = moments(later)
    errors, root = (M @ later / 120).to_numpy(), inverse_root(cov)

    def r2(W, p):
        left, total = (np.linalg.norm(W @ v - (W @ v).mean(), p) for v in (errors, mean))
        return 1 - (left / total) ** 2

    expected = [r2(root, 2), r2(root, 1), r2(root, np.inf), r2(np.eye(8), 2)]
    expected.append(np.mean(later.corrwith(M) ** 2))
    names = ["gls_r2", "gls_r2_l1", "gls_r2_linf", "ols_r2", "time_series_r2"]
    for scores in (fit.evaluate(later, factors=F), cs.evaluate_sdf(M, R[::-1])):
        assert [getattr(scores, name) for name in names] == pytest.approx(expected)
        assert scores.table["beta"].to_numpy() == pytest.approx(np.polyfit(M, later, 1)[0])
    path = model.path(R[:120], factors=F, kappas=[1, 0.5])
    assert path.evaluate(later, factors=F).loc[0.5, names].tolist() == pytest.approx(expected)
    assert fit.betas_.to_numpy() == pytest.approx(np.polyfit(fit.sdf_, R[:120], 1)[0])


@pytest.mark.parametrize("keep", [0, 0.8, 1])
def test_the_papers_rule_scores_a_shorter_fit_on_all_dates(data, keep):
    R, F = data
    scores = cs.SmartSDF().path(R[:150], factors=F, kappas=11).evaluate(R, factors=F)
    allowed = scores[scores["time_series_r2"] >= keep * scores["time_series_r2"][1.0]]
    fit = cs.SmartSDF(kappa=cs.PaperRule(keep=keep, kappas=11)).fit(R[::-1], factors=F)
    assert fit.kappa_ == pytest.approx(allowed["gls_r2"].idxmax())


@pytest.mark.parametrize("dispersion", ["variance", lambda M: (M - 1) ** 2 / 2])
def test_held_out_scores_are_the_dual_objective_on_unseen_dates(data, dispersion):
    R, F = data
    rule = cs.HeldOut(holdout=60, kappas=[0.3])
    scores = cs.SmartSDF(kappa=rule, dispersion=dispersion).fit(R, factors=F).selection_
    fit = cs.SmartSDF(kappa=0.3).fit(R[:120], factors=F)
    M = fit.predict(R[120:], factors=F)
    assert scores["utility"][0.3] == pytest.approx(-fit.constant_ - np.mean(M**2 - 1) / 2, abs=1e-4)


def test_held_out_kappa_follows_the_strength_of_the_alphas(simulate):
    model = cs.SmartSDF(kappa=cs.HeldOut())
    none, strong = (simulate(dates=400, assets=15, alpha=alpha) for alpha in (0, 0.004))
    assert model.fit(none[0], factors=none[1]).kappa_ > 0.8
    assert model.fit(strong[0], factors=strong[1]).kappa_ < 0.4


def test_bootstrap_errors_match_theory_and_any_number_of_workers(rng):
    R = 0.02 * (np.array([0.3, -0.2, 0.1]) + rng.standard_normal((1500, 3)))
    fit = cs.SmartSDF(tau=0, nonnegative=False).fit(R)
    found = fit.bootstrap(n_draws=300, random_state=0)
    sharpe = fit.volatility_
    assert found.dispersion["std_error"] == pytest.approx(
        sharpe * np.sqrt((1 + sharpe**2 / 2) / 1500), rel=0.15
    )
    assert found.weights["std_error"].mean() == pytest.approx(53.5 / np.sqrt(1500), rel=0.15)
    width = found.dispersion["upper"] - found.dispersion["lower"]
    assert width == pytest.approx(2 * 1.96 * found.dispersion["std_error"], rel=0.15)
    few = [fit.bootstrap(n_draws=30, random_state=1, n_jobs=n).weight_draws for n in (1, 2)]
    pd.testing.assert_frame_equal(*few)


def test_blocks_widen_the_intervals_of_persistent_returns(rng):
    R = np.repeat(0.02 * (0.2 + rng.standard_normal((150, 2))), 4, axis=0)
    fit = cs.SmartSDF(kappa=0.5).fit(R)
    single, blocks = (fit.bootstrap(n_draws=100, block=b, random_state=0) for b in (1, 20))
    assert (blocks.weights["std_error"] > 1.5 * single.weights["std_error"]).all()


def test_resamples_without_an_sdf_are_counted(simulate):
    R, F = simulate(dates=40, assets=12, alpha=0.002)
    found = cs.SmartSDF(kappa=0.3).fit(R, factors=F).bootstrap(n_draws=40, random_state=0)
    assert 0 < found.failures == np.isinf(found.dispersion_draws).sum()
    assert "no certified SDF" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nonnegative": False, "dispersion": "kl"}, "Only variance"),
        ({"whiten": False, "ridge": 0.1}, "Without whiten"),
        ({"components": 1}, "PrincipalComponents"),
        ({"components": cs.PrincipalComponents(factors=8)}, "8 principal components"),
        ({"kappa": 0.5, "max_dispersion": 0.1}, "not both"),
        ({"kappa": cs.HeldOut(folds=100)}, "too few for 100 folds"),
        ({"kappa": cs.PaperRule(holdout=179)}, "holds out 179"),
        ({"kappa": cs.PaperRule(keep=2)}, "keep must be"),
    ],
)
def test_bad_options_are_named(data, options, message):
    with pytest.raises(cs.InputError, match=message):
        cs.SmartSDF(**options).fit(data[0], factors=data[1])


@given(
    st.integers(0, 1000), st.sampled_from(["l2", "l1", "linf"]), st.integers(0, 2), st.booleans()
)
def test_the_threshold_matches_the_best_worst_payoff(simulate, seed, norm, factors, whiten):
    R, F = simulate(dates=24, assets=12 + seed % 6, factors=factors, seed=seed)
    fit = cs.SmartSDF(kappa=1, norm=norm, whiten=whiten).fit(R, factors=F if factors else None)
    X = np.column_stack([np.ones(24), F])
    slopes = np.linalg.lstsq(X, R)[0]
    Z = R.to_numpy() - X[:, 1:] @ slopes[1:]
    Z = Z @ inverse_root(moments(Z)[1]) if whiten else 100 * Z
    w = cp.Variable(factors + Z.shape[1])
    size = cp.norm(w[factors:], {"l2": 2, "l1": "inf", "linf": 1}[norm])
    worst = cp.Problem(cp.Maximize(cp.min(np.hstack([F, Z]) @ w)), [size <= 1]).solve(cp.CLARABEL)
    assert fit.tau_min_ * (1 if whiten else 100) == pytest.approx(worst, rel=1e-6, abs=1e-7)


def test_a_lasso_without_a_ridge_is_the_unwhitened_box(data):
    fit = cs.KozakNagelSantosh(ridge=0, lasso=2e-3).fit(data[0])
    box = cs.SmartSDF(tau=2e-3, norm="linf", whiten=False, nonnegative=False).fit(data[0])
    assert fit.weights_.to_numpy() == pytest.approx(box.weights_, abs=1e-8)
    with pytest.raises(cs.InputError, match="positive ridge"):
        cs.KozakNagelSantosh(ridge=0).fit(data[0][:5])
