"""An estimator's options, checked against the columns of its data."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.penalties import Lasso
from ..catalog.penalties.adaptive import AbstractRule
from ..convex.composition import Composition
from ..convex.declared import AbstractDeclared
from ..errors import InputError
from ..inputs import as_array, as_choice, as_number, listing
from .geometry import RANK_TOL
from .moments import Data


@dataclass(frozen=True)
class Settings:
    """What a fit, its folds and its replicates share. See `PenalizedLS` for the meanings."""

    penalty: Any
    intercept: bool
    standardize: bool
    scales: Array | None
    penalized: Array
    minimum_norm: bool
    null_weight: float | None
    rank_tol: float
    solver: str
    tol: float
    columns: pd.Index | None

    @classmethod
    def of(cls, estimator: Any, data: Data) -> Settings:
        """Read the options of `PenalizedLS` or `PenalizedLSCV`."""
        size, columns = data.size, data.columns
        penalized = _penalized(estimator.unpenalized, columns, size)
        standardize, scales = estimator.standardize, None
        if not isinstance(standardize, bool | np.bool_):
            standardize, scales = True, per_column(standardize, "standardize", columns, size)
            if scales.min() <= 0:
                raise InputError("standardize must be True, False or a positive scale per column.")
        if not isinstance(estimator.fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept must be a bool, not {estimator.fit_intercept!r}.")
        singular = as_choice(estimator.singular, "singular", ("classical", "minimum_norm"))
        weight = getattr(estimator, "null_weight", None)
        return cls(
            _penalty(estimator.penalty, None if columns is None else columns[penalized]),
            bool(estimator.fit_intercept),
            bool(standardize),
            scales,
            penalized,
            singular == "minimum_norm",
            None if weight is None else as_number(weight, "null_weight", low=0, strict=True),
            as_number(getattr(estimator, "rank_tol", RANK_TOL), "rank_tol", low=1e-15, high=0.5),
            estimator.solver,
            as_number(estimator.tol, "tol", low=0, high=1, strict=True),
            columns,
        )

    @property
    def names(self) -> pd.Index:
        """The user's column names, or ``x0``, ``x1`` and so on."""
        if self.columns is not None:
            return self.columns
        return pd.Index([f"x{j}" for j in range(len(self.penalized))], dtype=object)

    def labelled(self, values: Array, name: str) -> Any:
        """A value per column, as a Series if the columns have names."""
        return values if self.columns is None else pd.Series(values, self.columns, name=name)


def per_column(values: Any, name: str, columns: pd.Index | None, size: int) -> Array:
    """One number for each column: by label if both have labels."""
    if isinstance(values, pd.Series) and columns is not None:
        if len(missing := columns.difference(values.index)):
            raise InputError(f"{name} lacks the columns {listing(missing)}. Give each a value.")
        values = values[columns]
    array = as_array(values, name)
    if array.shape != (size,):
        raise InputError(f"{name} must have one number for each of {size} columns of X.")
    return array


def _penalty(penalty: Any, columns: pd.Index | None) -> Any:
    """A private copy, with any labelled weights, bounds or groups in the order of the columns."""
    if penalty is None:
        return Lasso()
    if not isinstance(penalty, AbstractDeclared):
        raise InputError(
            f"penalty must be a Function, a Set or an adaptive rule, not {penalty!r}. Take one "
            "from cs.penalties, such as cs.penalties.Lasso(), or wrap a lambda in cs.Function."
        )
    return copy.copy(penalty) if columns is None else _aligned(copy.copy(penalty), columns)


def _aligned(part: Any, columns: pd.Index) -> Any:
    """A penalty or an argument of one, with every Series of columns put in their order."""
    if isinstance(part, pd.Series) and columns.isin(part.index).any():
        if len(missing := columns.difference(part.index)):
            raise InputError(
                f"The penalty lacks the columns {listing(missing)}. Give each a value."
            )
        return part[columns]
    if isinstance(part, list) and any(isinstance(item, AbstractDeclared) for item in part):
        return [_aligned(item, columns) for item in part]
    if not isinstance(part, AbstractDeclared) or isinstance(part, AbstractRule | Composition):
        return part
    given = part.get_params(deep=False)
    if "groups" in given:
        given.pop("weights", None)  # those go by group
    aligned = {name: _aligned(value, columns) for name, value in given.items()}
    changes = {name: value for name, value in aligned.items() if value is not given[name]}
    return copy.copy(part).set_params(**changes) if changes else part


def _penalized(unpenalized: Any, columns: pd.Index | None, size: int) -> Array:
    penalized = np.ones(size, dtype=bool)
    if unpenalized is None:
        return penalized
    given: list[Any] = [unpenalized] if np.isscalar(unpenalized) else list(unpenalized)
    if len(given) == size and all(isinstance(item, bool | np.bool_) for item in given):
        given = list(np.flatnonzero(given) if columns is None else columns[given])
    for item in given:
        if columns is not None and item in columns:
            penalized[columns.get_loc(item)] = False
        elif np.issubdtype(type(item), np.integer) and -size <= item < size:
            penalized[item] = False
        else:
            raise InputError(
                f"unpenalized names {item!r}, which is not a column of X. Give column names, "
                f"or positions from 0 to {size - 1}."
            )
    if not penalized.any():
        raise InputError("Every column is unpenalized. For plain least squares, use alpha=0.")
    return penalized
