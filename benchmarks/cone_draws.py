"""10,000 null draws of a cone test on a 100-point grid, against a loop over SciPy's NNLS.

``python benchmarks/cone_draws.py``. The whole of `cone_test` is timed, with its projection and
certificate. SciPy gets the smallest root of the covariance, and is extrapolated from 1,000 draws.
"""

import numpy as np
from scipy.optimize import nnls
from timing import print_table, seconds

import convexsdf as cs

DRAWS = 10_000


def covariances(size=100):
    """From the smooth curves of shape tests to independent entries."""
    distances = np.abs(np.subtract.outer(*[np.linspace(0, 1, size)] * 2))
    yield "smooth curve, ridge 1e-8", np.exp(-((distances / 0.2) ** 2)) + 1e-8 * np.eye(size)
    yield "rough curve", np.exp(-distances / 0.2)
    yield "independent", np.eye(size)


def loop(covariance, draws):
    """The weights, a draw at a time."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-14 * values[-1]
    design = (vectors[:, kept] * np.sqrt(values[kept])).T
    noise = np.random.default_rng(0).standard_normal((draws, len(design)))
    counts = [np.count_nonzero(nnls(design, z, maxiter=10_000)[0]) for z in noise]
    return np.bincount(counts) / draws


def compare(name, covariance):
    """One row of the table."""
    estimate = np.linalg.cholesky(covariance) @ np.random.default_rng(1).normal(size=100)
    cs.cone_test(estimate, covariance, n_draws=100)
    ours = seconds(lambda: cs.cone_test(estimate, covariance, n_draws=DRAWS))
    theirs = seconds(lambda: loop(covariance, 1000)) * DRAWS / 1000
    return {"Covariance": name, "convexsdf, ms": 1e3 * ours, "Against SciPy": theirs / ours}


if __name__ == "__main__":
    print_table([compare(*case) for case in covariances()])
