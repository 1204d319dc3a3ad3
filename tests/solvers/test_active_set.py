import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from convexsdf.solvers.active_set import Separable, solve_design, solve_grams


def violation(design, target, penalty, x):
    """How far x is from a fixed point of the proximal gradient step."""
    ridge, low, high, lower, upper = penalty
    z = x + (target - design @ x) @ design - ridge * x
    return np.abs(x - np.clip(z - np.clip(z, low, high), lower, upper)).max()


def random_problem(rng, rows, size):
    design, target = rng.standard_normal((rows, size)), 3 * rng.standard_normal(rows)
    design[:, -1] = design[:, 0]
    penalty = Separable(
        rng.choice([0.0, 0.0, 0.5], size),
        -rng.choice([0.1, 1.0], size),
        rng.choice([0.1, 1.0], size),
        rng.choice([-np.inf, -0.3, 0.0, 0.1], size),
        rng.choice([np.inf, 0.1, 0.5], size),
    )
    return design, target, penalty


@given(st.integers(0, 10**6), st.integers(1, 15), st.integers(1, 15))
def test_both_factorizations_reach_a_fixed_point(seed, rows, size):
    rng = np.random.default_rng(seed)
    design, target, penalty = random_problem(rng, rows, size)
    tables, start = penalty.stacked(1, size), rng.standard_normal(size) * (seed % 2)
    x, solved = solve_grams(design.T @ design, target @ design, tables, start, compile=False)
    assert solved.all()
    assert violation(design, target, penalty, x[0]) < 1e-10
    x, residual = solve_design(design, target, tables[0], start)
    assert violation(design, target, penalty, x) < 1e-10
    assert_allclose(residual, target - design @ x, atol=1e-10)


@pytest.mark.parametrize("compile", [False, True])
def test_a_batch_of_problems(rng, compile):
    designs, targets, penalties = zip(*(random_problem(rng, 8, 10) for _ in range(30)), strict=True)
    grams = np.array([design.T @ design for design in designs])
    linears = np.einsum("ki,kij->kj", targets, designs)
    x, solved = solve_grams(grams, linears, np.array(penalties), np.zeros(10), compile=compile)
    assert solved.all()
    assert max(map(violation, designs, targets, penalties, x)) < 1e-10


def test_non_negative_least_squares_matches_scipy(rng):
    design, target = rng.standard_normal((30, 12)), rng.standard_normal(30)
    tables = Separable(lower=0.0).stacked(1, 12)
    x = solve_grams(design.T @ design, target @ design, tables, np.zeros(12), compile=False)[0]
    assert_allclose(x[0], nnls(design, target)[0], atol=1e-12)


def test_an_unbounded_problem_is_reported():
    tables = Separable(lower=0.0).stacked(1, 2)
    gram = np.array([[1.0, -1.0], [-1.0, 1.0]])
    assert not solve_grams(gram, np.ones(2), tables, np.zeros(2), compile=False)[1][0]


def test_qr_solves_what_the_gram_matrix_cannot():
    design = np.vander(np.linspace(0, 1, 40), 13)
    x, _ = solve_design(design, design.sum(axis=1), Separable().stacked(1, 13)[0], np.zeros(13))
    assert np.linalg.cond(design) > 1e8
    assert_allclose(x, 1, atol=1e-5)
