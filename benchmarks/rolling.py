"""The rolling study (110 windows, 50 thresholds, 57 assets) against parametrized CVXPY.

Run ``python benchmarks/rolling.py [FOLDER]``; the folder is that of ``smart_sdf.py``. CVXPY solves
a few evenly spaced windows in full, and its time is scaled to all 110. It declares the primal once
per window, with tau as a Parameter, and takes the faster of Clarabel and SCS.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
from smart_sdf import load, whitened
from timing import print_table, seconds

import convexsdf as cs

DATES, ASSETS, WINDOW, STEP, KAPPAS = 1020, 57, 360, 6, np.linspace(1, 0, 50)


def returns_and_market(folder):
    """French's low-dimensional set where it exists, else simulated returns of the same shape."""
    if folder is None:
        return load(None, f"{DATES}x{ASSETS}")
    returns = pd.read_csv(folder / "data/returns/french_low.csv", index_col=0).iloc[-DATES:]
    factors = pd.read_csv(folder / "data/returns/french_factors.csv", index_col=0)
    return returns.to_numpy(), factors.loc[returns.index, ["Mkt-RF"]].to_numpy()


def one_window(R, F, solver):
    """The least dispersion at each kappa, by hand."""
    Z, T = whitened(R, F), len(R)
    M, errors, tau = cp.Variable(T, nonneg=True), cp.Variable(R.shape[1]), cp.Parameter(nonneg=True)
    objective, exact = cp.Minimize(cp.sum_squares(M - 1) / 2), [cp.sum(M) == T, F.T @ M == 0]
    cp.Problem(objective, exact).solve(solver)
    tau_max = np.linalg.norm(M.value @ Z / T)
    problem = cp.Problem(objective, [*exact, errors == Z.T @ M / T, cp.norm2(errors) <= tau])
    values = []
    for kappa in KAPPAS:
        tau.value = kappa * tau_max
        values.append(problem.solve(solver) / T)
    return np.array(values)


def by_hand(R, F, solver, windows):
    """The time for all windows, from some, and the largest relative error of their values."""
    starts = range(0, DATES - WINDOW, STEP)
    spent, error = 0.0, 0.0
    for start in np.linspace(0, starts[-1], windows).astype(int):
        data = R[start : start + WINDOW], F[start : start + WINDOW]
        began = time.perf_counter()
        values = one_window(*data, solver)
        spent += time.perf_counter() - began
        path = cs.SmartSDF().path(data[0], factors=data[1], kappas=KAPPAS)
        error = max(error, np.abs(values / path.table["dispersion"] - 1).max())
    return spent / windows * len(starts), error


def main():
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--windows", type=int, default=4, help="how many CVXPY solves; 110 is all")
    given = parser.parse_args()
    R, F = returns_and_market(given.folder)
    theirs = {solver: by_hand(R, F, solver, given.windows) for solver in (cp.CLARABEL, cp.SCS)}
    rows = []
    for label, kappas in (("50 thresholds", 50), ("The paper's rule", [cs.PaperRule()])):
        study = partial(cs.rolling_study, R, factors=F, kappas=kappas, window=WINDOW, step=STEP)
        ours = seconds(study, budget=3.0)
        rows.append(
            {
                "Study": label,
                "convexsdf, s": ours,
                **{f"{solver}, s": spent for solver, (spent, _) in theirs.items()},
                "Ratio": min(spent for spent, _ in theirs.values()) / ours,
                "Certified gap": f"{study().certificate.gap:.0e}",
                "Their errors": ", ".join(f"{error:.0e}" for _, error in theirs.values()),
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()
