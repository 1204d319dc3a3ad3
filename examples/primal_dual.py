"""Primal and dual are one problem: a check of all four estimators by plain CVXPY.

    python examples/primal_dual.py [RETURNS --factors FILE [--use Mkt-RF]]
                                   [--quotes FILE --closes FILE] [--out DIR]

Each estimator is fitted by its own fast route. Its primal and its dual then go to Clarabel as two
separate CVXPY problems. All three must agree on the value, and both CVXPY problems on the solution.
Whatever is not given is simulated. The exit status is 1 if anything disagrees.
"""

import argparse
import sys
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd

import convexsdf as cs

# A value is known to about the square of the accuracy of the solution that attains it.
VALUE_TOLERANCE, SOLUTION_TOLERANCE = 1e-6, 1e-3


def simulate():
    """Twenty years of monthly excess returns on ten assets and their market."""
    rng = np.random.default_rng(0)
    market = pd.Series(rng.normal(0.006, 0.045, 240), name="market")
    residuals = rng.normal(0, 0.003, 10) + rng.normal(0, 0.025, (240, 10))
    return pd.DataFrame(residuals).add(market, axis=0), market


def declarations(returns, market, options):
    """The problem and the certificate of each estimator."""
    # CVXPY gets the problems in these units, and solvers want numbers of order one.
    returns, market = 100 * returns, 100 * market
    sdf = cs.SmartSDF(norm="l1", dispersion="kl").fit(returns, factors=market)
    lasso = cs.PenalizedLS(cs.penalties.Lasso(), alpha=0.05 * market.var()).fit(returns, market)
    kernel = cs.KernelSDF(shrinkage=0.1).fit(options)
    rising = cs.project_cone(returns.mean(), returns.cov() / len(returns), cs.sets.Monotone())
    return {
        "SmartSDF": (sdf.problem_, sdf.certificate_),
        "PenalizedLS": (lasso.problem_, lasso.certificate_),
        "KernelSDF": (kernel.problem_, kernel.certificate_),
        "project_cone": (rising.problem, rising.certificate),
    }


def verify(problem, certificate):
    """Solve both sides, and measure how far they are from the fit and from each other."""
    primal, dual = problem.primal(), problem.dual()
    values = np.array([side.solve(cp.CLARABEL) for side in (primal, dual)])
    # The dual's first constraint balances the multipliers. Its own multiplier is minus x.
    x, from_dual = primal.var_dict["x"].value, -dual.constraints[0].dual_value
    return {
        "route": certificate.route,
        "fit": certificate.primal_value,
        "primal": values[0],
        "dual": values[1],
        "value_error": distance(values, certificate.primal_value),
        "solution_error": distance(from_dual, x),
    }


def distance(found, expected):
    """The largest difference, relative to one plus the size of what is expected."""
    return np.abs(found - expected).max() / (1 + np.abs(expected).max())


def main():
    """Run the check."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("returns", nargs="?", help="a file of asset returns")
    parser.add_argument("--factors", help="a file of factors, with RF for total returns")
    parser.add_argument("--use", default="Mkt-RF", help="the factor to price and to explain")
    parser.add_argument("--quotes", help="a file of option quotes")
    parser.add_argument("--closes", help="the daily closes of the options' underlying")
    parser.add_argument("--out", type=Path, help="a folder for primal_dual.csv")
    given = parser.parse_args()
    if (given.factors and not given.returns) or bool(given.quotes) != bool(given.closes):
        parser.error("--factors needs a file of returns, and --quotes and --closes go together.")

    data = given.returns and cs.load_returns(given.returns, factors=given.factors, use=given.use)
    returns, market = (data.returns, data.factors.iloc[:, 0]) if data else simulate()
    print(data or "The returns are simulated.")
    if given.quotes:
        options = cs.OptionPanel.from_quotes(cs.read_options(given.quotes), closes=given.closes)
    else:
        options = cs.economies.ChristoffersenHestonJacobs().sample(120, random_state=0)
        print("The options are simulated.")

    rows = {}
    for name, (problem, certificate) in declarations(returns, market, options).items():
        print(f"\n{name}: {problem}")
        rows[name] = verify(problem, certificate)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("estimator")
    errors = dict.fromkeys(["value_error", "solution_error"], "{:.0e}".format)
    print("", table.to_string(float_format="{:.8g}".format, formatters=errors), sep="\n")
    if given.out:
        given.out.mkdir(parents=True, exist_ok=True)
        table.to_csv(given.out / "primal_dual.csv")
    agree = (table["value_error"] < VALUE_TOLERANCE) & (
        table["solution_error"] < SOLUTION_TOLERANCE
    )
    if not agree.all():
        sys.exit(f"The two sides disagree for {', '.join(table.index[~agree])}.")
    print("\nThe primal, the dual and the fit agree for all four estimators.")


if __name__ == "__main__":
    try:
        main()
    except (cs.InputError, cs.ArbitrageError) as error:
        raise SystemExit(f"Error: {error}") from None
