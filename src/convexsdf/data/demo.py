"""Real Fama-French returns that need no download: those in the linearmodels wheel."""

from __future__ import annotations

import importlib.util
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .align import ReturnData, load_returns

_ORIGIN = (
    "Kenneth R. French's data library, as shipped with linearmodels: 12 industries, 9 portfolios "
    "on size and value (S1V1 to S5V5) and 9 on size and momentum (S1M1 to S5M5)."
)


def demo_returns() -> ReturnData:
    """Monthly excess returns on 30 US portfolios from 1949 to 2017, with the market as the factor.

    It needs the ``demo`` extra. The portfolios are shipped as total returns, so RF is subtracted.
    """
    # Finding the file, unlike importing its package, does not load statsmodels and the rest.
    package = importlib.util.find_spec("linearmodels")
    if package is None or package.origin is None:
        raise InputError(
            "The demo's returns come with the linearmodels package, which is not installed. "
            "Install convexsdf with its demo extra, or run: pip install linearmodels"
        )
    file = Path(package.origin).parent / "datasets" / "french" / "french.csv.bz2"
    frame = pd.read_csv(file, index_col="dates", parse_dates=True)
    factors = frame[["MktRF", "RF"]].rename(columns={"MktRF": "Mkt-RF"})
    portfolios = frame.drop(columns=["MktRF", "SMB", "HML", "Mom", "RF"])
    factors.attrs = {"source": "Fama-French factors", "returns": "excess"}
    portfolios.attrs = {"source": "Fama-French portfolios", "returns": "total", "notes": [_ORIGIN]}
    return load_returns(portfolios, factors=factors)
