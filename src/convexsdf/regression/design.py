"""A sample reduced to ``|A b - z|^2 / 2``: centred, scaled and, if it is tall, compressed.

A tall ``[X, y]`` is replaced by its triangular factor, which leaves the loss unchanged at every b.
The factor comes from the cross-products where that loses under half the digits, and from QR
otherwise. It is never truncated, so a certificate for it is one for the data.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..errors import InputError
from .products import TINY, CrossProducts, cross_products, qr_factor
from .sample import Sample, dense, require_finite
from .sizes import NUMBERS
from .sparse import CentredSparse


@dataclass(frozen=True)
class Design:
    """The loss ``|matrix @ b - target|^2 / 2`` in the coefficients of the scaled columns.

    Attributes
    ----------
    matrix : ndarray or CentredSparse
    target : ndarray
    means : ndarray
        Of the columns of ``[X, y]``; zero without an intercept.
    scales : ndarray
        What each column was divided by.
    variances : ndarray
        The mean squares of the centred and scaled columns.
    count : int
        The number of observations.
    intercept : bool
    gram : ndarray or None
        ``matrix.T @ matrix``, if the matrix is its Cholesky factor.
    """

    matrix: Any
    target: Array
    means: Array
    scales: Array
    variances: Array
    count: int
    intercept: bool
    gram: Array | None = None

    @classmethod
    def of(cls, sample: Sample, intercept: bool) -> Design:
        """Reduce a sample, leaving its columns in their units."""
        products = cross_products(sample, intercept)
        if design := cls.from_products(products, sample.count):
            return design
        if products is not None:
            return cls.from_rows(*qr_factor(sample, intercept), sample.count, intercept)
        if sp.issparse(sample.X) and sample.whitener is None:
            return _sparse(sample, intercept)
        X, y, _, means = centred(sample, intercept)
        return _dense(X, y, means, sample.count, intercept)

    @classmethod
    def from_products(cls, products: CrossProducts | None, count: int) -> Design | None:
        """The design, unless it is too ill-conditioned to be had from cross-products."""
        if products is None or (found := products.factor()) is None:
            return None
        matrix, target, means, gram = found
        ones, intercept = np.ones(len(gram)), products.origin is not None
        return cls(matrix, target, means, ones, gram.diagonal().copy(), count, intercept, gram)

    @classmethod
    def from_rows(cls, rows: Array, means: Array, count: int, intercept: bool) -> Design:
        """The design whose matrix and target are the columns of ``rows``."""
        return _dense(rows[:, :-1].copy(), rows[:, -1].copy(), means, count, intercept)

    @property
    def regular(self) -> bool:
        """Whether the matrix is known to be triangular and well conditioned."""
        return self.gram is not None

    def scaled(self, scales: Array | None) -> Design:
        """Divide the columns by these numbers, or by their standard deviations."""
        if scales is None:
            scales = np.sqrt(self.variances + (self.variances == 0))
        matrix, variances = self.matrix / scales, self.variances / scales**2
        gram = None if self.gram is None else self.gram / np.outer(scales, scales)
        return replace(self, matrix=matrix, scales=scales, variances=variances, gram=gram)

    def in_units(self, b: Array) -> tuple[Array, Any]:
        """The coefficients of the user's columns and the intercept, for a vector or a stack."""
        coefs = b / self.scales
        return coefs, self.means[-1] - coefs @ self.means[:-1]

    @property
    def entries(self) -> Array:
        """The matrix as an array."""
        height, size = self.matrix.shape
        if isinstance(self.matrix, np.ndarray):
            return self.matrix
        if height * size > NUMBERS:
            raise InputError(
                f"This needs the sparse {height} x {size} design as a dense matrix, which is too "
                "large. Select fewer columns, or use a fixed penalty with singular='classical'."
            )
        return self.matrix[:, :]


def centred(sample: Sample, intercept: bool) -> tuple[Array, Array, Array, Array]:
    """Dense X and y with ``X'X = Q``, the intercept's unit column (or zeros), and the means."""
    require_finite(sample.X)
    origin = sample.first_row() * intercept
    X, y, ones = sample.weighted(origin if intercept else None)
    if not intercept:
        return dense(X) * sample.total**-0.5, y / np.sqrt(sample.total), 0 * ones, origin
    unit = ones / np.linalg.norm(ones)
    means = np.append(unit @ X, unit @ y) / np.linalg.norm(ones)
    X -= means[:-1] if (ones == 1).all() else np.outer(ones, means[:-1])
    X *= sample.total**-0.5
    return X, (y - ones * means[-1]) / np.sqrt(sample.total), unit, origin + means


def _dense(X: Array, y: Array, means: Array, count: int, intercept: bool) -> Design:
    with np.errstate(over="ignore"):
        variances = np.einsum("ij,ij->j", X, X)
        if not np.isfinite(variances.sum() + y @ y):
            raise InputError("The squares of X or y overflow. Rescale the data to order one.")
    if X[:, variances < TINY].any() or (y @ y < TINY and y.any()):
        raise InputError("The squares of X or y underflow. Rescale the data to order one.")
    return Design(X, y, means, np.ones(X.shape[1]), variances, count, intercept)


def _sparse(sample: Sample, intercept: bool) -> Design:
    X, y, ones = (part / np.sqrt(sample.total) for part in sample.weighted(None))
    X, means = sp.csc_array(X), np.append(ones @ X, ones @ y) * intercept
    squares = X.power(2).sum(axis=0)
    variances = squares - means[:-1] ** 2
    varies = variances > 1e-13 * squares
    matrix = CentredSparse(X @ sp.diags_array(1.0 * varies), ones, means[:-1] * varies)
    target, scales = y - ones * means[-1], np.ones(X.shape[1])
    return Design(matrix, target, means, scales, variances * varies, sample.count, intercept)
