"""The rows of a regression, checked but not copied: tall data is read once and then compressed."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array

from ..arrays import Array
from ..errors import InputError
from ..inputs import Table, as_array, as_symmetric, as_table


@dataclass(frozen=True)
class Sample:
    """Regressors, target and weights, aligned by label.

    Attributes
    ----------
    X : ndarray or sparse array
        Whatever first reads it calls `require_finite`, unless its cross-products are finite.
    y : ndarray
    weights : ndarray or None
    whitener : ndarray or None
        For GLS, the matrix C with ``C'C`` equal to the weighting matrix.
    columns, index : Index or None
    """

    X: Any
    y: Array
    weights: Array | None
    whitener: Array | None
    columns: pd.Index | None
    index: pd.Index | None = None

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, weighting: Any = None) -> Sample:
        """Validate what a user passed to ``fit``."""
        regressors = as_regressors(X, check=False)
        if y is None:
            raise InputError("A regression requires y to be passed, but the target y is None.")
        if sample_weight is not None and weighting is not None:
            raise InputError(
                "Give sample_weight or weighting, not both: put weights in the matrix."
            )
        target = _column(y, "y", regressors)
        weights = None if sample_weight is None else _weights(sample_weight, regressors)
        whitener = None if weighting is None else _whitener(weighting, regressors)
        return cls(
            regressors.values, target, weights, whitener, regressors.columns, regressors.index
        )

    @property
    def size(self) -> int:
        """The number of columns."""
        return self.X.shape[1]

    @property
    def entries(self) -> int:
        return self.X.size

    @property
    def count(self) -> int:
        """The number of rows that carry weight."""
        return len(self.y) if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def total(self) -> float:
        """What the sum of squares is divided by: n, or the sum of the weights."""
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def take(self, rows: Array) -> Sample:
        """Some of the rows. There must be no weighting matrix."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights, index=None)

    def require_time_order(self, purpose: str, *, backwards: bool = False) -> None:
        """Refuse rows whose dates do not rise, or if ``backwards`` will do, fall either."""
        dates = self.index
        if isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex) and not (
            dates.is_monotonic_increasing or (backwards and dates.is_monotonic_decreasing)
        ):
            raise InputError(f"{purpose} needs the rows in time order. Sort X by its dates.")

    def with_columns(self, columns: pd.Index | None, size: int) -> Sample:
        """The sample with the columns of a fit, in that order: by label if both have labels."""
        table = Table("X", self.X, None, self.columns).with_columns(columns, size)
        return replace(self, X=table.values, columns=table.columns)

    def mean_squared_errors(self, coefs: Array, intercepts: Array) -> Array:
        """On these rows, for each row of coefficients with its intercept."""
        used = np.flatnonzero(coefs.any(axis=0))
        errors = self.X @ coefs.T if 2 * len(used) > self.size else self.X[:, used] @ coefs.T[used]
        errors += intercepts
        errors -= self.y[:, None]
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return weights @ np.square(errors, out=errors) / self.total

    def first_row(self) -> Array:
        """The first row of ``[X, y]`` that carries weight.

        Subtracting it removes large means without a pass over the data, and leaves a constant
        column exactly zero.
        """
        row = 0 if self.weights is None else int(np.argmax(self.weights > 0))
        return np.append(dense(self.X[row : row + 1]), self.y[row])

    def weighted(self, origin: Array | None, rows: slice = slice(None)) -> tuple[Any, Array, Array]:
        """X and y less their origin, and a column of ones, each times the root of the weights."""
        X, y = self.X[rows], self.y[rows]
        if origin is not None:
            X, y = dense(X) - origin[:-1], y - origin[-1]
        if self.whitener is not None:
            root = self.whitener
            return root @ X, root @ y, root.sum(axis=1)
        if self.weights is None:
            return X, y, np.ones(len(y))
        root = np.sqrt(self.weights[rows])
        return X * root[:, None], y * root, root


def as_regressors(X: Any, *, check: bool = True) -> Table:
    """X as float64 numbers, finite if ``check``. Float64 data is not copied."""
    floats = isinstance(X, pd.DataFrame) and len(X) and set(X.dtypes) == {np.dtype(float)}
    if floats and X.columns.is_unique and _is_finite(values := X.to_numpy()):
        return Table("X", values, X.index, X.columns)
    if hasattr(X, "columns"):
        table = as_table(X, "X")
        if table.values.size:
            return table
        X = table.values
    ready = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size
    try:
        values = X if ready else check_array(X, "csr", dtype=float, ensure_all_finite=False)
    except ValueError as error:
        raise InputError(f"X must be a table of numbers, a row per observation. {error}") from None
    if sp.issparse(values):
        as_array(values.data, "X")
        return Table("X", sp.csr_array(values), None, None)
    if check:
        require_finite(values)
    return Table("X", values, None, None)


def require_finite(X: Any) -> None:
    """Refuse missing or infinite values."""
    if not _is_finite(X):
        as_table(dense(X), "X")


def _is_finite(X: Any) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.isfinite(np.ones(X.shape[0]) @ X).all())


def is_lazy(X: Any) -> bool:
    """Whether X is a Dask collection, which must not be loaded whole."""
    return hasattr(type(X), "__dask_graph__")


def dense(matrix: Any) -> Array:
    """A dense or sparse matrix as an array."""
    return matrix.toarray() if sp.issparse(matrix) else matrix


def _rows_of(regressors: Table) -> Table:
    """A stand-in with the same rows, since a sparse matrix has no length."""
    return replace(regressors, values=np.empty((regressors.values.shape[0], 0)))


def _column(data: Any, name: str, regressors: Table) -> Array:
    table = as_table(data, name).with_rows_of(_rows_of(regressors))
    if table.values.shape[1] != 1:
        raise InputError(
            f"{name} must be one column, but has {table.values.shape[1]}. Fit one target at a time."
        )
    if name == "y" and table.columns is None and np.asarray(data).ndim == 2:
        message = "A column-vector y was passed when a 1d array was expected; it was flattened."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    return table.values[:, 0]


def _weights(sample_weight: Any, regressors: Table) -> Array:
    if np.isscalar(sample_weight):
        sample_weight = np.full(regressors.values.shape[0], sample_weight)
    weights = _column(sample_weight, "sample_weight", regressors)
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must have no negative weight, and must not be all zero.")
    return weights


def _whitener(weighting: Any, regressors: Table) -> Array:
    rows = _rows_of(regressors)
    table = as_table(weighting, "weighting").with_rows_of(rows)
    if table.index is not None and rows.index is not None:
        table = table.with_columns(rows.index, len(rows.values))
    try:
        return np.linalg.cholesky(as_symmetric(table.values, "weighting", len(rows.values))).T
    except np.linalg.LinAlgError:
        raise InputError(
            "weighting is not positive definite. Pass the inverse of the errors' covariance."
        ) from None
