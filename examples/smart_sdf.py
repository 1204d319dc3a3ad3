"""A smart SDF from start to finish: choose its bound, put intervals on it, and test it.

    python examples/smart_sdf.py
    python examples/smart_sdf.py 25_Portfolios_5x5.csv --factors F-F_Research_Data_Factors.csv

Without files it uses the demo's 30 portfolios. ``--out DIR`` writes a page for each step.
"""

import argparse
from pathlib import Path

import pandas as pd

import convexsdf as cs
from convexsdf.data.demo import demo_returns


def study(returns, factors):
    """The results of each step, by name."""
    fit = cs.SmartSDF(kappa=cs.HeldOut()).fit(returns, factors=factors)
    window = len(returns) // 2
    return {
        "fit": fit,
        "path": fit.path(returns, factors=factors),
        "bootstrap": fit.bootstrap(n_draws=199, random_state=0),
        "rolling": cs.rolling_study(
            returns,
            factors=factors,
            kappas=[cs.HeldOut(), cs.PaperRule(), 0.0],
            window=window,
            step=max(window // 10, 1),
        ),
    }


def under_costs(returns):
    """How much of the SDF's volatility is left to explain, once trading costs something."""
    rows = {}
    for basis_points in (0, 5, 10, 25, 50):
        errors = cs.frictions.proportional_costs(basis_points / 1e4)
        try:
            rows[basis_points] = cs.minimum_dispersion(returns, 0, mean=1, errors=errors).volatility
        except cs.ArbitrageError:
            rows[basis_points] = float("inf")
    return pd.Series(rows).rename_axis("cost per period, basis points").to_frame("volatility")


def main():
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("returns", nargs="*", help="French-library files, or CSV files of returns")
    parser.add_argument("--factors", help="a file of factors to price exactly, and RF")
    parser.add_argument("--use", nargs="+", help="the factors to use, such as Mkt-RF")
    parser.add_argument("--out", type=Path, help="a folder for the pages")
    given = parser.parse_args()
    if given.returns:
        data = cs.load_returns(given.returns, factors=given.factors, use=given.use)
    else:
        data = demo_returns()
    results = study(data.returns, data.factors)
    print(data, *(result.summary() for result in results.values()), sep="\n\n")
    print(f"\n{under_costs(data.returns).round(3)}")
    for name, result in results.items() if given.out else ():
        print("Wrote", cs.report(result, given.out / f"{name}.html", data=data))


if __name__ == "__main__":
    try:
        main()
    except (cs.InputError, cs.ArbitrageError) as error:
        raise SystemExit(f"Error: {error}") from None
