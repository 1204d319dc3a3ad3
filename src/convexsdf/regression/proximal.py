"""The proximal view: any initial estimate, shrunk by a penalty in the metric of its precision."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.labels import aligned_matrix, aligned_term, labelled_vector, per_column
from ..catalog.penalties import Adaptive, Ridge
from ..catalog.penalties.adaptive import AbstractRule
from ..catalog.sets import Point
from ..convex.function import Function, as_function
from ..convex.set import Set
from ..duality.certify import GAP
from ..duality.problem import FenchelProblem
from ..duality.results import Certificate
from ..errors import InputError
from ..inputs import as_metric, as_number
from ..summary import Summarized, Summary
from .solving import solve_exactly


@dataclass(frozen=True, repr=False)
class ProximalEstimate(Summarized):
    """Moreau's decomposition ``initial = estimate + conjugate``. Made by `proximal_estimate`.

    Attributes
    ----------
    estimate, conjugate : Series or ndarray
    problem : FenchelProblem
    certificate : Certificate
    """

    estimate: Any
    conjugate: Any
    problem: FenchelProblem
    certificate: Certificate
    _penalty: tuple[Function, float, Array] = field(compare=False)

    def conjugate_set(self) -> Set:
        """For a sublinear penalty, the set on which ``initial`` projects to ``conjugate``."""
        return conjugate_set(*self._penalty)

    def summary(self) -> Summary:
        """The two parts, and the certificate."""
        parts = pd.DataFrame({"estimate": self.estimate, "conjugate": self.conjugate})
        facts = {"Certificate": self.certificate.facts()}
        return Summary("Proximal estimate", facts, {"Decomposition": parts})


def proximal_estimate(
    initial: Any,
    weighting: Any,
    penalty: Any,
    *,
    alpha: float = 1.0,
    solver: str = "auto",
    tol: float = GAP,
) -> ProximalEstimate:
    """Minimize ``(b - initial)'W (b - initial) / 2 + alpha * penalty(b)``.

    With least squares and ``W = X'X / n`` this is `PenalizedLS`. With a GMM or likelihood
    estimate and the inverse of its asymptotic covariance, it is their penalized version.

    Parameters
    ----------
    initial : Series or array of shape (p,)
    weighting : DataFrame or array of shape (p, p)
        W, positive definite.
    penalty : Function, Set or adaptive rule
        A rule's default pilot is the initial estimate.
    alpha, solver, tol
        As in `PenalizedLS`.

    Examples
    --------
    >>> import convexsdf as cs
    >>> parts = proximal_estimate([3.0, 0.5], np.eye(2), cs.penalties.Lasso())
    >>> parts.estimate, parts.conjugate, parts.conjugate in parts.conjugate_set()
    (array([2., 0.]), array([1. , 0.5]), True)
    """
    labels, point = labelled_vector(initial, "initial")
    metric = as_metric(aligned_matrix(weighting, "weighting", labels), len(point))
    alpha, function = as_number(alpha, "alpha", low=0), _at_pilot(penalty, point, labels)
    root = np.linalg.cholesky(metric).T
    loss = Ridge().compose(root, -root @ point)
    problem = FenchelProblem(len(point), loss=loss, penalty=function.scaled(alpha))
    solution = solve_exactly(problem.compile(), solver, tol)[0].certified()
    parts = [solution.x, point - solution.x]
    estimate, conjugate = parts if labels is None else (pd.Series(part, labels) for part in parts)
    kept = function, alpha, metric
    return ProximalEstimate(estimate, conjugate, problem, solution.certificate, kept)


def conjugate_set(penalty: Function, alpha: float, metric: Array) -> Set:
    """``{t : metric @ t`` is a subgradient of ``alpha * penalty`` at zero``}``."""
    size, conjugate = len(metric), penalty.conjugate()
    if not (conjugate.traits().indicator or _seems_sublinear(penalty, size)):
        raise InputError(
            f"{penalty} is not sublinear, so its conjugate estimate is not a projection. That "
            "takes a norm, such as the lasso or group lasso, or a cone."
        )
    slopes = conjugate.domain().scaled(alpha) if alpha else _normals(penalty)
    return slopes.compose(metric)


def _at_pilot(penalty: Any, default: Array, labels: pd.Index | None) -> Function:
    """A penalty as a function, where there is an estimate but no sample."""
    if not isinstance(penalty, AbstractRule):
        return as_function(aligned_term(penalty, labels), "The penalty")
    if not isinstance(penalty, Adaptive) or penalty.ridge != 0 or hasattr(penalty.pilot, "fit"):
        raise InputError(f"{penalty!r} needs the data. Use it with PenalizedLS.")
    pilot = default if penalty.pilot is None else penalty.pilot
    return aligned_term(penalty.at(per_column(pilot, "The pilot", labels, len(default))), labels)


def _normals(penalty: Function) -> Set:
    return Point() if penalty.traits().finite else penalty.domain().polar()


def _seems_sublinear(penalty: Function, size: int) -> bool:
    """Whether the penalty is positively homogeneous at a few points of its domain."""
    domain = penalty.domain()
    for probe in np.random.default_rng(0).standard_normal((3, size)):
        point = domain.project(probe)
        values = [penalty(scale * point) / scale for scale in (1.0, 1e-3, 1e3)]
        if not np.allclose(values, values[0], rtol=1e-4, atol=1e-4):
            return False
    return True
