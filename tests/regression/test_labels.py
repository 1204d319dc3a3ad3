"""The order in which labelled things are listed never changes an answer."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

import convexsdf as cs
from convexsdf import penalties, sets

VALUES = pd.Series([0.1, 0.5, 0.3, 4.0, 2.0, 0.7], list("abcdef"))
SHUFFLED = VALUES[list("cfabed")]


def row(values):
    return values.to_frame().T if isinstance(values, pd.Series) else values[None]


def outer(values):
    matrix = np.outer(values, values)
    return pd.DataFrame(matrix, *[values.index] * 2) if isinstance(values, pd.Series) else matrix


PENALTIES = {
    "sum with a set": lambda w: penalties.Lasso() + sets.Box(-w, w),
    "intersection": lambda w: sets.Box(-w, w) & sets.NonNegative(),
    "stretched set": lambda w: 2 * sets.Box(-w, w),
    "translation": lambda w: 2 * penalties.Lasso(w).compose(b=-w),
    "composition": lambda w: penalties.Ridge().compose(row(w), 1.0),
    "polyhedron": lambda w: sets.Polyhedron(row(w), [-1.0]),
    "affine set": lambda w: sets.AffineSet(row(w), [1.0]),
    "quadratic": lambda w: penalties.Quadratic(outer(w)),
    "rule": lambda w: penalties.Adaptive(lambda pilot: penalties.Lasso(w)),
    "pilot": lambda w: penalties.AdaptiveLasso(pilot=cs.PenalizedLS(penalties.Ridge(w))),
}


@pytest.mark.parametrize("make", PENALTIES.values(), ids=PENALTIES)
def test_penalties_are_aligned(frame, make):
    labelled, plain = (
        cs.PenalizedLS(make(w), alpha=0.1).fit(*frame) for w in (SHUFFLED, VALUES.to_numpy())
    )
    np.testing.assert_allclose(labelled.coef_, plain.coef_, atol=1e-6)


def test_listed_group_weights_follow_the_groups_as_given(frame):
    groups = pd.Series(list("uuuvvv"), list("fedcba"))
    listed, named = (
        cs.PenalizedLS(penalties.GroupLasso(groups, weights=w), alpha=0.1).fit(*frame)
        for w in ([5.0, 1.0], {"u": 5.0, "v": 1.0})
    )
    np.testing.assert_allclose(listed.coef_, named.coef_)


@pytest.mark.parametrize(
    ("penalty", "message"),
    [
        (penalties.Lasso(VALUES.rename(str.upper)), "lacks the columns a"),
        (penalties.Lasso(pd.concat([VALUES, VALUES[:1]])), "repeats a"),
        (sets.AffineSet(row(VALUES).assign(z=1.0)), "involves z"),
    ],
)
def test_labels_that_do_not_match_are_refused(frame, penalty, message):
    with pytest.raises(cs.InputError, match=message):
        cs.PenalizedLS(penalty).fit(*frame)


def test_the_proximal_view_and_the_limit_theory_align_the_penalty():
    initial, lasso = VALUES * 0 + 1, penalties.Lasso(SHUFFLED)
    parts = cs.proximal_estimate(initial, np.eye(6), lasso, alpha=0.1)
    np.testing.assert_allclose(parts.conjugate, 0.1 * VALUES)
    np.testing.assert_allclose(cs.LimitTheory(lasso, initial, np.eye(6)).bias(0.1), -0.1 * VALUES)


def test_a_mask_of_unpenalized_columns_is_aligned(frame):
    fit = cs.PenalizedLS(alpha=100, unpenalized=SHUFFLED > 3).fit(*frame)
    assert list(fit.coef_.index[fit.coef_ != 0]) == ["d"]


def test_folds_of_moments_may_order_their_columns_differently(frame):
    X, y = frame
    blocks = [X[:20], X[20:40][SHUFFLED.index], X[40:60], X[60:]]
    parts = [cs.RegressionMoments.of(block, y[block.index]) for block in blocks]
    found, wanted = cs.PenalizedLSCV().fit(parts), cs.PenalizedLSCV(cv=4).fit(X, y)
    np.testing.assert_allclose(found.mse_path_, wanted.mse_path_)


def test_score_and_groups_align_rows(frame):
    X, y = frame
    groups = pd.Series(np.arange(len(y)) // 9, y.index)
    fit, other = (
        cs.PenalizedLSCV(cv=GroupKFold(3), alphas=5).fit(X, y, groups=given)
        for given in (groups, groups[::-1])
    )
    np.testing.assert_array_equal(fit.mse_path_, other.mse_path_)
    assert fit.score(X, y[::-1]) == pytest.approx(fit.summary().sections["Fit"]["R2 in sample"])


def test_methods_that_read_rows_as_time_refuse_unsorted_dates(frame):
    X, y = (part.set_axis(pd.date_range("2020", periods=len(part))) for part in frame)
    fit = cs.PenalizedLS().fit(X, y)
    forwards, backwards = (fit.inference(rows, y, covariance="hac") for rows in (X, X[::-1]))
    np.testing.assert_allclose(forwards.table, backwards.table)
    with pytest.raises(cs.InputError, match="time order"):
        fit.inference(X.sort_values("a"), y, covariance="hac")
    with pytest.raises(cs.InputError, match="time order"):
        cs.PenalizedLSCV(cv=TimeSeriesSplit()).fit(X[::-1], y)


def test_a_series_of_something_else_in_a_users_class_is_left_alone(frame):
    class Scaled(cs.Function):
        def __init__(self, history):
            self.level = history.mean()

        def build(self, x):
            return self.level * cp.norm1(x)

    own = cs.PenalizedLS(Scaled(pd.Series([0.1, 0.3], ["May", "June"]))).fit(*frame)
    np.testing.assert_allclose(own.coef_, cs.PenalizedLS(alpha=0.2).fit(*frame).coef_, atol=1e-5)


def test_the_values_of_a_wald_test_are_aligned(frame):
    found = cs.PenalizedLS().fit(*frame).inference(*frame)
    labelled = found.wald(["a", "b"], pd.Series({"b": -1.0, "a": 1.5}))
    assert labelled == found.wald(["a", "b"], [1.5, -1.0])
