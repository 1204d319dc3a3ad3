"""The declaration of a penalized regression: one sample, at any alpha."""

from __future__ import annotations

import warnings
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import orth
from sklearn.base import clone

from ..arrays import Array
from ..catalog.labels import per_column
from ..catalog.penalties import Adaptive, GroupLasso, Ridge
from ..catalog.penalties.adaptive import AbstractRule
from ..convex.elementary import Pieces
from ..convex.function import Function, as_function
from ..convex.maps import LinearMap
from ..convex.piecewise import Piecewise
from ..duality.problem import FenchelProblem
from ..errors import InputError
from .design import Design
from .geometry import Geometry
from .moments import Data
from .sample import Sample
from .settings import Settings
from .sizes import CONIC_ENTRIES, require_square


class Model:
    """Minimize ``b'M b / 2 - c'b + alpha * penalty(b)``, in the scaled columns' coefficients.

    M is ``Q = X'X / n``, plus ``null_weight`` times the projector on its kernel for the
    minimum-norm estimator, and then blended with the identity for a rescaled elastic net.

    Attributes
    ----------
    settings : Settings
    design : Design
    penalty : Function
        Of all the coefficients, including those that it leaves alone.
    ridge : float
        The ``lam2`` of a rescaled elastic net, or zero.
    """

    def __init__(self, settings: Settings, data: Data, design: Design | None = None) -> None:
        if design is None:
            reduce = partial(Design.of, data) if isinstance(data, Sample) else data.design
            design = reduce(settings.intercept)
        self.settings = settings
        self.design = design.scaled(settings.scales) if settings.standardize else design
        penalty, self.ridge = settings.penalty, 0.0
        if isinstance(penalty, AbstractRule):
            self.ridge = self._default_ridge() if penalty.ridge is None else penalty.ridge
            pilot = self._pilot(penalty.pilot, data) if self.adaptive else self.design.scales
            penalty = settings.penalty_at(pilot)
        self.penalty = _on_columns(as_function(penalty), settings.penalized)
        self._require_route()

    @property
    def adaptive(self) -> bool:
        return isinstance(self.settings.penalty, Adaptive)

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry.of(self.design, self.settings.rank_tol)

    @property
    def wide(self) -> bool:
        """Whether the columns are so many that least squares can fit any target."""
        return len(self.design.scales) + self.design.intercept >= self.design.count

    def degrees_of_freedom(self, purpose: str, remedy: str) -> int:
        """Those of the least-squares residuals, which ``purpose`` cannot do without."""
        design = self.design
        if self.wide:
            raise InputError(
                f"{purpose} needs more rows than coefficients, but there are {design.count} "
                f"samples for {len(design.scales) + design.intercept} coefficients. {remedy}"
            )
        return design.count - self.geometry.rank - design.intercept

    def oracle_alpha(self) -> float:
        """``s^2 log(n) / n``, which is free of units and meets both Oracle rates."""
        freedom = self.degrees_of_freedom("alpha='auto'", "Give alpha, or use PenalizedLSCV.")
        return float(self.geometry.residual / freedom * np.log(self.design.count))

    @cached_property
    def initial(self) -> Array:
        """``pinv(M) c``, of which the estimate is the prox: least squares, or a rescaled ridge."""
        if not self.ridge:
            return self.geometry.least_squares
        return self.problem(None).solve(tol=self.settings.tol).certified().x

    @cached_property
    def kernel_rows(self) -> Array:
        """Rows whose Gram matrix is ``null_weight * P``; none for the classical estimator."""
        if not self.settings.minimum_norm:
            return np.empty((0, len(self.design.scales)))
        require_square(len(self.design.scales), "singular='minimum_norm'", ", or 'classical'")
        weight = self.settings.null_weight or self.design.variances.mean() or 1.0
        return np.sqrt(weight) * self.geometry.kernel_rows()

    @cached_property
    def loss(self) -> tuple[Any, Array]:
        """A and z with ``A'z = c``, and ``A'A`` equal to M without `ridge_term`."""
        matrix, target = self.design.matrix, self.design.target
        if self.settings.minimum_norm:
            self._warn_if_fragile()
            if self.geometry.singular:
                kernel, rest = self.kernel_rows, np.sqrt(self.geometry.residual)
                matrix = np.vstack([self.geometry.rows, kernel, np.zeros(matrix.shape[1])])
                target = np.concatenate([self.geometry.target, np.zeros(len(kernel)), [rest]])
        if not self.ridge:
            return matrix, target
        if len(spared := self.spared_rows):
            matrix = np.vstack([matrix[:, :], spared])
            target = np.append(target, np.zeros(len(spared)))
        return matrix / np.sqrt(1 + self.ridge), target * np.sqrt(1 + self.ridge)

    @cached_property
    def spared_rows(self) -> Array:
        """Rows that keep unpenalized columns out of the rescaling by ``1 + ridge``."""
        free = ~self.settings.penalized & (self.design.variances > 0)
        if not (self.ridge and free.any()):
            return np.empty((0, len(free)))
        matrix = self.design.entries
        basis = orth(matrix[:, free] / np.sqrt(self.design.variances[free]))
        return np.sqrt(self.ridge) * basis.T @ matrix

    @property
    def ridge_term(self) -> Array:
        """The diagonal that a rescaled elastic net adds to M."""
        return self.settings.penalized * self.ridge / (1 + self.ridge)

    def metric(self, gram: Array | None = None) -> Array:
        """M; or what it would be if Q were each of the matrices ``gram``."""
        if gram is None:
            require_square(len(self.design.scales), "The metric")
            rows = self.geometry.rows if self.settings.minimum_norm else self.design.entries
            gram = rows.T @ rows
        if not (self.ridge or len(self.kernel_rows)):
            return gram
        added = np.vstack([self.kernel_rows, self.spared_rows])
        return (gram + added.T @ added) / (1 + self.ridge) + np.diag(self.ridge_term)

    def problem(self, alpha: float | None) -> FenchelProblem:
        """The problem at this alpha, or with no penalty at all. Zero keeps any constraints."""
        matrix, target = self.loss
        terms = {"loss": Ridge().compose(LinearMap(matrix), -target)}
        if self.ridge:
            terms["ridge"] = Ridge(self.ridge_term)
        if alpha is not None:
            terms["penalty"] = self.penalty if alpha == 1 else self.penalty.scaled(alpha)
        return FenchelProblem(matrix.shape[1], **terms)

    def _require_route(self) -> None:
        height, size = self.design.matrix.shape
        entries = size * (height if isinstance(self.design.matrix, np.ndarray) else height + size)
        if entries > CONIC_ENTRIES and not is_direct(self.penalty):
            raise InputError(
                f"This penalty needs a conic solver, and {size:,} columns are too many for one. "
                f"Use at most {int(size * (CONIC_ENTRIES / entries) ** 0.5):,} columns, or a "
                "separable or group penalty from cs.penalties."
            )

    def _default_ridge(self) -> float:
        variances, count = self.design.variances, self.design.count
        return float(np.log(count) / count * variances[variances > 0].min(initial=1.0))

    def _pilot(self, pilot: Any, data: Data) -> Array:
        if pilot is None:
            self.degrees_of_freedom(
                "The default pilot",
                "Give the rule one, such as pilot=cs.PenalizedLSCV(cs.penalties.Ridge()).",
            )
            return self.initial
        if hasattr(pilot, "fit"):
            if not isinstance(data, Sample) or data.whitener is not None:
                raise InputError(
                    "A pilot estimator can be refitted only to plain or weighted rows in memory. "
                    "Fit it yourself, and give its coef_ as the pilot."
                )
            weights = {} if data.weights is None else {"sample_weight": data.weights}
            X = data.X if data.columns is None else pd.DataFrame(data.X, None, data.columns)
            pilot = getattr(clone(pilot).fit(X, data.y, **weights), "coef_", None)
        size = len(self.design.scales)
        return per_column(pilot, "The pilot", self.settings.columns, size) * self.design.scales

    def _warn_if_fragile(self) -> None:
        if self.wide:
            warnings.warn(
                "With as many columns as rows, the minimum-norm estimator is far less accurate "
                "than the classical one for a sparse signal. Prefer singular='classical'.",
                stacklevel=2,
            )
        elif self.geometry.smallest < 1e-6:
            warnings.warn(
                f"A singular value of only {self.geometry.smallest:.0e} counts towards the rank, "
                "as float32 or rounded data can cause. If it stands for zero, raise rank_tol.",
                stacklevel=2,
            )


def is_direct(penalty: Function) -> bool:
    """Whether the active-set route takes a penalty without its cone program."""
    traits = penalty.traits()
    return traits.piecewise is not None or traits.groups is not None


def _on_columns(penalty: Function, penalized: Array) -> Function:
    """A function of the penalized coefficients as one of all of them, keeping its fast route."""
    count = int(penalized.sum())
    if penalty.size not in (None, count):
        raise InputError(
            f"The penalty takes {penalty.size} coefficients, but X has {count} penalized columns. "
            "Give it one weight, bound or group label for each of them."
        )
    if penalized.all():
        return penalty

    def spread(values: Any, elsewhere: Any) -> Array:
        whole = np.full(len(penalized), elsewhere)
        whole[penalized] = values
        return whole

    traits = penalty.traits()
    if traits.piecewise is not None:
        fields = Piecewise.__dataclass_fields__.values()
        return Pieces(
            Piecewise(*(spread(getattr(traits.piecewise, f.name), f.default) for f in fields))
        )
    if traits.groups is not None:
        labels = spread(traits.groups.labels, len(traits.groups.weights))
        return GroupLasso(labels, weights=dict(enumerate([*traits.groups.weights, 0.0])))
    return penalty.compose(sp.eye_array(len(penalized), format="csr")[np.flatnonzero(penalized)])
