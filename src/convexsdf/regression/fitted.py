"""What `PenalizedLS` and `PenalizedLSCV` offer once alpha is chosen."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from ..convex.set import Set
from ..errors import InputError
from ..solvers.threads import blas_threads
from ..summary import Summary
from .analysis import Analysis
from .describe import data_facts, design_notes, model_facts
from .inference import Inference, infer
from .model import Model
from .moments import as_data
from .path import RegressionPath, alpha_grid
from .proximal import conjugate_set
from .sample import Sample, as_regressors, is_lazy
from .settings import Settings
from .solving import Fits

_SHOWN = 25


class AbstractPenalizedLS(RegressorMixin, BaseEstimator):
    """Prediction, paths, the proximal view, inference and the summary."""

    def predict(self, X: Any) -> Any:
        """``intercept_ + X @ coef_``. Named columns may come in any order."""
        settings = self._fitted.settings
        if is_lazy(X) and not hasattr(X, "columns"):
            return X.map_blocks(self.predict, drop_axis=1, meta=np.empty(0))
        table = as_regressors(X)
        if table.columns is None or settings.columns is None:
            if table.values.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {table.values.shape[1]} features, but {type(self).__name__} is "
                    f"expecting {self.n_features_in_} features as input. Pass the fit's columns."
                )
        else:
            table = table.with_columns(settings.columns, self.n_features_in_)
        values = table.values @ np.asarray(self.coef_) + self.intercept_
        return values if table.index is None else pd.Series(values, table.index, name="prediction")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R2 of the predictions. Labelled rows may come in any order."""
        predicted = self.predict(X)
        if not is_lazy(X):
            sample = Sample.of(X, y, sample_weight)
            y, sample_weight = sample.y, sample.weights
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    def path(
        self,
        X: Any,
        y: Any = None,
        *,
        alphas: Any = 100,
        sample_weight: Any = None,
        weighting: Any = None,
    ) -> RegressionPath:
        """Fit at many alphas, ignoring this estimator's own and leaving it unchanged.

        ``alphas`` is a list, or a count. A count runs from the alpha that zeroes every coefficient
        down to 1e-3 of it (1e-2 with more columns than rows; the square for an adaptive rule).
        """
        data = as_data(X, y, sample_weight, weighting)
        with blas_threads(data.entries):
            model = Model(Settings.of(self, data), data)
            return RegressionPath(model, alpha_grid(model, alphas))

    def inference(
        self,
        X: Any,
        y: Any = None,
        *,
        method: str = "least_squares",
        covariance: str = "hc3",
        level: float = 0.95,
        sample_weight: Any = None,
        weighting: Any = None,
        **options: Any,
    ) -> Inference:
        """Intervals and tests for the coefficients, from the data and weights of the fit.

        Parameters
        ----------
        method : {"least_squares", "oracle", "bootstrap"}
            The default is centred at ``coef_ + conjugate_coef_`` and holds its level for
            coefficients of any size. The others are valid only if each coefficient is zero or
            large, and cover as little as 7% otherwise.
        covariance : {"hc3", "homoskedastic", "hac"}
            For "hac" the rows must be in time order.
        level : float
        lags : int, optional
            For "hac". The default is ``floor(4 (n / 100)^(2/9))``.
        centre : {"refit", "penalized"}, optional
            For "oracle": least squares on the selected columns (the default), or ``coef_``.
        scheme : {"centred", "numerical"}, optional
            For "bootstrap". The default is centred for a separable penalty, else numerical.
        n_draws, random_state, n_jobs, progress : optional
            For "bootstrap", which draws 1,999 replicates by default.

        Raises
        ------
        InputError
            Where the method is not valid, as with no more rows than coefficients.
        """
        model, data = self._fitted, as_data(X, y, sample_weight, weighting)
        with blas_threads(data.entries):
            return infer(model, self.alpha_, self._x, data, method, covariance, level, options)

    def analyze(self, X: Any, y: Any, *, sample_weight: Any = None, **options: Any) -> Analysis:
        """The fit with its path, intervals and residuals, from the data and weights of the fit.

        That is what a report needs. Options go to `inference`. With none, intervals are left out
        where they would not be valid, and a note says why.
        """
        return Analysis.of(self, self._fitted, X, y, sample_weight, options)

    @property
    def rank_(self) -> int:
        return self._fitted.geometry.rank

    @property
    def initial_coef_(self) -> Any:
        model = self._fitted
        return model.settings.labelled(model.initial / model.design.scales, "initial")

    @property
    def conjugate_coef_(self) -> Any:
        model = self._fitted
        return model.settings.labelled((model.initial - self._x) / model.design.scales, "conjugate")

    def conjugate_set(self) -> Set:
        """For a sublinear penalty, the set on which ``initial_coef_`` projects to the conjugate.

        The projection is in the metric of `metric`. For the lasso it is a polyhedron.
        """
        model = self._fitted
        return conjugate_set(model.penalty, self.alpha_, model.metric() * model.design.scales)

    def metric(self) -> Any:
        """The matrix M in which ``coef_`` is the prox of ``initial_coef_``, in X's units."""
        model = self._fitted
        matrix = model.metric() * np.outer(model.design.scales, model.design.scales)
        columns = model.settings.columns
        return matrix if columns is None else pd.DataFrame(matrix, columns, columns)

    def table(self) -> pd.DataFrame:
        """A row per column of X: coef, conjugate (if least squares is defined) and effect.

        The effect is the coefficient times its column's standard deviation, or with no intercept
        its root mean square.
        """
        model = self._fitted
        table = pd.DataFrame({"coef": np.asarray(self.coef_)}, model.settings.names)
        if not model.wide and isinstance(model.design.matrix, np.ndarray):
            table["conjugate"] = np.asarray(self.conjugate_coef_)
        return table.assign(effect=self._x * np.sqrt(model.design.variances))

    def summary(self) -> Summary:
        """The data and its rank, the model, the fit, the certificate and the largest effects."""
        model = self._fitted
        design, nonzero = model.design, np.count_nonzero(self._x)
        mse = float(np.sum((design.matrix @ self._x - design.target) ** 2))
        fit = {
            "Nonzero coefficients": f"{nonzero} of {len(self._x)}",
            "Intercept": self.intercept_ if design.intercept else "none",
            "Root mean squared error": mse**0.5,
            "R2 in sample": 1 - mse / (design.target @ design.target or 1.0),
        }
        table, heading = self.table(), "Coefficients"
        if len(table) > _SHOWN:
            order = np.argsort(-table["effect"].abs().to_numpy(), kind="stable")
            table = table.iloc[order[: min(_SHOWN, max(nonzero, 1))]]
            heading = f"Coefficients of the {len(table)} largest effects"
        sections = {
            "Data": data_facts(model),
            "Model": {**model_facts(model), "alpha": self.alpha_},
            "Fit": fit,
            "Certificate": self.certificate_.facts(),
        }
        notes = design_notes(model, self.alpha_)
        return Summary("Penalized least squares", sections, {heading: table}, notes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _keep(self, model: Model, alpha: float, fits: Fits) -> Self:
        self._model, self._x, self.alpha_ = model, fits.x[0], alpha
        coefs, intercept = model.design.in_units(self._x)
        self.coef_, self.intercept_ = model.settings.labelled(coefs, "coef"), float(intercept)
        self.problem_, self.certificate_ = model.problem(alpha), fits.certificates[0]
        self.n_features_in_, columns = len(coefs), model.settings.columns
        self.__dict__.pop("feature_names_in_", None)
        if columns is not None and all(isinstance(name, str) for name in columns):
            self.feature_names_in_ = columns.to_numpy(dtype=object)
        return self
