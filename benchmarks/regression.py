"""Penalized least squares against scikit-learn and skglm, at a relative duality gap of 1e-8.

    python benchmarks/regression.py path cv bootstrap group [--shape 1000x50] [--intercept]

Our times are of the public call, with its validation and certificates. The peers get the same
alphas, a precomputed Gram matrix when that helps, and no input checks. Every contender's gap is
recomputed here, relative to the objective at zero. Times exclude compilation.
"""

import argparse
import warnings

import numpy as np
from sklearn.linear_model import LassoCV, LassoLarsCV, lars_path, lars_path_gram, lasso_path
from timing import print_table, seconds

import convexsdf as cs

GAP = 1e-8
SHAPES = [(1000, 50), (5000, 1000), (200, 5000), (100000, 200)]
GROUP = 5


def simulate(n, p, seed=0):
    """Standardized AR(0.7) columns, a tenth of them (at most 20) in the signal, and unit noise."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((p, n))
    for j in range(1, p):
        X[j] = 0.7 * X[j - 1] + 0.51**0.5 * X[j]
    X = np.ascontiguousarray(X.T)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    signal = rng.choice(p, min(max(p // 10, 5), 20), replace=False)
    y = X[:, signal] @ rng.standard_normal(len(signal)) + rng.standard_normal(n)
    return X, y - y.mean()


def norms(values, width):
    """The norms of consecutive groups."""
    return np.linalg.norm(values.reshape(*values.shape[:-1], -1, width), axis=-1)


def grid(X, y, width=1):
    """The usual 100 alphas."""
    top = norms(y @ X / len(y), width).max()
    return top * np.geomspace(1, 1e-3 if len(X) > X.shape[1] else 1e-2, 100)


def worst_gap(X, y, alphas, coefs, width=1):
    """The largest duality gap on a path, over the objective at zero."""
    residuals = y - coefs @ X.T
    shrink = np.minimum(1, alphas / norms(residuals @ X / len(y), width).max(axis=1))
    primal = (residuals**2).mean(axis=1) / 2 + alphas * norms(coefs, width).sum(axis=1)
    dual = shrink * (residuals @ y) / len(y) - shrink**2 * (residuals**2).mean(axis=1) / 2
    return float((primal - dual).max() / ((y**2).mean() / 2))


def centre(X, y, intercept):
    """The data as a peer needs them."""
    return (X - X.mean(axis=0), y - y.mean()) if intercept else (X, y)


def descent(X, y, alphas):
    """Coordinate descent, whose tolerance is the gap over twice the objective at zero."""
    tall = len(X) > X.shape[1]
    data = {"precompute": X.T @ X, "Xy": y @ X} if tall else {"precompute": False}
    X = X if tall else np.asfortranarray(X)
    options = {"alphas": alphas, "tol": GAP / 2, "max_iter": 10**6, "check_input": False}
    return lasso_path(X, y, **data, **options)[1].T


def lars(X, y, alphas):
    """The homotopy, interpolated at the alphas."""
    options = {"method": "lasso", "alpha_min": alphas[-1], "max_iter": 10**5}
    if len(X) > X.shape[1]:
        knots, _, coefs = lars_path_gram(y @ X, X.T @ X, n_samples=len(y), **options)
    else:
        knots, _, coefs = lars_path(X, y, **options)
    places = np.interp(-alphas, -knots, np.arange(len(knots)))
    left = np.minimum(places.astype(int), len(knots) - 2)
    return (coefs[:, left] + (places - left) * (coefs[:, left + 1] - coefs[:, left])).T


def compare(task, shape, ours, peers, gap=None):
    """A row of the table. A peer whose first run is far behind another's is not repeated."""
    ours()
    row = {"task": task, "(n, p)": str(shape), "ours, ms": 1e3 * seconds(ours, budget=2, most=200)}
    times = {name: seconds(run, budget=2, most=200) for name, run in peers.items()}
    row["peers, ms"] = ", ".join(f"{name} {1e3 * time:,.1f}" for name, time in times.items())
    row["ratio"] = 1e3 * min(times.values()) / row["ours, ms"]
    if gap:
        row["worst gaps"] = ", ".join(f"{gap(run()):.0e}" for run in (ours, *peers.values()))
    return row


def path(shape, intercept):
    """A 100-point lasso path."""
    X, y = simulate(*shape)
    alphas, model = grid(X, y), cs.PenalizedLS(fit_intercept=intercept, tol=GAP)
    peers = {
        "LARS": lambda: lars(*centre(X, y, intercept), alphas),
        "CD": lambda: descent(*centre(X, y, intercept), alphas),
    }
    return compare(
        "lasso path",
        shape,
        lambda: model.path(X, y, alphas=alphas).coefs,
        peers,
        lambda coefs: worst_gap(X, y, alphas, coefs),
    )


def cv(shape, intercept):
    """Ten folds of that path, and the final fit."""
    X, y = simulate(*shape)
    alphas, shared = grid(X, y), {"cv": 10, "fit_intercept": intercept}
    ours = cs.PenalizedLSCV(alphas=alphas, tol=GAP, **shared)
    peers = {
        "LARS": lambda: LassoLarsCV(max_iter=10**5, **shared).fit(X, y),
        "CD": lambda: LassoCV(alphas=alphas, tol=GAP / 2, max_iter=10**6, **shared).fit(X, y),
        "LARS to the last alpha": lambda: folds(X, y, alphas, intercept),
    }
    if shape[0] < shape[1]:
        del peers["CD"]  # its path alone takes longer than ten of LARS
    return compare("10-fold", shape, lambda: ours.fit(X, y), peers)


def folds(X, y, alphas, intercept):
    """A plain loop, which unlike LassoLarsCV stops each path at the last alpha."""
    errors = []
    for test in np.array_split(np.arange(len(y)), 10):
        rows, targets = np.delete(X, test, axis=0), np.delete(y, test)
        coefs = lars(*centre(rows, targets, intercept), alphas)
        level = targets.mean() - coefs @ rows.mean(axis=0) if intercept else 0.0
        errors.append(((X[test] @ coefs.T + level - y[test, None]) ** 2).mean(axis=0))
    best = np.mean(errors, axis=0).argmin()
    return lars(*centre(X, y, intercept), alphas[: best + 1])[-1]


def bootstrap(shape, intercept):
    """Replicates of one lasso, against refits to resampled rows."""
    X, y = simulate(*shape)
    alphas = np.array([shape[0] ** -0.5])
    fit = cs.PenalizedLS(alpha=alphas[0], fit_intercept=intercept, tol=GAP).fit(X, y)

    def loop(solve):
        picks = np.random.default_rng(0).integers(len(y), size=(2000, len(y)))
        return [solve(*centre(X[rows], y[rows], intercept), alphas) for rows in picks]

    return compare(
        "2,000 replicates",
        shape,
        lambda: fit.inference(X, y, method="bootstrap", n_draws=2000, random_state=0),
        {"LARS": lambda: loop(lars), "CD": lambda: loop(descent)},
    )


def group(shape, intercept):
    """A 100-point group lasso path."""
    from skglm import GroupLasso

    X, y = simulate(*shape)
    alphas, penalty = grid(X, y, GROUP), cs.penalties.GroupLasso(np.arange(shape[1]) // GROUP)
    model, columns = cs.PenalizedLS(penalty, fit_intercept=intercept, tol=GAP), np.asfortranarray(X)

    def skglm(tol, alphas=alphas):
        peer = GroupLasso(GROUP, tol=tol, fit_intercept=intercept, warm_start=True, max_iter=1000)
        return np.array([peer.set_params(alpha=a).fit(columns, y).coef_.copy() for a in alphas])

    skglm(1e-3, alphas[:3])
    # Its tolerance is on the optimality conditions; this is about the loosest that meets the gap.
    return compare(
        "group path",
        shape,
        lambda: model.path(X, y, alphas=alphas).coefs,
        {"skglm": lambda: skglm(1e-8)},
        lambda coefs: worst_gap(X, y, alphas, coefs, GROUP),
    )


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (path, cv, bootstrap, group)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="+", choices=tasks)
    parser.add_argument("--shape", action="append", help="rows x columns, such as 1000x50")
    parser.add_argument("--intercept", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.tasks:
        shapes = [tuple(map(int, shape.split("x"))) for shape in given.shape or []]
        shapes = shapes or ([(500, 20)] if name == "bootstrap" else SHAPES)
        print_table([tasks[name](shape, given.intercept) for shape in shapes])
