"""Intervals against statsmodels, and bootstrap replicates against refits."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from statsmodels.regression.linear_model import GLS, OLS, WLS

import convexsdf as cs
from convexsdf.inference.resampling import multinomial_weights, simulate

P, LS = cs.penalties, cs.PenalizedLS


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def assert_same_table(found, peer):
    expected = np.column_stack([peer.params, peer.bse, peer.conf_int(0.1), peer.pvalues])
    assert_allclose(np.vstack([found.intercept, found.table]), expected, rtol=1e-7)


@pytest.mark.parametrize(("ours", "theirs"), [("hc3", "HC3"), ("homoskedastic", "nonrobust")])
@pytest.mark.parametrize("weighted", [False, True])
def test_default_intervals_match_statsmodels(draw, rng, ours, theirs, weighted):
    X, y = draw()
    weights = rng.uniform(0.2, 3, 80) if weighted else None
    fit = LS(alpha=0.3, standardize=True).fit(X, y, weights)
    found = fit.inference(X, y, covariance=ours, level=0.9, sample_weight=weights)
    root = np.sqrt(weights) if weighted else np.ones(80)
    peer = OLS(root * y, root[:, None] * with_ones(X)).fit(cov_type=theirs, use_t=True)
    assert_allclose(peer.params, WLS(y, with_ones(X), root**2).fit().params)
    assert_same_table(found, peer)
    test, expected = found.wald(["x3", "x4"]), peer.f_test(np.eye(7)[4:6])
    assert_allclose([test.statistic / 2, test.pvalue], [expected.fvalue, expected.pvalue])


def test_gls_intervals_match_statsmodels(draw):
    X, y = draw()
    errors = 0.6 ** np.abs(np.subtract.outer(np.arange(80), np.arange(80)))
    given = {"weighting": np.linalg.inv(errors)}
    found = LS().fit(X, y, **given).inference(X, y, covariance="homoskedastic", level=0.9, **given)
    assert_same_table(found, GLS(y, with_ones(X), errors).fit())


def test_hac_is_bartletts_sum_of_hc3_scores(draw):
    X, y = draw()
    inverse = np.linalg.pinv(with_ones(X))
    hat = with_ones(X) @ inverse
    scores = inverse * (y - hat @ y) / (1 - hat.diagonal())
    kernel = np.maximum(1 - np.abs(np.subtract.outer(np.arange(80), np.arange(80))) / 4, 0)
    found = LS().fit(X, y).inference(X, y, covariance="hac")
    assert found.facts["Lags"] == 3
    assert_allclose(found.covariance, (scores @ kernel @ scores.T)[1:, 1:])


def test_oracle_intervals_are_least_squares_on_the_selected_columns(draw):
    X, y = draw()
    fit = LS(P.AdaptiveLasso()).fit(X, y)
    chosen = fit.coef_ != 0
    found = fit.inference(X, y, method="oracle", covariance="homoskedastic")
    small, full = OLS(y, with_ones(X[:, chosen])).fit(), OLS(y, with_ones(X)).fit()
    assert 0 < chosen.sum() < 6
    assert_allclose(found.table["estimate"][chosen], small.params[1:])
    assert_allclose(
        found.table["std_error"][chosen], small.bse[1:] * (full.scale / small.scale) ** 0.5
    )
    assert_allclose(found.table["std_error"][~chosen], full.bse[1:][~chosen])
    assert "either zero or many standard errors" in found.wald(["x0", "x5"]).assumes


def test_singular_intervals_agree_on_what_is_identified(draw):
    X, y = draw()
    twin = np.column_stack([X, X[:, 0]])
    plain = LS().fit(X, y).inference(X, y).table
    found = LS().fit(twin, y).inference(twin, y)
    assert_allclose(found.table.iloc[1:6], plain.iloc[1:])
    assert_allclose(found.table.iloc[6, :4], plain.iloc[0, :4] / 2)
    with pytest.raises(cs.InputError, match="no sampling variance"):
        found.wald(["x0", "x6"])


@pytest.mark.parametrize(
    ("penalty", "scheme"),
    [
        (P.Lasso(), "centred"),
        (P.AdaptiveLasso(), "centred"),
        (cs.sets.NonNegative(), "centred"),
        (P.Lasso(), "numerical"),
        (P.GroupLasso(list("aabbcc")), "numerical"),
        (cs.Function(cp.norm_inf), "numerical"),
    ],
)
def test_each_replicate_is_a_refit_to_recentred_rows(draw, penalty, scheme):
    X, y = draw()
    fit = LS(penalty, alpha=0.1).fit(X, y)
    found = fit.inference(X, y, method="bootstrap", scheme=scheme, n_draws=4, random_state=3)
    plain = OLS(y, with_ones(X)).fit(cov_type="HC3")
    ls, margin, stretch = plain.params[1:], np.sqrt(np.log(80)) * plain.bse[1:], 1.0
    if scheme == "numerical":
        centre, stretch = fit.coef_, 80 ** (1 / 6)
    elif isinstance(penalty, P.AdaptiveLasso):
        centre = ls * (fit.coef_ != 0)
    else:
        centre = ls * ((np.abs(ls) if isinstance(penalty, P.Lasso) else ls) > margin)
    counts = simulate(lambda r, k: multinomial_weights(r, k, 80), 4, chunk=4, random_state=3)[0]
    for row, count in enumerate(counts):
        pilot = LS(alpha=0).fit(X, y, count).coef_
        used = P.AdaptiveLasso(pilot=pilot) if isinstance(penalty, P.AdaptiveLasso) else penalty
        refit = LS(used, alpha=0.1 * stretch).fit(X, X @ centre + stretch * plain.resid, count)
        assert_allclose(found.draws.iloc[row], (refit.coef_ - centre) / stretch, atol=1e-6)
        assert_allclose((found.draws + found.conjugate_draws).iloc[row], pilot - ls, atol=1e-10)
    assert "as little as 7%" in found.notes[0]


def test_the_bootstrap_does_not_depend_on_the_workers(draw):
    X, y = draw()
    fit, options = LS(alpha=0.1).fit(X, y), {"method": "bootstrap", "n_draws": 600}
    serial = fit.inference(X, y, random_state=1, **options)
    with parallel_config("threading"):
        parallel = fit.inference(X, y, random_state=1, n_jobs=2, **options)
    pd.testing.assert_frame_equal(parallel.table, serial.table, check_exact=True)


def test_resamples_that_lose_rank_are_redrawn(draw):
    X, y = draw()
    X[:, 5] = np.arange(80) < 2
    found = LS(alpha=0.1).fit(X, y).inference(X, y, method="bootstrap", n_draws=99, random_state=0)
    assert "exponential weights" in found.notes[-1]
    assert np.isfinite(found.table).all(axis=None)


def test_default_intervals_cover_small_coefficients(rng):
    coef, hits = np.array([1.0, 0.1, 0.0]), []
    for _ in range(300):
        X = rng.standard_normal((100, 3))
        y = X @ coef + rng.standard_normal(100) * np.abs(X[:, 1])
        table = LS(P.AdaptiveLasso()).fit(X, y).inference(X, y).table.to_numpy()
        hits.append((table[:, 2] <= coef) & (coef <= table[:, 3]))
    assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.04)


def test_inference_is_refused_where_it_is_not_valid(draw):
    X, y = draw()
    twin, dummy = np.column_stack([X, X[:, 0]]), np.column_stack([X, np.arange(80) == 3])
    for model, data, options, message in [
        (LS(), draw(10, 9), {}, "more rows than coefficients"),
        (LS(), (dummy, y), {}, "Row 3 has leverage one"),
        (LS(), (X, y), {"method": "oracle"}, "selects consistently"),
        (LS(), (twin, y), {"method": "bootstrap"}, "needs a unique estimate"),
        (LS(standardize=True), (twin, y), {}, "estimated scales"),
        (LS(), (X, y), {"method": "bootstrap", "covariance": "hac"}, "as independent"),
        (LS(P.AdaptiveLasso()), (X, y), {"method": "bootstrap", "scheme": "numerical"}, "only the"),
        (LS(), (X, y), {"n_draws": 5}, "no meaning"),
        (LS(), (X, y), {"level": 95}, "level"),
    ]:
        with pytest.raises(cs.InputError, match=message):
            model.fit(*data).inference(*data, **options)
    for other in ((X, y[::-1]), (X[:70], y[:70]), (X[:, ::-1], y)):
        with pytest.raises(cs.InputError, match="not the data of the fit"):
            LS().fit(X, y).inference(*other)


def test_an_analysis_gathers_the_parts_that_are_valid(frame, draw):
    X, y = frame
    fit = LS(alpha=0.1).fit(X, y)
    found = fit.analyze(X, y)
    assert_allclose(found.residuals["residual"], y - fit.predict(X))
    assert_allclose(found.path.coefs.loc[0.1], fit.coef_)
    pd.testing.assert_frame_equal(found.inference.table, fit.inference(X, y).table)
    wide = draw(10, 20)
    partial = LS(cs.sets.NonNegative()).fit(*wide).analyze(*wide)
    assert partial.path is partial.inference is None
    assert "No intervals are given" in repr(partial)
    with pytest.raises(cs.InputError, match="not the data of the fit"):
        fit.analyze(X, y + X["a"])


def test_a_constant_column_among_dependent_ones_has_no_estimate_to_test(draw):
    X, y = draw()
    X = np.column_stack([np.ones(len(y)), np.eye(4)[np.arange(len(y)) % 4], X])
    fit = cs.PenalizedLS(alpha=0).fit(X, y)
    constant = fit.inference(X, y).table.iloc[0]
    assert fit.coef_[0] == constant["estimate"] == constant["std_error"] == 0
    assert np.isnan(constant["pvalue"])


@pytest.mark.parametrize("penalty", [cs.penalties.Ridge(), cs.penalties.RescaledElasticNet(1.0)])
def test_the_bootstrap_refuses_a_ridge_that_would_narrow_its_intervals(draw, penalty):
    X, y = draw()
    with pytest.raises(cs.InputError, match="too strong"):
        cs.PenalizedLS(penalty, alpha=1.0).fit(X, y).inference(X, y, method="bootstrap")


def test_the_bootstrap_removes_the_bias_of_a_rescaled_net(rng):
    X = rng.standard_normal((1000, 2)) * [1, 3]
    y = X @ [2.0, 2.0] + rng.standard_normal(1000)
    fit = cs.PenalizedLS(cs.penalties.RescaledElasticNet(0.1), alpha=0.01).fit(X, y)
    found = fit.inference(X, y, method="bootstrap", n_draws=499, random_state=0).table
    wanted = fit.inference(X, y).table
    assert fit.coef_[1] > wanted["upper"].iloc[1] + 0.1
    np.testing.assert_allclose(found[["lower", "upper"]], wanted[["lower", "upper"]], atol=0.02)


def test_data_that_differ_from_the_fits_only_in_level_are_refused(draw):
    X, y = draw()
    fit = cs.PenalizedLS().fit(X, y)
    for other in ((X, y + 1), (X + 1, y)):
        with pytest.raises(cs.InputError, match="not the data of the fit"):
            fit.analyze(*other)
