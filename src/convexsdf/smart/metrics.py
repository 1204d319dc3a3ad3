"""How well SDFs explain returns. Each function takes one SDF or a row per SDF."""

from typing import Any

import numpy as np

from ..arrays import Array
from .whitening import inverse_root, root_mean_square


def gls_r2(sdfs: Array, returns: Array) -> Any:
    """One minus the cross-sectional variance of pricing errors over that of mean returns.

    The SDF is scaled to mean one, and both vectors are whitened by the symmetric root of the
    returns' covariance before they are centred. NaN for one asset, or if a portfolio is riskless.
    """
    means = returns.mean(axis=0)
    root, riskless = inverse_root(returns - means, means, root_mean_square(returns))
    errors = sdfs @ returns / sdfs.sum(axis=-1, keepdims=True)
    total = np.var(means @ root)
    return 1 - np.var(errors @ root, axis=-1) / (total if total and riskless is None else np.nan)


def time_series_r2(sdfs: Array, returns: Array) -> Any:
    """The squared correlation of the SDF with each asset, averaged over assets."""
    moves, centred = sdfs - sdfs.mean(axis=-1, keepdims=True), returns - returns.mean(axis=0)
    explained = np.mean(
        (moves @ (centred / root_mean_square(centred)) / len(returns)) ** 2, axis=-1
    )
    variance = np.mean(moves**2, axis=-1)
    varies = variance > 1e-16 * np.mean(sdfs**2, axis=-1)
    return explained / np.where(varies, variance, np.inf)
