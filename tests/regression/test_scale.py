"""Fits from moments and Dask arrays, on a cluster, and within a memory budget."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.base import clone

import convexsdf as cs

P, LS, CV = cs.penalties, cs.PenalizedLS, cs.PenalizedLSCV


@pytest.mark.parametrize(
    "model",
    [
        LS(alpha=0.1),
        LS(alpha=0.1, fit_intercept=False, standardize=True),
        LS(P.AdaptiveLasso(), singular="minimum_norm"),
        LS(cs.Function(cp.norm_inf), alpha=0.1),
    ],
)
def test_chunks_give_the_fit_and_the_certificate_of_all_the_rows(frame, rng, model):
    X, y = frame
    X = X.assign(constant=3.0) + 1e4 * model.fit_intercept
    weights = pd.Series(rng.random(80), X.index)
    chunks = X[:1], X[1:4][X.columns[::-1]], X[4:]
    moments = sum(cs.RegressionMoments.of(chunk, y, weights) for chunk in chunks)
    whole, fit = clone(model).fit(X, y, weights), clone(model).fit(moments)
    pd.testing.assert_series_equal(fit.coef_, whole.coef_, atol=1e-7)
    assert fit.intercept_ == pytest.approx(whole.intercept_, rel=1e-6)
    assert fit.certificate_.dual_value == pytest.approx(whole.certificate_.primal_value, rel=1e-9)


def test_moments_serve_paths_folds_and_homoskedastic_intervals(draw):
    X, y = draw()
    folds = [cs.RegressionMoments.of(X[k : k + 20], y[k : k + 20]) for k in range(0, 80, 20)]
    fit, whole = CV(alphas=9).fit(folds), CV(alphas=9, cv=4).fit(X, y)
    assert_allclose(fit.mse_path_, whole.mse_path_)
    assert_allclose(
        fit.path(sum(folds), alphas=5).coefs, fit.path(X, y, alphas=5).coefs, atol=1e-12
    )
    plain = {"covariance": "homoskedastic"}
    assert_allclose(fit.inference(sum(folds), **plain).table, whole.inference(X, y, **plain).table)
    for call, message in [
        (lambda: fit.inference(sum(folds)), "need the rows"),
        (lambda: fit.inference(folds[0], **plain), "not the data"),
        (lambda: LS().fit(folds[0], y), "alone"),
        (lambda: CV().fit(folds[0]), "those of each fold"),
        (lambda: folds[0] + cs.RegressionMoments.of(X[:, :2], y), "cannot be added"),
        (lambda: LS(P.AdaptiveLasso(pilot=LS())).fit(folds[0]), "give its coef_"),
    ]:
        with pytest.raises(cs.InputError, match=message):
            call()


def test_a_dask_array_is_fitted_block_by_block(draw):
    da = pytest.importorskip("dask.array")
    X, y = draw(203, 6)
    weights = np.arange(203) >= 30
    lazy = da.from_array(X, chunks=(15, 4))
    fit = LS(alpha=0.1).fit(lazy, da.from_array(y, chunks=50), weights)
    assert_allclose(fit.coef_, LS(alpha=0.1).fit(X, y, weights).coef_)
    assert_allclose(fit.predict(lazy).compute(), fit.predict(X))
    assert_allclose(CV(alphas=5).fit(lazy, y).mse_path_, CV(alphas=5).fit(X, y).mse_path_)
    with pytest.raises(cs.InputError, match="one value for each"):
        LS().fit(lazy, y[1:])
    with pytest.raises(cs.InputError, match="missing or infinite"):
        LS().fit(lazy * np.nan, y)


def peak_bytes(run):
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_tall_data_is_never_copied_whole(rng):
    X = rng.standard_normal((400_000, 20))
    y = X[:, 0] + X[:, 1] ** 2
    assert peak_bytes(lambda: LS(alpha=0.1).fit(X, y)) < X.nbytes / 2
    X[:, 2] = X[:, 3]  # this takes QR
    assert peak_bytes(lambda: LS(alpha=0.1).fit(X, y)) < 2 * X.nbytes / 3


@pytest.mark.parametrize("level", [0.0, 1e6])
def test_blocks_are_centred_accurately_even_if_the_first_rows_mislead(rng, level):
    X = rng.standard_normal((150_000, 8))
    X[50:] += level
    y = X[:, 0] + rng.standard_normal(len(X))
    expected = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
    assert_allclose(LS(alpha=0).fit(X, y).coef_, expected, atol=1e-9)


def test_a_dask_array_is_never_loaded_whole():
    da = pytest.importorskip("dask.array")
    X = da.random.default_rng(0).standard_normal((400_000, 10), chunks=(10_000, 10))
    fit = LS(alpha=0)
    with pytest.importorskip("dask").config.set(scheduler="synchronous"):
        assert peak_bytes(lambda: fit.fit(X, X[:, 0] + X[:, 1] ** 2)) < X.nbytes / 3
    assert fit.coef_[0] == pytest.approx(1, abs=0.02)


def test_a_cluster_of_two_processes_gives_the_serial_result(draw):
    distributed, da = pytest.importorskip("distributed"), pytest.importorskip("dask.array")
    X, y = draw(60, 3)
    model = CV(cs.Function(lambda b: cp.sum_largest(cp.abs(b), 2)), alphas=[0.5, 0.1], cv=3)

    def study(n_jobs):
        fit = clone(model).set_params(n_jobs=n_jobs).fit(X, y)
        found = fit.inference(X, y, method="bootstrap", n_draws=30, random_state=0, n_jobs=n_jobs)
        lazy = LS(model.penalty, alpha=0.1).fit(da.from_array(X, chunks=(20, 3)), y)
        return fit.mse_path_, found.draws.to_numpy(), lazy.coef_

    serial = study(None)
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        with parallel_config("dask"):
            remote = study(2)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) >= 5
    for found, expected in zip(remote, serial, strict=True):
        assert_allclose(found, expected, rtol=1e-12, atol=1e-14)
