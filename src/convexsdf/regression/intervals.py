"""`Inference`: intervals for the coefficients of a regression, and Wald tests on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array, in_order, listing
from ..summary import Summarized, Summary


@dataclass(frozen=True)
class WaldTest:
    """A test of ``R b = values``.

    Attributes
    ----------
    statistic : float
        Chi-square with ``df`` degrees of freedom in large samples.
    df : int
    pvalue : float
        From ``statistic / df`` against F with the residuals' degrees of freedom, so that one
        restriction agrees with the table.
    assumes : str
    """

    statistic: float
    df: int
    pvalue: float
    assumes: str


@dataclass(frozen=True, repr=False, eq=False)
class Inference(Summarized):
    """Intervals and tests, with what they assume. Made by `PenalizedLS.inference`.

    Attributes
    ----------
    table : DataFrame
        estimate, std_error, lower, upper and pvalue (for zero), with a row per column of X.
    method : str
    level : float
    df : int
        The degrees of freedom of the least-squares residuals.
    covariance : DataFrame
        Of the estimates.
    intercept : Series or None
        The same five numbers for the intercept of least squares, with that method.
    draws, conjugate_draws : DataFrame or None
        For the bootstrap, replicates of the errors of ``coef_`` and of ``conjugate_coef_``.
    facts : mapping
        How the table was computed.
    notes : sequence of str
        What it assumes; the first is the main assumption.
    """

    table: pd.DataFrame
    method: str
    level: float
    df: int
    covariance: pd.DataFrame
    facts: Mapping[str, Any]
    notes: Sequence[str]
    intercept: pd.Series | None = None
    draws: pd.DataFrame | None = None
    conjugate_draws: pd.DataFrame | None = None

    def wald(self, restrictions: Any, values: Any = 0.0) -> WaldTest:
        """Test ``R b = values``, on selected and unselected coefficients alike.

        Parameters
        ----------
        restrictions : names, DataFrame or array of shape (q, p)
            Column names each restrict one coefficient. A data frame may leave columns out.
        values : float, Series or array of shape (q,)
            A Series is aligned with the names, or with the rows of a data frame.
        """
        if self.draws is not None:
            raise InputError(
                "A penalized estimate is not normal, so the bootstrap gives no Wald test. Use "
                "method='least_squares' or 'oracle'."
            )
        matrix, labels = self._matrix(restrictions)
        wanted = as_array(in_order(values, "values", labels), "values")
        if wanted.shape not in ((), (len(matrix),)):
            raise InputError(f"values must be one number, or {len(matrix)}: one per restriction.")
        misses = matrix @ self.table["estimate"].to_numpy() - wanted
        covariance = matrix @ self.covariance.to_numpy() @ matrix.T
        units = np.abs(matrix) @ self.table["std_error"].to_numpy()
        units[units == 0] = 1.0
        spread, axes = np.linalg.eigh(covariance / np.outer(units, units))
        if spread[0] <= 1e-13:
            raise InputError(
                "Some combination of these restrictions has no sampling variance: they repeat "
                "each other, or concern what a singular design cannot identify. Drop one of them."
            )
        statistic, count = float(np.sum(((misses / units) @ axes) ** 2 / spread)), len(matrix)
        pvalue = float(fdtrc(count, self.df, statistic / count))
        return WaldTest(statistic, count, pvalue, self.notes[0])

    def summary(self) -> Summary:
        """The method, the table and the assumptions."""
        tables = {f"Estimates with {100 * self.level:g}% intervals": self.table}
        return Summary(
            "Inference on the coefficients", {"Inference": self.facts}, tables, self.notes
        )

    def _matrix(self, restrictions: Any) -> tuple[Array, pd.Index | None]:
        """R, and the labels of its rows if it has any."""
        names, labels = self.table.index, None
        if isinstance(restrictions, pd.Series):
            restrictions = restrictions.to_frame().T
        elif isinstance(restrictions, Mapping):
            restrictions = pd.DataFrame([restrictions])
        elif (given := np.atleast_1d(np.asarray(restrictions, dtype=object))).ndim == 1 and any(
            isinstance(item, str) for item in given
        ):
            restrictions = pd.DataFrame(np.eye(len(given)), given, given)
        if isinstance(restrictions, pd.DataFrame):
            unknown = [name for name in restrictions.columns if name not in names]
            if unknown or restrictions.columns.has_duplicates:
                raise InputError(f"Name each column at most once, from {listing(names)}.")
            restrictions = restrictions.reindex(columns=names, fill_value=0.0)
            labels = restrictions.index if len(restrictions) > 1 else None
        matrix = np.atleast_2d(as_array(restrictions, "restrictions"))
        if matrix.ndim != 2 or not len(matrix) or matrix.shape[1] != len(names):
            raise InputError(
                f"restrictions must be column names, or a matrix with {len(names)} columns."
            )
        return matrix, labels
