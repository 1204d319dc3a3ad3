"""Factor residuals in units of their own risk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array

# Singular values below this, with every asset scaled to a mean square of one, are zero.
_RANK = 1e-10


@dataclass(frozen=True)
class Whitening:
    """The residuals ``Z = (R - F B) W``, with their intercepts kept.

    W is an inverse root of the residual covariance. Any root gives the same l2 norm, but only
    the symmetric one makes the l1 and linf norms independent of the order of the assets.

    Attributes
    ----------
    pricing : ndarray of shape (N, T)
        ``Z' / T``, which takes an SDF to its whitened pricing errors.
    slopes : ndarray of shape (K, N)
    root : ndarray of shape (N, N)
    riskless : ndarray of shape (N,) or None
        A portfolio of residuals that has no risk and yet a positive mean, if there is one.
    """

    pricing: Array
    slopes: Array
    root: Array
    riskless: Array | None


def whiten(
    returns: Array, factors: Array, ridge: float, *, symmetric: bool, spanned: Array | None = None
) -> Whitening:
    """Regress returns on a constant and the factors, and whiten what is left.

    ``ridge`` times the average residual variance is added to the covariance's diagonal.
    ``spanned`` holds orthonormal portfolios that are known to be among the factors.
    """
    centred = factors - factors.mean(axis=0)
    scales = root_mean_square(factors)
    slopes = np.linalg.pinv(centred / scales, rtol=_RANK) @ returns / scales[:, None]
    means = returns.mean(axis=0)
    alphas = means - factors.mean(axis=0) @ slopes
    noise = np.column_stack([np.ones(len(returns)), centred]) @ np.vstack([means, slopes])
    np.subtract(returns, noise, out=noise)
    root, riskless = inverse_root(
        noise, alphas, root_mean_square(returns), ridge, symmetric, spanned
    )
    noise += alphas
    return Whitening((root.T / len(returns)) @ noise.T, slopes, root, riskless)


def inverse_root(
    centred: Array,
    means: Array,
    scales: Array,
    ridge: float = 0.0,
    symmetric: bool = True,
    spanned: Array | None = None,
) -> tuple[Array, Array | None]:
    """The symmetric (pseudo-)inverse root of a covariance, and any riskless gain that it hides.

    Unless ``symmetric``, a triangular root is returned where that is safe, at a tenth of the cost.
    Rank is judged with each column divided by its scale, so that units do not decide it.
    """
    covariance = centred.T @ centred / len(centred)
    covariance.flat[:: len(means) + 1] += ridge * covariance.trace() / len(means)
    if spanned is not None:  # they have no residual, so any variance will do, and avoids the SVD
        covariance += covariance.trace() / len(means) * spanned @ spanned.T
    least = max(1e-7 * covariance.trace(), (_RANK * scales.max()) ** 2)
    if not symmetric:
        factor, failed = lapack.dpotrf(covariance)
        root = lapack.dtrtri(factor)[0]
        if not failed and least * np.vdot(root, root) < 1:  # bounds the smallest eigenvalue
            return root, None
    values, vectors = np.linalg.eigh(covariance)
    if values[0] > least:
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
