"""A penalized regression over a range of alphas."""

from __future__ import annotations

import numbers
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..convex.maps import LinearMap
from ..convex.traits import Traits
from ..errors import InputError
from ..inputs import as_array
from ..summary import Summarized, Summary
from .describe import data_facts, model_facts, spaced_rows
from .model import Model
from .sizes import require_rows
from .solving import Prepared, solve_alphas


class RegressionPath(Summarized):
    """Certified fits at many alphas. Made by `PenalizedLS.path`.

    Attributes
    ----------
    alphas : ndarray
    coefs : DataFrame or ndarray
        A row per alpha; a data frame if X has column names.
    intercepts : ndarray
    certificates : sequence of Certificate
        One per alpha; all are optimal.
    """

    def __init__(self, model: Model, alphas: Array, prepared: Prepared | None = None) -> None:
        self._model, self.alphas = model, alphas
        self._x, self.certificates, self._gaps = solve_alphas(model, alphas, prepared)
        self._coefs, self.intercepts = model.design.in_units(self._x)

    @cached_property
    def coefs(self) -> Any:
        return self._coefs if self._model.settings.columns is None else self.frame()

    def frame(self) -> pd.DataFrame:
        """The coefficients as a data frame, whether or not X has column names."""
        index = pd.Index(self.alphas, name="alpha")
        return pd.DataFrame(self._coefs, index, self._model.settings.names)

    def effects(self) -> pd.DataFrame:
        """`frame` times the columns' standard deviations, which puts all in the units of y."""
        design = self._model.design
        return self.frame() * (design.scales * np.sqrt(design.variances))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per alpha: alpha, nonzero, mse (in sample), df, bic and gap.

        ``df`` is the trace of the derivative of the fitted values in y, and ``bic`` is
        ``n log(mse) + df log(n)``. Both are NaN for a penalty without a closed-form prox, and
        ``bic`` is NaN where least squares would fit exactly, since it would choose that fit.
        """
        model, design = self._model, self._model.design
        residuals = LinearMap(design.matrix).apply(self._x) - design.target
        mse, freedom = np.vecdot(residuals, residuals), self._freedom() + design.intercept
        with np.errstate(divide="ignore"):
            bic = design.count * np.log(mse) + freedom * np.log(design.count)
        return pd.DataFrame(
            {
                "alpha": self.alphas,
                "nonzero": np.count_nonzero(self._x, axis=1),
                "mse": mse,
                "df": freedom,
                "bic": np.nan if model.wide else bic,
                "gap": self._gaps,
            }
        )

    def bic_alpha(self) -> float:
        """The alpha with the smallest BIC."""
        self._model.degrees_of_freedom("BIC", "Use PenalizedLSCV.")
        if self.table["bic"].isna().any():
            raise InputError(
                "BIC needs the degrees of freedom of a fit, which are not known for this penalty. "
                "Use PenalizedLSCV."
            )
        return float(self.alphas[self.table["bic"].argmin()])

    def entry_order(self) -> list[Any]:
        """The columns in the order in which they first become nonzero as alpha falls.

        Among columns that enter between the same two alphas, the larger effect comes first.
        """
        effects = np.abs(self._x[np.argsort(-self.alphas)]) * np.sqrt(self._model.design.variances)
        first = (effects > 0).argmax(axis=0)
        order = np.lexsort((-effects[first, np.arange(len(first))], first))
        return list(self._model.settings.names[order[effects.max(axis=0)[order] > 0]])

    def summary(self) -> Summary:
        """The data, the worst certificate and about ten rows of the table."""
        path = {
            "Points": len(self.alphas),
            "Largest certified gap": f"{self.table['gap'].max():.1e}",
        }
        shown = spaced_rows(self.table).drop(columns="gap").dropna(axis=1, how="all")
        return Summary(
            "Penalized least squares path",
            {"Data": data_facts(self._model), "Model": model_facts(self._model), "Path": path},
            {"Along the path": shown},
        )

    def __repr__(self) -> str:
        return f"<RegressionPath of {len(self.alphas)} points; see .coefs and .table>"

    def _freedom(self) -> Array:
        """Differentiate ``x = prox(x + step * (c - M x))`` on the nonzero coefficients."""
        model, used = self._model, self._x.any(axis=0)
        traits, design = model.penalty.traits(), model.design
        if traits.jacobian is None or not isinstance(design.matrix, np.ndarray):
            return np.full(len(self._x), np.nan)
        piece, plain = traits.piecewise, model.loss[0] is design.matrix
        if plain and piece and not piece.curved and self.alphas.all() and not piece.bounded:
            return np.count_nonzero(self._x, axis=1) * 1.0  # the lasso (Zou et al., 2007)
        matrix, target = model.loss
        columns, fitted = matrix[:, used], design.matrix[:, used]
        metric = columns.T @ columns + np.diag(model.ridge_term[used])
        gram, step = fitted.T @ fitted, 1 / (design.variances.max() or 1.0)
        freedom = np.zeros(len(self._x))
        descents = (target - self._x @ matrix.T) @ matrix - model.ridge_term * self._x
        for row, (alpha, x) in enumerate(zip(self.alphas, self._x, strict=True)):
            moving = np.flatnonzero(x)
            directions = np.zeros((len(x), len(moving)))
            directions[moving, np.arange(len(moving))] = 1.0
            if alpha or not traits.finite:
                directions = traits.jacobian(x + step * descents[row], step * alpha, directions)
            slope = directions[moving]
            block = np.ix_(*[x[used] != 0] * 2)
            system = (np.eye(len(moving)) - slope) / step + slope @ metric[block]
            system.flat[:: len(moving) + 1] *= 1 + 1e-13
            freedom[row] = np.vdot(gram[block], np.linalg.solve(system, slope))
        return freedom


def alpha_grid(model: Model, alphas: Any) -> Array:
    """A list of alphas as it is, or a count of them that falls geometrically."""
    traits = model.penalty.traits()
    if traits.indicator and not model.adaptive:
        raise InputError(
            "alpha multiplies functions, never sets, so there is nothing to vary. To tune a set's "
            "size, search over its own parameter with scikit-learn's GridSearchCV."
        )
    if isinstance(alphas, numbers.Integral) and int(alphas) >= 1:
        require_rows(int(alphas), sum(model.design.matrix.shape), "alphas")
        top, share = _range(model, traits)
        return top * share ** np.linspace(0, 1, int(alphas))
    listed = as_array(alphas, "alphas")
    if listed.ndim != 1 or not listed.size or listed.min() < 0:
        raise InputError("alphas must be a positive count, or a list of non-negative numbers.")
    require_rows(len(listed), sum(model.design.matrix.shape), "alphas")
    return listed


def _range(model: Model, traits: Traits) -> tuple[float, float]:
    """The largest alpha of a grid, and the smallest as a share of it.

    For a sparse penalty, the largest is where the last coefficient vanishes.
    """
    design, piece, groups = model.design, traits.piecewise, traits.groups
    share = (1e-2 if model.wide else 1e-3) ** (2 if model.adaptive else 1)
    variances = design.variances[design.variances > 0]
    if not (len(variances) and design.target.any()):
        return 1.0, share
    if groups is not None:
        descent = _descent(model, groups.weights[groups.labels] == 0)
        lengths, sparse = np.sqrt(np.bincount(groups.labels, descent**2)), groups.weights > 0
        return float((lengths[sparse] / groups.weights[sparse]).max(initial=0.0)) or 1.0, share
    ones = np.ones(len(design.scales))
    if piece is not None and piece.sloped:
        free = (piece.low * ones == 0) & (piece.high == 0) & (piece.lower < 0) & (piece.upper > 0)
        descent = _descent(model, free)
        slopes = np.where(
            descent > 0, piece.high * (piece.upper > 0), piece.low * (piece.lower < 0)
        )
        return float((descent[slopes != 0] / slopes[slopes != 0]).max(initial=0.0)) or 1.0, share
    if piece is not None and piece.curved:
        top = 100 * variances.sum() / np.max(piece.ridge)
        return top, 1e-5 * (
            variances.min() if not model.wide else variances.mean()
        ) / variances.sum()
    # Any other penalty is sized by its value at the best step along the gradient.
    descent = _descent(model, ~model.settings.penalized)
    if not descent.any():
        return 1.0, share
    step = descent * (descent @ descent) / np.sum((design.matrix @ descent) ** 2)
    if not traits.finite:
        step = model.penalty.domain().project(step)
    size = abs(model.penalty(step))
    return (30 * abs(float(descent @ step)) / size or 1.0) if size else 1.0, share / 100


def _descent(model: Model, free: Array) -> Array:
    """``X'e / n`` for the residuals e of a regression on the free columns alone."""
    matrix, residual = LinearMap(model.design.matrix), model.design.target
    if free.any():
        picks = np.flatnonzero(free)[:, None] == np.arange(len(free))
        columns = matrix.apply(
            picks / np.sqrt(model.design.variances + (model.design.variances == 0))
        ).T
        residual = residual - columns @ np.linalg.lstsq(columns, residual)[0]
    return matrix.adjoint(residual) * ~free
