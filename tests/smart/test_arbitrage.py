import pickle
from itertools import product

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import sqrtm

import convexsdf as cs

EXPONENTS = {"l2": (2, 2), "l1": (1, np.inf), "linf": (np.inf, 1)}


@pytest.fixture(scope="module")
def crowded(simulate):
    return simulate(dates=50, assets=32, factors=1)


def residual_root(R, F):
    design = np.column_stack([np.ones(len(R)), F])
    residuals = R.to_numpy() - design @ np.linalg.lstsq(design, R)[0]
    return sqrtm(residuals.T @ residuals / len(R))


@pytest.mark.parametrize("norm", EXPONENTS)
def test_the_error_carries_the_threshold_and_a_true_arbitrage(crowded, norm):
    R, F = crowded
    root, (p, q) = residual_root(R, F), EXPONENTS[norm]
    M = cp.Variable(len(R), nonneg=True)
    errors = cp.norm(np.linalg.solve(root, R.to_numpy().T) @ M, p)
    expected = cp.Problem(cp.Minimize(errors), [cp.sum(M) == 1, F.to_numpy().T @ M == 0]).solve(
        cp.CLARABEL
    )
    with pytest.raises(cs.ArbitrageError, match="Choose tau above") as caught:
        cs.SmartSDF(tau=0.9 * expected, norm=norm).fit(R, factors=F)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.tau_min == pytest.approx(expected, rel=1e-6)
    payoff = pd.concat([F, R], axis=1) @ error.portfolio
    cost = 0.9 * expected * np.linalg.norm(root @ error.portfolio[R.columns], q)
    assert error.cost == pytest.approx(cost)
    assert payoff.min() > cost


@pytest.mark.parametrize(
    ("norm", "gamma"),
    [
        *product(EXPONENTS, [2, 1, 0.5, 0, -1, 3]),
        # A declared norm takes the conic route: one exponent for each kind of cone.
        *product([cs.Function(lambda e: cp.norm1(e) + cp.norm2(e))], [2, 1, 0.5]),
    ],
    ids=str,
)
def test_a_tenth_of_a_percent_either_side_of_the_threshold(crowded, norm, gamma):
    R, F = crowded
    model = cs.SmartSDF(norm=norm, dispersion=gamma)
    threshold = model.fit(R, factors=F).tau_min_
    assert model.tau_ == pytest.approx((threshold + model.tau_max_) / 2)
    assert threshold > 0.1
    assert model.set_params(tau=1.001 * threshold).fit(R, factors=F).certificate_.gap <= 1e-7
    with pytest.raises(cs.ArbitrageError):
        model.set_params(tau=0.999 * threshold).fit(R, factors=F)


def test_a_path_stops_short_of_the_threshold(crowded):
    R, F = crowded
    path = cs.SmartSDF().path(R, factors=F, kappas=10)
    assert path.table.tau.iloc[-1] == pytest.approx(0.99 * path.tau_min + 0.01 * path.tau_max)
    with pytest.raises(cs.ArbitrageError):
        cs.SmartSDF().path(R, factors=F, kappas=[0.9, 0.01])


def test_more_assets_than_dates_need_a_ridge(simulate):
    R, F = simulate(dates=20, assets=30)
    with pytest.raises(cs.ArbitrageError, match="set ridge") as caught:
        cs.SmartSDF().fit(R, factors=F)
    payoff = pd.concat([F, R], axis=1) @ caught.value.portfolio
    assert caught.value.tau_min is None
    assert payoff.min() > 0
    assert payoff.std() < 1e-8 * payoff.mean()
    assert cs.SmartSDF(ridge=0.1).fit(R, factors=F).tau_min_ > 0


@pytest.mark.parametrize(
    "rate", [0.004, np.linspace(0.001, 0.005, 180)], ids=["constant", "varying"]
)
@pytest.mark.parametrize("bound", [{}, {"tau": 1.0}, {"kappa": 0.5}])
def test_the_risk_free_rate_among_the_factors(simulate, rate, bound):
    R, F = simulate()
    with pytest.raises(cs.ArbitrageError, match="No SDF prices the factors") as caught:
        cs.SmartSDF(**bound).fit(R, factors=F.assign(bills=rate))
    assert caught.value.payoff.min() > 0
    assert not caught.value.portfolio[R.columns].any()
