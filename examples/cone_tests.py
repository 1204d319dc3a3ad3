"""Do mean returns rise across sorted portfolios? Four tests that answer different questions.

    python examples/cone_tests.py [RETURNS [--columns NAME ...] [--falling]] [--out DIR]

The columns are the portfolios in the order of the sort. Only differences between them matter, so
they may be total or excess returns. With no file, the means are simulated to rise and then dip:
the usual top-minus-bottom test then finds a premium, and misses that it is not monotone.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

import convexsdf as cs
from convexsdf.inference.hac import long_run_covariance


def simulate():
    """Fifty years of monthly returns on ten portfolios, in decimals."""
    rng = np.random.default_rng(0)
    means = np.array([0.2, 0.4, 0.5, 0.6, 0.8, 1.0, 1.2, 1.2, 0.8, 0.7]) / 100
    returns = means + rng.normal(0, 0.045, (600, 1)) + rng.normal(0, 0.015, (600, 10))
    return pd.DataFrame(returns, columns=[f"decile {rank}" for rank in range(1, 11)])


def mean_and_covariance(returns):
    """The means, and their covariance by Newey and West, which allows serial correlation."""
    means = returns.mean()
    return means, long_run_covariance((returns - means).to_numpy()) / len(returns)


def study(returns):
    """A table of the four tests, and the test of monotonicity itself."""
    means, covariance = mean_and_covariance(returns)
    steps, step_covariance = mean_and_covariance(returns.diff(axis=1).iloc[:, 1:])
    monotone = cs.cone_test(means, covariance, cs.sets.Monotone(), random_state=0)
    flat = cs.cone_test(steps, step_covariance, null="zero", random_state=0)
    spread = steps.sum() / np.sqrt(step_covariance.sum())
    # Only this test can establish the shape: it rejects if every step is significant on its own.
    weakest = (steps / np.sqrt(step_covariance.diagonal())).min()
    rows = [
        ("top = bottom", "top > bottom", spread, norm.sf(spread)),
        ("all equal", "rising", flat.statistic, flat.pvalue),
        ("rising", "not rising", monotone.statistic, monotone.pvalue),
        ("some step <= 0", "every step > 0", weakest, norm.sf(weakest)),
    ]
    return pd.DataFrame(rows, columns=["null", "alternative", "statistic", "pvalue"]), monotone


def read(path, columns):
    """The chosen portfolios, on the dates that all of them have."""
    table = cs.read_returns(path, risk_free=False)
    chosen = columns or list(table)
    if len(set(chosen) & set(table)) < max(len(chosen), 2):
        raise cs.InputError(f"Name two or more different columns among {list(table)}.")
    returns = table[chosen].dropna()
    print(f"{len(returns)} dates; {len(table) - len(returns)} with gaps were dropped.")
    return returns


def main():
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("returns", nargs="?", help="a file with a column per portfolio")
    parser.add_argument("--columns", nargs="+", help="the portfolios, in order; by default all")
    parser.add_argument("--falling", action="store_true", help="reverse the order")
    parser.add_argument("--out", type=Path, help="a folder for report.html and cone_tests.csv")
    given = parser.parse_args()
    if given.columns and not given.returns:
        parser.error("--columns needs a file of returns.")
    returns = read(given.returns, given.columns) if given.returns else simulate()
    table, monotone = study(100 * (returns.iloc[:, ::-1] if given.falling else returns))

    print("Mean returns" if given.returns else "Simulated mean returns", "in percent per period:")
    print(monotone.projection.table.drop(columns="multiplier").round(3), end="\n\n")
    print(table.to_string(index=False, float_format="{:.3g}".format))
    verdict = "reject" if monotone.pvalue < monotone.level else "do not reject"
    print(f"\nAt the 5% level the data {verdict} that the means rise in this order.")
    print(f"The projection is {monotone.certificate}.")
    if given.out:
        facts = {
            "Returns": Path(given.returns).name if given.returns else "simulated",
            "Dates": len(returns),
            "Estimate": "mean returns, in percent per period",
            "Its covariance": "Newey-West",
        }
        data = cs.Summary("Data", {"Data": facts})
        print("Wrote", cs.report(monotone, given.out / "report.html", data=data))
        table.to_csv(given.out / "cone_tests.csv", index=False)


if __name__ == "__main__":
    try:
        main()
    except cs.InputError as error:
        raise SystemExit(f"Error: {error}") from None
