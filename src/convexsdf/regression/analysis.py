"""`Analysis`: a fit together with its path, its intervals and its residuals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..solvers.threads import blas_threads
from ..summary import Summarized, Summary
from .intervals import Inference
from .model import Model, is_direct
from .path import RegressionPath, alpha_grid
from .sample import Sample

if TYPE_CHECKING:
    from .fitted import AbstractPenalizedLS


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Summarized):
    """All that a report shows of a regression. Made by `PenalizedLS.analyze`.

    Attributes
    ----------
    fit : PenalizedLS or PenalizedLSCV
    path : RegressionPath or None
        None for a set, which has no alpha, and at alpha zero.
    inference : Inference or None
    residuals : DataFrame
        observed, fitted and residual, for each row that carries weight; and weight, if any.
    notes : sequence of str
        Why a part is missing.
    """

    fit: AbstractPenalizedLS
    path: RegressionPath | None
    inference: Inference | None
    residuals: pd.DataFrame
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        fit: AbstractPenalizedLS,
        model: Model,
        X: Any,
        y: Any,
        sample_weight: Any,
        options: Mapping[str, Any],
    ) -> Analysis:
        """Carry out `PenalizedLS.analyze`."""
        sample, inference, path, notes = Sample.of(X, y, sample_weight), None, None, []
        fitted = fit.predict(X)
        table = pd.DataFrame({"observed": sample.y, "fitted": fitted})
        table["residual"] = table["observed"] - table["fitted"]
        if sample.weights is not None:
            table = table.assign(weight=sample.weights)[sample.weights > 0]
        try:
            inference = fit.inference(X, y, sample_weight=sample_weight, **options)
        except InputError as error:
            if options or not _is_fitted_to(fit, model, table):
                raise
            notes.append(f"No intervals are given. {error}")
        if fit.alpha_ and (model.adaptive or not model.penalty.traits().indicator):
            with blas_threads(sample.entries):
                path = RegressionPath(model, _alphas(fit, model))
        return cls(fit, path, inference, table, notes)

    def summary(self) -> Summary:
        """The fit's summary, then the residuals and the intervals."""
        fit = self.fit.summary()
        sections = {**fit.sections, "Residuals": self._residual_facts()}
        tables, notes = dict(fit.tables), [*fit.notes, *self.notes]
        if self.inference is not None:
            shown, found = next(iter(tables.values())).index, self.inference.summary()
            sections |= found.sections
            tables |= {heading: table.loc[shown] for heading, table in found.tables.items()}
            notes += found.notes
        return Summary(fit.title, sections, tables, notes)

    def weighted_residuals(self) -> pd.Series:
        """The residuals times the roots of the weights, scaled so that those average one."""
        return _weighted(self.residuals)

    def _residual_facts(self) -> dict[str, float]:
        errors = self.weighted_residuals().reset_index(drop=True)
        with np.errstate(all="ignore"):
            return {
                "Skewness": errors.skew(),
                "Excess kurtosis": errors.kurt(),
                "Durbin-Watson, in row order": (errors.diff() ** 2).sum() / (errors**2).sum(),
            }


def _weighted(table: pd.DataFrame) -> pd.Series:
    if "weight" not in table:
        return table["residual"]
    return table["residual"] * np.sqrt(table["weight"] / table["weight"].mean())


def _is_fitted_to(fit: AbstractPenalizedLS, model: Model, table: pd.DataFrame) -> bool:
    """Whether these residuals are as many and as large as the fit's own."""
    design = model.design
    own = design.matrix @ (np.asarray(fit.coef_) * design.scales) - design.target
    miss = abs((_weighted(table) ** 2).mean() - own @ own)
    return len(table) == design.count and miss <= 1e-6 * (design.target @ design.target) + 1e-300


def _alphas(fit: AbstractPenalizedLS, model: Model) -> Any:
    """Those of a cross-validation, or a grid with the fit's own alpha in it."""
    if hasattr(fit, "alphas_"):
        return fit.alphas_
    grid = alpha_grid(model, 100 if is_direct(model.penalty) else 25)
    return np.union1d(grid, fit.alpha_)[::-1]
