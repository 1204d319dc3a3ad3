"""The Newton route on problems other than the smart SDF, against the conic route."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import convexsdf as cs
from convexsdf import penalties, sets
from convexsdf.catalog.dispersions import CressieRead

CURVED = {
    "kl": CressieRead(1),
    "scaled hellinger": CressieRead(0.5).scaled(3.0, 2.0),
    "projection": penalties.Ridge().compose(None, -np.linspace(0, 2, 40)),
    "bounded": penalties.Ridge(np.linspace(1, 3, 40)) + sets.Box(0.1, 2.0),
}
OTHERS = {
    "box": [sets.Box(-0.01, 0.03)],
    "cone": [sets.NonPositive()],
    "group ball": [0.02 * penalties.GroupLasso([0, 0, 1, 1, 2]).conjugate().domain()],
    "ridge": [20 * penalties.Ridge()],
    "lasso": [0.1 * penalties.Lasso()],
    "declared": [cs.Set(lambda e: [cp.sum_largest(cp.abs(e), 2) <= 0.05])],
    "two terms": [sets.Ball(0.05), penalties.Huber(0.01)],
    "equalities": [sets.Point(0.01)],
}


def make(curved, others):
    rng = np.random.default_rng(1)
    terms = {
        f"other{place}": other.compose(rng.standard_normal((5, 40)) / 40, 0.01)
        for place, other in enumerate(others)
    }
    mean = sets.Point([1, 2]).compose(np.outer([1, 2], np.ones(40)) / 40)  # one row is redundant
    return cs.FenchelProblem(40, curved=curved, mean=mean, **terms)


@pytest.mark.parametrize("curved", CURVED.values(), ids=CURVED)
@pytest.mark.parametrize("others", OTHERS.values(), ids=OTHERS)
def test_newton_matches_clarabel(curved, others):
    problem = make(curved, others)
    fast, conic = (problem.solve(solver=name).certified() for name in ("newton", "clarabel"))
    assert fast.value == pytest.approx(conic.value, rel=2e-7)
    assert_allclose(fast.x, conic.x, atol=1e-4)


@pytest.mark.parametrize("term", ["curved", "other0"])
def test_paths_over_any_term(term):
    problem, weights = make(CressieRead(1), OTHERS["lasso"]), [3.0, 2.0, 1.0, 0.5]
    fast, conic = (problem.path(term, weights=weights, solver=s) for s in ("newton", "clarabel"))
    assert_allclose([s.certified().value for s in fast], [s.value for s in conic], rtol=2e-7)


def test_a_route_that_fails_the_certificate_falls_back(monkeypatch):
    monkeypatch.setattr("convexsdf.solvers.newton._ITERATIONS", 1)
    problem = make(CressieRead(1), OTHERS["box"])
    assert problem.solve(solver="newton").certificate.status == "inaccurate"
    with pytest.raises(cs.SolverError, match="No route could certify") as caught:
        problem.solve(solver="newton").certified()
    assert caught.value.point.shape == (40,)
    certificate = problem.solve().certificate
    assert (certificate.status, certificate.route) == ("optimal", "clarabel")
