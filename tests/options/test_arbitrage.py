import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

import convexsdf as cs
from convexsdf.options import arbitrage
from convexsdf.options.portfolios import Portfolios


def noisy(seed, dates=3, options=15, noise=0.3):
    rng = np.random.default_rng(seed)
    frame = cs.economies.BlackScholes().sample(dates, options=options, jitter=1.0, random_state=rng)
    frame["price"] = np.round(frame["price"] * np.exp(noise * rng.normal(size=len(frame))), 4)
    return frame


def nearest_in_cvxpy(chain):
    """Any distribution with mean one on the strikes and two far points, by least squares."""
    strikes = chain["moneyness"].to_numpy()
    points = np.r_[0, strikes, 10 * strikes[-1]]
    payoffs = np.maximum(np.where(strikes <= 1, -1, 1) * (points[:, None] - strikes), 0)
    q, unit = cp.Variable(len(points), nonneg=True), np.asarray(chain.get("half_spread", 1e-3))
    errors = (q @ payoffs - chain["price"].to_numpy()) / unit
    problem = cp.Problem(cp.Minimize(cp.sum_squares(errors)), [cp.sum(q) == 1, q @ points == 1])
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-12, tol_feas=1e-12)
    return q.value @ payoffs


@pytest.mark.parametrize("weighted", [False, True])
def test_the_repair_is_the_projection(weighted):
    frame = noisy(0)
    if weighted:
        frame["half_spread"] = 2e-4 + 0.05 * frame["price"]
    repaired = cs.OptionPanel(frame).repaired()
    expected = np.concatenate([nearest_in_cvxpy(chain) for _, chain in frame.groupby("date")])
    np.testing.assert_allclose(repaired.prices, expected, atol=1e-8)
    np.testing.assert_allclose(repaired.frame["repair"], expected - frame["price"], atol=1e-8)
    assert repaired.frame["repair"].abs().max() > 1e-3


def test_the_qr_fallback_gives_the_same_prices(monkeypatch):
    expected = cs.OptionPanel(noisy(1)).repaired().prices
    monkeypatch.setattr(arbitrage, "solve_grams", lambda g, linear, *a, **k: (0 * linear, None))
    np.testing.assert_allclose(cs.OptionPanel(noisy(1)).repaired().prices, expected, atol=1e-12)


@given(st.integers(0, 10_000), st.integers(2, 25), st.sampled_from([0.0, 0.05, 0.5]), st.booleans())
def test_the_distribution_has_mean_one_and_gives_the_repaired_prices(seed, options, noise, puts):
    frame = noisy(seed, 2, options + 2 * puts + 2, noise)
    panel = cs.OptionPanel(
        frame[frame["moneyness"] <= (1 if puts else 2)].assign(price=lambda f: f["price"] + 1e-5)
    )
    repaired, table = panel.repaired(), panel.implied_distribution()
    for date, chain in repaired.frame.groupby("date"):
        returns, q = table.loc[[date]].to_numpy().T
        strikes = chain["moneyness"].to_numpy()
        payoffs = np.maximum(np.where(strikes <= 1, -1, 1) * (returns[:, None] - strikes), 0)
        assert q.min() > 0
        assert returns.min() >= 0
        np.testing.assert_allclose([q.sum(), q @ returns], 1, atol=1e-7)
        np.testing.assert_allclose(q @ payoffs, chain["price"], atol=1e-7)
    np.testing.assert_allclose(repaired.repaired().prices, repaired.prices, atol=1e-10)


def test_exact_prices_stay_and_give_the_lognormal():
    panel = cs.OptionPanel(cs.economies.BlackScholes().sample(1, options=61))
    assert (panel.repaired().prices == panel.prices).all()
    returns, q = panel.implied_distribution().to_numpy().T
    deviation, middles = 0.2 / 12**0.5, (returns[2:-1] + returns[1:-2]) / 2
    truth = ndtr(np.log(middles) / deviation + deviation / 2)
    np.testing.assert_allclose(np.cumsum(q)[1:-2], truth, atol=2e-4)
    np.testing.assert_allclose(q[[0, -1]], ndtr(-3), rtol=0.15)


def test_portfolio_payoffs_are_the_sums_over_options(ragged, rng):
    panel = ragged(6)
    quantities = rng.normal(size=(len(panel.prices), 2))
    dates, returns = rng.integers(6, size=40), np.r_[rng.uniform(0.6, 1.4, 39), 1.0]
    expected = [
        panel.total(quantities * panel.payoffs(r)[:, None])[t]
        for t, r in zip(dates, returns, strict=True)
    ]
    np.testing.assert_allclose(
        Portfolios(panel, quantities).payoffs(dates, returns), expected, atol=1e-13
    )


def test_a_huge_chain_is_refused():
    strikes = {"date": 0, "moneyness": np.linspace(0.5, 1.5, 3001), "gross_return": 1.0}
    with pytest.raises(cs.InputError, match="at most 3,000"):
        cs.OptionPanel(pd.DataFrame(strikes).assign(price=0.01)).repaired()
