"""The triangular factor of a tall ``[X, y]``, in one pass over blocks of its rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from ..arrays import Array
from .sample import Sample, dense, require_finite
from .sizes import require_square

#: Sums of squares below this have lost digits to underflow.
TINY = 1e-280
# Blocks of this many entries are centred and multiplied while they are still in the cache.
_BLOCK = 1 << 20
# Cross-products are used while the standardized ones are conditioned better than this.
_CONDITION = 1e8
# A sparse matrix with more columns stays sparse.
_SPARSE_COLUMNS = 2000


@dataclass(frozen=True)
class CrossProducts:
    """The cross-products of ``[X, y, 1]`` about an origin. They add up over rows.

    ``sizes`` are the sums of squares that went into them, which set the scale of their rounding.
    """

    products: Array
    total: float
    origin: Array | None
    sizes: Array

    @classmethod
    def of(cls, sample: Sample, origin: Array | None) -> CrossProducts:
        """Accumulate a sample. The origin is None if there is no intercept."""
        size, sparse = sample.size, sp.issparse(sample.X)
        shift = origin if origin is not None and origin.any() else None
        products = np.zeros((size + 2, size + 2))
        with np.errstate(over="ignore", invalid="ignore"):
            for block in [slice(None)] if sparse else _blocks(sample):
                X, *columns = sample.weighted(shift, block)
                rest = np.array(columns)
                if block.start or sparse:
                    products[:size, :size] += dense(X.T @ X)
                else:  # a temporary this large would cost as much as a fold's product
                    np.matmul(X.T, X, out=products[:size, :size])
                for place in range(1 if origin is None else 2):
                    products[size + place, :size] += rest[place] @ X
                products[size:, size:] += rest @ rest.T
        products[:size, size:] = products[size:, :size].T
        return cls(products, sample.total, origin, products.diagonal()[:-1].copy())

    def without(self, part: Sample) -> CrossProducts:
        """The cross-products of the other rows."""
        removed = CrossProducts.of(part, self.origin).products
        left = np.subtract(self.products, removed, out=removed)
        return replace(self, products=left, total=self.total - part.total)

    def centred(self) -> tuple[Array, Array, float, Array]:
        """``X'X``, ``X'y`` and ``y'y`` over the total weight, about the means; and those means."""
        products, size = self.products, len(self.sizes) - 1
        gram, last = products[:size, :size] / self.total, products[size, :-1] / self.total
        if self.origin is None:
            return gram, last[:-1], last[-1], np.zeros(size + 1)
        means = products[-1, :-1] / products[-1, -1]
        root = means * np.sqrt(products[-1, -1] / self.total)
        gram -= np.outer(root[:-1], root[:-1])
        last -= root[-1] * root
        return gram, last[:-1], last[-1], means + self.origin

    def factor(self) -> tuple[Array, Array, Array, Array] | None:
        """R and z with ``|R b - z|^2`` the mean squared error, the means, and ``R'R``.

        Returns None if too few of their digits would be right.
        """
        if not (np.isfinite(self.sizes).all() and self.sizes.min() > TINY):
            return None
        (gram, linear, square, means), units = self.centred(), np.sqrt(self.sizes / self.total)
        scaled = np.empty((len(units), len(units)))
        np.divide(gram, units[:-1], out=scaled[:-1, :-1])
        scaled[:-1, -1], scaled[-1] = linear / units[-1], np.append(linear, square) / units
        scaled /= units[:, None]
        lower, failed = lapack.dpotrf(scaled.T, lower=True, overwrite_a=True)
        if failed or not lapack.dpocon(lower, 1.0, uplo="L")[0] * _CONDITION >= 1:
            return None
        return lower.T[:, :-1] * units[:-1], lower[-1] * units[-1], means, gram


def cross_products(sample: Sample, intercept: bool) -> CrossProducts | None:
    """Those of a sample, if it is tall enough to gain from being compressed."""
    size = sample.size
    if len(sample.y) <= size + 1 or (sp.issparse(sample.X) and size > _SPARSE_COLUMNS):
        return None
    require_square(size, "A dense X with more rows than columns", ", or pass a sparse matrix")
    products = CrossProducts.of(sample, _origin(sample) if intercept else None)
    if not np.isfinite(products.sizes).all():
        require_finite(sample.X)
    return products


def qr_factor(sample: Sample, intercept: bool) -> tuple[Array, Array]:
    """The triangular factor of ``[X, y]`` and the means, at any condition number."""
    origin, triangle = sample.first_row() * intercept, np.empty((0, sample.size + 2))
    for block in _blocks(sample):
        X, y, ones = sample.weighted(origin, block)
        rows = np.empty((len(y) + len(triangle), triangle.shape[1]), order="F")
        rows[: len(y), 0], rows[: len(y), 1:-1], rows[: len(y), -1] = ones, X, y
        rows[len(y) :] = triangle
        triangle = _triangle(rows)
    # The first step of QR takes the column of ones out of the others, which centres them.
    means = origin + triangle[0, 1:] / triangle[0, 0] * intercept
    factor = triangle[1:, 1:] if intercept else _triangle(triangle[:, 1:])
    return factor / np.sqrt(sample.total), means


def _origin(sample: Sample) -> Array:
    """A row of the data; or zero, which saves a copy, if X is sparse or large with small means."""
    if sp.issparse(sample.X):
        return np.zeros(sample.size + 1)
    if sample.entries > _BLOCK:
        head = np.column_stack([sample.X[:50], sample.y[:50]])
        with np.errstate(all="ignore"):
            if (np.abs(head.mean(axis=0)) < 2 * head.std(axis=0)).all():
                return np.zeros(sample.size + 1)
    return sample.first_row()


def _triangle(rows: Array) -> Array:
    packed = lapack.dgeqrt(min(32, *rows.shape), rows, overwrite_a=True)[0]
    return np.triu(packed[: rows.shape[1]])


def _blocks(sample: Sample) -> Iterator[slice]:
    height, size = sample.X.shape
    step = height if sample.whitener is not None else max(_BLOCK // size, 8 * size)
    return (slice(start, start + step) for start in range(0, height, step))
