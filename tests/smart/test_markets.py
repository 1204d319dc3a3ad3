"""Frictions, arbitrage, good deals and Hansen-Jagannathan, against CVXPY and closed forms."""

import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import convexsdf as cs

frictions = cs.frictions
T, N = 60, 5
RNG = np.random.default_rng(3)
GROSS = 1.02 + 0.1 * RNG.standard_normal((T, N)) + RNG.normal(0, 0.015, N)
SHARES = RNG.dirichlet(np.full(T, 20.0))
CALL = np.maximum(GROSS[:, 0] - 1, 0)
COV = np.cov(GROSS.T)
VALUES, VECTORS = np.linalg.eigh(COV)
ROOT = VECTORS / np.sqrt(VALUES) @ VECTORS.T
RAYS = np.triu(np.ones((N, N)))
PHI = {
    "variance": lambda M: cp.square(M - 1) / 2,
    "kl": lambda M: 1 - M - cp.entr(M),
    "hellinger": lambda M: 2 * M + 2 - 4 * cp.sqrt(M),
}


def near_ball(e):
    core = cp.Variable(N)
    return [cp.abs(core) <= 0.003, cp.norm2(e - core) <= 0.004]


# Each row of the paper's Table 1: our statement, and the constraints written by hand.
TABLE = {
    "none": ({}, lambda e: [e == 0]),
    "short sales": ({"errors": frictions.no_short_sales()}, lambda e: [e <= 0]),
    "some short sales": (
        {"errors": frictions.no_short_sales([0, 1, 2])},
        lambda e: [e[:3] <= 0, e[3:] == 0],
    ),
    "cone": (
        {"errors": frictions.portfolio_cone(cs.sets.GeneratedCone(RAYS))},
        lambda e: [RAYS.T @ e <= 0],
    ),
    "bid-ask": (
        {"errors": frictions.bid_ask(np.full(N, 0.99), np.full(N, 1.005))},
        lambda e: [e >= -0.01, e <= 0.005],
    ),
    "proportional": (
        {"errors": frictions.proportional_costs(0.004, 0.002)},
        lambda e: [e >= -0.002, e <= 0.004],
    ),
    "l2": ({"errors": frictions.norm_bound(0.01)}, lambda e: [cp.norm2(e) <= 0.01]),
    "l1": ({"errors": frictions.norm_bound(0.02, "l1")}, lambda e: [cp.norm1(e) <= 0.02]),
    "standardized linf": (
        {"errors": frictions.norm_bound(0.05, "linf", covariance=COV)},
        lambda e: [cp.abs(ROOT @ e) <= 0.05],
    ),
    "l1 and l2": (
        {"errors": frictions.mixed_norm(0.01, l2_weight=0.3)},
        lambda e: [0.7 * cp.norm1(e) + 0.3 * cp.norm2(e) <= 0.01],
    ),
    "linf and l2": (
        {"errors": frictions.mixed_norm(0.01, "linf")},
        lambda e: [cp.norm_inf(e) + cp.norm2(e) <= 0.02],
    ),
    "near a ball": ({"errors": frictions.near_ball(0.003, 0.004)}, near_ball),
    "convex bound": (
        {"errors": frictions.convex_bound(cs.Function(lambda e: cp.sum(cp.exp(50 * e))), 6)},
        lambda e: [cp.sum(cp.exp(50 * e)) <= 6],
    ),
    "lasso cost": ({"costs": 0.004 * cs.penalties.Lasso()}, lambda e: [cp.abs(e) <= 0.004]),
    "declared cost": (
        {"costs": cs.Function(lambda w: 0.003 * cp.norm1(w) + 0.004 * cp.norm2(w))},
        near_ball,
    ),
    "cost with a fee": (
        {"costs": 0.01 * cs.penalties.Ridge() + 0.005},
        lambda e: [cp.norm2(e) <= 0.01],
    ),
    "quadratic cost": ({"costs": cs.penalties.Ridge()}, lambda e: [e == 0]),
    "cost with market impact": (
        {"costs": 0.004 * cs.penalties.Lasso() + cs.penalties.Ridge()},
        lambda e: [cp.abs(e) <= 0.004],
    ),
    "long only": ({"costs": cs.sets.NonNegative()}, lambda e: [e <= 0]),
}


def admissible(allowed, shares=SHARES, mean=0.99):
    M = cp.Variable(T, nonneg=True)
    priced = [] if mean is None else [shares @ M == mean]
    return M, [*priced, *allowed(GROSS.T @ cp.multiply(shares, M) - 1)]


def solve(objective, constraints):
    return cp.Problem(objective, constraints).solve(cp.CLARABEL)


@pytest.mark.parametrize("dispersion", ["variance", "kl"])
@pytest.mark.parametrize("row", TABLE)
def test_each_friction_matches_its_primal_its_dual_and_cvxpy(row, dispersion):
    options, allowed = TABLE[row]
    fit = cs.minimum_dispersion(
        GROSS, 1.0, mean=0.99, probabilities=SHARES, dispersion=dispersion, **options
    )
    M, constraints = admissible(allowed)
    expected = solve(cp.Minimize(T * SHARES @ PHI[dispersion](M)), constraints) / T
    assert fit.certificate.status == "optimal"
    assert expected > 1e-3
    assert fit.dispersion == pytest.approx(expected, rel=1e-5)
    assert fit.problem.primal().solve(cp.CLARABEL) == pytest.approx(expected, rel=1e-4)
    assert fit.problem.dual().solve(cp.CLARABEL) == pytest.approx(expected, rel=1e-4)
    link = {"variance": lambda y: np.maximum(1 + y, 0), "kl": np.exp}[dispersion]
    assert fit.sdf == pytest.approx(link(-fit.constant - GROSS @ fit.weights), abs=1e-3)
    # The portfolio's mispricing is exactly what it costs to trade.
    assert fit.weights @ fit.pricing_errors == pytest.approx(fit.costs(fit.weights), abs=1e-6)


def test_costs_and_errors_determine_each_other():
    w = np.array([1.0, -2.0, 0.5, 0.0, 3.0])
    cost = frictions.costs_of(frictions.norm_bound(0.1, covariance=COV))
    assert cost(w) == pytest.approx(0.1 * np.sqrt(w @ COV @ w))
    cost = frictions.costs_of(frictions.near_ball(0.3, 0.4))
    assert cost(w) == pytest.approx(0.3 * 6.5 + 0.4 * np.linalg.norm(w))
    box = frictions.errors_of(frictions.costs_of(frictions.bid_ask([1, 2], [1.2, 2.6])))
    assert [-0.1, 0.3] in box
    assert [0.11, 0.0] not in box


def test_without_a_risk_free_asset_the_mean_is_free():
    fit = cs.minimum_dispersion(GROSS, 1.0, probabilities=SHARES, dispersion=lambda M: (M - 1) ** 4)
    M, constraints = admissible(lambda e: [e == 0], mean=None)
    expected = solve(cp.Minimize(T * SHARES @ (M - 1) ** 4), constraints) / T
    assert fit.dispersion == pytest.approx(expected, rel=1e-4)
    assert "mean=" in repr(fit)


def test_labels_are_aligned_and_returned():
    names = list("abcde")
    payoffs = pd.DataFrame(GROSS, pd.period_range("2000", periods=T, freq="M"), names)
    bid = pd.Series([0.99, 0.98, 1.0, 0.995], names[1:])
    plain = cs.minimum_dispersion(
        GROSS,
        np.linspace(1, 1.01, N),
        errors=frictions.bid_ask(list(bid), list(bid + 0.01)),
        exact=[0],
        probabilities=SHARES,
    )
    fit = cs.minimum_dispersion(
        payoffs,
        pd.Series(np.linspace(1, 1.01, N), names)[::-1],
        errors=frictions.bid_ask(bid[::-1], bid + 0.01),
        probabilities=pd.Series(SHARES, payoffs.index)[::-1],
    )
    assert fit.sdf.index.equals(payoffs.index)
    assert fit.weights[names].to_numpy() == pytest.approx(plain.weights)
    assert pickle.loads(pickle.dumps(fit)).dispersion == fit.dispersion
    ball = frictions.norm_bound(0.05, "l1", covariance=payoffs[names[::-1]].cov())
    same = frictions.norm_bound(0.05, "l1", covariance=COV)
    assert cs.minimum_dispersion(payoffs, 1, errors=ball).sdf.to_numpy() == pytest.approx(
        cs.minimum_dispersion(GROSS, 1, errors=same).sdf
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prices": [1, 1]}, "5 columns but there are 2 prices"),
        ({"errors": cs.penalties.Lasso()}, "costs="),
        ({"errors": cs.sets.Ball(), "costs": cs.penalties.Lasso()}, "not both"),
        ({"errors": cs.sets.Box(0, [1, 1])}, "stated for 2 payoffs"),
        ({"costs": cs.Function(lambda w: cp.norm1(w) + cp.sum_squares(w))}, "small trades"),
        ({"exact": ["x"]}, "exact names x"),
        ({"probabilities": np.ones(T)}, "add up to one"),
        ({"nonnegative": False, "dispersion": "kl"}, "Only variance"),
    ],
)
def test_bad_markets_are_named(options, message):
    with pytest.raises(cs.InputError, match=message):
        cs.minimum_dispersion(GROSS, **{"prices": 1.0} | options)


def test_crossed_quotes_are_refused():
    with pytest.raises(cs.InputError, match="asset b is above its ask"):
        frictions.bid_ask(pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1.9, "a": 1.1}))


@given(st.integers(0, 10_000), st.booleans())
def test_arbitrage_test_agrees_with_a_linear_program(seed, spread):
    rng = np.random.default_rng(seed)
    states, assets = rng.integers(2, 7), rng.integers(1, 5)
    payoffs = rng.integers(-1, 4, (states, assets)).astype(float)
    prices = rng.integers(0, 3, states) @ payoffs / states + 0.25 * rng.integers(0, 2, assets)
    half = 0.125 * spread
    rows = np.column_stack([payoffs.T / states, payoffs.mean(axis=0)])
    floor = linprog(
        -np.eye(states + 1)[-1],
        np.vstack([rows, -rows]),
        np.r_[prices + half, half - prices],
        bounds=[(0, None)] * states + [(None, 1)],
    )
    test = cs.arbitrage_test(payoffs, prices, errors=frictions.proportional_costs(half))
    assert test.arbitrage_free == (floor.success and -floor.fun > 1e-9)
    if test.arbitrage_free:
        assert test.sdf.min() > 0
        assert np.abs(test.sdf @ payoffs / states - prices).max() <= half + 1e-8
    else:
        paid = payoffs @ test.portfolio.to_numpy()
        cost = prices @ test.portfolio + half * test.portfolio.abs().sum()
        assert paid.min() > -1e-7
        assert cost < 1e-6
        assert paid.max() > 1e-3 or cost < -1e-3


def test_a_weak_arbitrage_allows_an_sdf_with_zeros_but_no_positive_one():
    payoffs, prices = [[1, 0], [1, 1], [1, 2]], [1, 2]
    assert not cs.arbitrage_test(payoffs, prices).arbitrage_free
    assert cs.minimum_dispersion(payoffs, prices).sdf == pytest.approx([0, 0, 3], abs=1e-7)
    with pytest.raises(cs.ArbitrageError):
        cs.minimum_dispersion(payoffs, prices, dispersion=0)


@pytest.mark.parametrize("nonnegative", [True, False])
def test_two_prices_for_one_payoff_raise_the_arbitrage(nonnegative):
    payoffs, prices = np.column_stack([GROSS, GROSS[:, 0]]), np.r_[np.ones(N), 1.01]
    with pytest.raises(cs.ArbitrageError) as caught:
        cs.minimum_dispersion(payoffs, prices, nonnegative=nonnegative)
    assert prices @ caught.value.portfolio < 0
    assert (payoffs @ caught.value.portfolio).min() > -1e-7


@pytest.mark.parametrize("dispersion", PHI)
@pytest.mark.parametrize("row", ["none", "bid-ask", "l2", "near a ball"])
def test_good_deal_bounds_match_cvxpy(row, dispersion):
    options, allowed = TABLE[row]
    bounds = cs.good_deal_bounds(
        CALL, GROSS, 1, mean=0.99, probabilities=SHARES, dispersion=dispersion,
        max_dispersion=0.3, **options,
    )  # fmt: skip
    M, constraints = admissible(allowed)
    constraints.append(T * SHARES @ PHI[dispersion](M) <= 0.3 * T)
    price = T * (SHARES * CALL) @ M
    assert bounds.lower == pytest.approx(solve(cp.Minimize(price), constraints) / T, rel=1e-5)
    assert bounds.upper == pytest.approx(solve(cp.Maximize(price), constraints) / T, rel=1e-5)
    assert SHARES @ (bounds.upper_sdf * CALL) == pytest.approx(bounds.upper)
    assert {c.route for c in bounds.certificates.values()} == {"newton"}


def test_good_deal_bounds_of_either_sign_have_a_closed_form():
    X = np.column_stack([np.ones(T), GROSS])
    least = X @ np.linalg.solve(X.T @ X / T, np.ones(N + 1))
    rest = CALL - X @ np.linalg.lstsq(X, CALL)[0]
    half = np.sqrt(2 * 3.0 - least.var()) * rest.std()
    bounds = cs.good_deal_bounds(CALL, X, 1, max_dispersion=3.0, nonnegative=False)
    assert [bounds.lower, bounds.upper] == pytest.approx(
        least @ CALL / T + np.array([-half, half]), abs=1e-10
    )


@pytest.mark.parametrize("budget", [0.5, None])
@pytest.mark.parametrize("dispersion", ["variance", "kl"])
def test_bounds_collapse_to_the_price_of_a_replicable_claim(dispersion, budget):
    holdings = np.array([2.0, -1.0, 0.0, 0.5, 0.0])
    bounds = cs.good_deal_bounds(
        GROSS @ holdings, GROSS, 1, max_dispersion=budget, dispersion=dispersion
    )
    assert [bounds.lower, bounds.upper] == pytest.approx([1.5, 1.5], abs=1e-10)
    assert bounds.upper_hedge == pytest.approx(holdings, abs=1e-8)


@pytest.mark.parametrize("dispersion", ["variance", "kl"])
def test_bounds_widen_from_one_price_to_the_no_arbitrage_bounds(dispersion):
    X = np.column_stack([np.ones(T), GROSS])
    least = cs.minimum_dispersion(X, 1, dispersion=dispersion).dispersion
    budgets = [least * 1.0001, 0.3, 1.0, 2.0, 50.0, None]
    found = [
        cs.good_deal_bounds(CALL, X, 1, max_dispersion=b, dispersion=dispersion) for b in budgets
    ]
    widths = [b.upper - b.lower for b in found]
    assert widths[0] < 0.01 * widths[-1]
    assert np.all(np.diff(widths[:5]) > 0)
    extremes = [s * linprog(s * CALL, A_eq=X.T, b_eq=np.ones(N + 1)).fun for s in (1, -1)]
    for bounds in found[-2:]:
        assert [bounds.lower, bounds.upper] == pytest.approx(extremes, abs=1e-8)
    assert (X @ found[-1].upper_hedge - CALL).min() > -1e-7
    with pytest.raises(cs.InputError, match="least dispersion"):
        cs.good_deal_bounds(CALL, X, 1, max_dispersion=least / 2, dispersion=dispersion)


def test_a_claim_that_nothing_bounds_has_an_infinite_price():
    bounds = cs.good_deal_bounds(CALL, GROSS - 1.02, 0, max_dispersion=None)
    assert (bounds.lower, bounds.upper) == (pytest.approx(0, abs=1e-9), np.inf)


def test_robust_beliefs_satisfy_the_moments_and_match_cvxpy():
    moments, outcome = GROSS[:, 1:3] - 1, GROSS[:, 0]
    beliefs = cs.robust_beliefs(outcome, moments, max_dispersion=0.2)
    M = cp.Variable(T)
    constraints = [cp.mean(M) == 1, moments.T @ M == 0, -cp.sum(cp.entr(M)) <= 0.2 * T]
    assert beliefs.upper == pytest.approx(solve(cp.Maximize(outcome @ M), constraints) / T)
    assert beliefs.lower_probabilities @ moments == pytest.approx([0, 0], abs=1e-10)
    assert beliefs.lower_probabilities @ outcome == pytest.approx(beliefs.lower)


@pytest.mark.parametrize("dispersion", ["variance", "hellinger", lambda M: (M - 1) ** 2 / 2])
@pytest.mark.parametrize("norm", ["l2", "l1", "linf"])
def test_the_budget_form_traces_the_same_frontier(norm, dispersion):
    options = {"mean": 0.99, "dispersion": dispersion}
    fit = cs.minimum_dispersion(GROSS, 1, errors=cs.sets.Ball(0.01, norm), **options)
    twin = cs.least_pricing_error(GROSS, 1, max_dispersion=fit.dispersion, norm=norm, **options)
    assert twin.tau == pytest.approx(0.01, rel=1e-5)
    assert twin.sdf == pytest.approx(fit.sdf, abs=1e-3)
    assert callable(dispersion) or twin.certificate.route == "newton"


def test_a_budget_to_spare_leaves_no_pricing_error():
    assert cs.least_pricing_error(GROSS, 1, max_dispersion=5).tau < 1e-10


def test_the_frontier_has_its_closed_form_and_positivity_raises_it():
    frontier = cs.hansen_jagannathan_frontier(GROSS, 1, means=np.linspace(0.8, 1.3, 11))
    table = frontier.table
    gaps = 1 - np.outer(table["mean"], GROSS.mean(axis=0))
    expected = np.sqrt(np.vecdot(gaps, gaps @ np.linalg.inv(np.cov(GROSS.T, ddof=0))))
    assert table["volatility"].to_numpy() == pytest.approx(expected, abs=1e-9)
    assert (table["volatility_nonnegative"] > table["volatility"] - 1e-9).all()
    low, high = (s * linprog(s * np.ones(T), A_eq=GROSS.T, b_eq=np.ones(N)).fun for s in (1, -1))
    assert np.isfinite(table["volatility_nonnegative"]).equals(table["mean"].between(low, high))
    M, constraints = admissible(lambda e: [e == 0], np.full(T, 1 / T), 1.05)
    least = solve(cp.Minimize(cp.norm2(M - 1.05)), constraints) / np.sqrt(T)
    assert table["volatility_nonnegative"][5] == pytest.approx(least, rel=1e-6)
    assert cs.hansen_jagannathan_frontier(GROSS, 1, means=9).table["volatility"].idxmin() == 4


def test_the_distance_has_its_closed_form_and_positivity_raises_it():
    candidate = 1 - 9 * (GROSS[:, 0] - 1.02)
    errors = candidate @ GROSS / T - 1
    found = cs.hansen_jagannathan_distance(candidate, GROSS, 1)
    expected = np.sqrt(errors @ np.linalg.solve(GROSS.T @ GROSS / T, errors))
    assert found.distance == pytest.approx(expected, abs=1e-9)
    assert GROSS @ found.weights == pytest.approx(candidate - found.sdf)
    assert cs.hansen_jagannathan_distance(found.sdf, GROSS, 1).distance < 1e-9
    candidate = candidate + 8 * RNG.standard_normal(T) * 0.1
    second = cs.hansen_jagannathan_distance(candidate, GROSS, 1, nonnegative=True)
    M, constraints = admissible(lambda e: [e == 0], np.full(T, 1 / T), None)
    least = solve(cp.Minimize(cp.norm2(M - candidate)), constraints) / np.sqrt(T)
    assert second.distance == pytest.approx(least, rel=1e-6)
    assert second.distance > cs.hansen_jagannathan_distance(candidate, GROSS, 1).distance + 1e-4


@pytest.mark.parametrize("dispersion", ["variance", "kl"])
@pytest.mark.parametrize("row", ["none", "bid-ask"])
def test_the_least_budget_leaves_one_price(row, dispersion):
    options = {"mean": 0.99, "dispersion": dispersion, **TABLE[row][0]}
    fit = cs.minimum_dispersion(GROSS, 1, **options)
    bounds = cs.good_deal_bounds(CALL, GROSS, 1, max_dispersion=fit.dispersion, **options)
    assert [bounds.lower, bounds.upper] == pytest.approx([fit.sdf @ CALL / T] * 2, rel=1e-3)
    constant = cs.least_pricing_error(GROSS, 1, mean=1, max_dispersion=0, dispersion=dispersion)
    assert constant.tau == pytest.approx(np.linalg.norm(GROSS.mean(axis=0) - 1), rel=1e-3)


def test_an_sdf_of_zeros_is_reported_as_the_arbitrage_that_it_is():
    with pytest.raises(cs.ArbitrageError):
        cs.minimum_dispersion(GROSS, 0)


COMBINED = {
    "and": lambda C: {"errors": C & cs.sets.Ball(0.02)},
    "reflected and": lambda C: {"errors": cs.sets.Ball(0.02) & C},
    "sum": lambda C: {"errors": cs.sets.Ball(0.001) + C},
    "multiple": lambda C: {"errors": -(2 * C)},
    "costs": lambda C: {"costs": frictions.costs_of(C)},
}


@pytest.mark.parametrize("kind", COMBINED)
def test_frictions_keep_their_labels_when_combined(kind):
    payoffs = pd.DataFrame(GROSS, columns=list("abcde"))
    fee = pd.Series([0.0, 0.001, 0.002, 0.004, 0.008], payoffs.columns)
    box, state = cs.sets.Box(-fee.to_numpy(), 2 * fee.to_numpy()), COMBINED[kind]
    expected = cs.minimum_dispersion(GROSS, 1, mean=1, **state(box)).dispersion
    for friction in (
        frictions.proportional_costs(2 * fee[::-1], fee),
        frictions.bid_ask(1 - fee[::-1], 1 + 2 * fee),
    ):
        found = cs.minimum_dispersion(payoffs, 1, mean=1, **state(friction))
        assert found.dispersion == pytest.approx(expected, rel=1e-5)


def test_combined_frictions_are_sets_outside_a_market():
    both = frictions.proportional_costs([1.0, 2.0]) & frictions.no_short_sales()
    assert [-1, -2] in both
    assert [0.5, 0] not in both
    assert frictions.costs_of(both)([3, -1]) == pytest.approx(2)
    cs.check(frictions.costs_of(2 * frictions.bid_ask([1, 2], [2, 4])))


def test_short_sales_may_be_barred_for_one_asset_or_none():
    def least(errors):
        return cs.minimum_dispersion(GROSS, 1, mean=1, errors=errors).dispersion

    assert least(frictions.no_short_sales(2)) == least(frictions.no_short_sales([2]))
    assert least(frictions.no_short_sales([])) == pytest.approx(least(None))


def test_an_infinite_bound_has_no_belief():
    bounds = cs.good_deal_bounds([1, 0], [[1], [-1]], 0, max_dispersion=None)
    assert (bounds.upper, bounds.upper_probabilities) == (np.inf, None)
