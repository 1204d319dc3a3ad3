import pickle

import cvxpy as cp
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import convexsdf as cs

NORMS = {"l2": 2, "l1": 1, "linf": np.inf}
GAMMAS = [2, 1, 0.5, 0, -1, 3]


def root_of(R, F):
    """The symmetric inverse root of the residual covariance, written independently."""
    design = np.column_stack([np.ones(len(R)), F])
    residuals = np.asarray(R) - design @ np.linalg.lstsq(design, R)[0]
    return np.linalg.inv(sqrtm(residuals.T @ residuals / len(R)))


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("gamma", [*GAMMAS, 0.3, np.pi])
def test_the_sdf_is_feasible_and_equals_a_hand_written_problem(simulate, gamma, norm):
    R, F = simulate(dates=100)
    fit = cs.SmartSDF(kappa=0.3, norm=norm, dispersion=gamma).fit(R, factors=F)
    assert (fit.certificate_.route, fit.certificate_.evidence) == ("newton", "bracket")
    W, T = root_of(R, F), len(R)
    assert fit.sdf_.mean() == pytest.approx(1, abs=1e-12)
    assert_allclose(fit.sdf_ @ F / T, 0, atol=1e-13)
    assert_allclose(fit.sdf_ @ R / T, fit.pricing_errors_, atol=1e-15)
    assert np.linalg.norm(W @ fit.pricing_errors_, NORMS[norm]) == pytest.approx(fit.tau_, rel=1e-8)
    assert_allclose(fit.predict(R, factors=F), fit.sdf_, atol=1e-7)

    M = cp.Variable(T, nonneg=True)
    phi = {1: 1 - M - cp.entr(M), 0: M - 1 - cp.log(M)}.get(gamma)
    if phi is None:
        phi = (cp.power(M, gamma, approx=False) - gamma * M + gamma - 1) / (gamma * (gamma - 1))
    errors = cp.norm(W @ R.to_numpy().T @ M / T, NORMS[norm])
    constraints = [cp.sum(M) == T, 30 * F.to_numpy().T @ M == 0, errors <= fit.tau_]
    expected = cp.Problem(cp.Minimize(cp.sum(phi)), constraints).solve(cp.CLARABEL) / T
    assert fit.dispersion_ == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("factors", [0, 2])
def test_variance_has_its_closed_form_while_the_sdf_is_positive(simulate, factors):
    R, F = simulate(dates=600, factors=factors, alpha=0.001)
    fit = cs.SmartSDF(kappa=0.7).fit(R, factors=F if factors else None)
    alphas = np.linalg.lstsq(np.column_stack([np.ones(600), F]), R)[0][0]
    reach = np.linalg.norm(root_of(R, F) @ alphas)
    sharpe = F.mean() @ np.linalg.solve(F.cov(ddof=0), F.mean()) if factors else 0
    assert fit.sdf_.min() > 0
    assert fit.tau_max_ == pytest.approx(reach, rel=1e-9)
    assert fit.volatility_**2 == pytest.approx(sharpe + (0.3 * reach) ** 2, rel=1e-9)
    assert fit.dispersion_ == pytest.approx(fit.volatility_**2 / 2)
    assert_allclose(
        1 - fit.constant_ - F @ fit.factor_weights_ - R @ fit.weights_, fit.sdf_, atol=1e-8
    )


@given(
    seed=st.integers(0, 10**6),
    gamma=st.sampled_from(GAMMAS),
    norm=st.sampled_from([*NORMS, "scaled_linf"]),
    unit=st.sampled_from([100, 1e-6, 1e6]),
    factors=st.integers(0, 3),
)
def test_units_and_order_do_not_matter(simulate, seed, gamma, norm, unit, factors):
    R, F = simulate(seed=seed, factors=factors)
    model = cs.SmartSDF(norm=norm, dispersion=gamma)
    base = clone(model).fit(R, factors=F)
    other = model.fit(unit * R.iloc[:, ::-1], factors=unit * F.iloc[::-1, ::-1])
    assert_allclose(other.sdf_, base.sdf_, rtol=1e-6, atol=1e-7)
    assert_allclose(unit * other.weights_[R.columns], base.weights_, atol=1e-5)


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
@pytest.mark.parametrize("dispersion", ["variance", "kl"])
def test_conic_solvers_give_the_same_certified_sdf(simulate, solver, dispersion):
    R, F = simulate()
    fits = [
        cs.SmartSDF(dispersion=dispersion, solver=s).fit(R, factors=F) for s in ("auto", solver)
    ]
    assert fits[1].certificate_.route == solver
    assert_allclose(fits[1].sdf_, fits[0].sdf_, atol=1e-5)
    assert_allclose(fits[1].weights_, fits[0].weights_, atol=1e-4)


def test_a_perturbed_solution_fails_the_certificate(simulate, rng):
    R, F = simulate()
    problem = cs.SmartSDF(kappa=0.5, dispersion="kl").fit(R, factors=F).problem_
    solution = problem.solve()
    x, ys = solution.x, solution.multipliers
    assert problem.certify(x, ys).status == "optimal"
    payoffs = np.column_stack([np.ones(len(R)), F, R])
    noise = rng.standard_normal(len(R))
    feasible = x + 1e-3 * (noise - payoffs @ np.linalg.lstsq(payoffs, noise)[0])
    for point, multipliers in [
        (x + 1e-5 * noise, ys),
        (feasible, ys),
        (np.ones(len(R)), {name: 0 * y for name, y in ys.items()}),  # a gap of exactly zero
        (x, {**ys, "errors": 1.001 * ys["errors"]}),
        (x, {name: 1.01 * y for name, y in ys.items()}),
    ]:
        certificate = problem.certify(point, multipliers)
        assert certificate.status == "inaccurate"
        if certificate.evidence == "bracket":
            assert (
                certificate.dual_value - 1e-13 <= solution.value <= certificate.primal_value + 1e-13
            )


def test_the_ends_of_the_range(simulate):
    R, F = simulate()
    exact, loose = (cs.SmartSDF(kappa=kappa).fit(R, factors=F) for kappa in (0, 1.5))
    assert_allclose(exact.pricing_errors_, 0, atol=1e-14)
    assert exact.gls_r2_ == pytest.approx(1)
    assert not loose.weights_.any()
    flat = cs.SmartSDF(kappa=1, dispersion="kl").fit(R)
    assert_allclose(flat.sdf_, 1, atol=1e-9)
    assert (flat.gls_r2_, flat.time_series_r2_) == pytest.approx((0, 0), abs=1e-8)
    assert cs.SmartSDF().fit(R, factors=F).kappa_ == 0.5


def test_r2_metrics_follow_their_definitions(simulate):
    R, F = simulate()
    fit = cs.SmartSDF().fit(R, factors=F)
    W = np.linalg.inv(sqrtm(R.cov(ddof=0)))
    assert fit.gls_r2_ == pytest.approx(1 - np.var(W @ fit.pricing_errors_) / np.var(W @ R.mean()))
    assert fit.time_series_r2_ == pytest.approx((R.corrwith(fit.sdf_) ** 2).mean())


@pytest.mark.parametrize("norm", NORMS)
def test_path_equals_single_fits_in_the_order_asked(simulate, norm):
    R, F = simulate()
    model = cs.SmartSDF(norm=norm, dispersion="hellinger")
    path = model.path(R, factors=F, kappas=[0.2, 0.9, 0, 0.5, 0.2])
    assert not hasattr(model, "sdf_")
    for place, row in path.table.iterrows():
        fit = model.set_params(kappa=row.kappa).fit(R, factors=F)
        expected = fit.tau_, fit.dispersion_, fit.volatility_, fit.gls_r2_, fit.time_series_r2_
        assert_allclose(row.iloc[1:6], expected, rtol=1e-7)
        assert_allclose(path.weights.iloc[place], fit.weights_, atol=1e-6)
    table = model.path(R, factors=F).table
    assert (len(table), table.kappa.iloc[0], table.kappa.iloc[-1]) == (50, 1, 0)
    assert table.dispersion.is_monotonic_increasing
    assert table.gap.max() <= 1e-7


@pytest.mark.parametrize("norm", NORMS)
def test_a_singular_covariance_is_the_limit_of_a_vanishing_ridge(simulate, norm):
    R, F = simulate()
    R = R.assign(copy=R.P0, market=F.F0, nothing=0.0)
    F = F.assign(twin=F.F1)
    exact, ridged = (
        cs.SmartSDF(kappa=0.4, norm=norm, ridge=r).fit(R, factors=F) for r in (0, 1e-11)
    )
    assert exact.certificate_.route == "newton"
    assert exact.dispersion_ == pytest.approx(ridged.dispersion_, rel=1e-7)
    assert_allclose(exact.sdf_, ridged.sdf_, atol=1e-4)
    assert exact.weights_["copy"] == pytest.approx(exact.weights_["P0"], abs=1e-7)
    assert_allclose(exact.predict(R, factors=F), exact.sdf_, atol=1e-7)


def test_l2_ignores_the_scale_of_single_assets(simulate):
    R, F = simulate()
    scaled = R * np.geomspace(1e-6, 1e6, R.shape[1])
    fits = [cs.SmartSDF().fit(returns, factors=F) for returns in (R, scaled)]
    assert_allclose(fits[1].sdf_, fits[0].sdf_, atol=1e-8)


def test_a_declared_norm_takes_the_newton_route(simulate):
    R, F = simulate()
    mixed = cs.Function(lambda e: 0.7 * cp.norm1(e) + 0.3 * cp.norm2(e))
    fit = cs.SmartSDF(norm=mixed, dispersion="kl").fit(R, factors=F)
    assert fit.certificate_.route == "newton"
    assert fit.dispersion_ == pytest.approx(fit.problem_.primal().solve(cp.CLARABEL), rel=1e-5)
    declared, named = (cs.SmartSDF(norm=n).path(R, factors=F, kappas=6) for n in (cp.norm1, "l1"))
    assert {certificate.route for certificate in declared.certificates} == {"newton"}
    assert_allclose(declared.sdfs, named.sdfs, atol=1e-6)


@pytest.mark.parametrize(
    "own", [lambda M: 1 - M - cp.entr(M), cs.Function(lambda M: cp.mean(1 - M - cp.entr(M)))]
)
def test_a_declared_dispersion_fits_and_predicts(simulate, own):
    R, F = simulate()
    declared, named = (cs.SmartSDF(dispersion=d).fit(R[:120], factors=F) for d in (own, "kl"))
    assert declared.dispersion_ == pytest.approx(named.dispersion_, rel=1e-6)
    assert_allclose(
        declared.predict(R[120:], factors=F), named.predict(R[120:], factors=F), rtol=1e-4
    )


def test_a_dispersion_that_couples_dates_cannot_predict(simulate):
    R, F = simulate()
    fit = cs.SmartSDF(dispersion=cs.Function(lambda M: cp.norm2(M - 1))).fit(R, factors=F)
    assert_allclose(fit.sdf_, cs.SmartSDF().fit(R, factors=F).sdf_, atol=1e-5)
    with pytest.raises(cs.InputError, match="cannot predict"):
        fit.predict(R, factors=F)


def test_estimators_with_lambdas_pickle_and_run_in_parallel(simulate):
    R, F = simulate()
    model = cs.SmartSDF(norm=cs.Function(lambda e: cp.sum_largest(cp.abs(e), 3)))
    jobs = [joblib.delayed(clone(model).set_params(kappa=k).fit)(R, factors=F) for k in (0.3, 0.6)]
    parallel, serial = joblib.Parallel(n_jobs=2)(jobs), joblib.Parallel(n_jobs=1)(jobs)
    for theirs, ours in zip(parallel, serial, strict=True):
        restored = pickle.loads(pickle.dumps(theirs))
        assert_allclose(restored.predict(R, factors=F), ours.sdf_, atol=1e-6)
        assert restored.tau_min_ == 0


def test_prediction_aligns_columns_and_flags_impossible_dates(simulate):
    R, F = simulate()
    fit = cs.SmartSDF(dispersion="hellinger").fit(R, factors=F)
    assert_allclose(fit.predict(R.iloc[:5, ::-1], factors=F.iloc[:, ::-1]), fit.sdf_[:5], rtol=1e-7)
    crash = R[:2] - np.outer([0, 10], np.sign(fit.weights_))
    with pytest.warns(UserWarning, match="no finite SDF"):
        assert fit.predict(crash, factors=F).isna().tolist() == [False, True]


def test_arrays_and_polars_give_the_same_fit_and_inputs_are_untouched(simulate):
    R, F = simulate(factors=1)
    before, expected = R.copy(), cs.SmartSDF().fit(R, factors=F.F0)
    plain = cs.SmartSDF().fit(R.to_numpy(), factors=F.F0.to_numpy())
    columns = {"date": R.index.to_numpy(), **{name: R[name].to_numpy() for name in R}}
    polars = cs.SmartSDF().fit(pl.DataFrame(columns), factors=pl.Series("F0", F.F0.to_numpy()))
    assert isinstance(plain.sdf_, np.ndarray)
    assert_allclose(plain.sdf_, expected.sdf_)
    assert polars.sdf_.index.equals(R.index)
    assert_allclose(polars.weights_[R.columns], expected.weights_)
    pd.testing.assert_frame_equal(R, before)


def test_summary_is_text_and_safe_html(simulate):
    R, F = simulate()
    summary = cs.SmartSDF().fit(R.rename(columns={"P0": "<script>"}), factors=F).summary()
    assert all(word in str(summary) for word in ("<script>", "tau_min", "optimal", "1990-01-31"))
    assert "<script>" not in summary._repr_html_()


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda R, F: cs.SmartSDF(kappa=0.5, tau=0.1).fit(R), "not both"),
        (lambda R, F: cs.SmartSDF(kappa=-1).fit(R), "kappa must be"),
        (lambda R, F: cs.SmartSDF(norm="l3").fit(R), "scaled_linf"),
        (lambda R, F: cs.SmartSDF(norm=cs.Function(cp.sum_squares)).fit(R), "must be a norm"),
        (lambda R, F: cs.SmartSDF(dispersion="entropy").fit(R), "Cressie-Read exponent"),
        (lambda R, F: cs.SmartSDF(dispersion=cp.sqrt).fit(R), "Term 'dispersion'.*concave"),
        (lambda R, F: cs.SmartSDF().fit(R, F), "by name"),
        (lambda R, F: cs.SmartSDF().fit(R.mask(R > 0.1)), "missing or infinite"),
        (lambda R, F: cs.SmartSDF().fit(R.reset_index()), "not numbers: index"),
        (lambda R, F: cs.SmartSDF().fit(R, factors=F[1:]), "lacks 1 rows of returns: 1990-01"),
        (lambda R, F: cs.SmartSDF().fit(R, factors=F.to_numpy()[1:]), "179 rows"),
        (lambda R, F: cs.SmartSDF().fit(R[:3], factors=F), "at least 4 dates"),
        (lambda R, F: cs.SmartSDF().fit(R, factors=F).predict(R), "fitted with 2 factors"),
        (lambda R, F: cs.SmartSDF().fit(R).predict(R.drop(columns="P3")), "lacks 1 columns"),
        (lambda R, F: cs.SmartSDF().path(R, kappas=0), "positive count"),
    ],
)
def test_bad_input_is_explained(simulate, use, message):
    with pytest.raises(cs.InputError, match=message):
        use(*simulate())


def test_an_unfitted_estimator_says_so():
    with pytest.raises(NotFittedError):
        cs.SmartSDF().summary()
