"""A new penalty and a new set, each a few lines of CVXPY, at work in two estimators.

    python examples/own_terms.py [RETURNS --factors FILE [--use Mkt-RF]] [--out DIR]

With no files, the returns are simulated. Nothing below derives a conjugate or a dual.
"""

import argparse
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd

import convexsdf as cs


def worst_few(count):
    """A norm that heeds mostly the largest entries: one lambda, plus a term from the catalog."""
    largest = cs.Function(lambda x: cp.sum_largest(cp.abs(x), count) / count)
    return largest + 0.1 * cs.penalties.PNorm(2)


def within_reach(held, turnover):
    """Long-only portfolios that limited trading can reach: one lambda, cut by the simplex."""
    return cs.Set(lambda w: [cp.norm1(w - held) <= turnover]) & cs.sets.Simplex()


def simulate():
    """Twenty years of monthly excess returns on twelve assets and their market."""
    rng = np.random.default_rng(0)
    market = pd.Series(rng.normal(0.006, 0.045, 240), name="market")
    residuals = rng.normal(0, 0.003, 12) + rng.normal(0, np.linspace(0.01, 0.04, 12), (240, 12))
    returns = np.outer(market, rng.uniform(0.7, 1.3, 12)) + residuals
    return pd.DataFrame(returns).add_prefix("asset "), market


def study(returns, market):
    """Test the two terms, use them, and return the fits by name."""
    size = returns.shape[1]
    held = np.full(size, 1 / size)
    norm, reachable = worst_few(min(3, size)), within_reach(held, turnover=0.3)
    print(cs.check(norm, size=size), cs.check(reachable, size=size), sep="\n\n")

    # The calculus comes with the declaration.
    means = 100 * returns.mean().to_numpy()
    print(f"\nOf the mean returns, in percent: norm {norm(means):.4g}", end=", ")
    print(f"dual norm {norm.dual_norm()(means):.4g}")
    print(f"The best mean return within reach is {reachable.support()(means):.4g}%", end=", ")
    print(f"against {held @ means:.4g}% for equal weights.\n")

    # The norm bounds an SDF's pricing errors. Then each term shapes a tracker of the market.
    sdf = cs.SmartSDF(norm=norm).fit(returns, factors=market)
    penalized = cs.PenalizedLS(norm, alpha=0.3 * market.var()).fit(returns, market)
    constrained = cs.PenalizedLS(reachable).fit(returns, market)
    fits = {"sdf": sdf, "penalized": penalized, "constrained": constrained}
    for name, fit in fits.items():
        print(f"{name}: {fit.certificate_}")
    weights = {"sdf": sdf.weights_, "penalized": penalized.coef_, "constrained": constrained.coef_}
    print("\nWeights", pd.DataFrame(weights).round(3), sep="\n")
    return fits


def main():
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("returns", nargs="?", help="a file of asset returns")
    parser.add_argument("--factors", help="a file of factors, with RF for total returns")
    parser.add_argument("--use", default="Mkt-RF", help="the factor to price and to track")
    parser.add_argument("--out", type=Path, help="a folder for a report on each fit")
    given = parser.parse_args()
    if given.factors and not given.returns:
        parser.error("--factors needs a file of returns.")
    data = given.returns and cs.load_returns(given.returns, factors=given.factors, use=given.use)
    print(data or "Simulated monthly excess returns.", end="\n\n")
    fits = study(*((data.returns, data.factors.iloc[:, 0]) if data else simulate()))
    if given.out:
        for name, fit in fits.items():
            print("Wrote", cs.report(fit, given.out / f"{name}.html", data=data))


if __name__ == "__main__":
    try:
        main()
    except (cs.InputError, cs.ArbitrageError) as error:
        raise SystemExit(f"Error: {error}") from None
