"""Penalized least squares with declared penalties, and on very tall data.

    python benchmarks/regression_scale.py declared memory

"declared" times a 20-point path at 5000 x 100 against the same model in parametrized CVXPY, with
Clarabel and, where it applies, warm-started OSQP at 1e-8. CVXPY is timed at every fifth point after
a first solve, and extrapolated. "memory" reports the peak of NumPy's allocations, input included.
"""

import argparse
import time
import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
from regression import simulate
from timing import print_table, seconds

import convexsdf as cs

DECLARED = {
    "fused lasso": lambda b: cp.norm1(b) + cp.norm1(cp.diff(b)),
    "five largest": lambda b: cp.sum_largest(cp.abs(b), 5),
    "sparse groups": lambda b: cp.norm1(b) + cp.sum(cp.norm(cp.reshape(b, (5, -1), "F"), axis=0)),
    "l1 on a budget set": lambda b: (cp.norm1(b), [cp.sum(b) == 1, b >= -0.5]),
}
SOLVERS = {"CLARABEL": {}, "OSQP": {"eps_abs": 1e-8, "eps_rel": 1e-8, "max_iter": 10**5}}


def by_hand(X, y, penalty, alphas, solver):
    """The estimated seconds for the path, leaving out compilation; NaN if the solver cannot."""
    b, alpha = cp.Variable(X.shape[1]), cp.Parameter(nonneg=True, value=alphas[0])
    value, constraints = built if isinstance(built := penalty(b), tuple) else (built, [])
    loss = cp.sum_squares(X @ b - y) / (2 * len(y))
    problem = cp.Problem(cp.Minimize(loss + alpha * value), constraints)
    if solver == "OSQP" and not problem.is_qp():
        return np.nan
    problem.solve(solver=solver, **SOLVERS[solver])
    start = time.perf_counter()
    for alpha.value in alphas[2::5]:
        problem.solve(solver=solver, **SOLVERS[solver])
    return 5 * (time.perf_counter() - start)


def declared():
    """A row for each penalty."""
    (X, y), alphas = simulate(5000, 100), np.geomspace(1, 1e-3, 20)
    for name, penalty in DECLARED.items():
        model = cs.PenalizedLS(cs.Function(penalty), fit_intercept=False, tol=1e-8)
        ours = seconds(lambda model=model: model.path(X, y, alphas=alphas))
        peers = {f"{solver}, s": by_hand(X, y, penalty, alphas, solver) for solver in SOLVERS}
        ratio = float(np.nanmin(list(peers.values())) / ours)
        yield {"penalty": name, "ours, s": ours, **peers, "ratio": ratio}


def memory():
    """A row for each task at 1,000,000 x 200."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1_000_000, 200))
    y = X[:, :20].sum(axis=1) + rng.standard_normal(len(X))
    fit = cs.PenalizedLS(alpha=0.01)

    def singular():
        X[:, -1] = X[:, 0]
        fit.fit(X, y)

    tasks = {
        "X'X alone": lambda: X.T @ X,
        "fit": lambda: fit.fit(X, y),
        "fit to a data frame": lambda: fit.fit(pd.DataFrame(X, copy=False), y),
        "10-fold": lambda: cs.PenalizedLSCV(cv=10).fit(X, y),
        "HC3 intervals": lambda: fit.inference(X, y),
        "HAC intervals": lambda: fit.inference(X, y, covariance="hac"),
        "singular fit, by QR": singular,
    }
    fit.path(X[:1000], y[:1000])
    for name, task in tasks.items():
        tracemalloc.start()
        elapsed, peak = seconds(task, most=1), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {"task": name, "seconds": elapsed, "peak / input": 1 + peak / X.nbytes}


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (declared, memory)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="+", choices=tasks)
    for name in parser.parse_args().tasks:
        print_table(list(tasks[name]()))
