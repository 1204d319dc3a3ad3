"""The validation layer: users' arrays and frames become finite float64 copies with labels."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Array
from .errors import InputError


@dataclass(frozen=True)
class Table:
    """A finite float64 matrix with its labels; a label set is None if the user gave none."""

    name: str
    values: Array
    index: pd.Index | None
    columns: pd.Index | None

    def column_labels(self, prefix: str) -> pd.Index:
        """The user's column names, or ``prefix0``, ``prefix1`` and so on."""
        if self.columns is not None:
            return self.columns
        return pd.Index([f"{prefix}{j}" for j in range(self.values.shape[1])], dtype=object)

    def with_rows_of(self, other: Table) -> Table:
        """The rows that go with those of ``other``: by label if both have labels."""
        if self.index is not None and other.index is not None:
            if self.index.equals(other.index):
                return self
            order = _positions(self.index, other.index, "rows", self.name, other.name)
            return Table(self.name, self.values[order], other.index, self.columns)
        if len(self.values) != len(other.values):
            raise InputError(
                f"{self.name} has {len(self.values)} rows but {other.name} has "
                f"{len(other.values)}. Pass the same rows in both."
            )
        return self

    def with_columns(self, columns: pd.Index | None, count: int) -> Table:
        """The columns seen in a fit, in that order: by label if both have labels."""
        if self.columns is not None and columns is not None:
            if self.columns.equals(columns):
                return self
            order = _positions(self.columns, columns, "columns", self.name, "the fitted data")
            return Table(self.name, self.values[:, order], self.index, columns)
        if self.values.shape[1] != count:
            raise InputError(
                f"{self.name} has {self.values.shape[1]} columns but the fit had {count}. "
                "Pass the columns used in the fit, in the same order."
            )
        return self


def as_table(data: Any, name: str) -> Table:
    """Copy NumPy, pandas or polars data into a `Table`; one-dimensional data is one column.

    A polars frame has no index, so a single date column, if it has one, labels its rows.
    """
    index = columns = None
    if type(data).__module__.partition(".")[0] == "polars":
        data, dated = _from_polars(data)
        index, columns = data.index if dated else None, data.columns
    elif isinstance(data, pd.DataFrame):
        index, columns = data.index, data.columns
    elif isinstance(data, pd.Series):
        index, columns = data.index, None if data.name is None else pd.Index([data.name])
    values = _floats(data, name)
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2:
        raise InputError(f"{name} must have rows and columns, but has shape {values.shape}.")
    if columns is not None and columns.has_duplicates:
        raise InputError(
            f"{name} repeats the column names {listing(columns[columns.duplicated()].unique())}. "
            "Give each column its own name."
        )
    if not np.isfinite(values).all():
        rows, places = np.nonzero(~np.isfinite(values))
        row = rows[0] if index is None else index[rows[0]]
        column = places[0] if columns is None else columns[places[0]]
        raise InputError(
            f"{name} has {len(rows)} missing or infinite values (NaN or inf), the first in row "
            f"{row}, column {column}. Drop those rows or columns, or fill them in."
        )
    return Table(name, values, index, columns)


def as_array(data: Any, name: str, *, ndim: int | None = None, infinite: bool = False) -> Array:
    """Copy ``data`` to float64, refusing NaN and, unless ``infinite``, infinities."""
    values = _floats(data, name)
    if ndim is not None and values.ndim != ndim:
        kind = ("a number", "a vector", "a matrix")[ndim]
        raise InputError(f"{name} must be {kind}, but has shape {values.shape}.")
    if np.isnan(values).any() if infinite else not np.isfinite(values).all():
        kind = "NaN" if infinite else "NaN or infinite values"
        raise InputError(f"{name} contains {kind}. Replace them with finite numbers.")
    return values


def as_number(
    value: Any, name: str, *, low: float = -np.inf, high: float = np.inf, strict: bool = False
) -> float:
    """Check that an option is a finite number in [low, high], or (low, high] if ``strict``."""
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if number and np.isfinite(value) and low <= value <= high and not (strict and value == low):
        return float(value)
    bounds = [f" {'above' if strict else 'of at least'} {low:g}"] if low > -np.inf else []
    bounds += [f" at most {high:g}"] if high < np.inf else []
    raise InputError(f"{name} must be a finite number{' and'.join(bounds)}, not {value!r}.")


def in_order(data: Any, name: str, labels: pd.Index | None) -> Any:
    """A labelled vector or square matrix, in the order of ``labels``; anything else as it is."""
    if labels is None or not isinstance(data, pd.Series | pd.DataFrame):
        return data
    orders = [
        slice(None)
        if axis.equals(labels)
        else _positions(axis, labels, "labels", name, "the vector")
        for axis in data.axes
    ]
    return data.iloc[tuple(orders)]


def as_symmetric(data: Any, name: str, size: int | None = None) -> Array:
    """Check that ``data`` is a symmetric matrix, of order ``size`` if that is given."""
    matrix = as_array(data, name, ndim=2)
    order = len(matrix) if size is None else size
    if matrix.shape != (order, order):
        raise InputError(f"{name} must have shape {(order, order)}, not {matrix.shape}.")
    if np.abs(matrix - matrix.T).max(initial=0.0) > 1e-8 * np.abs(matrix).max(initial=0.0):
        raise InputError(f"{name} is not symmetric. Pass (Q + Q.T) / 2 if that is what you mean.")
    return (matrix + matrix.T) / 2


def semidefinite_root(matrix: Array, name: str) -> Array:
    """An L with independent columns (or one of zeros) whose ``L L'`` is the symmetric matrix.

    Rank is judged at a unit diagonal, so that units do not decide it.
    """
    diagonal = np.abs(matrix.diagonal())
    scales = np.sqrt(np.where(diagonal > 0, diagonal, diagonal.max() or 1.0))
    values, vectors = np.linalg.eigh(matrix / np.outer(scales, scales))
    if values[0] < -1e-7 * max(values[-1], 1.0):
        raise InputError(
            f"{name} is not positive semidefinite: scaled to a unit diagonal, it has the negative "
            f"eigenvalue {values[0]:.3g}. Compute all its entries from the same data, and do not "
            "round them."
        )
    kept = values > max(1e-14 * values[-1], -10 * values[0])
    root = np.sqrt(diagonal)[:, None] * vectors[:, kept] * np.sqrt(values[kept])
    return root if kept.any() else np.zeros((len(values), 1))


def as_metric(metric: Any, size: int) -> Any:
    """A positive number or a positive definite matrix; None is one and a vector is a diagonal."""
    if np.ndim(metric) == 0:
        return 1.0 if metric is None else as_number(metric, "metric", low=0, strict=True)
    matrix = as_symmetric(np.diag(metric) if np.ndim(metric) == 1 else metric, "metric", size)
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError(
            "metric is not positive definite, so the nearest point need not be unique. "
            "Add a small multiple of the identity."
        ) from None
    return matrix


def as_choice(value: Any, name: str, choices: Collection[str]) -> str:
    """Check that an option is one of ``choices``."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def listing(labels: Iterable[Any], most: int = 5) -> str:
    """The first few labels, for a message."""
    names = [str(label).removesuffix(" 00:00:00") for label in labels]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _floats(data: Any, name: str) -> Array:
    if isinstance(data, pd.DataFrame):
        kinds = [dtype.kind for dtype in data.dtypes.to_numpy()]
        if not set(kinds) <= set("fiub"):
            data = data.infer_objects()
            other = [label for label, dtype in data.dtypes.items() if dtype.kind not in "fiub"]
            if other:
                raise InputError(
                    f"{name} has columns that are not numbers: {listing(other)}. "
                    "Move dates to the index and drop text columns."
                )
    try:
        raw = np.asarray(data)
        if raw.dtype.kind in "cmM":
            raise TypeError(f"{raw.dtype} is not supported")
        if raw.dtype.kind == "O":
            raw = np.where(pd.isna(raw), np.nan, raw)
        return np.array(raw, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from error


def _from_polars(data: Any) -> tuple[pd.DataFrame, bool]:
    series = data.get_columns() if hasattr(data, "get_columns") else [data]
    frame = pd.DataFrame({column.name: column.to_numpy() for column in series})
    dates = [column.name for column in series if column.dtype.is_temporal()]
    return (frame.set_index(dates[0]), True) if len(dates) == 1 else (frame, False)


def _positions(have: pd.Index, want: pd.Index, kind: str, name: str, other: str) -> Array:
    """Where each wanted label stands, provided that all are there and none is repeated."""
    for labels, owner in ((have, name), (want, other)):
        if labels.has_duplicates:
            raise InputError(
                f"{owner} repeats the {kind} {listing(labels[labels.duplicated()].unique())}, so "
                f"it cannot be aligned by label. Keep each of those {kind} once."
            )
    order = have.get_indexer(want)
    if (order < 0).any():
        raise InputError(
            f"{name} lacks {(order < 0).sum()} {kind} of {other}: {listing(want[order < 0])}. "
            f"Select the {kind} that both have."
        )
    return order
