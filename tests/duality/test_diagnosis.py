import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import convexsdf as cs
from convexsdf import penalties, sets

F, S = cs.Function, cs.Set


def verdict(size, /, **terms):
    diagnosis = cs.FenchelProblem(size, **terms).diagnose()
    assert diagnosis.explanation in str(diagnosis)
    return diagnosis


def test_a_true_gap():
    found = verdict(
        2, f=F(lambda x: cp.maximum(-1, -cp.geo_mean(x))), axis=S(lambda x: [x[0] == 0])
    )
    assert (found.kind, found.evidence) == ("gap", "suspected")
    assert (found.primal_value, found.dual_value) == pytest.approx((0, -1), abs=0.01)


def test_a_gap_without_a_curved_boundary():
    # Boyd and Vandenberghe, exercise 5.21: minimize exp(-x) with x^2 / y <= 0.
    cone = S(lambda v: [cp.quad_over_lin(v[0], v[1]) <= 0])
    found = verdict(2, f=F(lambda v: cp.exp(-v[0])), cone=cone)
    assert found.kind in ("gap", "undetermined")


@pytest.mark.parametrize(
    "terms",
    [
        {"f": F(lambda x: -cp.sum(cp.sqrt(x))), "g": sets.NonPositive()},
        {"f": F(lambda x: -cp.sum(cp.entr(x))), "g": sets.NonPositive()},
        {
            "f": penalties.Linear([0, 1]),
            "a": sets.Ball(center=[1, 0]),
            "b": sets.Ball(center=[-1, 0]),
        },
    ],
    ids=["root", "entropy", "touching discs"],
)
def test_no_multiplier(terms):
    found = verdict(terms["f"].size or 1, **terms)
    assert (found.kind, found.evidence) == ("dual_not_attained", "suspected")
    assert found.relaxations["multiplier_norm"].is_monotonic_increasing


@pytest.mark.parametrize("curve", [cp.inv_pos, lambda x: cp.exp(-x), lambda x: cp.logistic(-x)])
def test_no_minimizer(curve):
    found = verdict(1, f=F(lambda x: cp.sum(curve(x))), g=sets.Box(1, np.inf))
    assert (found.kind, found.evidence) == ("primal_not_attained", "suspected")
    assert found.primal_value == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    "terms",
    [
        {"loss": penalties.Ridge().compose(np.ones((3, 2)), [1, 2, 3]), "l1": penalties.Lasso()},
        {"cost": penalties.Linear([1, 2]), "budget": sets.Simplex()},
        {"cost": penalties.Linear([1, 2]), "ball": S(lambda x: [cp.norm2(x) <= 1])},
        {"f": F(lambda x: -cp.sum(cp.sqrt(x))), "g": sets.Box(-1, 1e-3)},
        {"f": F(lambda x: cp.sum(cp.inv_pos(x))), "g": sets.Box(1, 500)},
        {"f": F(cp.log_sum_exp), "size": F(cp.norm2)},
    ],
)
def test_strong_duality_is_verified(terms):
    found = verdict(2, **terms)
    assert (found.kind, found.evidence) == ("strong", "verified")
    assert found.primal_value == pytest.approx(found.dual_value, rel=1e-7, abs=1e-10)


def test_strong_duality_without_a_qualification_is_only_suspected():
    found = verdict(2, cost=penalties.Linear([1, -1]), cone=sets.SecondOrderCone() + np.eye(2)[1])
    assert (found.kind, found.evidence) == ("strong", "suspected")


@pytest.mark.parametrize("shortfall", [1.0, 1e-7])
def test_infeasibility_names_only_the_terms_in_conflict(shortfall):
    floor = sets.Box(0.5 + shortfall, np.inf)
    terms = {"loss": penalties.Ridge(), "ball": sets.Ball(9.0), "floor": floor}
    found = verdict(2, **terms, budget=S(lambda x: [cp.sum(x) <= 1]))
    assert (found.kind, found.evidence, found.conflict) == (
        "infeasible",
        "verified",
        ("floor", "budget"),
    )
    down, up = found.multipliers["floor"], found.multipliers["budget"]
    assert_allclose(down, -up, rtol=1e-7)
    assert up[0] == pytest.approx(up[1])
    assert -(0.5 + shortfall) * down.sum() - up[0] == pytest.approx(1, rel=1e-2)


def test_domains_can_conflict():
    problem = cs.FenchelProblem(1, f=F(lambda x: -cp.sum(cp.log(x))), g=sets.Box(-2, -1))
    assert problem.solve().certificate.status == "infeasible"
    assert problem.diagnose().conflict == ("f", "g")


def test_a_feasible_problem_with_a_huge_value_is_not_called_infeasible():
    problem = cs.FenchelProblem(1, f=F(lambda x: cp.sum(cp.exp(x))), g=sets.Box(40, 50))
    assert problem.solve().certificate.status in ("optimal", "inaccurate")


def test_infeasibility_with_no_margin_is_suspected():
    found = verdict(2, curve=S(lambda x: [cp.inv_pos(x[0]) <= x[1]]), axis=S(lambda x: [x[1] <= 0]))
    assert (found.kind, found.evidence) == ("infeasible", "suspected")


def test_unbounded_with_its_ray():
    found = verdict(2, gain=penalties.Linear([-2, 0.5]), size=F(cp.norm1), sign=sets.NonNegative())
    assert (found.kind, found.evidence) == ("unbounded", "verified")
    assert_allclose(found.ray, [1, 0], atol=1e-6)


def test_unbounded_without_a_ray_is_never_optimal():
    problem = cs.FenchelProblem(1, f=F(lambda x: -cp.sum(cp.log(x))))
    assert problem.solve().certificate.status == "inaccurate"
    found = problem.diagnose()
    assert (found.kind, found.evidence) == ("unbounded", "suspected")
