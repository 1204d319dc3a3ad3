"""A certified smart SDF, from raw returns, against the same problem hand-written in CVXPY.

Run ``python benchmarks/smart_sdf.py`` for simulated returns. Given a folder that holds
``data/returns/french_{low,intermediate,factors}.csv`` it uses those, and if the folder holds
``reference/smart_sdf.py`` it times that module's two forms as the contender. Both sides are
given the same tau, except that ``SmartSDF()`` also has to find its own.
"""

import argparse
import contextlib
import runpy
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
from sklearn.base import clone
from timing import print_table, seconds

import convexsdf as cs

FILES = {"660x57": "french_low.csv", "1050x189": "french_intermediate.csv"}
GAMMAS = {"variance": 2, "kl": 1, "hellinger": 0.5}


def whitened(R, F):
    """Factor residuals with their intercepts, times the inverse root of their covariance."""
    residuals = R - F @ np.linalg.lstsq(np.column_stack([np.ones(len(R)), F]), R)[0][1:]
    values, vectors = np.linalg.eigh(np.cov(residuals.T, ddof=0))
    return residuals @ (vectors / np.sqrt(values) @ vectors.T)


def hand_written(R, F, bound, gamma, norm):
    """The primal as one would write it, with tau as a Parameter."""
    T, N = R.shape
    M, errors, tau = cp.Variable(T, nonneg=True), cp.Variable(N), cp.Parameter(value=bound)
    phi = {2: cp.square(M - 1) / 2, 1: 1 - M - cp.entr(M), 0.5: 2 * M + 2 - 4 * cp.sqrt(M)}[gamma]
    size = {"l2": cp.norm2, "l1": cp.norm1, "linf": cp.norm_inf}.get(norm, norm)
    pricing = [cp.sum(M) == T, F.T @ M == 0, errors == whitened(R, F).T @ M / T]
    return cp.Problem(cp.Minimize(cp.sum(phi)), [*pricing, size(errors) <= tau])


def by_hand(R, F, tau, gamma, norm):
    """One solve by Clarabel, with the reference's arguments and results: its linf is scaled."""
    problem = hand_written(R, F, tau / R.shape[1] ** 0.5 if norm == "linf" else tau, gamma, norm)
    return problem, problem.solve(cp.CLARABEL) / len(R)


def load(folder, size):
    """Excess returns and the market factor: French's where they exist, else simulated."""
    dates, assets = map(int, size.split("x"))
    if folder is None or size not in FILES:
        rng = np.random.default_rng(0)
        market = 0.005 + 0.035 * rng.standard_t(5, (dates, 1))
        alphas = rng.normal(0, 0.012 / assets**0.5, assets)
        noise = 0.02 * rng.standard_t(5, (dates, assets))
        return market * rng.uniform(0.5, 1.5, assets) + alphas + noise, market
    returns = pd.read_csv(folder / "data/returns" / FILES[size], index_col=0).iloc[-dates:]
    factors = pd.read_csv(folder / "data/returns/french_factors.csv", index_col=0)
    return returns.to_numpy(), factors.loc[returns.index, ["Mkt-RF"]].to_numpy()


def compare(size, label, model, data, forms):
    """Time one fit, and the fastest contender that reaches the same value."""
    R, F = data
    if model.kappa is not None:  # the contender is handed tau, so we are too
        model = clone(model).set_params(kappa=None, tau=model.fit(R, factors=F).tau_)
    ours = seconds(lambda: model.fit(R, factors=F), budget=0.3, most=100)
    options = model.tau_, GAMMAS[model.dispersion], model.norm.removeprefix("scaled_")
    theirs = []

    def run(form):
        assert np.isclose(form(R, F, *options)[1], model.dispersion_, rtol=1e-4)

    for form in forms:
        with contextlib.suppress(RuntimeError, cp.SolverError):
            theirs.append(seconds(partial(run, form), budget=0.3))
    return {
        "Size": size,
        "Fit": label,
        "convexsdf, ms": 1e3 * ours,
        "CVXPY, ms": 1e3 * min(theirs),
        "Ratio": min(theirs) / ours,
        "Certified gap": f"{model.certificate_.gap:.0e}",
    }


def main():
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    forms = [by_hand]
    if folder is not None and (folder / "reference/smart_sdf.py").exists():
        reference = runpy.run_path(folder / "reference/smart_sdf.py")
        forms = [reference["ssdf"], reference["ssdf_dual"]]
    models = {
        f"{dispersion}, {norm}": cs.SmartSDF(kappa=0.5, dispersion=dispersion, norm=norm)
        for dispersion in GAMMAS
        for norm in ("l2", "l1", "scaled_linf")
    } | {"`SmartSDF()`": cs.SmartSDF()}
    data = {size: load(folder, size) for size in FILES}
    print_table(
        [compare(size, *entry, data[size], forms) for size in FILES for entry in models.items()]
    )


if __name__ == "__main__":
    main()
