import pickle

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone

import convexsdf as cs
from convexsdf import dispersions, penalties, sets

W = np.array([0.5, 1.0, 2.0, 3.0, 0.2, 1.0])
M = np.cos(np.arange(18.0) ** 2).reshape(3, 6)
GROUPS = ["a", "b", "a", "c", "b", "a"]

CATALOG = [
    penalties.Ridge(),
    penalties.Ridge([1, 0, 2, 3, 1, 1]),
    penalties.Lasso(),
    penalties.Lasso([1, 0, np.inf, 2, 0.5, 1]),
    penalties.ElasticNet(0.3),
    penalties.ElasticNet(0.0, weights=W),
    penalties.Linear(W),
    penalties.Huber(0.7),
    penalties.GroupLasso(GROUPS, weights={"a": 1, "b": 2, "c": 0.5}),
    penalties.SparseGroupLasso(GROUPS, l1_ratio=0.4),
    penalties.MixedNorm("l1", l2_weight=0.3),
    penalties.MixedNorm("linf", l2_weight=0.6),
    penalties.FusedLasso(),
    penalties.FusedLasso(0.3),
    penalties.SortedL1([3, 2, 2, 1, 0.5, 0]),
    *[penalties.PNorm(p) for p in (1, 1.5, 2, 3, np.inf)],
    penalties.NuclearNorm((2, 3)),
    penalties.Quadratic(M.T @ M),
    penalties.Quadratic(M.T @ M + np.eye(6)),
    *[sets.Ball(1.5, norm) for norm in ("l1", "l2", "linf", 3)],
    *[sets.Ball(1.5, norm, weights=W) for norm in ("l1", "l2", "linf", 3)],
    sets.Ball(0.0),
    sets.Ball(1.0, center=W),
    sets.Ball(2.0, penalties.MixedNorm("linf")),
    sets.Ball(2.0, cs.Function(lambda x: cp.sum_largest(cp.abs(x), 2)), weights=W),
    sets.Neighbourhood(sets.Ball(0.5, "l1"), 0.7),
    sets.Box(-W, [1, np.inf, 2, 0, -0.1, -1]),
    sets.NonNegative(),
    sets.NonPositive(),
    sets.Point(W),
    sets.Simplex(2.0),
    sets.AffineSet(np.vstack([M, M[0]]), [1, 2, 3, 1]),
    sets.Polyhedron(M, [1, 0, -1]),
    sets.GeneratedCone(M.T),
    sets.SecondOrderCone(),
    sets.Monotone(),
    sets.Monotone(increasing=False),
    sets.ConvexSequence(),
    sets.ConvexSequence(W.cumsum(), concave=True),
    *[dispersions.CressieRead(gamma) for gamma in (2, 1, 0.5, 0, -1, 3, 0.3, 1.7)],
]


@pytest.mark.parametrize("term", CATALOG, ids=repr)
def test_closed_forms_agree_with_the_model(term):
    assert cs.check(term, size=6, points=4).passed


@pytest.mark.parametrize("term", CATALOG, ids=repr)
def test_entries_print_clone_and_pickle(term):
    for twin in (
        clone(term),
        pickle.loads(pickle.dumps(term)),
        type(term)(**term.get_params(False)),
    ):
        assert str(twin) == str(term)
    assert "object at" not in f"{term} {term!r}"


def test_every_entry_is_checked():
    tested = {type(term).__name__ for term in CATALOG}
    listed = [
        getattr(module, name)
        for module in (penalties, sets, dispersions)
        for name in module.__all__
    ]
    terms = {kind.__name__ for kind in listed if issubclass(kind, cs.Function | cs.Set)}
    assert terms <= tested


def test_check_names_a_wrong_conjugate():
    wrong = cs.Function(cp.sum_squares, conjugate=penalties.Ridge())
    with pytest.raises(cs.CheckError, match="Failed: conjugate") as caught:
        cs.check(wrong)
    assert "Fenchel-Young" in caught.value.report.failed
    assert "prox" not in caught.value.report.failed


def test_check_names_a_conjugate_whose_domain_is_too_large():
    with pytest.raises(cs.CheckError, match="conjugate"):
        cs.check(cs.Function(cp.norm2, conjugate=sets.Ball(1.0, "linf")))


def test_check_names_a_prox_that_ignores_its_step():
    wrong = cs.Function(cp.norm1, prox=lambda z, step: z - np.clip(z, -1, 1))
    with pytest.raises(cs.CheckError, match="Failed: prox") as caught:
        cs.check(wrong)
    assert "conjugate" not in caught.value.report.failed


def test_check_names_a_wrong_value_and_a_wrong_projection():
    with pytest.raises(cs.CheckError, match="Failed: value"):
        cs.check(cs.Function(cp.norm1, value=np.linalg.norm))
    with pytest.raises(cs.CheckError, match="prox"):
        cs.check(cs.Set(lambda x: [cp.norm2(x) <= 1], project=lambda z: np.clip(z, -0.4, 0.4)))


def test_check_accepts_right_closed_forms():
    right = cs.Function(
        cp.norm1,
        value=lambda x: np.abs(x).sum(),
        prox=lambda z, step: z - np.clip(z, -step, step),
        conjugate=sets.Ball(1.0, "linf"),
    )
    assert cs.check(right)


@given(arrays(float, st.integers(1, 30), elements=st.floats(-10, 10)), st.floats(0.01, 20))
def test_total_variation_prox_meets_its_optimality_conditions(z, step):
    x = (step * penalties.FusedLasso()).prox(z)
    tension = np.cumsum(x - z)
    jumps = np.abs(np.diff(x)) > 1e-9
    assert abs(tension[-1]) < 1e-9
    assert np.abs(tension).max() <= step + 1e-9
    np.testing.assert_allclose(tension[:-1][jumps], step * np.sign(np.diff(x))[jumps], atol=1e-9)


@given(st.floats(-3, 4), st.floats(0.05, 5))
def test_cressie_read_link_inverts_the_slope_of_phi(gamma, x):
    dispersion = dispersions.CressieRead(gamma)
    slope = (dispersion([x * (1 + 1e-6)]) - dispersion([x * (1 - 1e-6)])) / (2e-6 * x)
    assert dispersion.link(np.array([slope]))[0] == pytest.approx(x, rel=1e-4)


def test_quadratic_keeps_tiny_eigenvalues_and_large_scales():
    assert penalties.Quadratic(np.diag([1, 1e-11])).conjugate()([0, 1]) == pytest.approx(5e10)
    assert penalties.Quadratic(1e6 * M.T @ M)(W) == pytest.approx(5e5 * np.sum((M @ W) ** 2))


def test_parameters_can_be_set_as_in_scikit_learn():
    net = penalties.ElasticNet(0.5)
    assert clone(net).set_params(l1_ratio=1.0)([2.0]) == 2.0
    assert net.get_params() == {"l1_ratio": 0.5, "weights": None}
    ball = sets.Ball(1.0, penalties.MixedNorm()).set_params(norm__l2_weight=1.0)
    assert ball.support()([3, 4]) == pytest.approx(5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: penalties.Lasso([1, -1]), "must not be negative"),
        (lambda: penalties.ElasticNet(1.5), "at most 1"),
        (lambda: penalties.GroupLasso([[0, 1], [2]]), "one label per column"),
        (lambda: penalties.GroupLasso([0, 1], weights=[1, 2, 3]), "2 groups but 3 weights"),
        (lambda: penalties.SortedL1([1, 2]), "never rise"),
        (lambda: penalties.Quadratic([[1, 2], [2, 1]]), "negative eigenvalue"),
        (lambda: penalties.Quadratic([[1, 2], [0, 1]]), "not symmetric"),
        (lambda: penalties.PNorm(0.5), "at least 1"),
        (lambda: sets.Box(1, 0), "empty set"),
        (lambda: sets.AffineSet([[1, 1], [2, 2]], [1, 3]), "empty set"),
        (lambda: sets.Ball(-1), "radius"),
        (lambda: sets.Ball(1, "l3"), "norm must be"),
        (lambda: sets.ConvexSequence([0, 2, 1]), "ascending"),
    ],
)
def test_bad_parameters_are_refused(make, message):
    with pytest.raises(cs.InputError, match=message):
        make()
