"""The Gram matrix of the dates' portfolio returns, in the cheapest form that is exact."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.linalg import LinearOperator

from ..arrays import Array
from ..errors import InputError
from ..solvers import sweep
from .functionals import Functionals, Ranked, inner, matern, sweeps

#: A dense matrix of this order takes 5 GB.
MOST_DATES = 25_000
_MOST_PAIRS = 2e10
_TILE = 160


@dataclass(frozen=True, eq=False)
class Gram:
    """A Gram matrix, as an array or an operator, and its diagonal."""

    matrix: Any
    diagonal: Array

    @classmethod
    def of(cls, dates: Functionals) -> Gram:
        """Factored for common strikes, matrix-free for other large panels without states."""
        if not (dates.states.shape[1] or dates.features.shape[1]):
            if (factored := _common_strikes(dates)) is not None:
                return factored
            if len(dates.x) * len(dates) >= sweep.COMPILED:
                return cls(_Swept(dates), _diagonal(dates.ranked))
        require_dense(len(dates))
        matrix = _dense(dates)
        return cls(matrix, matrix.diagonal())

    def block(self, rows: slice, columns: slice) -> Any:
        """A submatrix, with nothing copied."""
        if isinstance(self.matrix, np.ndarray):
            return self.matrix[rows, columns]
        return _Block(self.matrix, rows, columns)

    def leading(self, count: int) -> Gram:
        """The Gram matrix of the first dates."""
        return Gram(self.block(slice(count), slice(count)), self.diagonal[:count])

    @property
    def spread(self) -> float:
        """The trace of the doubly centred matrix: the unit in which shrinkage is measured."""
        count = len(self.diagonal)
        return float(self.diagonal.sum() - (self.matrix @ np.ones(count)).sum() / count)


def require_dense(count: int) -> None:
    """Refuse a number of dates whose square would not fit in memory."""
    if count > MOST_DATES:
        raise InputError(
            f"{count:,} dates need a matrix of {8e-9 * count**2:.0f} GB; the limit is "
            f"{MOST_DATES:,} dates. Use fewer, or fit plain variance without states, features, "
            "shapes, costs or bands, which needs no matrix."
        )


def _dense(dates: Functionals) -> Array:
    ranked, half = dates.ranked, np.zeros((len(dates), len(dates)))
    factor = _feature_factor(dates.features[ranked.order])
    if factor is None:
        return inner(dates, dates)
    for column in factor:
        f, g = ranked.f * column[:, None], ranked.g * column[:, None]
        sweep.add_pairs(half, sweep.Sweep(ranked.owner, f, np.arange(len(f)), ranked.owner, g))
        half.flat[:: len(half) + 1] += np.bincount(ranked.owner, np.einsum("ij,ij->i", f, g)) / 2
    # In place and tile by tile, since a second matrix would double the memory.
    tiles = [slice(first, first + _TILE) for first in range(0, len(half), _TILE)]
    for place, rows in enumerate(tiles):
        for columns in tiles[place:]:
            tile = half[rows, columns] + half[columns, rows].T
            tile *= matern(dates.states[rows], dates.states[columns])
            half[rows, columns], half[columns, rows] = tile, tile.T
    return half


def _feature_factor(features: Array) -> Array | None:
    """Pivoted Cholesky rows of the features' kernel, or None if all pairs would be cheaper.

    Each row reweights the atoms for one sweep. No entry of the kernel errs by more than 1e-10.
    """
    count = len(features)
    if not features.shape[1]:
        return np.ones((1, count))
    rows, left = np.empty((min(count // 40, 200_000_000 // count), count)), np.ones(count)
    for rank, row in enumerate(rows):
        pivot = left.argmax()
        if left[pivot] <= 1e-10:
            return rows[:rank]
        row[:] = matern(features[[pivot]], features)[0] - rows[:rank, pivot] @ rows[:rank]
        row /= np.sqrt(left[pivot])
        left -= row**2
    if count**2 > _MOST_PAIRS:
        raise InputError(
            f"These features would take all {count:,}^2 pairs of options. Use at most "
            f"{_MOST_PAIRS**0.5:,.0f} options, or round the features to a few dozen values."
        )
    return None


def _common_strikes(dates: Functionals) -> Gram | None:
    """``A K A'``, if the dates' atoms stand at few places, whose own Gram matrix is K."""
    place, _ = pd.factorize(dates.x + 1j * dates.derivative)
    count = place.max() + 1
    if count > len(dates) / 4:
        return None
    atoms = np.empty(count, int)
    atoms[place] = np.arange(len(place))
    none = np.empty((count, 0))
    points = replace(dates, x=dates.x[atoms], derivative=dates.derivative[atoms], features=none)
    points = replace(points, weight=np.ones(count), owner=np.arange(count), states=none)
    weights = np.bincount(dates.owner * count + place, dates.weight, len(dates) * count)
    weights = weights.reshape(len(dates), count)
    products = weights @ inner(points, points)
    return Gram(_Factored(products, weights), np.vecdot(products, weights))


def _diagonal(ranked: Ranked) -> Array:
    totals = pd.DataFrame(ranked.g).groupby(ranked.owner).cumsum().to_numpy()
    return np.bincount(ranked.owner, np.einsum("ij,ij->i", ranked.f, 2 * totals - ranked.g))


class _Factored(LinearOperator):
    def __init__(self, left: Array, right: Array) -> None:
        super().__init__(float, (len(left), len(right)))
        self.left, self.right = left, right

    def _matmat(self, vectors: Array) -> Array:
        return self.left @ (self.right.T @ vectors)


class _Swept(LinearOperator):
    """Products in time proportional to the number of options."""

    def __init__(self, dates: Functionals) -> None:
        super().__init__(float, (len(dates), len(dates)))
        self.sweeps = sweeps(dates.ranked, dates.ranked, np.arange(len(dates.x)))

    def _matmat(self, vectors: Array) -> Array:
        from ..solvers.sweep_compiled import add_product

        out = np.zeros(vectors.shape)
        for pairs in self.sweeps:
            add_product(out, np.ascontiguousarray(vectors, float), *pairs)
        return out


class _Block(LinearOperator):
    def __init__(self, whole: LinearOperator, rows: slice, columns: slice) -> None:
        places = range(whole.shape[0])
        super().__init__(float, (len(places[rows]), len(places[columns])))
        self.whole, self.rows, self.columns = whole, rows, columns

    def _matmat(self, vectors: Array) -> Array:
        padded = np.zeros((self.whole.shape[1], vectors.shape[1]))
        padded[self.columns] = vectors
        return (self.whole @ padded)[self.rows]
