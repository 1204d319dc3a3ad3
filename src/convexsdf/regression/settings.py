"""An estimator's options, checked against the columns of its data."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.labels import aligned_term, per_column
from ..catalog.penalties import Lasso
from ..convex.declared import AbstractDeclared
from ..convex.function import Function
from ..errors import InputError
from ..inputs import as_choice, as_number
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

    def penalty_at(self, pilot: Array) -> Function:
        """The function that the rule makes of a pilot for all the columns."""
        columns = None if self.columns is None else self.columns[self.penalized]
        return aligned_term(self.penalty.at(pilot[self.penalized]), columns)

    def labelled(self, values: Array, name: str) -> Any:
        """A value per column, as a Series if the columns have names."""
        return values if self.columns is None else pd.Series(values, self.columns, name=name)


def _penalty(penalty: Any, columns: pd.Index | None) -> Any:
    """A private copy, with any labelled weights, bounds or groups in the order of the columns."""
    if penalty is None:
        return Lasso()
    if not isinstance(penalty, AbstractDeclared):
        raise InputError(
            f"penalty must be a Function, a Set or an adaptive rule, not {penalty!r}. Take one "
            "from cs.penalties, such as cs.penalties.Lasso(), or wrap a lambda in cs.Function."
        )
    return aligned_term(copy.copy(penalty), columns)


def _penalized(unpenalized: Any, columns: pd.Index | None, size: int) -> Array:
    penalized = np.ones(size, dtype=bool)
    if unpenalized is None:
        return penalized
    given: list[Any] = [unpenalized] if np.isscalar(unpenalized) else list(unpenalized)
    if given and all(isinstance(item, bool | np.bool_) for item in given):
        penalized, given = per_column(unpenalized, "unpenalized", columns, size) == 0, []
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
