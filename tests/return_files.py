"""Simulated returns, written in the layouts of real files."""

import numpy as np
import pandas as pd


def simulate(dates=72, assets=("Lo 20", "Qnt 2", "Qnt 3", "Hi 20"), seed=0):
    """Total returns and factors in percent, to two decimals, on month ends."""
    rng = np.random.default_rng(seed)
    index = pd.date_range("1990-01-31", periods=dates, freq="ME", name="date", unit="ns")
    factors = pd.DataFrame(rng.normal(0.5, 4, (dates, 2)), index, ["Mkt-RF", "SMB"])
    factors["RF"] = rng.uniform(0.1, 0.5, dates)
    noise = pd.DataFrame(rng.normal(0.2, 2, (dates, len(assets))), index, list(assets))
    return noise.add(factors["Mkt-RF"] + factors["RF"], axis=0).round(2), factors.round(2)


def french_text(tables, *, txt=False):
    """A library file from a mapping of title to frame; a frame of years has an integer index."""
    lines = ["This file was created using the 199601 CRSP database.", "It is simulated, in full."]
    separator = "" if txt else ","
    for title, frame in tables.items():
        names = [f"{name:>7}" for name in frame]
        lines += ["", "", *title.splitlines(), separator.join([" " * 6 * txt, *names])]
        dated = isinstance(frame.index, pd.DatetimeIndex)
        for stamp, row in zip(frame.index, frame.fillna(-99.99).to_numpy(), strict=True):
            label = f"{stamp:%Y%m}" if dated else f"{stamp:>6}"
            lines.append(separator.join([label, *(f"{value:7.2f}" for value in row)]))
    return "\r\n".join([*lines, "", "Copyright 1996 Nobody", ""])


def by_year(frame):
    return frame.groupby(frame.index.year).sum().round(2)


def write_portfolios(path, returns, *, txt=False):
    tables = {
        "  Average Value Weighted Returns -- Monthly": returns,
        "  Average Equal Weighted Returns -- Monthly": returns + 1,
        "  Average Value Weighted Returns -- Annual": by_year(returns),
        "  Number of Firms in Portfolios": returns * 0 + 50,
        "  Value-Weighted Average of Prior Returns": returns * 2,
    }
    path.write_text(french_text(tables, txt=txt), newline="")
    return path


def write_factors(path, factors):
    tables = {"": factors, " Annual Factors: January-December ": by_year(factors)}
    path.write_text(french_text(tables), newline="")
    return path
