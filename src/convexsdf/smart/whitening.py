"""Factor residuals in units of their own risk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

# Singular values below this, with every asset scaled to a mean square of one, are zero.
_RANK = 1e-10


@dataclass(frozen=True)
class Whitening:
    """The residuals ``Z = (R - F B) W``, with their intercepts kept.

    W is the symmetric inverse root of the residual covariance. Any root gives the same l2 norm,
    but only this one makes the l1 and linf norms independent of the order of the assets.

    Attributes
    ----------
    residuals : ndarray of shape (T, N)
    slopes : ndarray of shape (K, N)
    root : ndarray of shape (N, N)
    riskless : ndarray of shape (N,) or None
        A portfolio of residuals that has no risk and yet a positive mean, if there is one.
    """

    residuals: Array
    slopes: Array
    root: Array
    riskless: Array | None


def whiten(returns: Array, factors: Array, ridge: float = 0.0) -> Whitening:
    """Regress returns on a constant and the factors, and whiten what is left.

    ``ridge`` times the average residual variance is added to the covariance's diagonal.
    """
    centred = factors - factors.mean(axis=0)
    scales = root_mean_square(factors)
    slopes = np.linalg.pinv(centred / scales, rtol=_RANK) @ returns / scales[:, None]
    residuals = returns - factors @ slopes
    alphas = residuals.mean(axis=0)
    root, riskless = inverse_root(residuals - alphas, alphas, root_mean_square(returns), ridge)
    return Whitening(residuals @ root, slopes, root, riskless)


def inverse_root(
    centred: Array, means: Array, scales: Array, ridge: float = 0.0
) -> tuple[Array, Array | None]:
    """The symmetric (pseudo-)inverse root of a covariance, and any riskless gain that it hides.

    Rank is judged with each column divided by its scale, so that units do not decide it.
    """
    covariance = centred.T @ centred / len(centred)
    covariance.flat[:: len(means) + 1] += ridge * covariance.trace() / len(means)
    values, vectors = np.linalg.eigh(covariance)
    if values[0] > max(1e-6 * values[-1], (_RANK * scales.max()) ** 2):
        half = vectors * values**-0.25
        return half @ half.T, None
    # Squaring the data has cost too many digits; work from the data themselves.
    rows = centred / np.sqrt(len(centred))
    if ridge:
        rows = np.vstack([rows, np.sqrt(ridge * np.sum(rows**2) / len(means)) * np.eye(len(means))])
    _, singular, right = np.linalg.svd(rows / scales, full_matrices=False)
    kept = singular > _RANK * np.sqrt(len(means))
    singular, right = singular[kept], right[kept]
    turn, _, span = np.linalg.svd(singular[:, None] * right * scales, full_matrices=False)
    root = (right.T / singular / scales[:, None]) @ turn @ span
    hidden = means / scales - (means / scales) @ right.T @ right
    riskless = hidden / scales if np.linalg.norm(hidden) > 1e-8 * np.sqrt(len(means)) else None
    if len(singular) == len(means):
        return root, riskless
    span[:, np.linalg.norm(span, axis=0) < 1e-8] = 0.0  # an asset with no residual, exactly
    return span.T @ (span @ root @ span.T) @ span, riskless


def root_mean_square(columns: Array) -> Array:
    """The size of each column; one for a column of zeros."""
    sizes = np.sqrt(np.einsum("tj,tj->j", columns, columns) / len(columns))
    return np.where(sizes > 0, sizes, 1.0)
