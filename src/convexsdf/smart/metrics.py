"""How well SDFs explain returns. Each function of arrays takes one SDF or a row per SDF."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..convex.norms import p_norm
from ..errors import InputError
from ..inputs import as_table
from ..solvers.threads import blas_threads
from ..summary import Summarized, Summary
from .sample import Sample, as_returns
from .screening import on_dates_of, refuse_repeated_dates
from .whitening import inverse_root, root_mean_square

LABELS = {
    "gls_r2": "GLS R2",
    "gls_r2_l1": "GLS R2 in the l1 norm",
    "gls_r2_linf": "GLS R2 in the linf norm",
    "ols_r2": "OLS R2",
    "time_series_r2": "Time-series R2",
    "rms_error": "Root mean square pricing error",
}


def pricing_errors(sdfs: Array, returns: Array) -> Array:
    """``E[M R]``, with M scaled to mean one."""
    totals = sdfs.sum(axis=-1, keepdims=True)
    return sdfs @ returns / np.where(totals > 0, totals, np.nan)


def gls_r2(sdfs: Array, returns: Array) -> Any:
    """One minus the cross-sectional variance of pricing errors over that of mean returns.

    The SDF is scaled to mean one, and both vectors are whitened by the symmetric root of the
    returns' covariance before they are centred. NaN for one asset, or if a portfolio is riskless.
    """
    return _explained(*_whitened(pricing_errors(sdfs, returns), returns), 2)


def time_series_r2(sdfs: Array, returns: Array) -> Any:
    """The squared correlation of the SDF with each asset, averaged over assets."""
    sdfs = sdfs / np.maximum(sdfs.max(axis=-1, keepdims=True), 1.0)  # new dates can make M huge
    moves, centred = sdfs - sdfs.mean(axis=-1, keepdims=True), returns - returns.mean(axis=0)
    explained = np.mean(
        (moves @ (centred / root_mean_square(centred)) / len(returns)) ** 2, axis=-1
    )
    variance = np.mean(moves**2, axis=-1)
    varies = variance > 1e-16 * np.mean(sdfs**2, axis=-1)
    return explained / np.where(varies, variance, np.inf)


def score_table(sdfs: Array, returns: Array) -> dict[str, Any]:
    """Every measure in `LABELS`."""
    errors = pricing_errors(sdfs, returns)
    whitened = _whitened(errors, returns)
    return {
        "gls_r2": _explained(*whitened, 2),
        "gls_r2_l1": _explained(*whitened, 1),
        "gls_r2_linf": _explained(*whitened, np.inf),
        "ols_r2": _explained(errors, returns.mean(axis=0), 2),
        "time_series_r2": time_series_r2(sdfs, returns),
        "rms_error": np.sqrt(np.mean(errors**2, axis=-1)),
    }


@dataclass(frozen=True, eq=False, repr=False)
class SDFScores(Summarized):
    """How well one SDF, scaled to mean one, explains some returns. Made by `evaluate_sdf`.

    Attributes
    ----------
    gls_r2, gls_r2_l1, gls_r2_linf : float
        One minus the squared norm of the centred, whitened pricing errors over that of the mean
        returns, in the l2, l1 and linf norms.
    ols_r2 : float
        The same in l2, without whitening.
    time_series_r2 : float
        The squared correlation of the SDF with each asset, averaged.
    rms_error : float
        The root mean square of the pricing errors, in the units of the returns.
    table : DataFrame
        By asset: ``mean_return``, ``pricing_error``, ``beta`` (the slope of the return on the
        SDF) and ``time_series_r2``.
    """

    gls_r2: float
    gls_r2_l1: float
    gls_r2_linf: float
    ols_r2: float
    time_series_r2: float
    rms_error: float
    table: pd.DataFrame
    sdf: Any
    data: dict[str, Any]

    @classmethod
    def of(cls, sdf: Array, sample: Sample) -> SDFScores:
        returns = sample.returns.values
        if not (len(returns) > 1 and returns.size and sdf.mean() > 0):
            raise InputError(
                "Scores need an asset, two dates, and an SDF that is finite with a positive mean "
                "on them. Use more dates, or a dispersion exponent of at least 1."
            )
        scaled, variances = sdf / sdf.mean(), returns.var(axis=0)
        varies = scaled.var() > 1e-16
        betas = (scaled - 1) @ returns / len(sdf) / (scaled.var() if varies else np.inf)
        table = {
            "mean_return": returns.mean(axis=0),
            "pricing_error": pricing_errors(sdf, returns),
            "beta": betas,
            "time_series_r2": betas**2 * scaled.var() / np.where(variances > 0, variances, np.inf),
        }
        return cls(
            **{name: float(score) for name, score in score_table(sdf, returns).items()},
            table=pd.DataFrame(table, sample.asset_names.rename("asset")),
            sdf=sample.by_date(scaled, "sdf"),
            data={key: fact for key, fact in sample.facts().items() if key != "Priced exactly"},
        )

    def summary(self) -> Summary:
        """The scores, and the worst priced assets."""
        worst = self.table.sort_values("pricing_error", key=abs, ascending=False).head(10)
        return Summary(
            "Scores of an SDF",
            {"Data": self.data, "Scores": {LABELS[name]: getattr(self, name) for name in LABELS}},
            {"Largest pricing errors": worst},
            ["These scores are out of sample only if none of these dates helped to fit the SDF."],
        )


def evaluate_sdf(sdf: Any, returns: Any) -> SDFScores:
    """Score any SDF on T x N excess returns, which may cover more dates than it does.

    Examples
    --------
    >>> returns = [[0.03, 0.06], [-0.01, -0.02]]
    >>> evaluate_sdf([0.5, 1.5], returns).ols_r2
    1.0
    """
    given = as_table(sdf, "sdf")
    refuse_repeated_dates(given)
    if given.values.shape[1] != 1:
        raise InputError(f"sdf must have one value per date, not {given.values.shape[1]}.")
    return SDFScores.of(
        given.values[:, 0], Sample.alone(on_dates_of(as_returns(returns, "returns"), given))
    )


def _whitened(errors: Array, returns: Array) -> tuple[Array, Array]:
    means = returns.mean(axis=0)
    with blas_threads(returns.size):
        root, riskless = inverse_root(returns - means, means, root_mean_square(returns))
    return errors @ root, means @ root * (1.0 if riskless is None else np.nan)


def _explained(errors: Array, means: Array, p: float) -> Any:
    left, total = (p_norm(v - v.mean(axis=-1, keepdims=True), p) for v in (errors, means))
    return 1 - (left / (total or np.nan)) ** 2
