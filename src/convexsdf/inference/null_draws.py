"""Many projections of Gaussian noise on one cone, for the weights of a chi-bar-square law."""

from __future__ import annotations

import numpy as np
from scipy.stats import chi2

from ..arrays import Array
from ..convex.evaluator import Evaluator
from ..solvers.active_set import Separable, solve_design, solve_grams, worth_compiling
from .cones import Cone
from .projection import project_cone

# A squared length below this is zero, for noise of unit variance.
_ZERO = 1e-9


def orthant_distances(correlations: Array, estimates: Array) -> Array:
    """The squared distance of each row of ``estimates`` from the non-negative orthant.

    ``correlations`` is one matrix for all the rows, or a stack with one for each.

    Examples
    --------
    >>> orthant_distances(np.eye(2), np.array([[-2.0, 1.0], [1.0, 1.0]]))
    array([4., 0.])
    """
    count, size = estimates.shape
    tables, many = Separable(lower=0.0).stacked(count, size), worth_compiling(count, size)
    y, solved = solve_grams(correlations, -estimates, tables, np.zeros(size), compile=many)
    distances = np.maximum(-np.vecdot(y, estimates), 0.0) + 0.0
    for row in np.flatnonzero(~solved):
        matrix = correlations if correlations.ndim == 2 else correlations[row]
        distances[row] = project_cone(estimates[row], matrix).squared_distance
    return distances


def binding_counts(design: Array, equalities: int, noise: Array, *, compile: bool) -> Array:
    """How many independent rows of ``design @ u <= 0`` bind at the projection of each noise.

    The first ``equalities`` rows are equations. The count is the distance's degrees of freedom.
    """
    size = len(design)
    signs = Separable(lower=np.where(np.arange(size) < equalities, -np.inf, 0.0))
    tables, zero = signs.stacked(len(noise), size), np.zeros(size)
    y, solved = solve_grams(design @ design.T, noise @ design.T, tables, zero, compile=compile)
    for row in np.flatnonzero(~solved):
        y[row] = solve_design(design.T, noise[row], tables[row], zero)[0]
    return np.count_nonzero(y, axis=1)


def squared_parts(root: Array, cone: Cone, noise: Array) -> Array:
    """For any cone, the squared lengths of each noise's parts outside and inside it."""
    inside = Evaluator(cone.members.compose(root).indicator(), root.shape[1])
    projections = np.array([inside.prox(z) for z in noise])
    return np.column_stack([np.vecdot(part, part) for part in (noise - projections, projections)])


def fitted_weights(parts: Array, rank: int) -> Array:
    """The chi-bar-square weights that best explain `squared_parts`, by the EM algorithm.

    Given k, the two parts are independent chi-squares with k and ``rank - k`` degrees of freedom.
    """
    degrees = np.arange(rank + 1)
    logs = _log_density(parts[:, :1], degrees) + _log_density(parts[:, 1:], rank - degrees)
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
    weights = np.full(rank + 1, 1 / (rank + 1))
    for _ in range(300):
        weights *= (1 / (likelihoods @ weights)) @ likelihoods / len(parts)
    return weights


def _log_density(values: Array, degrees: Array) -> Array:
    """With no degrees of freedom, all the mass is at zero."""
    smooth = chi2.logpdf(np.maximum(values, _ZERO), np.maximum(degrees, 1))
    return np.where((values <= _ZERO) == (degrees == 0), smooth * (values > _ZERO), -1e6)
