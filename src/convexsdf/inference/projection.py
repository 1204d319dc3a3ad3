"""Projection of an estimate on a cone, in the metric of its covariance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lstsq

from ..arrays import Array
from ..catalog.penalties import Ridge
from ..convex.maps import LinearMap
from ..convex.set import Set
from ..duality.certify import GAP
from ..duality.problem import FenchelProblem
from ..duality.results import Certificate
from ..errors import InputError
from ..inputs import as_symmetric, as_table, in_order, semidefinite_root
from ..solvers.threads import blas_threads
from ..summary import Summarized, Summary
from .cones import Cone

#: The longest estimate that can be projected.
MOST_ENTRIES = 10_000


@dataclass(frozen=True)
class Estimate:
    """An estimate, and a root L of its covariance: ``L L'``, with independent columns."""

    values: Array
    root: Array
    labels: pd.Index | None

    @classmethod
    def of(cls, estimate: Any, covariance: Any) -> Estimate:
        """Check both, and align them by label if they have labels."""
        table = as_table(estimate, "estimate")
        size, labels = len(table.values), table.index
        if table.values.shape[1] != 1 or not 0 < size <= MOST_ENTRIES:
            raise InputError(
                f"estimate must be a vector of 1 to {MOST_ENTRIES:,} entries, but has shape "
                f"{table.values.shape}."
            )
        if isinstance(covariance, pd.DataFrame):
            labels = covariance.index if labels is None else labels
            covariance = in_order(covariance, "covariance", labels)
        with blas_threads(size**2):
            root = semidefinite_root(as_symmetric(covariance, "covariance", size), "covariance")
        return cls(table.values[:, 0], root, labels)

    @cached_property
    def noise(self) -> Array | None:
        """The z with ``L z = estimate``; None if a singular covariance allows no such z."""
        scales = np.linalg.norm(self.root, axis=1)
        if self.values[scales == 0].any():
            return None
        scales[scales == 0] = 1.0
        root, ratios = self.root / scales[:, None], self.values / scales
        z = lstsq(root, ratios, 1e-15, lapack_driver="gelsy")[0]
        return z if np.abs(root @ z - ratios).max() <= 1e-6 * np.abs(ratios).max() else None

    def labelled(self, values: Array, name: str) -> Any:
        return values if self.labels is None else pd.Series(values, self.labels, name=name)


@dataclass(frozen=True, repr=False)
class ConeProjection(Summarized):
    """The point of a cone that is nearest to an estimate. Made by `project_cone`.

    Attributes
    ----------
    point : ndarray or Series
        ``estimate + covariance @ multiplier``; NaN if the cone is out of reach.
    squared_distance : float
        In standard errors, squared. Infinite if a singular covariance allows no move into the cone.
    multiplier : ndarray or Series
        In the dual cone, with ``multiplier @ point == 0``. For a cone out of reach it is the
        proof: ``covariance @ multiplier == 0`` and ``multiplier @ estimate < 0``.
    certificate : Certificate
    problem : FenchelProblem
        The declaration. Its variable is u, and its value is half the squared distance.
    estimate, std_errors : ndarray or Series
    cone : Set
    root : ndarray
        The L of the declaration.
    """

    point: Any
    squared_distance: float
    multiplier: Any
    certificate: Certificate
    problem: FenchelProblem
    estimate: Any
    std_errors: Any
    cone: Set
    root: Array

    @property
    def covariance(self) -> Array:
        return self.root @ self.root.T

    @property
    def table(self) -> pd.DataFrame:
        """A row per entry: estimate, std_error, projection and multiplier."""
        names = ("estimate", "std_error", "projection", "multiplier")
        columns = self.estimate, self.std_errors, self.point, self.multiplier
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    def facts(self) -> dict[str, Any]:
        """The cone and the distance, labelled for a summary."""
        return {
            "Cone": str(self.cone),
            "Entries": len(self.point),
            "Squared distance": self.squared_distance,
        }

    def summary(self) -> Summary:
        """The distance, the certificate and the first 25 entries."""
        stuck = "The covariance is singular, and no move that it allows leads into the cone."
        return Summary(
            "Projection on a cone",
            {"Projection": self.facts(), "Certificate": self.certificate.facts()},
            {"Entries": self.table.head(25)},
            [stuck] if self.squared_distance == np.inf else [],
        )


def project_cone(
    estimate: Any,
    covariance: Any,
    cone: Set | None = None,
    *,
    solver: str = "auto",
    tol: float = GAP,
) -> ConeProjection:
    """Minimize ``|u|^2`` subject to ``estimate + L u`` in the cone, where ``L L' = covariance``.

    For an invertible covariance this is the Mahalanobis projection. Nothing is inverted, so a
    singular one works too.

    Parameters
    ----------
    estimate : array or Series of length n
    covariance : array or DataFrame of shape (n, n)
        The estimate's own, already divided by the sample size.
    cone : Set, optional
        By default the non-negative orthant.
    solver, tol
        As in `FenchelProblem.solve`.

    Examples
    --------
    >>> projection = project_cone([-1.0, 1.0], [[1.0, 0.5], [0.5, 1.0]])
    >>> projection.point.round(9) + 0, round(projection.squared_distance, 9)
    (array([0. , 1.5]), 1.0)
    """
    checked = Estimate.of(estimate, covariance)
    return project(checked, Cone.of(cone, len(checked.values), checked.labels), solver, tol)


def project(estimate: Estimate, cone: Cone, solver: str, tol: float) -> ConeProjection:
    """`project_cone` on checked input."""
    values, root = estimate.values, estimate.root
    design, offset = cone.rows @ root, cone.rows @ values
    if root.shape[1] < len(root) and estimate.noise is not None:
        offset = design @ estimate.noise  # or rounding could put the cone's tip out of reach
    inside = cone.members.compose(LinearMap(design), offset)
    problem = FenchelProblem(root.shape[1], distance=Ridge(), cone=inside)
    solution = problem.solve(solver=solver, tol=tol)
    if solution.certificate.status != "infeasible":
        solution.certified()
    return ConeProjection(
        estimate.labelled(values + root @ solution.x, "projection"),
        2 * solution.value,
        estimate.labelled(0.0 - solution.multipliers["cone"] @ cone.rows, "multiplier"),
        solution.certificate,
        problem,
        estimate.labelled(values, "estimate"),
        estimate.labelled(np.linalg.norm(root, axis=1), "std_error"),
        cone.declared,
        root,
    )
