"""How often each 95% interval of a penalized regression covers, by simulation.

    python benchmarks/regression_coverage.py [--samples 1000] [--jobs 2]

There are 200 rows and eight Gaussian columns with correlations 0.5^|i - j|. The coefficients are
(1.5, b2, 0, 1, 0, 0, 2, 0), where b2 is d least-squares standard errors. The singular design adds
the sum of the first two columns, with the sum of their coefficients. "Large" is the coverage of the
first coefficient at d = 0 and at the worst d, and "power" is how often b2 = 0 is rejected at d = 3.
"Naive" is the percentile interval from refits to resampled rows, which the package does not offer.
"""

import argparse
from functools import partial

import numpy as np
from scipy.signal import lfilter
from timing import print_table

import convexsdf as cs
from convexsdf.inference.resampling import multinomial_weights, simulate, weighted_grams
from convexsdf.solvers.active_set import Separable, solve_grams

ROWS, DRAWS, SIZES = 200, 599, (0, 1, 2, 3, 6)
ROOT = np.linalg.cholesky(0.5 ** np.abs(np.subtract.outer(np.arange(8), np.arange(8)))).T
SINGULAR = np.column_stack([np.eye(8), [1, 1, 0, 0, 0, 0, 0, 0]])
Regression = partial(cs.PenalizedLS, fit_intercept=False)


def population(extend, d):
    """The map from independent normals to a row, and the minimum-norm coefficients."""
    root = ROOT @ extend
    error = np.sqrt(np.linalg.pinv(root.T @ root, 1e-10)[1, 1] / ROWS)
    return root, np.array([1.5, d * error, 0, 1, 0, 0, 2, 0]) @ extend


def naive(rng, fit, X, y):
    """The percentile interval. An adaptive lasso's weights are estimated anew in each resample."""
    products = weighted_grams(np.column_stack([X, y]), multinomial_weights(rng, DRAWS, ROWS)) / ROWS
    grams, linears = products[:, :-1, :-1] + fit.metric() - X.T @ X / ROWS, products[:, :-1, -1]
    slopes = fit.alpha_
    if isinstance(fit.penalty, cs.penalties.AdaptiveLasso):
        slopes = slopes / np.abs(np.linalg.solve(grams, linears[..., None])[..., 0])
    signed = isinstance(fit.penalty, cs.Set)
    penalty = Separable(lower=0.0) if signed else Separable(low=-slopes, high=slopes)
    tables = penalty.stacked(*linears.shape)
    refits = solve_grams(grams, linears, tables, fit.coef_, compile=True)[0]
    return np.quantile(refits, [0.025, 0.975], axis=0).T


def intervals(rng, X, y, prefix):
    """Every method's intervals on one sample."""

    def ends(fit, **options):
        if "scheme" in options:
            options |= {"method": "bootstrap", "n_draws": DRAWS, "random_state": rng}
        return fit.inference(X, y, **options).table.to_numpy()[:, 2:4]

    fit = Regression(cs.penalties.AdaptiveLasso(), singular="minimum_norm", null_weight=1).fit(X, y)
    yield f"{prefix}default", ends(fit)
    yield f"{prefix}adaptive, naive", naive(rng, fit, X, y)
    yield f"{prefix}adaptive, centred", ends(fit, scheme="centred")
    yield f"{prefix}adaptive, plug-in", ends(fit, method="oracle", centre="penalized")
    yield f"{prefix}adaptive, refit", ends(fit, method="oracle")
    alpha = np.sqrt(fit.alpha_ / np.log(ROWS))  # the errors' standard deviation over root n
    fixed = {} if prefix else {"lasso": cs.penalties.Lasso(), "non-negative": cs.sets.NonNegative()}
    for name, penalty in fixed.items():
        fit = Regression(penalty, alpha=alpha).fit(X, y)
        yield f"{name}, naive", naive(rng, fit, X, y)
        for scheme in ("centred", "numerical"):
            yield f"{name}, {scheme}", ends(fit, scheme=scheme)


def by_size(rng, count):
    """For each method and d, how many samples covered the first two coefficients, and zero."""
    hits = {}
    for _ in range(count):
        normals, errors = rng.standard_normal((ROWS, 8)), rng.standard_normal(ROWS)
        for prefix, extend in {"": np.eye(8), "singular ": SINGULAR}.items():
            for place, d in enumerate(SIZES):
                root, coef = population(extend, d)
                X, truth = normals @ root, np.append(coef[:2], 0.0)
                for name, ends in intervals(rng, X, X @ coef + errors, prefix):
                    lower, upper = ends[[0, 1, 1]].T
                    tally = hits.setdefault(name, np.zeros((len(SIZES), 3)))
                    tally[place] += (lower <= truth) & (truth <= upper)
    return hits


def by_errors(rng, count):
    """How many Oracle and default intervals covered the first coefficient, under other errors."""
    (root, coef), hits = population(np.eye(8), 0), {}
    for _ in range(count):
        noise = rng.standard_normal((ROWS + 50, 9))
        X, errors = noise[50:, :8] @ root, noise[50:, 8]
        serial = lfilter([0.75**0.5], [1, -0.5], noise, axis=0)[50:]
        samples = {
            "independent": (X, errors),
            "variance (1 + x1^2) / 2": (X, errors * np.sqrt((1 + X[:, 0] ** 2) / 2)),
            "AR(0.5), also in X": (serial[:, :8] @ root, serial[:, 8]),
        }
        for name, (X, errors) in samples.items():
            y, tally = X @ coef + errors, hits.setdefault(name, np.zeros((3, 2)))
            fit = Regression(cs.penalties.AdaptiveLasso()).fit(X, y)
            for row, covariance in enumerate(("homoskedastic", "hc3", "hac")):
                for column, options in enumerate(({"method": "oracle", "centre": "penalized"}, {})):
                    found = fit.inference(X, y, covariance=covariance, **options).table.to_numpy()
                    tally[row, column] += found[0, 2] <= coef[0] <= found[0, 3]
    return hits


def percentages(count_hits, samples, jobs):
    """The tallies of many samples, as whole percentages."""
    parts = simulate(count_hits, samples, chunk=25, random_state=0, n_jobs=jobs, progress=True)
    totals = {name: sum(part[name] for part in parts) for name in parts[0]}
    return {name: (100 * total / samples).round().astype(int) for name, total in totals.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    print_table(
        [
            {"method": name, "large": f"{shares[0, 0]}/{shares[:, 0].min()}"}
            | {f"d = {d}": share for d, share in zip(SIZES, shares[:, 1], strict=True)}
            | {"power": 100 - shares[SIZES.index(3), 2]}
            for name, shares in percentages(by_size, given.samples, given.jobs).items()
        ]
    )
    kinds = ("homoskedastic", "hc3", "hac")
    print_table(
        [
            {"errors: plug-in (default)": name}
            | {kind: f"{a} ({b})" for kind, (a, b) in zip(kinds, shares, strict=True)}
            for name, shares in percentages(by_errors, given.samples, given.jobs).items()
        ]
    )
