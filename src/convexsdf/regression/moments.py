"""`RegressionMoments`: all that a fit needs of its rows, so that they need not fit in memory."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import Table
from ..solvers.threads import blas_threads
from .design import Design
from .sample import Sample, is_lazy
from .sizes import require_square

# The moments of a Dask array's blocks are added this many at a time.
_FAN_IN = 8


@dataclass(frozen=True, repr=False, eq=False)
class RegressionMoments:
    """The means and centred cross-products of ``[X, y]``. Add them up, and pass the sum as X.

    The cross-products are held as a triangular factor and added by QR, so a fit from chunks is as
    accurate as a fit from all the rows at once, and its certificate is one for those rows.

    Attributes
    ----------
    factor : ndarray
        ``factor.T @ factor`` is the weighted sum of the outer products of the centred rows.
    means : ndarray
    total : float
        The sum of the weights.
    count : int
        The number of rows that carry weight.
    columns : Index or None

    Examples
    --------
    >>> import convexsdf as cs
    >>> X = np.arange(6.0)[:, None]
    >>> moments = sum(RegressionMoments.of(part, 1 + 2 * part[:, 0]) for part in np.split(X, 3))
    >>> cs.PenalizedLS(alpha=0).fit(moments).coef_.round(12)
    array([2.])
    """

    factor: Array
    means: Array
    total: float
    count: int
    columns: pd.Index | None

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None) -> RegressionMoments:
        """The moments of some rows. A Dask array is read once, a block at a time."""
        if is_lazy(X):
            return _of_blocks(*lazy_arrays(X, y, sample_weight))
        sample = Sample.of(X, y, sample_weight)
        require_square(sample.size, "Accumulating moments")
        with blas_threads(sample.entries):
            design = Design.of(sample, True)
        factor = np.column_stack([design.entries, design.target]) * np.sqrt(sample.total)
        return cls(factor, design.means, sample.total, sample.count, sample.columns)

    @property
    def size(self) -> int:
        """The number of columns of X."""
        return len(self.means) - 1

    @property
    def entries(self) -> int:
        return self.factor.size

    # The next three let a fit treat moments as it treats a `Sample`; users do not call them.

    def with_columns(self, columns: pd.Index | None, size: int) -> RegressionMoments:
        places = Table("X", np.arange(self.size)[None], None, self.columns)
        order = np.append(places.with_columns(columns, size).values, self.size)
        columns = self.columns if columns is None else columns
        return replace(self, factor=self.factor[:, order], means=self.means[order], columns=columns)

    def design(self, intercept: bool) -> Design:
        rows = self.factor / np.sqrt(self.total)
        if not intercept:
            rows = np.linalg.qr(np.vstack([rows, self.means]), mode="r")
        return Design.from_rows(rows, self.means * intercept, self.count, intercept)

    def mean_squared_errors(self, coefs: Array, intercepts: Array) -> Array:
        residuals = coefs @ self.factor[:, :-1].T - self.factor[:, -1]
        biases = coefs @ self.means[:-1] + intercepts - self.means[-1]
        return np.vecdot(residuals, residuals) / self.total + biases**2

    def __add__(self, other: Any) -> RegressionMoments:
        if isinstance(other, int) and other == 0:  # where ``sum`` starts
            return self
        if not isinstance(other, RegressionMoments):
            return NotImplemented
        if other.size != self.size:
            raise InputError(
                f"Moments of {self.size} and of {other.size} columns cannot be added. Give every "
                "chunk the same columns."
            )
        columns = other.columns if self.columns is None else self.columns
        other, total = other.with_columns(self.columns, self.size), self.total + other.total
        shift, share = other.means - self.means, other.total / total
        rows = np.vstack([self.factor, other.factor, np.sqrt(self.total * share) * shift])
        with blas_threads(rows.size):
            factor: Any = np.linalg.qr(rows, mode="r")
        count = self.count + other.count
        return RegressionMoments(factor, self.means + share * shift, total, count, columns)

    __radd__ = __add__

    def __repr__(self) -> str:
        return f"<RegressionMoments of {self.count:,} rows and {self.size:,} columns>"


#: What a regression is fitted to.
Data = Sample | RegressionMoments


def as_data(X: Any, y: Any, sample_weight: Any = None, weighting: Any = None) -> Data:
    """Validate what a user passed: rows in memory, a Dask array, or moments."""
    if isinstance(X, RegressionMoments):
        if not (y is None and sample_weight is None and weighting is None):
            raise InputError("Moments already hold y and any weights. Pass them alone.")
        return X
    if not is_lazy(X):
        return Sample.of(X, y, sample_weight, weighting)
    if weighting is not None:
        raise InputError("A weighting matrix needs all the rows at once. Pass X.compute().")
    return RegressionMoments.of(X, y, sample_weight)


def lazy_arrays(X: Any, y: Any, sample_weight: Any) -> list[Any]:
    """X, y and the weights if there are any, as Dask arrays with the same blocks of whole rows."""
    import dask.array as da

    if not isinstance(X, da.Array) or X.ndim != 2 or np.isnan(X.shape).any():
        raise InputError(
            "A Dask X must be an array with two dimensions of known length. Convert a frame with "
            "to_dask_array(lengths=True), or call compute_chunk_sizes()."
        )
    X = X.rechunk({0: "auto", 1: -1}) if X.numblocks[1] > 1 else X
    arrays = [X]
    for name, column in {"y": y, "sample_weight": sample_weight}.items():
        if column is None and name != "y":
            continue
        if np.shape(column) != X.shape[:1]:
            raise InputError(f"{name} must have one value for each of the {len(X)} rows of X.")
        arrays.append(da.asarray(column).rechunk(X.chunks[:1]))
    return arrays


def _of_blocks(*arrays: Any) -> RegressionMoments:
    from dask import delayed

    blocks = zip(*(array.to_delayed().ravel() for array in arrays), strict=True)
    parts = [delayed(_of_block)(*block) for block in blocks]
    while len(parts) > 1:
        parts = [delayed(sum)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    if not (moments := parts[0].compute()):
        raise InputError("X has no rows that carry weight.")
    return moments


def _of_block(X: Array, y: Array, weights: Array | None = None) -> RegressionMoments | int:
    empty = not len(y) if weights is None else not weights.any()
    return 0 if empty else RegressionMoments.of(X, y, weights)
