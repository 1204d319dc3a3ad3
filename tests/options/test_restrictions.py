import cvxpy as cp
import numpy as np
import pytest

import convexsdf as cs
from convexsdf.options import costs

GRID = np.linspace(0.88, 1.12, 9)


def investor(reference, fit, extra_order=1):
    """The investor's problem in CVXPY, with a coordinate for every option and grid point."""
    dates = [
        {"m": rows["moneyness"].to_numpy(), "price": rows["price"].to_numpy(), "v": ()}
        | {"R": rows["gross_return"].iloc[0]}
        for _, rows in fit.panel_.frame.groupby("date")
    ]
    oracle = reference.Fit(dates, fit.penalty_, fit.length_scale_)
    grid = GRID, np.full(len(GRID), extra_order), np.empty((len(GRID), 0))
    basis = tuple(map(np.concatenate, zip(oracle.basis, grid, strict=True)))
    values, vectors = np.linalg.eigh(reference.kernel(basis, basis, fit.length_scale_))
    beta = cp.Variable(len(values))
    h = vectors * np.sqrt(np.maximum(values, 0) / fit.penalty_) @ beta
    y = oracle.A.T @ h[: -len(GRID)]
    risk = cp.sum_squares(y - cp.mean(y)) / len(dates) + cp.sum_squares(beta)
    return risk / 2 - cp.mean(y), y, h[np.flatnonzero(oracle.basis[1] == 2)], h[-len(GRID) :]


@pytest.mark.parametrize(
    ("shape", "order", "constraint"),
    [
        (cs.Shape(cs.sets.Box(-1.0, 0.0), 1, GRID), 1, lambda h: [h >= 0, h <= 1]),
        (cs.Shape(cs.sets.Box(-np.inf, 0.0), 2, GRID), 2, lambda h: [h >= 0]),
        (
            cs.Shape(cs.Set(lambda m: [cp.norm(m - 0.02) <= 0.1]), 0, GRID),
            0,
            lambda h: [cp.norm(h[4] - h - 0.02) <= 0.1],
        ),
    ],
)
def test_a_set_gives_the_investors_constrained_optimum(reference, ragged, shape, order, constraint):
    fit = cs.KernelSDF(shrinkage=0.02, shape=shape).fit(ragged(20, 7))
    objective, y, _, h = investor(reference, fit, order)
    value = cp.Problem(cp.Minimize(objective), constraint(h)).solve(cp.CLARABEL)
    assert fit.certificate_.primal_value == pytest.approx(-value, rel=1e-6)
    assert fit.certificate_.primal_value < 0.99 * fit.refit(shape=None).certificate_.primal_value
    np.testing.assert_allclose(fit.returns_, y.value, atol=1e-4)


def test_costs_give_the_investors_optimum_and_pooling_comes_close(reference, ragged, monkeypatch):
    panel = ragged(20, 9)
    fit = cs.KernelSDF(shrinkage=0.02, costs=True).fit(panel)
    objective, y, positions, _ = investor(reference, fit)
    charges = panel.weights * panel.frame["half_spread"].to_numpy() / len(panel)
    value = cp.Problem(cp.Minimize(objective + charges @ cp.abs(positions))).solve(cp.CLARABEL)
    assert fit.certificate_.primal_value == pytest.approx(-value, rel=1e-6)
    np.testing.assert_allclose(fit.returns_, y.value, atol=1e-4)
    assert fit.trading_costs().mean() == pytest.approx(charges @ np.abs(positions.value), rel=1e-3)
    monkeypatch.setattr(costs, "KNOTS", 30)
    np.testing.assert_allclose(fit.refit().returns_, fit.returns_, atol=0.02 * fit.returns_.std())


@pytest.mark.parametrize(
    ("shape", "states", "dispersion"),
    [
        (["decreasing"], ["volatility", "credit"], "variance"),
        (["convex"], ["volatility"], "variance"),
        (["concave", "decreasing"], [], "variance"),
        (["decreasing"], ["volatility"], "kl"),
    ],
)
def test_named_shapes_hold_on_every_date(ragged, shape, states, dispersion):
    panel = ragged(30, 7)
    free = cs.KernelSDF(states=states, shrinkage=0.01, dispersion=dispersion).fit(panel)
    fit, returns = free.refit(shape=shape), np.linspace(0.8, 1.2, 333)
    for name in shape:
        order, sign = {"decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}[name]
        before, after = (sign * f.curves(returns, derivative=order).to_numpy() for f in (free, fit))
        assert before.min() < -0.05 * np.median(np.abs(before))
        assert after.min() > (0 if order == 1 else -0.01 * np.abs(before).max())
    np.testing.assert_allclose(fit.predict(panel), fit.sdf_, atol=1e-5)


def test_a_shape_that_holds_already_changes_nothing(ragged):
    loose = cs.Shape(cs.sets.Box(-1e3, 1e3), derivative=1, states={"volatility": [0.1, 0.3]})
    fit = cs.KernelSDF(states=["volatility"], shrinkage=1.0).fit(ragged())
    np.testing.assert_allclose(fit.refit(shape=loose).sdf_, fit.sdf_, atol=1e-10)
