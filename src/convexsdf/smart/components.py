"""Principal components of the returns, as factors or as test assets."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..arrays import Array
from ..errors import InputError
from .limits import as_count
from .sample import Sample


class PrincipalComponents(BaseEstimator):
    """The ``components`` option of an SDF estimator.

    A component is the portfolio ``R @ v`` for an eigenvector v of the returns' covariance. It is
    not demeaned, so it is an excess return. Components are found anew in every fit, window and
    resample, and weights are always reported in the original assets.

    Parameters
    ----------
    factors : int
        How many leading components to price exactly, beside any other factors.
    assets : int or "all", optional
        How many of the following components take the place of the test assets.

    Examples
    --------
    >>> returns = [[0.02, 0.02], [-0.01, -0.01], [0.001, -0.001], [-0.001, 0.001]]
    >>> PrincipalComponents().loadings(returns)["PC1"].round(4).tolist()
    [0.7071, 0.7071]
    """

    def __init__(self, *, factors: int = 0, assets: int | str | None = None) -> None:
        self.factors = factors
        self.assets = assets

    def loadings(self, returns: Any) -> pd.DataFrame:
        """The eigenvectors, by falling variance. ``returns @ loadings`` are the components."""
        sample = Sample.of(returns, None).require_enough()
        vectors = _eigenvectors(sample.returns.values)
        names = [f"PC{k + 1}" for k in range(vectors.shape[1])]
        return pd.DataFrame(vectors, sample.asset_names, names)

    def _split(self, returns: Array) -> tuple[Array, Array | None]:
        """The portfolios that become factors, and those that replace the assets if any do."""
        leading, vectors = as_count(self.factors, "factors", low=0), _eigenvectors(returns)
        rest = vectors.shape[1] - leading
        every = self.assets is None or (isinstance(self.assets, str) and self.assets == "all")
        tested = rest if every else as_count(self.assets, "assets, unless 'all',")
        if not 0 < tested <= rest:
            raise InputError(
                f"These returns have {vectors.shape[1]} principal components, too few for {self!r} "
                "with at least one left to test. Ask for fewer."
            )
        following = None if self.assets is None else vectors[:, leading : leading + tested]
        return vectors[:, :leading], following

    def _facts(self) -> dict[str, Any]:
        """The choice, labelled for a summary."""
        return {
            "Components priced exactly": self.factors,
            "Components as test assets": self.assets or "none",
        }


def _eigenvectors(returns: Array) -> Array:
    """Those of positive variance, each turned so that its entries add up to at least zero."""
    centred = returns - returns.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    vectors = vectors[:, ::-1]
    if not values[0] > 1e-7 * values[-1]:  # squaring has cost too many digits to judge the rank
        _, sizes, rows = np.linalg.svd(centred, full_matrices=False)
        vectors = rows[sizes > 1e-10 * sizes[0]].T
    return vectors * np.where(vectors.sum(axis=0) < 0, -1.0, 1.0)
