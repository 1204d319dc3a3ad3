"""Estimators and the terms that they share give the serial answers from several threads."""

from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import convexsdf as cs

NORM = cs.Function(lambda x: cp.norm1(x) + cp.norm2(x))


def data(seed):
    return np.random.default_rng(seed).normal(0.1, 1, (80, 6))


def options(seed):
    return cs.economies.BlackScholes().sample(60, random_state=seed)


RUNS = {
    "smart": lambda s: cs.SmartSDF(dispersion="kl").path(data(s), kappas=8).sdfs,
    "declared smart": lambda s: cs.SmartSDF(kappa=0.5, norm=NORM).fit(data(s)).sdf_,
    "lasso": lambda s: cs.PenalizedLSCV(cv=3).fit(data(s)[:, 1:], data(s).sum(axis=1)).coef_,
    "declared": lambda s: cs.PenalizedLS(NORM, alpha=0.02).fit(data(s)[:, 1:], data(s)[:, 0]).coef_,
    "kernel": lambda s: cs.KernelSDF().fit(options(s)).sdf_,
    "cone": lambda s: cs.cone_test(data(s)[0], np.cov(data(s).T), random_state=s).weights,
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_threads_give_the_serial_answers_and_restore_the_blas_limits(run):
    serial = list(map(run, range(6)))
    limits = [pool["num_threads"] for pool in threadpool_info()]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_allclose(list(pool.map(run, range(6))), serial, atol=1e-10)
    assert [pool["num_threads"] for pool in threadpool_info()] == limits
