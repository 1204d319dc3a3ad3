import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def draw(rng):
    """Correlated columns with unequal scales and means, and a sparse signal."""

    def draw(n=80, p=6):
        X = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
        X = X * rng.uniform(0.5, 2, p) + rng.normal(0, 2, p)
        return X, 1 + X[:, :3] @ [1.5, -1.0, 0.5] + rng.standard_normal(n)

    return draw


@pytest.fixture
def frame(draw):
    X, y = draw()
    index = pd.Index(np.arange(len(y)) * 10, name="id")
    return pd.DataFrame(X, index, list("abcdef")), pd.Series(y, index, name="y")


@pytest.fixture
def compilations(monkeypatch):
    """A list that grows whenever CVXPY compiles a problem."""
    import cvxpy as cp

    calls, original = [], cp.Problem.get_problem_data

    def counted(*args, **kwargs):
        calls.append(1)
        return original(*args, **kwargs)

    monkeypatch.setattr(cp.Problem, "get_problem_data", counted)
    return calls
