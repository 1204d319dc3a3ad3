"""Many projections of Gaussian noise on one cone, for the weights of a chi-bar-square law."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.stats import chi2

from ..arrays import Array
from ..convex.evaluator import Evaluator
from ..solvers.active_set import Separable, solve_afresh, solve_design, solve_grams, worth_compiling
from .cones import Cone
from .projection import project_cone

# A squared length below this is zero, for noise of unit variance.
_ZERO = 1e-9
#: With up to this many inequalities, trying every face is quicker than loading a compiler.
FEW_ROWS = 9


def orthant_distances(correlations: Array, estimates: Array, *, compile: bool = False) -> Array:
    """The squared distance of each row of ``estimates`` from the non-negative orthant.

    ``correlations`` is one matrix for all the rows, or a stack with one for each. A large batch
    is always compiled; ``compile`` asks for that on a small part of one.

    Examples
    --------
    >>> orthant_distances(np.eye(2), np.array([[-2.0, 1.0], [1.0, 1.0]]))
    array([4., 0.])
    """
    count, size = estimates.shape
    tables = Separable(lower=0.0).stacked(count, size)
    many = compile or worth_compiling(count, size)
    if correlations.ndim == 2:
        y, solved = solve_afresh(correlations, -estimates, tables[0], compile=many)
    else:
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
    size, gram, images = len(design), design @ design.T, noise @ design.T
    signs = Separable(lower=np.where(np.arange(size) < equalities, -np.inf, 0.0))
    table = signs.stacked(1, size)[0]
    if size <= FEW_ROWS and not equalities:
        y, solved = _by_trial(gram, images)
    else:
        y, solved = solve_afresh(gram, images, table, compile=compile)
    for row in np.flatnonzero(~solved):
        y[row] = solve_design(design.T, noise[row], table, np.zeros(size))[0]
    return np.count_nonzero(y, axis=1)


def _by_trial(gram: Array, images: Array) -> tuple[Array, Array]:
    """The multipliers, by trying every set of binding rows on all the draws at once."""
    y, solved = np.zeros_like(images), images.max(axis=1) <= 0
    for binding in map(np.array, product([False, True], repeat=len(gram))):
        face = gram[np.ix_(binding, binding)]
        if binding.any() and np.linalg.det(face) > 1e-8 * face.diagonal().prod():
            rows = np.flatnonzero(~solved)
            trial = images[rows][:, binding] @ np.linalg.inv(face)
            slack = trial @ gram[binding] - images[rows]
            right = (trial > 0).all(axis=1) & (slack[:, ~binding] >= 0).all(axis=1)
            y[np.ix_(rows[right], binding)], solved[rows[right]] = trial[right], True
    return y, solved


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
