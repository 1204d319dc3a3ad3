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
        """Accumulate a sample. A sparse one keeps zero as its origin, and so stays sparse."""
        size, sparse = sample.size, sp.issparse(sample.X)
        origin = None if sparse else origin
        products = np.zeros((size + 2, size + 2))
        with np.errstate(over="ignore", invalid="ignore"):
            for block in [slice(None)] if sparse else _blocks(sample):
                X, *others = sample.weighted(origin, block)
                rest = np.array(others)
                products[:size, :size] += dense(X.T @ X)
                products[size:, :size] += rest @ X
                products[size:, size:] += rest @ rest.T
        products[:size, size:] = products[size:, :size].T
        return cls(products, sample.total, origin, products.diagonal()[:-1].copy())

    def without(self, part: Sample) -> CrossProducts:
        """The cross-products of the other rows."""
        removed = CrossProducts.of(part, self.origin).products
        left = np.subtract(self.products, removed, out=removed)
        return replace(self, products=left, total=self.total - part.total)

    def factor(self, intercept: bool) -> tuple[Array, Array] | None:
        """The triangular factor of ``[X, y]`` and its means; None if too few digits are right."""
        gram, sums, weight = self.products[:-1, :-1], self.products[-1, :-1], self.products[-1, -1]
        if not (np.isfinite(self.sizes).all() and self.sizes.min() > TINY):
            return None
        means, units = sums / weight * intercept, np.sqrt(self.sizes)
        scaled = (gram - np.outer(sums, means) if intercept else gram) / units
        scaled /= units[:, None]
        lower, failed = lapack.dpotrf(scaled.T, lower=True, overwrite_a=True)
        if failed or not lapack.dpocon(lower, 1.0, uplo="L")[0] * _CONDITION >= 1:
            return None
        triangle = np.multiply(lower.T, units / np.sqrt(self.total), out=lower.T)
        return triangle, means if self.origin is None else means + self.origin


def cross_products(sample: Sample, intercept: bool) -> CrossProducts | None:
    """Those of a sample, if it is tall enough to gain from being compressed."""
    size = sample.size
    if len(sample.y) <= size + 1 or (sp.issparse(sample.X) and size > _SPARSE_COLUMNS):
        return None
    require_square(size, "A dense X with more rows than columns", ", or pass a sparse matrix")
    products = CrossProducts.of(sample, sample.first_row() if intercept else None)
    if not np.isfinite(products.sizes).all():
        require_finite(sample.X)
    return products


def qr_factor(sample: Sample, intercept: bool) -> tuple[Array, Array]:
    """What `CrossProducts.factor` gives, several times slower and at any condition number."""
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


def _triangle(rows: Array) -> Array:
    packed = lapack.dgeqrt(min(32, *rows.shape), rows, overwrite_a=True)[0]
    return np.triu(packed[: rows.shape[1]])


def _blocks(sample: Sample) -> Iterator[slice]:
    height, size = sample.X.shape
    step = height if sample.whitener is not None else max(_BLOCK // size, 8 * size)
    return (slice(start, start + step) for start in range(0, height, step))
