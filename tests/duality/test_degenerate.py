"""Problems whose multipliers vanish, whose units are extreme, or that are only just infeasible."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog

import convexsdf as cs

F, P = cs.Function, cs.penalties
X = np.random.default_rng(0).standard_normal((30, 4))
Y = np.random.default_rng(1).standard_normal(30)
ONE_TERM = {
    "exact fit": lambda x: cp.sum_squares(x - 1),
    "distance": lambda x: cp.norm2(x - 1),
    "least squares": lambda x: cp.sum_squares(X @ x - Y),
    "huber": lambda x: cp.sum(cp.huber(X @ x - Y)),
    "logistic": lambda x: cp.sum(cp.logistic(cp.multiply(np.sign(Y), X @ x))),
    "barrier": lambda x: cp.sum(x - cp.log(x)),
}


@pytest.mark.parametrize("model", ONE_TERM.values(), ids=ONE_TERM)
def test_one_term_is_certified_with_zero_multipliers(model):
    expected = cp.Problem(cp.Minimize(model(cp.Variable(4)))).solve(cp.CLARABEL)
    solution = cs.FenchelProblem(4, f=F(model)).solve().certified()
    assert solution.value == pytest.approx(expected, abs=1e-6)


def test_a_term_that_acts_alone_on_some_entries():
    alone = F(lambda x: cp.norm1(X @ x - Y)).compose(np.eye(5)[:4])
    rest = {"pull": P.Ridge().compose(np.eye(5)[4], -2.0), "cost": P.Lasso().compose(np.eye(5)[4])}
    deviations = -linprog(-Y, A_eq=X.T, b_eq=np.zeros(4), bounds=(-1, 1)).fun
    solution = cs.FenchelProblem(5, alone=alone, **rest).solve().certified()
    assert solution.value == pytest.approx(deviations + 1.5)


def test_a_quadratic_in_mixed_units_keeps_its_small_curvature():
    form = P.Quadratic(np.diag([1e10, 1e-7]))
    assert form([0, 1e4]) == pytest.approx(5)
    assert cs.FenchelProblem(2, f=P.Linear([0, 1]), g=form).solve().value == pytest.approx(-5e6)


def test_a_tiny_row_still_binds():
    cap = cs.Set(lambda x: [1e-10 * x <= 1])
    assert cap.support()([1]) == pytest.approx(1e10)
    assert cs.FenchelProblem(1, f=P.Linear([-1]), g=cap).solve().value == pytest.approx(-1e10)


@pytest.mark.parametrize(
    ("size", "terms", "kind"),
    [
        (1, [P.Ridge(), cs.sets.Box(1e6 + 1e-3, None), cs.sets.Box(None, 1e6)], "infeasible"),
        (1, [F(lambda x: -cp.sum(cp.log(x))), cs.sets.NonPositive()], "infeasible"),
        (
            2,
            [cs.Set(lambda x: [x[1] >= cp.exp(x[0])]), cs.Set(lambda x: [x[1] <= 0])],
            "undetermined",
        ),
    ],
)
def test_barely_infeasible_problems_are_not_called_strong(size, terms, kind):
    problem = cs.FenchelProblem(size, **{f"term{k}": term for k, term in enumerate(terms)})
    assert problem.diagnose().kind == kind


def test_solvers_print_nothing(capfd):
    cs.FenchelProblem(1, f=F(lambda x: -cp.sum(cp.sqrt(x)))).solve()
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("edge", [cs.sets.Point(0.0), cs.sets.NonPositive()])
def test_a_gap_survives_composition(edge):
    f = F(lambda x: cp.maximum(-1, -cp.geo_mean(x)))
    assert cs.FenchelProblem(2, f=f, g=edge.compose([[1.0, 0]])).diagnose().kind == "gap"


@pytest.mark.parametrize("constant", [0, 0.3, 1, 5, 100])
def test_a_constant_does_not_hide_an_unattained_minimum(constant):
    f = F(lambda x: constant + cp.inv_pos(x[0]))
    assert cs.FenchelProblem(1, f=f, g=cs.sets.Box(1)).diagnose().kind == "primal_not_attained"


@pytest.mark.parametrize(
    ("outer", "primal", "dual"),
    [
        (lambda mean: cp.maximum(-0.05, -mean), 0, -0.05),
        (lambda mean: cp.exp(-mean), 1, 0),
        (lambda mean: -mean, 0, -np.inf),
    ],
)
def test_textbook_gaps(outer, primal, dual):
    f, edge = F(lambda x: outer(cp.geo_mean(x))), cs.Set(lambda x: [x[0] == 0])
    found = cs.FenchelProblem(2, f=f, g=edge).diagnose()
    assert found.kind == "gap"
    assert (found.primal_value, found.dual_value) == pytest.approx((primal, dual), abs=5e-3)
