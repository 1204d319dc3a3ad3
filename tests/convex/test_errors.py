"""Each modelling mistake gets a message that names the term, the cause and the remedy."""

import cvxpy as cp
import numpy as np
import pytest

import convexsdf as cs

OUTSIDE = cp.Variable(3, name="outside")
F, S = cs.Function, cs.Set

MISTAKES = {
    "concave": (F(lambda x: cp.sum(cp.sqrt(x))), "is concave; negate it"),
    "not DCP": (F(lambda x: cp.sqrt(cp.sum_squares(x))), "not convex by CVXPY's rules"),
    "non-convex set": (S(lambda x: [x >= 0, cp.norm2(x) >= 1]), "constraint 2 must have the form"),
    "ufunc": (F(lambda x: cp.sum(np.abs(x))), "calls a NumPy or built-in function"),
    "np.sum": (F(lambda x: np.sum(x)), "calls a NumPy or built-in function"),
    "np.linalg.norm": (F(np.linalg.norm), "calls a NumPy or built-in function"),
    "builtin abs": (F(lambda x: cp.sum(abs(x))), "calls a NumPy or built-in function"),
    "vector value": (F(cp.abs), r"returns \(3,\), not a scalar"),
    "wrong matrix": (F(lambda x: cp.norm1(np.ones((2, 5)) @ x)), "wrong shape .* length 3"),
    "wrong weights": (cs.penalties.Lasso([1, 2]), "takes vectors of length 2, not 3"),
    "constraints only": (F(lambda x: [x >= 0]), "declare a Set"),
    "expression only": (S(cp.norm1), "declare a Function"),
    "empty": (S(lambda x: [x >= 1, cp.sum(x) <= 0]), "empty set"),
    "empty curved": (S(lambda x: [cp.norm2(x) <= 1, cp.exp(2 - x) <= 1]), "empty set"),
    "empty boxes": (cs.sets.Box(0, 1) & cs.sets.Box(2, 3), "empty set"),
    "shared variable": (F(lambda x: cp.norm1(x - OUTSIDE)), "variable outside, created outside"),
    "integer": (S(lambda x: [x == cp.Variable(3, integer=True)]), "integer"),
    "NaN": (F(lambda x: cp.norm1(x) + np.nan), "NaN"),
    "unset parameter": (F(lambda x: cp.Parameter(nonneg=True) * cp.norm1(x)), "Set its value"),
}


@pytest.mark.parametrize(("term", "message"), MISTAKES.values(), ids=MISTAKES)
def test_solving_names_the_term_and_the_mistake(term, message):
    with pytest.raises(cs.InputError, match=f"Term 'culprit': .*{message}"):
        cs.FenchelProblem(3, loss=cs.penalties.Ridge(), culprit=term).solve()


def test_an_empty_set_has_no_support_projection_or_dual():
    empty = S(lambda x: [x >= 1, x <= 0], name="budget")
    for use in (empty.support(), empty.project, empty.contains):
        with pytest.raises(cs.InputError, match=r"budget.*empty set"):
            use([1.0])
    with pytest.raises(cs.InputError, match="Term 'C'"):
        cs.FenchelProblem(1, C=empty).dual()


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda f: -1 * f, "at least 0"),
        (lambda f: f([[1, 2], [3, 4]]), "takes a vector"),
        (lambda f: f([1, np.nan]), "NaN"),
        (lambda f: f.prox([1, 2], metric=[[1, 2], [2, 1]]), "not positive definite"),
        (lambda f: f.prox([1, 2], metric=np.eye(3)), r"shape \(2, 2\)"),
        (lambda f: f.compose(np.eye(2), [1, 2, 3]), "2 rows, but the offset has 3"),
        (lambda f: f.model(np.ones(3)), "takes a CVXPY variable"),
        (lambda f: f + cp.norm1, "must be a Function or a Set"),
        (lambda f: cs.FenchelProblem(2, loss=f).solve(solver="mosek"), "solver must be one of"),
        (lambda f: cs.FenchelProblem(2, loss=f).solve(solver="newton"), "does not apply"),
        (lambda f: cs.FenchelProblem(2, loss=f).path("loss", weights=[1, 0]), "positive"),
        (lambda f: cs.FenchelProblem(2), "at least one named term"),
        (lambda f: F(cp.norm1(cp.Variable(2))), "takes a Python function"),
    ],
)
def test_misuse_is_explained(use, message):
    with pytest.raises(cs.InputError, match=message):
        use(F(cp.norm1))
