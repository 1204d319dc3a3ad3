"""A certified 50-point smart-SDF path, from raw returns, against two uncertified alternatives.

``python benchmarks/smart_path.py [folder] [--sizes 1050x189 5000x500] [--cvxpy]``; the folder is as
for ``smart_sdf.py``. L-BFGS-B runs on the whitened, centred dual with warm starts, at the better
of one and all threads. CVXPY has tau as a Parameter and is extrapolated from one point: each of the
others is charged only Clarabel's own time. Clarabel is stopped after four seconds, so at 5000x500
the ratio is a lower bound.
"""

import argparse
import contextlib
import itertools
import time
import warnings
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize
from smart_sdf import GAMMAS, hand_written, load, whitened
from threadpoolctl import threadpool_limits
from timing import print_table, seconds

import convexsdf as cs

KAPPAS = np.linspace(0.98, 0.1, 50)


def conjugate(y, gamma):
    """The mean of phi*, and the SDF."""
    if gamma == 2:
        sdf = np.maximum(1 + y, 0)
        return (sdf @ sdf / len(y) - 1) / 2, sdf
    if gamma == 1:
        sdf = np.exp(y)
        return sdf.mean() - 1, sdf
    base = 1 - y / 2
    inside = np.maximum(base, 1e-2)  # continued in a straight line, so that no step is infinite
    sdf = inside**-2
    return np.mean(2 / inside - 2 + 2 * sdf * (inside - base)), sdf


def smooth_form(norm, tau, alphas):
    """The asset weights as a function of bounded variables: start, bounds, and the map."""
    assets = len(alphas)
    if norm == "l2":

        def plain(v):
            length = np.linalg.norm(v)
            return v, tau * length, lambda g: g + tau * v / length

        return 0.01 * alphas, [(None, None)] * assets, plain
    if norm == "linf":  # a long and a short position in each asset

        def split(v):
            return v[:assets] - v[assets:], tau * v.sum(), lambda g: np.r_[g, -g] + tau

        return np.zeros(2 * assets), [(0, None)] * (2 * assets), split

    def boxed(v):  # a common size times a position in the unit box
        return (
            v[0] * v[1:] * 0.03,
            tau * v[0] * 0.03,
            lambda g: 0.03 * np.r_[g @ v[1:] + tau, g * v[0]],
        )

    return np.r_[0.1, np.sign(alphas)], [(1e-9, None)] + [(-1, 1)] * assets, boxed


def quasi_newton(R, F, taus, gamma, norm):
    """The dual values along the path."""
    payoffs = np.column_stack([F / F.std(axis=0), whitened(R, F)])
    prices = np.r_[1, -payoffs.mean(axis=0)]
    X = np.column_stack([np.ones(len(R)), payoffs + prices[1:]])
    free, values, point = 1 + F.shape[1], [], None
    for tau in taus:
        start, bounds, form = smooth_form(norm, tau, -prices[free:])

        def objective(v, form=form):
            weights, cost, chain = form(v[free:])
            theta = np.concatenate([v[:free], weights])
            value, sdf = conjugate(-(X @ theta), gamma)
            gradient = prices - sdf @ X / len(X)
            return value + prices @ theta + cost, np.r_[gradient[:free], chain(gradient[free:])]

        result = minimize(
            objective,
            np.r_[np.zeros(free), start] if point is None else point,
            jac=True,
            method="L-BFGS-B",
            bounds=None if norm == "l2" else [(None, None)] * free + bounds,
            options={"ftol": 1e-15, "gtol": 1e-8},
        )
        point = result.x
        values.append(-result.fun)
    return np.array(values)


def parametrized(R, F, taus, gamma, norm):
    """Seconds for the whole path in CVXPY, from one point: compiling once, and then solving."""
    for tau in taus[[25, 15, 35]]:
        start = time.perf_counter()
        problem = hand_written(R, F, tau, gamma, norm)
        with contextlib.suppress(cp.SolverError), warnings.catch_warnings(action="ignore"):
            problem.solve(cp.CLARABEL, time_limit=4.0)
            return time.perf_counter() - start + (len(taus) - 1) * problem.solver_stats.solve_time
    return np.nan


def compare(size, data, dispersion, norm, cvxpy):
    """One row of the table."""
    R, F = data
    model = cs.SmartSDF(dispersion=dispersion, norm=norm)
    table = model.path(R, factors=F, kappas=KAPPAS).table
    ours = seconds(lambda: model.path(R, factors=F, kappas=KAPPAS), budget=0.5)
    options = table.tau.to_numpy(), GAMMAS[dispersion], norm
    theirs, values = [], []
    for threads in (1, None):
        with threadpool_limits(threads):
            theirs.append(seconds(lambda: values.append(quasi_newton(R, F, *options)), budget=0.4))
    error = np.abs(values[-1] / table.dispersion - 1).max()
    row = {"Size": size, "Path": f"{dispersion}, {norm}", "convexsdf, ms": 1e3 * ours}
    row |= {"Against L-BFGS-B": min(theirs) / ours, "Its value error": f"{error:.0e}"}
    return row | ({"Against CVXPY": parametrized(R, F, *options) / ours} if cvxpy else {})


def main():
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--sizes", nargs="+", default=["1050x189", "5000x500"])
    parser.add_argument("--cvxpy", action="store_true", help="also time CVXPY, which takes minutes")
    arguments = parser.parse_args()
    data = {size: load(arguments.folder, size) for size in arguments.sizes}
    cells = itertools.product(data, GAMMAS, ("l2", "l1", "linf"))
    print_table([compare(size, data[size], *cell, arguments.cvxpy) for size, *cell in cells])


if __name__ == "__main__":
    main()
