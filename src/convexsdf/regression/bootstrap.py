"""Bootstraps that stay consistent at the kinks of a penalty, where resampling the fit does not."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..catalog.penalties import AdaptiveLasso
from ..convex.function import Function
from ..convex.piecewise import Piecewise
from ..errors import InputError
from ..inference.resampling import (
    as_draw_count,
    exponential_weights,
    multinomial_weights,
    simulate,
    weighted_grams,
)
from ..inputs import as_choice, listing
from ..solvers.threads import blas_threads
from .model import Model
from .proxes import Metrics, proxes
from .scores import Scores
from .sizes import require_rows
from .solving import Prepared

# The most that a ridge may add to the variance that is a column's own, as a share of it.
_RIDGE_SHARE = 0.25


@dataclass(frozen=True)
class Replicates:
    """Draws of the errors of an estimate and of its conjugate, with the gap of each fit."""

    estimate: Array
    conjugate: Array
    gaps: Array
    lost_rank: bool


@dataclass(frozen=True)
class Scheme:
    """Replicates are ``(prox(centre + stretch * shift; M*, stretch * h) - centre) / stretch``.

    M* is the metric of a resample, ``shift`` the move of its least squares, and h the penalty.
    """

    name: str
    centre: Array
    stretch: float = 1.0

    @classmethod
    def choose(cls, name: Any, model: Model, x: Array, errors: Array) -> Scheme:
        """The named scheme or the default, for the estimate x and least-squares standard errors."""
        piece, rule = model.penalty.traits().piecewise, model.settings.penalty
        name = name or ("numerical" if piece is None and not model.adaptive else "centred")
        numerical = as_choice(name, "scheme", ("centred", "numerical")) == "numerical"
        if model.adaptive:
            if numerical or not isinstance(rule, AdaptiveLasso) or rule.pilot is not None:
                raise InputError(
                    "For an adaptive rule only the centred bootstrap is valid, and only for "
                    "AdaptiveLasso and AdaptiveElasticNet with their default pilot. Use "
                    "method='oracle' or 'least_squares'."
                )
            return cls(name, model.initial * (x != 0))
        if numerical:
            return cls(name, x, model.design.count ** (1 / 6))
        if piece is None:
            raise InputError(
                "The centred bootstrap needs a separable penalty, such as the lasso or a box. "
                "Use scheme='numerical'."
            )
        # A coefficient that cannot be told from a kink or a bound is taken to be on it.
        ls, margin = model.geometry.least_squares, np.sqrt(np.log(model.design.count)) * errors
        centre = np.where((np.abs(ls) <= margin) & np.less(piece.low, piece.high), 0.0, ls)
        above, below = centre - piece.lower, piece.upper - centre
        nearer = np.where(above <= below, piece.lower, piece.upper)
        return cls(
            name, np.where(np.minimum(above, below) <= margin * (centre != 0), nearer, centre)
        )


def replicate(
    model: Model, alpha: float, scores: Scores, scheme: Scheme, n_draws: int = 1999, **running: Any
) -> Replicates:
    """Resample the rows. If any resample loses rank, redo all with weights that are never zero."""
    _require_light_ridge(model, alpha)
    rows = np.column_stack([scores.X, scores.residuals, scores.unit])
    size, n_draws = len(scheme.centre), as_draw_count(n_draws)
    batched = model.penalty.traits().piecewise is not None
    chunk = int(np.clip(4e6 // max(len(rows), size**2), 1, 500 if batched else 25))
    require_rows(n_draws, size, "draws")
    prepared = Prepared.of(model, n_draws)
    solving = {
        "solver": model.settings.solver,
        "tol": model.settings.tol,
        "compile": prepared.compile,
        "program": prepared.program if alpha else None,
    }
    for weights in (multinomial_weights, exponential_weights):
        draw = partial(_draw, model, alpha, rows, scheme, weights, solving)
        try:
            chunks = simulate(draw, n_draws, chunk=chunk, title="Bootstrapping", **running)
        except np.linalg.LinAlgError:
            continue
        estimate, conjugate, gaps = map(np.concatenate, zip(*chunks, strict=True))
        return Replicates(estimate, conjugate, gaps, weights is exponential_weights)
    raise InputError(
        "The columns of X are too nearly dependent to bootstrap. Use method='least_squares', or "
        "singular='minimum_norm' with a larger rank_tol."
    )


def _require_light_ridge(model: Model, alpha: float) -> None:
    """A ridge shrinks the replicates' spread, which stands in for that of least squares."""
    piece, inverse = model.penalty.traits().piecewise, model.geometry.inverse
    ridge = model.ridge_term + (alpha * piece.ridge if piece else 0.0)
    if (heavy := ridge * np.vecdot(inverse, inverse) > _RIDGE_SHARE).any():
        raise InputError(
            "The ridge is too strong to bootstrap: the intervals of "
            f"{listing(model.settings.names[heavy])} would be far too narrow. Weaken it, or use "
            "method='least_squares'."
        )


def _draw(
    model: Model,
    alpha: float,
    rows: Array,
    scheme: Scheme,
    weights: Any,
    solving: dict[str, Any],
    rng: np.random.Generator,
    count: int,
) -> tuple[Array, Array, Array]:
    settings, size = model.settings, len(scheme.centre)
    with blas_threads(rows.size):
        products = weighted_grams(rows, weights(rng, count, len(rows)))
        moments = products[:, :size, : size + 1]
        if settings.intercept:
            means = products[:, -1:, : size + 1] / products[:, -1:, -1:]
            moments = moments - products[:, :size, -1:] * means
        if (np.einsum("kii->ki", moments[:, :, :size]) < 1e-11 * model.design.variances).any():
            raise np.linalg.LinAlgError("A column is constant")
        metrics = Metrics(model.metric(np.ascontiguousarray(moments[:, :, :size])))
        shifts = metrics.solve(moments[:, :, size])
        penalty: Function | Piecewise = model.penalty.scaled(scheme.stretch * alpha)
        if model.adaptive and alpha:
            weight = alpha * AdaptiveLasso.weights(model.initial + shifts)
            slopes = np.where(settings.penalized, weight, 0.0)
            penalty = Piecewise.kinked(-slopes, slopes)
        if model.ridge:  # a rescaled net starts from a biased estimate, and so must its replicates
            shifts += model.initial - model.geometry.least_squares
        points = scheme.centre + scheme.stretch * shifts
        x, gaps = proxes(points, metrics, penalty, **solving)
    errors = (x - scheme.centre) / scheme.stretch
    return errors, shifts - errors, gaps
