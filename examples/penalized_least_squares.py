"""Which regressors matter? Four penalties on one data set, then intervals that can be trusted.

    python examples/penalized_least_squares.py [FILE --target NAME] [--out DIR]

With no file, the data are simulated, so the selected columns can be compared with the truth.
"""

import argparse
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

import convexsdf as cs


def simulate():
    """Ten correlated columns: three large effects, one small one, and six that are zero."""
    rng = np.random.default_rng(0)
    correlations = 0.5 ** np.abs(np.subtract.outer(np.arange(10), np.arange(10)))
    X = pd.DataFrame(rng.multivariate_normal(np.zeros(10), correlations, 300)).add_prefix("x")
    truth = pd.Series([1.5, 0.1, 0, 1, 0, 0, -2, 0, 0, 0], X.columns)
    print(f"Simulated data. The true coefficients are\n{truth[truth != 0].to_string()}\n")
    return X, X @ truth + rng.standard_normal(300)


def compare(X, y):
    """Tune each penalty on three quarters of the rows, and score it on the rest."""
    train, test = train_test_split(X.index, random_state=0)
    penalties = {
        "ridge": cs.penalties.Ridge(),
        "lasso": cs.penalties.Lasso(),
        "adaptive lasso": cs.penalties.AdaptiveLasso(pilot=cs.PenalizedLSCV(cs.penalties.Ridge())),
        # Any convex penalty will do. This one is sparse, and also caps the largest effect.
        "l1 + linf": cs.Function(lambda b: cp.norm1(b) + cp.norm_inf(b)),
    }
    rows, folds = {}, KFold(4, shuffle=True, random_state=0)
    for name, penalty in penalties.items():
        fit = cs.PenalizedLSCV(penalty, alphas=12, cv=folds, standardize=True)
        fit.fit(X.loc[train], y.loc[train])
        rows[name] = {
            "alpha": fit.alpha_,
            "nonzero": np.count_nonzero(fit.coef_),
            "test R2": fit.score(X.loc[test], y.loc[test]),
            "gap": fit.certificate_.gap,
        }
    return pd.DataFrame(rows).T


def main():
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="a table with a row per observation")
    parser.add_argument("--target", default="y", help="the column to explain")
    parser.add_argument("--out", type=Path, help="a folder for report.html")
    given = parser.parse_args()
    data = given.file and cs.read_regression(given.file, given.target)
    X, y = (data.X, data.y) if data else simulate()
    print(compare(X, y).to_string(float_format="{:.3g}".format), end="\n\n")

    # The lasso may drop a small effect. The default intervals do not rest on what it selected.
    folds = KFold(10, shuffle=True, random_state=0)
    analysis = cs.PenalizedLSCV(cv=folds, rule="one_se", standardize=True).fit(X, y).analyze(X, y)
    print(*([data.summary()] if data else []), analysis, sep="\n\n")
    if given.out:
        print("\nWrote", cs.report(analysis, given.out / "report.html", data=data))


if __name__ == "__main__":
    try:
        main()
    except cs.InputError as error:
        raise SystemExit(f"Error: {error}") from None
