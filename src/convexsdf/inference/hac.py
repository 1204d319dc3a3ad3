"""Long-run covariances of serially correlated scores (Newey and West)."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError


def choose_lags(count: int, lags: Any = None) -> int:
    """Check ``lags`` for a sample of ``count`` rows; None is ``floor(4 (count / 100)^(2/9))``.

    Examples
    --------
    >>> choose_lags(200), choose_lags(200, 12)
    (4, 12)
    """
    if lags is None:
        return min(int(4 * (count / 100) ** (2 / 9)), count - 1)
    if isinstance(lags, numbers.Integral) and not isinstance(lags, bool) and 0 <= int(lags) < count:
        return int(lags)
    raise InputError(
        f"lags must be a whole number from 0 to {count - 1}, one less than the number of rows, "
        f"not {lags!r}. Leave it out for the usual rule."
    )


def long_run_covariance(scores: Array, *, lags: int | None = None) -> Array:
    """The covariance of ``sqrt(n)`` times the mean of the scores, with Bartlett weights.

    That is ``G_0 + sum over l of (1 - l / (lags + 1)) (G_l + G_l')``, with ``G_l`` the sum of
    ``z_t z_(t-l)'`` divided by n. It is positive semidefinite; with ``lags=0`` it is White's.

    Parameters
    ----------
    scores : ndarray of shape (n, k)
        In time order. They are not centred here: subtract their mean if it is not zero.
    lags : int, optional
        See `choose_lags`.

    Examples
    --------
    >>> long_run_covariance(np.array([[1.0], [1.0], [-1.0], [-1.0]]), lags=1)
    array([[1.25]])
    """
    count = len(scores)
    width = choose_lags(count, lags) + 1
    # Two rows share width - l windows of this width, so one product gives every weighted lag.
    windows = np.zeros((count + width - 1, scores.shape[1]))
    for shift in range(width):
        windows[shift : shift + count] += scores
    return windows.T @ windows / (count * width)
