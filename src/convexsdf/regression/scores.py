"""The least-squares residuals of a fit, and the covariances that rest on them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..inference.hac import long_run_covariance
from ..inputs import Table
from .design import centred
from .model import Model
from .sample import Sample


class Scores:
    """The rows of the fit's sample, centred and scaled so that ``X'X = Q``.

    Attributes
    ----------
    X, residuals : ndarray
    unit : ndarray
        The intercept's column, of length one; zero if there is no intercept.
    level : float
        The weighted mean of y is ``unit'y`` times this.
    freedom : int
        The degrees of freedom of the residuals.
    """

    def __init__(self, model: Model, sample: Sample) -> None:
        self.freedom = model.degrees_of_freedom(
            "Inference", "No method offered here is valid in that case; use fewer columns."
        )
        design, geometry = model.design, model.geometry
        table = Table("X", sample.X, None, sample.columns)
        sample = replace(
            sample, X=table.with_columns(model.settings.columns, len(design.scales)).values
        )
        if sample.count < len(sample.y):
            sample = sample.take(np.flatnonzero(sample.weights))  # type: ignore[arg-type]
        self.X, y, self.unit, _ = centred(sample, design.intercept)
        self.X /= design.scales
        miss = np.abs(y @ self.X - design.target @ design.matrix)
        size = np.sqrt(design.variances) * np.linalg.norm(design.target)
        if sample.count != design.count or (miss > 1e-6 * size).any():
            raise InputError(
                "These are not the data of the fit. Pass inference() the same X, y and weights."
            )
        ones = np.ones(len(y)) if sample.whitener is None else sample.whitener.sum(axis=1)
        self.level = float(np.sqrt(len(y)) / np.linalg.norm(ones))
        self.residuals = y - self.X @ geometry.least_squares
        self._model = model

    def covariance(self, kind: str, lags: Any = None) -> Array:
        """The covariance of y's coordinates in an orthonormal basis: of X's range, then of 1."""
        geometry, count = self._model.geometry, len(self.residuals)
        if kind == "homoskedastic":
            return np.eye(geometry.rank + 1) * geometry.residual / self.freedom
        basis = np.column_stack([self.X @ geometry.inverse, self.unit])
        spare = 1 - np.vecdot(basis, basis)
        if spare.min() < 1e-8:
            raise InputError(
                f"Row {spare.argmin()} has leverage one: it alone decides a coefficient, as under "
                "a dummy for one row, so its error variance cannot be estimated. Drop that row "
                "and column, or assume covariance='homoskedastic'."
            )
        basis *= (self.residuals / spare)[:, None]
        if kind == "hc3":
            return basis.T @ basis
        return count * long_run_covariance(basis, lags=lags)
