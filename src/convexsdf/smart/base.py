"""What all SDF estimators share: fitted attributes, prediction, scores and the summary."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array
from ..convex.function import Function
from ..duality.problem import FenchelProblem
from ..duality.results import Certificate
from ..errors import InputError
from ..inference.link import apply_link
from ..solvers.threads import blas_threads
from ..summary import Summary
from . import metrics
from .portfolio import Link, Portfolio
from .sample import Sample


class AbstractSDF(BaseEstimator):
    """An SDF of the form ``link(-constant_ - F @ factor_weights_ - R @ weights_)``."""

    _title: str

    def fit(self, returns: Any, y: None = None, *, factors: Any = None) -> Self:
        """Fit to T x N excess returns and T x K excess returns of ``factors``.

        Raises
        ------
        ArbitrageError
            If no SDF exists. It carries ``tau_min`` and the portfolio that proves it.
        SolverError
            If no route can certify an answer.
        """
        if y is not None:
            raise InputError(
                f"{type(self).__name__} has no target. Pass the factors by name: factors=..."
            )
        sample = Sample.to_fit(returns, factors)
        with blas_threads(sample.returns.values.size):
            self._fit(sample)
        return self

    def predict(self, returns: Any, *, factors: Any = None) -> Any:
        """The SDF on new dates, from the fitted weights. Its mean there need not be one."""
        sample = Sample.of(returns, factors).like(self._fitted)
        slopes, known = self._portfolio.slopes(sample), self._portfolio.slopes(self._sample)
        return sample.by_date(apply_link(self._measure, slopes, known, self._sdf), "sdf")

    def evaluate(self, returns: Any, *, factors: Any = None) -> metrics.SDFScores:
        """`evaluate_sdf` for the fitted weights on any dates, such as a shifted window."""
        sample = Sample.of(returns, factors).like(self._fitted)
        return metrics.SDFScores.of(self._link()(self._portfolio.slopes(sample)), sample)

    @property
    def mean_returns_(self) -> Any:
        return self._fitted.by_asset(self._sample.returns.values.mean(axis=0), "mean_return")

    @property
    def betas_(self) -> Any:
        sample = self._fitted
        betas = metrics.SDFScores.of(self._sdf, sample).table["beta"]
        return self._sample.by_asset(betas.to_numpy(), "beta")

    @property
    def gls_r2_(self) -> float:
        returns = self._fitted.returns.values
        return float(metrics.gls_r2(self._sdf, returns))

    @property
    def ols_r2_(self) -> float:
        returns = self._fitted.returns.values
        return float(metrics.score_table(self._sdf, returns)["ols_r2"])

    @property
    def time_series_r2_(self) -> float:
        returns = self._fitted.returns.values
        return float(metrics.time_series_r2(self._sdf, returns))

    def summary(self) -> Summary:
        """The data, the model, the fit, the certificate and the largest positions."""
        sample, sdf = self._fitted, self._sdf
        scores = metrics.score_table(sdf, sample.returns.values)
        fit = {
            "Dispersion": self.dispersion_,
            "Volatility per period": self.volatility_,
            "Range of the SDF": f"{sdf.min():.4g} to {sdf.max():.4g}",
            **{metrics.LABELS[k]: float(scores[k]) for k in ("gls_r2", "ols_r2", "time_series_r2")},
        }
        columns = np.hstack([sample.factors.values, sample.returns.values])
        errors = sdf @ columns / len(sdf)
        positions = pd.DataFrame(
            {
                "weight": np.concatenate(self._portfolio[1:]),
                "mean return": columns.mean(axis=0),
                "pricing error": np.where(np.abs(errors) > 1e-10 * columns.std(axis=0), errors, 0),
            },
            sample.factor_names.append(sample.asset_names),
        )
        largest = positions.iloc[np.argsort(-positions["weight"].abs().to_numpy())[:10]]
        notes = []
        if zeros := np.count_nonzero(sdf == 0):
            notes.append(
                f"The SDF is zero on {zeros} of the dates; KL dispersion keeps it positive."
            )
        if negatives := np.count_nonzero(sdf < 0):
            notes.append(f"The SDF is negative on {negatives} of the dates.")
        sections = {"Data": self._data(), "Model": self._facts(), "Fit": fit}
        return Summary(
            self._title,
            sections | {"Certificate": self.certificate_.facts()},
            {"Largest positions": largest},
            notes,
        )

    def _fit(self, sample: Sample) -> None:
        """Solve, and pass the answer to `_keep`."""
        raise NotImplementedError

    def _facts(self) -> dict[str, Any]:
        """The model, labelled for a summary."""
        raise NotImplementedError

    def _data(self) -> dict[str, Any]:
        return self._sample.facts()

    def _keep(
        self,
        sample: Sample,
        sdf: Array,
        portfolio: Portfolio,
        measure: Function,
        problem: FenchelProblem,
        certificate: Certificate,
    ) -> None:
        self._sample, self._sdf, self._portfolio = sample, sdf.copy(), portfolio
        self._measure, self.problem_, self.certificate_ = measure, problem, certificate
        self.sdf_, self.volatility_ = sample.by_date(sdf, "sdf"), float(sdf.std())
        self.dispersion_ = self.volatility_**2 / 2
        self.constant_ = float(portfolio.constant)
        self.weights_ = sample.by_asset(portfolio.weights, "weight")
        self.factor_weights_ = sample.by_factor(portfolio.factor_weights, "weight")
        errors = sdf @ sample.returns.values / len(sdf)
        self.pricing_errors_ = sample.by_asset(errors, "pricing_error")
        self.n_features_in_ = len(errors)

    def _link(self) -> Link:
        return Link(self._measure, self._portfolio.slopes(self._sample), self._sdf)

    @property
    def _fitted(self) -> Sample:
        check_is_fitted(self)
        return self._sample
