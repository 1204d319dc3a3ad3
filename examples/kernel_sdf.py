"""What shape has the SDF, and does trading on it pay? A study of option portfolios.

    python examples/kernel_sdf.py [QUOTES --closes FILE [--states FILE] [--rates FILE]] [--out DIR]

With no files, the options come from a GARCH economy whose true SDF is known to be U-shaped. The
study fits three models to the first two thirds of the dates and trades them on the rest. Then it
tests the shape, and finds the variance risk premium, on all dates.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import convexsdf as cs

ECONOMY = cs.economies.ChristoffersenHestonJacobs()
MODELS = {"variance": {}, "KL": {"dispersion": "kl"}, "decreasing": {"shape": "decreasing"}}


def compare(panel, states):
    """Each model's Sharpe ratio per holding period, on dates that it has not seen."""
    cut = 2 * len(panel) // 3
    # Only dates whose options have expired by the cut may be fitted.
    early, late = panel.select(panel.dates[panel.settled <= cut]), panel.select(panel.dates[cut:])
    rows = {}
    for name, options in MODELS.items():
        fit = cs.KernelSDF(states=states, **options).fit(early)
        later = fit.predict_returns(late)
        rows[name] = fit.shrinkage_, fit.sharpe_ratio_, later.mean() / later.std(ddof=0)
    excess = [part.gross_returns - 1 for part in (early, late)]
    rows["the underlying"] = np.nan, *(part.mean() / part.std() for part in excess)
    return pd.DataFrame(rows, ["shrinkage", "sharpe_fitted", "sharpe_later"]).T.rename_axis("model")


def main():
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("quotes", nargs="?", help="a file of option quotes")
    parser.add_argument("--closes", help="the underlying's daily closes")
    parser.add_argument("--states", help="dated states, such as VIX")
    parser.add_argument("--rates", help="annual rates, in decimals")
    parser.add_argument("--out", type=Path, help="a folder for report.html and models.csv")
    given = parser.parse_args()
    if bool(given.quotes) != bool(given.closes):
        parser.error("QUOTES and --closes go together.")
    try:
        if given.quotes:
            files = {"closes": given.closes, "states": given.states, "rates": given.rates}
            panel = cs.OptionPanel.from_quotes(cs.read_options(given.quotes), **files)
        else:
            panel = cs.OptionPanel(ECONOMY.sample(900, random_state=0))
        states = list(panel.states) if given.states else None
        models, fit = compare(panel, states), cs.KernelSDF(states=states).fit(panel)
        study = cs.OptionStudy.of(fit, grids=20, points=40, n_draws=499, random_state=0)
    except cs.InputError as error:
        parser.error(str(error))
    print(f"{study}\n\nSharpe ratios per holding period")
    print(models.to_string(float_format="{:.3g}".format, na_rep=""))
    if not given.quotes:
        returns = ECONOMY.quantiles([0.05, 0.25, 0.5, 0.75, 0.95])
        curves = {"true": ECONOMY.sdf(returns), "fitted": fit.curve(returns)}
        print(f"\nThe SDF by gross return\n{pd.DataFrame(curves, returns.round(3)).round(3)}")
    if given.out:
        cs.report(study, given.out / "report.html")
        models.to_csv(given.out / "models.csv")


if __name__ == "__main__":
    main()
