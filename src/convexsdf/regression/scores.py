"""The least-squares residuals of a fit, and the covariances that rest on them."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..errors import InputError
from ..inference.hac import long_run_covariance
from .design import Design, centred
from .model import Model
from .moments import Data
from .sample import Sample
from .sizes import require_rows


class Scores:
    """The rows of the fit's sample, centred and scaled so that ``X'X = Q``.

    Moments have no rows, and give only ``level``, ``freedom`` and the homoskedastic covariance.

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

    def __init__(self, model: Model, data: Data) -> None:
        self.freedom = model.degrees_of_freedom(
            "Inference", "No method offered here is valid in that case; use fewer columns."
        )
        design, geometry = model.design, model.geometry
        self._model, self.level = model, 1.0
        sample = data.with_columns(model.settings.columns, len(design.scales))
        if not isinstance(sample, Sample):
            given = sample.design(design.intercept)
            products = given.target @ given.matrix / design.scales
            _require_same(design, products, given.means, given.count)
            return
        if sample.count < len(sample.y):
            sample = sample.take(np.flatnonzero(sample.weights))  # type: ignore[arg-type]
        if sp.issparse(sample.X):
            require_rows(len(sample.y), sample.size, "rows of a sparse X, made dense,")
        self.X, y, self.unit, means = centred(sample, design.intercept)
        self.X /= design.scales
        _require_same(design, y @ self.X, means, sample.count)
        ones = np.ones(len(y)) if sample.whitener is None else sample.whitener.sum(axis=1)
        self.level = float(np.sqrt(len(y)) / np.linalg.norm(ones))
        self.residuals = y - self.X @ geometry.least_squares

    def covariance(self, kind: str, lags: Any = None) -> Array:
        """The covariance of y's coordinates in an orthonormal basis: of X's range, then of 1."""
        geometry, count = self._model.geometry, self._model.design.count
        if kind == "homoskedastic":
            return np.eye(geometry.rank + 1) * geometry.residual / self.freedom
        basis = self.X @ np.column_stack([geometry.inverse, np.zeros(len(geometry.inverse))])
        basis[:, -1] = self.unit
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


def _require_same(design: Design, products: Array, means: Array, count: int) -> None:
    """Refuse data whose number of rows, means or ``X'y`` are not those of the fit."""
    miss = np.abs(products - design.target @ design.matrix)
    spreads, length = np.sqrt(design.variances), np.linalg.norm(design.target)
    room = 1e-6 * (np.append(spreads * design.scales, length) + np.abs(design.means))
    moved = (np.abs(means - design.means) > room).any()
    if count != design.count or moved or (miss > 1e-6 * spreads * length).any():
        raise InputError("These are not the data of the fit. Pass the same X, y and weights.")
