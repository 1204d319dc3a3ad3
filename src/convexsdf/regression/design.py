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
from scipy.linalg import lapack
from scipy.sparse.linalg import aslinearoperator

from ..arrays import Array
from ..errors import InputError
from .sample import Sample, dense

# Blocks of this many entries are centred and multiplied while they are still in the cache.
_BLOCK = 1 << 20
# Cross-products are used while the standardized ones are conditioned better than this.
_CONDITION = 1e8
# A sparse matrix with more columns stays sparse.
_SPARSE_COLUMNS = 2000


@dataclass(frozen=True)
class Moments:
    """The cross-products of ``[X, y, 1]`` about an origin. They add up over rows.

    ``sizes`` are the sums of squares that went into them, which set the scale of their rounding.
    """

    products: Array
    total: float
    origin: Array | None
    sizes: Array

    @classmethod
    def of(cls, sample: Sample, origin: Array | None) -> Moments:
        """Accumulate a sample. A sparse one keeps zero as its origin, and so stays sparse."""
        height, size = sample.X.shape
        whole = sp.issparse(sample.X) or sample.whitener is not None
        origin = None if sp.issparse(sample.X) else origin
        step = height if whole else max(_BLOCK // size, 8 * size)
        products = np.zeros((size + 2, size + 2))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, height, step):
                X, *others = sample.weighted(origin, slice(start, start + step))
                rest = np.array(others)
                products[:size, :size] += dense(X.T @ X)
                products[size:, :size] += rest @ X
                products[size:, size:] += rest @ rest.T
        products[:size, size:] = products[size:, :size].T
        return cls(products, sample.total, origin, products.diagonal()[:-1].copy())

    def without(self, part: Sample) -> Moments:
        """The moments of the other rows."""
        removed = Moments.of(part, self.origin)
        return replace(
            self, products=self.products - removed.products, total=self.total - part.total
        )

    def factor(self, intercept: bool) -> tuple[Array, Array] | None:
        """The triangular factor of ``[X, y]`` and its means; None if too few digits are right."""
        gram, sums, weight = self.products[:-1, :-1], self.products[-1, :-1], self.products[-1, -1]
        if not (np.isfinite(gram).all() and self.sizes.all()):
            return None
        means, units = sums / weight * intercept, np.sqrt(self.sizes)
        scaled = gram - np.outer(sums, means) if intercept else gram.copy()
        scaled /= units
        scaled /= units[:, None]
        lower, failed = lapack.dpotrf(scaled.T, lower=True, overwrite_a=True)
        if failed or lapack.dpocon(lower, 1.0, uplo="L")[0] * _CONDITION < 1:
            return None
        triangle = np.multiply(lower.T, units / np.sqrt(self.total), out=lower.T)
        return triangle, means if self.origin is None else means + self.origin


@dataclass(frozen=True)
class Design:
    """The loss ``|matrix @ b - target|^2 / 2`` in the coefficients of the scaled columns.

    Attributes
    ----------
    matrix : ndarray or LinearOperator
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
    regular : bool
        Whether the matrix is known to be triangular and well conditioned.
    """

    matrix: Any
    target: Array
    means: Array
    scales: Array
    variances: Array
    count: int
    intercept: bool
    regular: bool

    @classmethod
    def of(cls, sample: Sample, intercept: bool) -> Design:
        """Reduce a sample, leaving its columns in their units."""
        moments = moments_of(sample, intercept)
        if design := cls.from_moments(moments, sample.count, intercept):
            return design
        if moments is None and sp.issparse(sample.X) and sample.whitener is None:
            return _sparse(sample, intercept)
        X, y, _, means = centred(sample, intercept)
        if moments is not None:
            triangle: Any = np.linalg.qr(np.column_stack([X, y]), mode="r")
            X, y = triangle[:, :-1].copy(), triangle[:, -1].copy()
        return _dense(X, y, means, sample.count, intercept, False)

    @classmethod
    def from_moments(cls, moments: Moments | None, count: int, intercept: bool) -> Design | None:
        """The design, unless it is too ill-conditioned to be had from cross-products."""
        if moments is None or (found := moments.factor(intercept)) is None:
            return None
        triangle, means = found
        return _dense(
            triangle[:, :-1].copy(), triangle[:, -1].copy(), means, count, intercept, True
        )

    def scaled(self, scales: Array | None) -> Design:
        """Divide the columns by these numbers, or by their standard deviations."""
        if scales is None:
            scales = np.sqrt(self.variances + (self.variances == 0))
        if isinstance(self.matrix, np.ndarray):
            matrix = self.matrix / scales
        else:
            matrix = self.matrix @ aslinearoperator(sp.diags_array(1 / scales))
        return replace(self, matrix=matrix, scales=scales, variances=self.variances / scales**2)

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
        if height * size > 1e8:
            raise InputError(
                f"This needs the sparse {height} x {size} design as a dense matrix, which is too "
                "large. Select fewer columns, or use a fixed penalty with singular='classical'."
            )
        return (self.matrix.T @ sp.eye_array(height, format="csc")).T


def moments_of(sample: Sample, intercept: bool) -> Moments | None:
    """The moments of a sample, if it is tall enough to gain from being compressed."""
    size = sample.X.shape[1]
    if len(sample.y) <= size + 1 or (sp.issparse(sample.X) and size > _SPARSE_COLUMNS):
        return None
    return Moments.of(sample, sample.first_row() if intercept else None)


def centred(sample: Sample, intercept: bool) -> tuple[Array, Array, Array, Array]:
    """Dense X and y with ``X'X = Q``, the intercept's unit column (or zeros), and the means."""
    origin = sample.first_row() * intercept
    X, y, ones = sample.weighted(origin)
    unit = ones / np.linalg.norm(ones) * intercept
    means = np.append(unit @ X, unit @ y) / np.linalg.norm(ones)
    if intercept:
        X -= means[:-1] if (ones == 1).all() else np.outer(ones, means[:-1])
    X /= np.sqrt(sample.total)
    return X, (y - ones * means[-1]) / np.sqrt(sample.total), unit, origin + means


def _dense(X: Array, y: Array, means: Array, count: int, intercept: bool, regular: bool) -> Design:
    with np.errstate(over="ignore"):
        variances = np.einsum("ij,ij->j", X, X)
        if not np.isfinite(variances.sum() + y @ y):
            raise InputError("The squares of X or y overflow. Rescale the data to order one.")
    return Design(X, y, means, np.ones(X.shape[1]), variances, count, intercept, regular)


def _sparse(sample: Sample, intercept: bool) -> Design:
    """Centre by a rank-one operator, so that the matrix stays sparse."""
    X, y, ones = (part / np.sqrt(sample.total) for part in sample.weighted(None))
    X, means = sp.csc_array(X), np.append(ones @ X, ones @ y) * intercept
    squares = X.power(2).sum(axis=0)
    variances = squares - means[:-1] ** 2
    varies = variances > 1e-13 * squares
    shift = aslinearoperator(ones[:, None]) @ aslinearoperator((means[:-1] * varies)[None])
    matrix = aslinearoperator(X @ sp.diags_array(1.0 * varies)) - shift
    target, scales = y - ones * means[-1], np.ones(X.shape[1])
    return Design(matrix, target, means, scales, variances * varies, sample.count, intercept, False)
