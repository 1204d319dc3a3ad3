"""How well default fits recover known SDFs, and how often their bands cover them.

Run ``python benchmarks/kernel_recovery.py``. A sample's error is the median absolute error of the
curve over 91 quantiles of the return, from 5% to 95%.
"""

import numpy as np
import pandas as pd
from timing import print_table

import convexsdf as cs

ECONOMIES = {
    "Black-Scholes": cs.economies.BlackScholes(),
    "GARCH": cs.economies.ChristoffersenHestonJacobs(),
}


def recovery(name: str, dates: int, seeds: int = 50) -> dict[str, object]:
    """The distribution of the error over seeds, with 31 options a date."""
    economy = ECONOMIES[name]
    returns = economy.quantiles(np.linspace(0.05, 0.95, 91))
    truth = economy.sdf(returns)
    fits = (cs.KernelSDF().fit(economy.sample(dates, random_state=seed)) for seed in range(seeds))
    errors = [np.median(np.abs(fit.curve(returns) - truth)) for fit in fits]
    return {
        "Economy": name,
        "Dates": dates,
        "Median error": float(np.median(errors)),
        "95th percentile": float(np.quantile(errors, 0.95)),
        "Guessing M = 1": float(np.median(np.abs(truth - 1))),
    }


def overlapping(dates: int, days: int, seed: int) -> pd.DataFrame:
    """Monthly Black-Scholes returns, each begun 1 / ``days`` of a month after the last."""
    frame = ECONOMIES["Black-Scholes"].sample(dates)
    shocks = np.random.default_rng(seed).normal(
        0.06 / 12 / days, 0.2 / (12 * days) ** 0.5, 2 * dates
    )
    returns = np.exp(np.convolve(shocks, np.ones(days), "valid"))
    return frame.assign(gross_return=returns[frame["date"]], expiry=frame["date"] + days)


def coverage(dates: int, days: int, dispersion: str, seeds: int = 200) -> dict[str, object]:
    """The share of 95% bands at a shrinkage of 3 / T that cover the truth, over three returns."""
    economy = ECONOMIES["Black-Scholes"]
    returns = economy.quantiles([0.1, 0.5, 0.9])
    truth, model = economy.sdf(returns), cs.KernelSDF(shrinkage=3 / dates, dispersion=dispersion)
    bands = [model.fit(overlapping(dates, days, seed)).bands(returns) for seed in range(seeds)]
    estimates, errors = (np.array([b[name] for b in bands]) for name in ("estimate", "std_error"))
    return {
        "Dates": dates,
        "Overlap": days - 1,
        "Dispersion": dispersion,
        "Coverage": float(np.mean([(b["lower"] < truth) & (truth < b["upper"]) for b in bands])),
        "Standard error / true spread": float(np.mean(errors.mean(0) / estimates.std(0))),
    }


if __name__ == "__main__":
    print_table([recovery(name, dates) for dates in (5000, 276) for name in ECONOMIES])
    cases = (276, 1, "variance"), (276, 1, "kl"), (1000, 1, "variance"), (1000, 5, "variance")
    print_table([coverage(*case) for case in cases])
