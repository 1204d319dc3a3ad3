"""The rank of a design, and its minimum-norm least squares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from .design import Design

#: Singular values of the standardized design below this share of the largest count as zero.
RANK_TOL = 1e-10


@dataclass(frozen=True)
class Geometry:
    """The design on its range: the loss is ``(|rows @ b - target|^2 + residual) / 2``.

    Attributes
    ----------
    rows : ndarray of shape (rank, p)
    target : ndarray of shape (rank,)
    residual : float
        The mean square of the least-squares residuals.
    inverse : ndarray of shape (p, rank)
        The pseudo-inverse of the rows, so that ``pinv(Q) = inverse @ inverse.T``.
    identified : ndarray of bool
        The coefficients that all least-squares solutions share.
    span : ndarray
        An orthonormal basis of the range of Q, restricted to the other coefficients.
    smallest : float
        The smallest singular value that was kept, relative to the largest; one if not computed.
    """

    rows: Array
    target: Array
    residual: float
    inverse: Array
    identified: Array
    span: Array
    smallest: float

    @classmethod
    def of(cls, design: Design, rank_tol: float = RANK_TOL) -> Geometry:
        """Decide the rank on standardized columns, so that it does not depend on their units."""
        matrix, size = design.entries, len(design.scales)
        if design.regular and rank_tol * np.sqrt(size) < 1e-4:
            rows, target, rest = matrix[:size], design.target[:size], design.target[size] ** 2
            inverse = lapack.dtrtri(rows)[0]
            return cls(rows, target, rest, inverse, np.ones(size, bool), np.empty((0, 0)), 1.0)
        norms = np.sqrt(design.variances + (design.variances == 0))
        right, values, left = np.linalg.svd((matrix / norms).T, full_matrices=False)
        kept = values > rank_tol * values[0]
        right, values, left = right[:, kept], values[kept], left[kept]
        right[design.variances == 0] = 0.0
        inverse, target = right / values / norms[:, None], left @ design.target
        # Identified coefficients are left out of the projection on the range: rounding would
        # mix them with the others, in proportion to the ratio of their units.
        identified = np.einsum("ij,ij->i", right, right) > 1 - 1e-13
        span = _span(right[~identified], norms[~identified])
        span[design.variances[~identified] == 0] = 0.0  # or rounding gets a t-statistic
        inverse[~identified] = span @ (span.T @ inverse[~identified])
        residuals = design.target - target @ left
        rows = (right * values * norms[:, None]).T
        smallest = float(values[-1] / values[0]) if len(values) else 1.0
        return cls(rows, target, residuals @ residuals, inverse, identified, span, smallest)

    @property
    def rank(self) -> int:
        return len(self.rows)

    @property
    def singular(self) -> bool:
        return self.rank < len(self.inverse)

    @property
    def least_squares(self) -> Array:
        """The least-squares solution of smallest norm."""
        return self.inverse @ self.target

    def kernel_rows(self) -> Array:
        """The nonzero rows of P, the projector on the kernel of Q. Their Gram matrix is P too."""
        rows = np.zeros((len(self.span), len(self.identified)))
        rows[:, ~self.identified] = np.eye(len(self.span)) - self.span @ self.span.T
        return rows


def _span(vectors: Array, norms: Array) -> Array:
    """An orthonormal basis for ``norms * vectors``, whose singular values are one or zero."""
    values, mixes = np.linalg.eigh(vectors.T @ vectors)
    basis = vectors @ mixes[:, values > 0.5] * norms[:, None]
    order = np.argsort(-norms)  # QR is accurate on rows of unlike size if the largest come first
    basis[order] = np.linalg.qr(basis[order])[0]
    return basis
