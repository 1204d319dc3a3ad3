import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from convexsdf.solvers import sweep
from convexsdf.solvers.lanczos import solve_shifted


@given(st.integers(0, 10_000), st.integers(2, 90), st.integers(1, 90))
def test_lanczos_solves_every_shift(seed, size, rank):
    rng = np.random.default_rng(seed)
    factor, target = rng.normal(size=(size, rank)), rng.normal(size=size)
    shifts, excluded = np.array([1e-2, 1.0, 1e4]), np.full((1, size), size**-0.5)
    project = np.eye(size) - excluded.T @ excluded
    matrix = factor @ factor.T
    expected = [
        np.linalg.solve(project @ matrix @ project + s * np.eye(size), project @ target)
        for s in shifts
    ]
    np.testing.assert_allclose(
        solve_shifted(matrix.dot, target, shifts, excluded), expected, atol=1e-7
    )


def test_lanczos_with_nothing_to_solve():
    assert not solve_shifted(np.eye(3).dot, np.zeros(3), np.ones(2), np.empty((0, 3))).any()


@pytest.mark.parametrize("compiled", [0, np.inf])
@pytest.mark.parametrize(("left", "right", "width"), [(1, 1, 1), (40, 70, 5), (1500, 900, 150)])
def test_sweeps_equal_the_sum_over_pairs(monkeypatch, rng, compiled, left, right, width):
    monkeypatch.setattr(sweep, "COMPILED", compiled)
    rows, columns = rng.integers(7, size=left), rng.integers(width, size=right)
    f, g = rng.normal(size=(left, 3)), rng.normal(size=(right, 3))
    before = np.sort(rng.integers(right + 1, size=left))
    pairs = f @ g.T * (np.arange(right) < before[:, None])
    out = np.ones((7, width))
    sweep.add_pairs(out, sweep.Sweep(rows, f, before, columns, g))
    expected = 1 + np.eye(7)[rows].T @ pairs @ np.eye(width)[columns]
    np.testing.assert_allclose(out, expected, atol=1e-10)
