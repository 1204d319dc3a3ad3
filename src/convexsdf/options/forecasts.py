"""Regressions of what happened on what was expected, with HAC standard errors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc

from ..arrays import Array
from ..inference.hac import long_run_covariance

#: The paper's four functions of the gross return.
MOMENTS: dict[str, Callable[[Array], Array]] = {
    "excess_return": lambda returns: returns - 1,
    "variance": lambda returns: (returns - 1) ** 2,
    "third_moment": lambda returns: (returns - 1) ** 3,
    "fourth_moment": lambda returns: (returns - 1) ** 4,
}
_COLUMNS = (
    *("intercept", "intercept_std_error", "slope", "slope_std_error"),
    *("pvalue", "unbiased_pvalue", "r_squared"),
)


def regress(outcomes: Array, forecasts: Array, lags: int) -> dict[str, float]:
    """``outcome = intercept + slope * forecast``, on the dates where both are known.

    ``pvalue`` tests a slope of zero, and ``unbiased_pvalue`` an intercept of zero with a slope of
    one. All are NaN if the forecast or the outcome never changes.

    Examples
    --------
    >>> fit = regress(np.array([1.0, 2.0, 5.0, 8.0]), np.array([0.0, 1.0, 2.0, 3.0]), 0)
    >>> round(fit["slope"], 9), round(fit["r_squared"], 9), fit["dates"]
    (2.4, 0.96, 4)
    """
    known = np.isfinite(outcomes) & np.isfinite(forecasts)
    y, x, count = outcomes[known], forecasts[known], int(known.sum())
    if count < 4 or any(np.ptp(values) <= 1e-9 * np.abs(values).max() for values in (x, y)):
        return {**dict.fromkeys(_COLUMNS, np.nan), "dates": count}
    # Centred and scaled, the regressors are orthonormal and the coefficients are means.
    design = np.column_stack([np.ones(count), (x - x.mean()) / x.std()])
    means = y @ design / count
    residuals = y - design @ means
    scores = np.zeros((len(known), 2))  # a missing date keeps its place in time
    scores[known] = design * residuals[:, None]
    covariance = long_run_covariance(scores, lags=lags) * len(known) / count**2
    back = np.array([[1.0, -x.mean() / x.std()], [0.0, 1 / x.std()]])
    (intercept, slope), errors = back @ means, np.sqrt((back @ covariance @ back.T).diagonal())
    bias = means - [x.mean(), x.std()]
    with np.errstate(divide="ignore"):  # a perfect fit
        walds = (slope / errors[1]) ** 2, bias @ np.linalg.pinv(covariance) @ bias
    values = intercept, errors[0], slope, errors[1], *chdtrc([1, 2], walds), means[1] ** 2 / y.var()
    return {**dict(zip(_COLUMNS, map(float, values), strict=True)), "dates": count}
