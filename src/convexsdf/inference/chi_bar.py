"""Tests of a cone of restrictions, whose statistics follow a chi-bar-square law."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc

from ..arrays import Array
from ..convex.set import Set
from ..duality.certify import GAP
from ..duality.results import Certificate
from ..inputs import as_choice, as_number
from ..solvers.active_set import worth_compiling
from ..solvers.threads import blas_threads
from ..summary import Summarized, Summary
from .cones import Cone
from .null_draws import FEW_ROWS, binding_counts, fitted_weights, squared_parts
from .projection import ConeProjection, Estimate, project
from .resampling import as_draw_count, simulate

_HYPOTHESES = {
    "cone": ("the true value lies in the cone", "it lies outside"),
    "zero": ("the true value is zero", "it lies in the cone, and is not zero"),
}


@dataclass(frozen=True, repr=False)
class ConeTest(Summarized):
    """A chi-bar-square test. Made by `cone_test`.

    Attributes
    ----------
    statistic, pvalue : float
    simulation_error : float
        The standard error of the p-value, which comes from simulating the weights.
    weights : ndarray
        ``weights[k]`` multiplies the chi-square with k degrees of freedom.
    critical_value : float
        The test rejects at ``level`` if the statistic is above it.
    level : float
    null : {"cone", "zero"}
    n_draws : int
    projection : ConeProjection
    """

    statistic: float
    pvalue: float
    simulation_error: float
    weights: Array
    critical_value: float
    level: float
    null: str
    n_draws: int
    projection: ConeProjection

    @property
    def certificate(self) -> Certificate:
        """The certificate of the projection behind the statistic."""
        return self.projection.certificate

    def tail(self, values: Any) -> Any:
        """The probability, under the null, of a statistic at least as large as each value."""
        return _tails(values, len(self.weights)) @ self.weights

    def summary(self) -> Summary:
        """The hypotheses, the verdict and the projection."""
        null, alternative = _HYPOTHESES[self.null]
        test = {
            "Null": null,
            "Alternative": alternative,
            "Statistic": self.statistic,
            "p-value": self.pvalue,
            "Its simulation error": f"{self.simulation_error:.1g} ({self.n_draws:,} draws)",
            f"Critical value at {100 * self.level:g}%": self.critical_value,
        }
        projection = self.projection.summary()
        notes = ["The estimate is taken to be normal, with the covariance given."]
        if self.null == "cone":
            notes += ["The p-value is for the tip of the cone. Elsewhere in it, it is too large."]
        sections = {"Test": test, **projection.sections}
        return Summary("Cone test", sections, projection.tables, [*notes, *projection.notes])


def cone_test(
    estimate: Any,
    covariance: Any,
    cone: Set | None = None,
    *,
    null: str = "cone",
    level: float = 0.05,
    n_draws: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = False,
    solver: str = "auto",
    tol: float = GAP,
) -> ConeTest:
    """Test inequality restrictions on a normal estimate.

    The p-value is ``sum over k of weights[k] * P(chi-square with k degrees >= statistic)``.

    Parameters
    ----------
    estimate, covariance, cone, solver, tol
        As in `project_cone`.
    null : {"cone", "zero"}
        ``"cone"`` tests that the true value is in the cone; the statistic is the squared distance
        from it. ``"zero"`` tests that it is zero, against the cone; the statistic is the squared
        length of the projection.
    level : float
        The level of the critical value.
    n_draws : int, optional
        Draws for the weights: 10,000 for a polyhedral cone, and 1,000 for any other.

    Examples
    --------
    >>> test = cone_test([-1.645], [[1.0]])
    >>> round(test.pvalue, 3), round(test.critical_value, 3), test.weights
    (0.05, 2.706, array([0.5, 0.5]))
    """
    null = as_choice(null, "null", _HYPOTHESES)
    level = as_number(level, "level", low=0, high=1, strict=True)
    checked = Estimate.of(estimate, covariance)
    restrictions = Cone.of(cone, len(checked.values), checked.labels)
    draws = (10_000 if restrictions.polyhedral else 1_000) if n_draws is None else n_draws
    draws = as_draw_count(draws)
    projection = project(checked, restrictions, solver, tol)
    options = {"random_state": random_state, "n_jobs": n_jobs, "progress": progress}
    weights = _weights(checked.root, restrictions, draws, options)
    statistic = projection.squared_distance
    if null == "zero":
        statistic, weights = _squared_length(checked, statistic), weights[::-1]
    tails = _tails(statistic, len(weights))
    pvalue = min(float(tails @ weights), 1.0) if statistic else 1.0
    # A draw of a polyhedral cone tells its degrees of freedom; any other only its distance.
    variance = weights @ (tails - pvalue) ** 2 if restrictions.polyhedral else pvalue * (1 - pvalue)
    error, critical = float(np.sqrt(variance / draws)), _quantile(weights, level)
    return ConeTest(statistic, pvalue, error, weights, critical, level, null, draws, projection)


def _weights(root: Array, cone: Cone, draws: int, options: dict[str, Any]) -> Array:
    """The weights of the squared distance from the cone, when the true value is zero."""
    rank, design = root.shape[1], cone.rows @ root
    if not root.any():
        return np.ones(1)
    many = worth_compiling(draws, len(design))

    def draw(rng: np.random.Generator, size: int) -> Array:
        noise = rng.standard_normal((size, rank))
        with blas_threads(design.size):
            if cone.polyhedral:
                return binding_counts(design, cone.equalities, noise, compile=many)
            return squared_parts(root, cone, noise)

    chunk = 100 if not cone.polyhedral else 10_000 if len(design) <= FEW_ROWS else 500
    found = np.concatenate(simulate(draw, draws, chunk=chunk, title="Null draws", **options))
    if cone.polyhedral:
        weights = np.bincount(np.minimum(found, rank), minlength=rank + 1) / draws
    else:
        weights = fitted_weights(found, rank)
    # Unless the cone is a subspace, the even and the odd weights each add up to one half.
    halves = np.array([weights[::2].sum(), weights[1::2].sum()])
    return weights if halves.min() < 0.1 else weights / (2 * halves[np.arange(rank + 1) % 2])


def _squared_length(estimate: Estimate, distance: float) -> float:
    """Of the projection, by Pythagoras; infinite if the covariance rules out such an estimate."""
    if estimate.noise is None:
        return np.inf
    whole = float(estimate.noise @ estimate.noise)
    return whole - distance if whole - distance > 1e-9 * whole else 0.0


def _tails(values: Any, count: int) -> Array:
    """``P(chi-square >= value)`` for 0 to ``count - 1`` degrees of freedom, on a new last axis."""
    values = np.maximum(values, 0.0)[..., None]
    degrees = np.arange(count)
    return np.where(degrees > 0, chdtrc(np.maximum(degrees, 1), values), values == 0)


def _quantile(weights: Array, level: float) -> float:
    if weights[1:].sum() <= level:
        return 0.0
    highest = 2000.0 + 5 * len(weights)
    return float(brentq(lambda c: _tails(c, len(weights)) @ weights - level, 1e-300, highest))
