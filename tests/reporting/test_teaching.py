import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import convexsdf as cs
from convexsdf import penalties, sets
from convexsdf.reporting import geometry

WINDOW = np.array([[-3.0, 3.0], [-3.0, 3.0]])


def drawn(result, **options):
    figure = cs.plot(result, figure=Figure(), **options)
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)
    return figure.axes


def line(axes, label):
    return next(item for item in axes.lines if item.get_label() == label).get_xydata()


def area(corners):
    x, y = corners.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def test_a_derived_conjugate_is_drawn_on_its_domain():
    left, right = drawn(cs.Function(lambda x: cp.sum(cp.exp(x))), at=0.5)
    x, f = line(left, "f").T
    assert_allclose(f, np.exp(x))
    y, conjugate = line(right, "f*")[1:].T
    assert 0 < y.min() < 0.02
    assert_allclose(conjugate, y * np.log(y) - y, atol=1e-6)


def test_a_conjugate_that_is_finite_at_one_point_is_found():
    assert_allclose(line(drawn(penalties.Linear([0.37]))[1], "f*"), [[0.37, 0]], atol=1e-7)


def test_level_sets_of_two_variables():
    left, right = drawn(penalties.Lasso(), size=2)
    assert [float(text.get_text()) for text in left.texts] == pytest.approx(
        [np.abs(text.get_position()).sum() for text in left.texts], abs=1e-3
    )
    assert area(right.patches[0].get_xy()) == pytest.approx(4)


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (sets.Ball(2), 4 * np.pi),
        (sets.Ball(1, norm="l1") + sets.Box(0, 1), 7),
        (sets.NonNegative(), 9),
        (cs.Set(lambda x: [x[1] >= cp.square(x[0])]), 4 * 3**0.5),
        (sets.Box(5, 6), 0),
    ],
)
def test_an_outline_has_the_area_of_its_set(members, expected):
    assert area(geometry.outline(members, WINDOW)) == pytest.approx(expected, rel=4e-3)


@pytest.mark.parametrize(("point", "share"), [([1, 1], 0.25), ([1, 0], 0), ([0, 0], 0)])
def test_normal_cones_of_a_square(point, share):
    fan = geometry.normal_fan(sets.Box(-1, 1), np.array(point, float), 1.0) - point
    assert area(fan) / np.pi == pytest.approx(share, abs=0.01)
    assert_allclose(fan.max(axis=0), point, atol=0.01)


def test_projections_follow_the_metric():
    (axes,) = drawn(sets.NonNegative(), points=[-1, 1], metric=[[1, -0.5], [-0.5, 1]])
    assert_allclose(line(axes, "Projection"), [[0, 1.5]], atol=1e-7)
    assert line(axes, "Equally far")[:, 0].max() == pytest.approx(0, abs=1e-3)


def test_the_perturbation_function_shows_a_gap():
    f = cs.Function(lambda x: cp.maximum(-1, -cp.geo_mean(x)))
    problem = cs.FenchelProblem(2, f=f, axis=cs.Set(lambda x: [x[0] == 0]))
    (axes,) = drawn(problem, chart="perturbation", limits=(-1, 0))
    assert_allclose(line(axes, "v(u)")[:, 1], -1, atol=1e-3)
    assert_allclose(line(axes, "Primal value"), [[0, 0]], atol=0.01)
    assert_allclose(line(axes, "Dual value"), [[0, -1]], atol=0.01)


def test_the_multiplier_is_the_slope_of_the_perturbation_function(tmp_path):
    loss = penalties.Ridge().compose(None, [0.5])
    problem = cs.FenchelProblem(1, loss=loss, sign=sets.NonNegative())
    axes = drawn(problem)[0]
    u, v = line(axes, "v(u)").T
    assert_allclose(v, np.maximum(0.5 - u, 0) ** 2 / 2, atol=1e-5)
    assert "Multiplier -0.5" in axes.get_legend_handles_labels()[1]
    page = cs.report(problem, tmp_path / "a.html").read_text()
    assert all(words in page for words in ("Relative gap", "strong", "minimize over x in R^1"))


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"a": sets.Box(0, 1), "b": sets.Box(2, 3)}, "Farkas multipliers"),
        ({"a": penalties.Linear([1]), "b": sets.NonPositive()}, "ray of descent"),
        ({"a": cs.Function(lambda x: -cp.sum(cp.sqrt(x))), "b": sets.NonPositive()}, "Loosened"),
        ({"a": penalties.Ridge(), "b": sets.Box(1, 2)}, "Both values"),
    ],
)
def test_solutions_and_diagnoses_have_pages(terms, words, tmp_path):
    problem = cs.FenchelProblem(1, **terms)
    assert words in cs.report(problem.diagnose(), tmp_path / "a.html").read_text()
    assert drawn(problem.solve(), problem=problem)


def test_cone_tests_and_projections(tmp_path):
    estimate = pd.Series({"a": -1.0, "b": 1.0})
    test = cs.cone_test(estimate, [[1, 0.5], [0.5, 1]], n_draws=500, random_state=0)
    null, _, _, plane = drawn(test)
    assert_allclose(line(null, "Observed"), [[1, test.pvalue]])
    assert_allclose(line(plane, "Projection"), [[0, 1.5]], atol=1e-7)
    stuck = cs.cone_test([-1, 1], [[0, 0], [0, 1]], n_draws=500, random_state=0)
    assert "is rejected" in cs.report(stuck, tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("result", "options", "words"),
    [
        (penalties.Linear([1, 2, 3]), {}, "along a line"),
        (sets.Point([1, 2, 3]), {}, "in the plane"),
        (sets.Ball(), {"points": [1, 2, 3]}, "2 coordinates"),
        (sets.Ball(), {"limits": (1, -1)}, "low below high"),
        (sets.Ball(), {"point": [1, 2]}, "Its options are points"),
    ],
)
def test_bad_requests(result, options, words):
    with pytest.raises(cs.InputError, match=words):
        drawn(result, **options)
