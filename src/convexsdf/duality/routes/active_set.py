"""The active-set route: least squares plus separable terms, group norms, or a known prox."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator

from ...arrays import Array
from ...solvers.active_set import Separable, worth_compiling
from ...solvers.group_lasso import GroupPath
from ...solvers.least_squares import SeparablePath, ridge_by_products, ridge_path, solve_path
from ...solvers.metric_prox import MetricProx, Proximable
from ..terms import Term, multipliers_of
from .pieces import along_path, is_square
from .proposal import Proposal

# Each Newton step through a prox factors a dense matrix of this order.
_PROX_SIZE = 2000


def propose(terms: Sequence[Term], tol: float) -> Proposal | None:
    """Solve to rounding, whatever ``tol``, carrying the active set along the path."""
    losses = [term for term in terms if not term.matrix.identity or term.offset.any()]
    penalties = [term for term in terms if not any(term is loss for loss in losses)]
    if all(term.matrix.identity for term in losses) or not all(map(is_square, losses)):
        return None
    traits = [term.function.traits for term in penalties]
    grouped = len(traits) == 1 and traits[0].groups is not None
    separable = all(known.piecewise is not None for known in traits)
    if not (grouped or separable or _is_proximable(penalties)):
        return None
    matrix, target, roots = _least_squares(losses)
    if traits and traits[0].groups is not None:
        groups, term = traits[0].groups, penalties[0]
        path = GroupPath(groups.labels, np.outer(term.weight / term.radius, groups.weights))
        x, residuals, descents = solve_path(matrix, target, path)
        shares = [descents]
    elif not separable:
        x = _follow_prox(matrix, target, penalties[0])
        residuals = target - x @ matrix.T
        shares = [residuals @ matrix]
    else:
        parts = [along_path(t.function.traits.piecewise, t.weight, t.radius) for t in penalties]
        x, residuals, descents = _solve_separable(matrix, target, parts, len(terms[0].weight))
        shares = _shares(descents, x, parts)
    found = [*multipliers_of(losses, -roots * residuals), *shares]
    by_name = {term.name: y for term, y in zip([*losses, *penalties], found, strict=True)}
    return Proposal(x, [by_name[term.name] for term in terms])


def _is_proximable(penalties: Sequence[Term]) -> bool:
    """Whether there is one penalty of moderate size, whose prox and its derivative are known."""
    function = penalties[0].function
    return len(penalties) == 1 and function.size <= _PROX_SIZE and function.proximable is not None


def _follow_prox(matrix: Any, target: Array, term: Term) -> Array:
    """Newton's method on the faces that the prox finds. Where it fails, x stays as it was."""
    gram, linear = matrix.T @ (matrix @ np.eye(matrix.shape[1])), target @ matrix
    x, solver = np.zeros((len(term.weight), len(linear))), MetricProx(gram)
    for row, (weight, radius) in enumerate(zip(term.weight, term.radius, strict=True)):
        known, start = term.function.traits.scaled(weight, radius), x[row - 1]
        assert known.value and known.prox and known.jacobian  # noqa: PT018
        penalty = Proximable(known.value, known.prox, known.jacobian)
        with np.errstate(all="ignore"):
            found = solver.solve(penalty, start, gram @ start - linear, 0.0)
        x[row] = start if found is None else found
    return x


def _least_squares(losses: Sequence[Term]) -> tuple[Any, Array, Array]:
    """A and z such that the terms add up to ``|A x - z|^2 / 2``, and the factors of their rows."""
    roots, targets = [], []
    for term in losses:
        assert term.function.traits.piecewise is not None
        piece = term.function.traits.piecewise.scaled(term.weight[0], term.radius[0])
        roots.append(np.sqrt(piece.ridge) * np.ones(len(term.offset)))
        targets.append(-roots[-1] * (term.offset + piece.low / piece.ridge))
    root, matrix = np.concatenate(roots), losses[0].matrix.operand
    if len(losses) > 1:
        matrix = np.vstack([term.matrix.dense for term in losses])
    if (root != 1).any():
        scale = aslinearoperator(sp.diags_array(root))
        dense = isinstance(matrix, np.ndarray)
        matrix = root[:, None] * matrix if dense else scale @ aslinearoperator(matrix)
    return matrix, np.concatenate(targets), root


def _solve_separable(
    matrix: Any, target: Array, parts: Sequence[Separable], count: int
) -> tuple[Array, Array, Array]:
    height, size = matrix.shape
    total = reduce(_added, parts) if parts else Separable(*map(np.atleast_2d, Separable()))
    ridge, low, high, lower, upper = total
    plain = not (low.any() or high.any() or np.isfinite(lower).any() or np.isfinite(upper).any())
    spectral = plain and len(parts) == 1 and ridge.any() and (count > 10 or height < size)
    if spectral and isinstance(matrix, np.ndarray):
        strengths = ridge.max(axis=1) / ridge[0].max() * np.ones(count)
        x, residuals = ridge_path(matrix, target, ridge[0] * np.ones(size), strengths)
        return x, residuals, residuals @ matrix
    if plain and ridge.any() and not isinstance(matrix, np.ndarray):
        x = ridge_by_products(matrix, target, np.broadcast_to(ridge, (count, size)))
        residuals = target - x @ matrix.T
        return x, residuals, residuals @ matrix
    path = SeparablePath(total, count, size, worth_compiling(count, size))
    return solve_path(matrix, target, path)


def _added(first: Separable, second: Separable) -> Separable:
    sums = (a + b for a, b in zip(first[:3], second[:3], strict=True))
    lower, upper = np.maximum(first.lower, second.lower), np.minimum(first.upper, second.upper)
    return Separable(*sums)._replace(lower=lower, upper=upper)


def _shares(descents: Array, x: Array, parts: Sequence[Separable]) -> list[Array]:
    """Divide the descent among the terms, giving each a subgradient of its own at x."""
    if len(parts) == 1:
        return [descents]
    spans = [
        (
            ridge * x + np.where(x <= lower, -np.inf, np.where(x > 0, high, low)),
            ridge * x + np.where(x >= upper, np.inf, np.where(x < 0, low, high)),
        )
        for ridge, low, high, lower, upper in parts
    ]
    shares = [np.clip(0.0, *span) for span in spans]
    for place, span in enumerate(spans):
        shares[place] = np.clip(shares[place] + descents - sum(shares), *span)
    return shares
