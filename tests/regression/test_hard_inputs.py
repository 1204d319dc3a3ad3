"""Bad input gets a clear refusal, and hard input the right answer."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import convexsdf as cs

P, LS, CV = cs.penalties, cs.PenalizedLS, cs.PenalizedLSCV


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: LS().fit(X.assign(c=np.nan), y), "row 0, column c"),
        (lambda X, y: LS().fit(X.to_numpy() * np.inf, y), "missing or infinite"),
        (lambda X, y: LS().fit(X, y.where(y.index > 0)), "y has 1 missing"),
        (lambda X, y: LS().fit(X.assign(c="text"), y), "not numbers: c"),
        (lambda X, y: LS().fit(X, y[1:]), "lacks 1 rows"),
        (lambda X, y: LS().fit(X, y.to_numpy()[1:]), "79 rows"),
        (lambda X, y: LS().fit(X, X), "one column"),
        (lambda X, y: LS().fit(X[:0], y[:0]), "0 sample"),
        (lambda X, y: LS().fit(X.set_axis(list("aacdef"), axis=1), y), "repeats the column"),
        (lambda X, y: LS().fit(X * 1e200, y), "overflow"),
        (lambda X, y: LS().fit(X * 1e-200, y), "underflow"),
        (lambda X, y: LS().fit(X, y, -np.ones(80)), "no negative weight"),
        (lambda X, y: LS().fit(X, y, weighting=-np.eye(80)), "not positive definite"),
        (lambda X, y: LS().fit(X, y).predict(X.drop(columns="b")), "lacks 1 columns"),
        (lambda X, y: LS(alpha=-1).fit(X, y), "alpha"),
        (lambda X, y: LS("lasso").fit(X, y), "cs.penalties"),
        (lambda X, y: LS(P.Lasso([1, 2])).fit(X, y), "takes 2 coefficients"),
        (lambda X, y: LS(P.Lasso(pd.Series(1.0, list("abcdez")))).fit(X, y), "lacks the columns f"),
        (lambda X, y: LS(unpenalized=["z"]).fit(X, y), "not a column"),
        (lambda X, y: LS(P.AdaptiveLasso()).fit(X[:6], y), "default pilot"),
        (lambda X, y: LS(cs.sets.NonNegative()).path(X, y), "never sets"),
        (lambda X, y: CV(cv=100).fit(X, y), "cannot split"),
        (lambda X, y: LS().path(X, y, alphas=10**12), "at most 15,384,615"),
        (
            lambda X, y: LS().fit(X, y).inference(X, y, method="bootstrap", n_draws=10**12),
            "at most",
        ),
    ],
)
def test_bad_input_is_refused(frame, call, message):
    with pytest.raises(cs.InputError, match=message):
        call(*frame)


def test_sizes_past_the_limits_are_refused_before_allocating(rng):
    X, y = rng.standard_normal((5, 20_000)), rng.standard_normal(5)
    with pytest.raises(cs.InputError, match="at most 15,000 columns"):
        LS(singular="minimum_norm").fit(X, y)
    with pytest.raises(cs.InputError, match="at most 15,000 columns"):
        LS().fit(X, y).metric()
    with pytest.raises(cs.InputError, match="needs a conic solver"):
        LS(cs.Function(cp.norm1)).fit(sp.csr_array(X), y)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, bool])
def test_other_types_are_computed_in_float64_and_left_alone(draw, dtype):
    X, y = draw()
    X = (10 * X > 0 if dtype is bool else 10 * X).astype(dtype)
    X.flags.writeable = y.flags.writeable = False
    assert_array_equal(LS(alpha=0.1).fit(X, y).coef_, LS(alpha=0.1).fit(X.astype(float), y).coef_)


@pytest.mark.parametrize("penalty", [P.Lasso(), P.Ridge(), P.AdaptiveLasso(), P.PNorm(2)])
def test_degenerate_data(draw, penalty):
    X, y = draw()
    model = LS(penalty, alpha=0.1, standardize=True)
    expected = model.fit(X, y).coef_
    assert_allclose(model.fit(np.c_[X, np.full(80, 0.1)], y).coef_, [*expected, 0], atol=1e-7)
    assert_allclose(model.fit(X + 1e6, y - 1e6).coef_, expected, atol=1e-7)
    assert_array_equal(model.fit(X, np.full(80, 0.1)).coef_, 0)
    assert model.intercept_ == 0.1
    assert_array_equal(model.fit(np.ones((80, 2)), y).coef_, 0)
    assert not model.path(X, np.zeros(80), alphas=3).coefs.any()
    assert model.set_params(alpha=0).fit(X, X[:, 0]).coef_[0] == pytest.approx(1)


@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(40, 8), (12, 30), (9, 8), (20, 400)]),
    scale=st.integers(-6, 6),
    condition=st.integers(0, 6),
    ratio=st.sampled_from([1.0, 0.5]),
)
def test_random_paths_meet_the_optimality_conditions(seed, shape, scale, condition, ratio):
    rng = np.random.default_rng(seed)
    left, _, right = np.linalg.svd(rng.standard_normal(shape), full_matrices=False)
    X = left * np.logspace(scale, scale - condition, len(right)) @ right
    X[:, 1] = X[:, 0]
    y = rng.standard_t(2, len(X))
    path = LS(P.ElasticNet(ratio)).path(X, y, alphas=6)
    residuals = y - path.intercepts[:, None] - path.coefs @ X.T
    slopes = (residuals @ X / len(y) / path.alphas[:, None] - (1 - ratio) * path.coefs) / ratio
    assert np.abs(slopes).max() < 1 + 1e-6
    assert_allclose(slopes[path.coefs != 0], np.sign(path.coefs[path.coefs != 0]), atol=1e-6)
