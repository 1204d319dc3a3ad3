"""Derivatives, subgradients and checks at points where rounding or a nearby kink could mislead."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import convexsdf as cs

F = cs.Function


@pytest.mark.parametrize(
    ("function", "x", "direction", "expected"),
    [
        (F(lambda x: cp.sum(cp.abs(x) ** 1.1)), [0], [1], 0),
        (F(cp.norm1), [1, 1e-8], [0, -1], -1),
        (F(lambda x: -cp.sum(cp.log(x))), [1e-6, 1], [-1, 0], 1e6),
        (F(lambda x: -cp.sum(cp.entr(x))), [0], [1], -np.inf),
        (cs.sets.Ball(1).indicator(), [1, 0], [1e-4, 1], np.inf),
        (cs.sets.Ball(1).indicator(), [1, 0], [-1, 1], 0),
        (cs.penalties.Ridge() + 1e9, [1], [1], 1),
        (cs.penalties.Ridge() + 1, [0, 1], [1, 0], 0),
        (F(lambda x: x[0] - x[1] + 1), [1, 1], [1, 1], 0),
        (F(cp.sum_squares).conjugate(), [1, 2], [1, 1], 1.5),
    ],
)
def test_derivatives(function, x, direction, expected):
    assert function.derivative(x, direction) == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_a_derivative_that_rounding_hides_is_refused():
    with pytest.raises(cs.SolverError, match="cannot be resolved"):
        (F(lambda x: cp.sum(cp.abs(x) ** 1.1)) + 1).derivative([0], [1])


def test_subgradients():
    nearest = cs.penalties.Lasso().subdifferential([1e7, 1]).project([0, 0])
    np.testing.assert_allclose(nearest, [1, 1], atol=1e-5)
    gradient = F(lambda x: cp.sum_squares(x) / 2).subdifferential([1])
    assert [1] in gradient
    assert [1.0001] not in gradient
    assert [-1e5] not in F(lambda x: -cp.sum(cp.sqrt(x))).subdifferential([0])


@pytest.mark.parametrize("norm", [cs.penalties.Lasso(), F(cp.norm1)])
def test_a_tiny_domain_has_an_edge(norm):
    conjugate = (1e-9 * norm).conjugate()
    assert (conjugate([0.5e-9]), conjugate([2e-9])) == (0, np.inf)


@pytest.mark.parametrize(
    "wrong",
    [
        F(cp.norm1, conjugate=cs.sets.Box(-1, 1.01)),
        cs.Set(lambda x: [cp.norm2(x) <= 100], project=lambda z: z),
    ],
)
def test_check_finds_a_mistake_far_from_zero(wrong):
    with pytest.raises(cs.CheckError):
        cs.check(wrong, size=3)


def test_subtraction():
    assert (cs.penalties.Lasso() - 1)([2]) == 1
    np.testing.assert_allclose((cs.sets.Box(0, 1) - [1, 2]).project([5, 5]), [0, -1])
    np.testing.assert_allclose((-cs.sets.Simplex()).project([-3, 0]), [-1, 0], atol=1e-8)
    with pytest.raises(cs.InputError, match="not convex"):
        cs.penalties.Lasso() - cs.penalties.Ridge()


def test_a_prox_keeps_and_aligns_labels():
    z, metric = pd.Series({"a": 3.0, "b": 3.0}), pd.Series({"b": 2.0, "a": 1.0})
    assert cs.penalties.Lasso().prox(z, metric=metric).to_dict() == pytest.approx(
        {"a": 2, "b": 2.5}
    )


def test_the_origin_can_be_projected():
    corner = cs.sets.Ball() & cs.sets.NonNegative()
    np.testing.assert_allclose(corner.project([0, 0]), 0, atol=1e-6)
    x, y = cs.Set(lambda x: [x[1] >= cp.exp(x[0])]).project([0, 0])
    assert (y, x) == pytest.approx((np.exp(x), -(y**2)), abs=1e-6)
