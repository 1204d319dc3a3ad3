"""Every public feature, small and large: against the floor, and with default threads against one.

``python benchmarks/features.py [WORD ...]`` times the features whose names hold a word, or all. The
floor of a matrix X is one X'X and one Cholesky factorization; that of an option panel is the
same for a square matrix with a row per date.
"""

import sys
import tempfile
from pathlib import Path

import cvxpy as cp
import numpy as np
from kernel_sdf import sample
from smart_sdf import load
from threadpoolctl import threadpool_limits
from timing import print_table, seconds

import convexsdf as cs

DECLARED = cs.Function(lambda x: cp.norm1(x) / 10 + cp.norm2(x))
SEEDED = {"random_state": 0}


def smart(dates, assets):
    """Smart SDFs and markets."""
    R, F = load(None, f"{dates}x{assets}")
    fit, claim = cs.SmartSDF(kappa=0.5).fit(R, factors=F), np.maximum(F[:, 0], 0)
    market, fees = {"payoffs": R, "prices": 0, "mean": 1}, cs.frictions.proportional_costs(2e-4)
    budget, short = 2 * cs.minimum_dispersion(**market).dispersion, slice(assets + 10)

    def fitted(**options):
        return cs.SmartSDF(**options).fit(R, factors=F)

    def report():
        with tempfile.TemporaryDirectory() as folder:
            cs.report(fit, Path(folder) / "report.html")

    return R, {
        "`SmartSDF()`": fitted,
        "KL, l1": lambda: fitted(kappa=0.5, dispersion="kl", norm="l1"),
        "Declared norm": lambda: fitted(kappa=0.5, norm=DECLARED),
        "50-point path": lambda: fit.path(R, factors=F),
        "Positive `tau_min_`": lambda: (
            cs.SmartSDF(kappa=1).fit(R[short], factors=F[short]).tau_min_
        ),
        "`HeldOut` kappa": lambda: fitted(kappa=cs.HeldOut()),
        "99 bootstrap draws": lambda: fit.bootstrap(n_draws=99, **SEEDED),
        "9 draws, declared norm": lambda: fitted(kappa=0.5, norm=DECLARED).bootstrap(n_draws=9),
        "Rolling study, 5 windows": lambda: cs.rolling_study(R, factors=F, window=dates - 30),
        "`KozakNagelSantosh()`": lambda: cs.KozakNagelSantosh().fit(R),
        "`LinearSDF()`": lambda: cs.LinearSDF().fit(R, factors=F),
        "Proportional costs": lambda: cs.minimum_dispersion(**market, errors=fees),
        "Good-deal bounds": lambda: cs.good_deal_bounds(claim, **market, max_dispersion=budget),
        "`arbitrage_test`": lambda: cs.arbitrage_test(**market),
        "Hansen-Jagannathan frontier": lambda: cs.hansen_jagannathan_frontier(1 + R, 1),
        "`diagnose`": fit.problem_.diagnose,
        "HTML report": report,
    }


def regression(rows, columns):
    """Penalized least squares."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns)) + 0.5 * rng.standard_normal((rows, 1))
    y = X[:, :5].sum(axis=1) + 3 * rng.standard_normal(rows)
    penalties = cs.penalties

    def model(penalty=None):
        return cs.PenalizedLS(penalty, alpha=0.05)

    def bootstrap(penalty, draws):
        return model(penalty).fit(X, y).inference(X, y, method="bootstrap", n_draws=draws, **SEEDED)

    fit = model().fit(X, y)
    return X, {
        "Lasso": lambda: model().fit(X, y),
        "Adaptive lasso": lambda: cs.PenalizedLS(penalties.AdaptiveLasso()).fit(X, y),
        "On the simplex": lambda: model(cs.sets.Simplex()).fit(X, y),
        "Fused lasso": lambda: model(penalties.FusedLasso(1.0)).fit(X, y),
        "Declared penalty": lambda: model(DECLARED).fit(X, y),
        "100-point lasso path": lambda: fit.path(X, y),
        "Group-lasso path": lambda: model(penalties.GroupLasso(np.arange(columns) // 5)).path(X, y),
        "10-fold validation": lambda: cs.PenalizedLSCV(cv=10).fit(X, y),
        "Default intervals": lambda: fit.inference(X, y),
        "200 bootstrap draws": lambda: bootstrap(None, 200),
        "20 draws, declared penalty": lambda: bootstrap(DECLARED, 20),
    }


def kernel(dates, options):
    """The kernel SDF."""
    panel, grid = cs.OptionPanel(sample(dates, options)), np.linspace(0.9, 1.1, 100)

    def fitted(**choices):
        return cs.KernelSDF(states=["volatility"], **choices).fit(panel)

    fit = fitted(shrinkage=0.01)
    return np.random.default_rng(0).standard_normal((dates, dates)), {
        "Validated kernel SDF": fitted,
        "Kernel SDF, KL": lambda: fitted(shrinkage=0.01, dispersion="kl"),
        "Kernel SDF, convex": lambda: fitted(shrinkage=0.01, shape="convex"),
        "Kernel SDF, costs": lambda: fitted(shrinkage=0.01, costs=1),
        "Curve with bands": lambda: fit.bands(grid),
        "Physical moments": fit.moments,
        "Shape test, 99 draws": lambda: fit.test_shape("convex", n_draws=99, **SEEDED),
    }


def cones(rows, size):
    """Projections and tests."""
    X = np.random.default_rng(0).standard_normal((rows, size))
    estimate, covariance = X.mean(axis=0), np.cov(X.T) / rows
    circular = cs.sets.SecondOrderCone()
    return X, {
        "`project_cone`": lambda: cs.project_cone(estimate, covariance),
        "Projection, curved cone": lambda: cs.project_cone(estimate, covariance, circular),
        "`cone_test`": lambda: cs.cone_test(estimate, covariance, **SEEDED),
        "Derived conjugate": lambda: DECLARED.conjugate()(estimate),
        "Declared prox": lambda: DECLARED.prox(X[0]),
    }


SIZES = {
    smart: [(360, 25), (1050, 189)],
    regression: [(500, 20), (5000, 200)],
    kernel: [(156, 40), (1000, 100)],
    cones: [(100, 10), (1000, 100)],
}


def measure(run, matrix):
    """Milliseconds, the same in floors, and the time with default threads over that with one."""
    run()
    usual = seconds(run, budget=0.3)
    with threadpool_limits(1):
        single = seconds(run, budget=0.3)
    floor = seconds(lambda: np.linalg.cholesky(matrix.T @ matrix), budget=0.2)
    return {"ms": 1e3 * usual, "floors": usual / floor, "threads": usual / single}


def main():
    """Print a table for each family."""
    for family, sizes in SIZES.items():
        rows = {}
        for size in sizes:
            matrix, features = family(*size)
            for name, run in features.items():
                if any(word in f"{family.__name__} {name}" for word in sys.argv[1:] or [""]):
                    label = "x".join(map(str, size))
                    cells = {
                        f"{label}, {unit}": cell for unit, cell in measure(run, matrix).items()
                    }
                    rows.setdefault(name, {"Feature": name}).update(cells)
        if rows:
            print_table(list(rows.values()))


if __name__ == "__main__":
    main()
