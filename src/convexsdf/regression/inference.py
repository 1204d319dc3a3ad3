"""The three methods of inference, and where each is refused."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ..arrays import Array
from ..errors import InputError
from ..inference.hac import choose_lags
from ..inputs import as_choice, as_number, listing
from .bootstrap import Scheme, replicate
from .intervals import Inference
from .model import Model
from .moments import Data
from .sample import Sample
from .scores import Scores

_OPTIONS = {
    "least_squares": {"lags"},
    "oracle": {"lags", "centre"},
    "bootstrap": {"scheme", "n_draws", "random_state", "n_jobs", "progress"},
}
_ERRORS = {
    "homoskedastic": "Errors are assumed independent, with equal variances.",
    "hc3": "Errors are assumed independent; their variances may differ.",
    "hac": "Errors may be serially correlated; the rows are assumed to be in time order.",
}
_COLUMNS = ["estimate", "std_error", "lower", "upper", "pvalue"]
_FRAGILE = (
    "This method assumes that every coefficient is either zero or many standard errors from zero. "
    "Otherwise a 95% interval can cover as little as {}, and more data does not help. "
    "method='least_squares' needs no such assumption."
)


def infer(
    model: Model,
    alpha: float,
    x: Array,
    data: Data,
    method: str,
    covariance: str,
    level: float,
    options: Mapping[str, Any],
) -> Inference:
    """Carry out `PenalizedLS.inference` for the estimate x of the scaled columns."""
    allowed = _OPTIONS[as_choice(method, "method", _OPTIONS)]
    if as_choice(covariance, "covariance", _ERRORS) != "hac":
        allowed = allowed - {"lags"}
    if unknown := set(options) - allowed:
        raise InputError(
            f"{listing(sorted(unknown))} has no meaning with method={method!r} and "
            f"covariance={covariance!r}. Leave it out, or change those."
        )
    level = as_number(level, "level", low=0, high=1 - 1e-12, strict=True)
    if not isinstance(data, Sample) and (method == "bootstrap" or covariance != "homoskedastic"):
        raise InputError(
            "Robust covariances and the bootstrap need the rows in memory. From moments or a Dask "
            "array, inference must assume covariance='homoskedastic'."
        )
    if isinstance(data, Sample) and covariance == "hac":
        data.require_time_order("covariance='hac'", backwards=True)
    scores, options = Scores(model, data), dict(options)
    _require_valid(model, method, covariance)
    lags = options.pop("lags", None)
    facts: dict[str, Any] = {
        "Covariance": covariance,
        "Residual degrees of freedom": scores.freedom,
    }
    if covariance == "hac":
        facts["Lags"] = lags = choose_lags(model.design.count, lags)
    notes = [_ERRORS[covariance]]
    if model.geometry.singular:
        names = listing(model.settings.names[~model.geometry.identified])
        notes.append(f"The rows of {names} concern the minimum-norm coefficients: X is singular.")
    common = _Common(model, scores, scores.covariance(covariance, lags), level, facts, notes)
    if method == "bootstrap":
        return common.bootstrap(alpha, x, **options)
    return common.oracle(x, **options) if method == "oracle" else common.least_squares()


@dataclass(frozen=True)
class _Common:
    """What the methods share. ``noise`` is `Scores.covariance`."""

    model: Model
    scores: Scores
    noise: Array
    level: float
    facts: dict[str, Any]
    notes: list[str]

    def least_squares(self) -> Inference:
        design, geometry, intercept = self.model.design, self.model.geometry, None
        if design.intercept:
            loading = np.append(
                -design.means[:-1] / design.scales @ geometry.inverse, self.scores.level
            )
            estimate = design.in_units(geometry.least_squares)[1]
            row = self._student(np.array([estimate]), np.array([loading @ self.noise @ loading]))
            intercept = pd.Series(row[0], _COLUMNS, name="intercept")
        note = (
            "These intervals are centred at least squares, not at the penalized estimate, and so "
            "hold their level for coefficients of any size."
        )
        facts = {"Method": "least squares"}
        return self._normal(
            "least_squares", geometry.least_squares, geometry.inverse, facts, note, intercept
        )

    def oracle(self, x: Array, centre: str = "refit") -> Inference:
        geometry, selected = self.model.geometry, (x != 0) | ~self.model.settings.penalized
        rows = np.vstack([geometry.rows, self.model.kernel_rows])[:, selected]
        basis, triangle = np.linalg.qr(rows)
        loadings = geometry.inverse.copy()
        loadings[selected] = np.linalg.solve(triangle, basis[: geometry.rank].T)
        estimate = loadings @ geometry.target
        if as_choice(centre, "centre", ("refit", "penalized")) == "penalized":
            estimate[selected] = x[selected]
        facts = {"Method": f"Oracle, centre {centre}", "Selected columns": int(selected.sum())}
        return self._normal("oracle", estimate, loadings, facts, _FRAGILE.format("63%"), None)

    def bootstrap(self, alpha: float, x: Array, scheme: Any = None, **running: Any) -> Inference:
        model, names, scales = self.model, self.model.settings.names, self.model.design.scales
        errors = np.sqrt(self._covariance(model.geometry.inverse).diagonal())
        chosen = Scheme.choose(scheme, model, x, errors)
        found = replicate(model, alpha, self.scores, chosen, **running)
        draws, estimate, tail = found.estimate / scales, x / scales, (1 - self.level) / 2
        upper, lower = estimate - np.quantile(draws, [tail, 1 - tail], axis=0)
        beyond = np.minimum((draws >= estimate).sum(axis=0), (draws <= estimate).sum(axis=0))
        pvalues = np.minimum(2 * (1 + beyond) / (1 + len(draws)), 1.0)
        numbers = np.column_stack([estimate, draws.std(axis=0, ddof=1), lower, upper, pvalues])
        facts = {
            "Method": f"{chosen.name} bootstrap",
            "Replicates": len(draws),
            "Largest certified gap": f"{found.gaps.max():.1e}",
        }
        notes = [_FRAGILE.format("7%"), *self.notes]
        if alpha and not (model.adaptive or model.penalty.traits().indicator):
            notes.append("alpha is assumed to shrink like one over the root of the sample size.")
        if (doubtful := (x != 0) & (chosen.centre == 0)).any():
            notes.append(
                f"Trust the intervals of {listing(names[doubtful])} least: the fit keeps them, but "
                "they are close enough to zero to be resampled as zero."
            )
        if found.lost_rank:
            notes.append("Some resamples lost rank, so all were redrawn with exponential weights.")
        return Inference(
            pd.DataFrame(numbers, names, _COLUMNS),
            "bootstrap",
            self.level,
            self.scores.freedom,
            pd.DataFrame(np.atleast_2d(np.cov(draws.T)), names, names),
            facts,
            notes,
            draws=pd.DataFrame(draws, columns=names),
            conjugate_draws=pd.DataFrame(found.conjugate / scales, columns=names),
        )

    def _covariance(self, loadings: Array) -> Array:
        return loadings @ self.noise[:-1, :-1] @ loadings.T

    def _normal(
        self, method: str, estimate: Array, loadings: Array, facts: Any, note: str, intercept: Any
    ) -> Inference:
        """The table for an estimate whose error is ``loadings`` times the noise."""
        names, scales = self.model.settings.names, self.model.design.scales
        covariance = self._covariance(loadings / scales[:, None])
        return Inference(
            pd.DataFrame(self._student(estimate / scales, covariance.diagonal()), names, _COLUMNS),
            method,
            self.level,
            self.scores.freedom,
            pd.DataFrame(covariance, names, names),
            facts | self.facts,
            [note, *self.notes],
            intercept,
        )

    def _student(self, estimate: Array, variances: Array) -> Array:
        errors, freedom = np.sqrt(np.maximum(variances, 0.0)), self.scores.freedom
        width = stdtrit(freedom, (1 + self.level) / 2) * errors
        with np.errstate(divide="ignore", invalid="ignore"):
            pvalues = 2 * stdtr(freedom, -np.abs(estimate) / errors)
        return np.column_stack([estimate, errors, estimate - width, estimate + width, pvalues])


def _require_valid(model: Model, method: str, covariance: str) -> None:
    settings, singular = model.settings, model.geometry.singular
    dependent = ~model.geometry.identified & (model.design.variances > 0)
    if dependent.any() and settings.standardize and settings.scales is None:
        raise InputError(
            "X is singular, so the minimum-norm coefficients depend on the columns' scales, and "
            "estimated scales make them random. Fit with standardize=False, or with fixed scales."
        )
    if method != "least_squares" and singular and not settings.minimum_norm:
        raise InputError(
            f"X is singular, so method={method!r} needs a unique estimate. Fit with "
            "singular='minimum_norm', or use method='least_squares'."
        )
    if method == "oracle" and not model.adaptive:
        raise InputError(
            "Oracle intervals need a penalty that selects consistently, which a fixed one does "
            "not. Fit with AdaptiveLasso(), or use method='least_squares'."
        )
    if method == "bootstrap" and covariance != "hc3":
        raise InputError(
            "The bootstrap resamples rows as independent, whatever their variances. Leave "
            "covariance out, or use method='least_squares'."
        )
