"""Good-deal bounds, thresholds and frictions against the same problems hand-written in CVXPY.

Run ``python benchmarks/price_bounds.py [FOLDER]``; the folder is that of ``smart_sdf.py``. Both
sides start from raw returns and must agree to 1e-4. CVXPY uses Clarabel at default tolerances.
"""

import argparse
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
from smart_sdf import load, whitened
from timing import print_table, seconds

import convexsdf as cs

PHI = {"variance": lambda M: cp.square(M - 1) / 2, "kl": lambda M: 1 - M - cp.entr(M)}
SPREAD = 5e-4


def good_deals(R, F, dispersion):
    """Both bounds on a call on the market, with a budget of 1.5 times the least dispersion."""
    T, claim = len(R), np.maximum(F[:, 0], 0)
    options = {"mean": 1, "dispersion": dispersion}
    budget = 1.5 * cs.minimum_dispersion(R, 0, **options).dispersion

    def ours():
        bounds = cs.good_deal_bounds(claim, R, 0, max_dispersion=budget, **options)
        return [bounds.lower, bounds.upper]

    def theirs():
        M, sign = cp.Variable(T, nonneg=True), cp.Parameter()
        within = [cp.sum(M) == T, R.T @ M == 0, cp.sum(PHI[dispersion](M)) <= T * budget]
        problem, ends = cp.Problem(cp.Minimize(sign * (claim @ M)), within), []
        for side in (1, -1):
            sign.value = side
            ends.append(side * problem.solve(cp.CLARABEL) / T)
        return ends

    return ours, theirs


def threshold(R, F, norm, dates):
    """tau_min on the last dates; with few of them it is positive."""
    R, F = R[-dates:], F[-dates:]

    def ours():
        return cs.SmartSDF(kappa=1, norm=norm).fit(R, factors=F).tau_min_

    def theirs():
        w, hedge = cp.Variable(R.shape[1]), cp.Variable(F.shape[1])
        size = cp.norm(w, {"l2": 2, "l1": "inf", "linf": 1}[norm])
        worst = cp.Maximize(cp.min(whitened(R, F) @ w + F @ hedge))
        return cp.Problem(worst, [size <= 1]).solve(cp.CLARABEL)

    return ours, theirs


def trading_costs(R, F):
    """The least variance under proportional costs."""

    def ours():
        errors = cs.frictions.proportional_costs(SPREAD)
        return cs.minimum_dispersion(R, 0, mean=1, errors=errors).dispersion

    def theirs():
        M, errors = cp.Variable(len(R), nonneg=True), cp.Variable(R.shape[1])
        within = [cp.mean(M) == 1, errors == R.T @ M / len(R), cp.abs(errors) <= SPREAD]
        return (
            cp.Problem(cp.Minimize(cp.sum_squares(M - 1)), within).solve(cp.CLARABEL) / len(R) / 2
        )

    return ours, theirs


def compare(size, label, ours, theirs):
    """Time both sides, and check that they agree."""
    found = {}
    times = [
        seconds(partial(lambda run: found.update({run: run()}), run), budget=0.4)
        for run in (ours, theirs)
    ]
    assert np.allclose(found[ours], found[theirs], rtol=1e-4, atol=1e-7), (label, found)
    return {
        "Size": size,
        "Task": label,
        "convexsdf, ms": 1e3 * times[0],
        "CVXPY, ms": 1e3 * times[1],
        "Ratio": times[1] / times[0],
    }


def main():
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder, rows = parser.parse_args().folder, []
    for size in ("660x57", "1050x189"):
        R, F = load(folder, size)
        few = int(1.4 * R.shape[1])
        tasks = {
            **{f"Good-deal bounds, {name}": good_deals(R, F, name) for name in PHI},
            "Proportional costs": trading_costs(R, F),
            "tau_min = 0": threshold(R, F, "l2", len(R)),
            **{
                f"tau_min > 0, {n}, {few} dates": threshold(R, F, n, few)
                for n in ("l2", "l1", "linf")
            },
        }
        rows += [compare(size, label, *sides) for label, sides in tasks.items()]
    print_table(rows)


if __name__ == "__main__":
    main()
