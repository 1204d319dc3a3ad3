"""What a solve returns. Both results are immutable."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import pandas as pd

from ..arrays import Array
from ..errors import SolverError
from ..summary import Summarized, Summary

Status = Literal["optimal", "inaccurate", "infeasible", "unbounded"]
Evidence = Literal["bracket", "residuals"]


@dataclass(frozen=True)
class Certificate:
    """How good a primal-dual pair is, recomputed from the pair and never taken from a solver.

    Attributes
    ----------
    status : {"optimal", "inaccurate", "infeasible", "unbounded"}
        Optimal means a gap within the tolerance (1e-7 by default) and infeasibilities within 1e-8.
        Infeasible and unbounded are claimed only with a verified proof.
    primal_value, dual_value : float
        The two objectives.
    gap : float
        Their difference plus the first-order cost of any infeasibility, relative to the larger of
        them. Near a value of zero it is relative to 1e-4 of the objective at ``x = 0``.
    primal_infeasibility, dual_infeasibility : float
        The largest violation of a constraint, relative to the size of the numbers in it.
    evidence : {"bracket", "residuals"}
        A bracket is a pair that is feasible up to rounding (1e-13), so that the optimal value
        lies between the two objectives. Otherwise the claim rests on small residuals.
    route : str
        The method that found the pair.
    """

    status: Status
    primal_value: float
    dual_value: float
    gap: float
    primal_infeasibility: float
    dual_infeasibility: float
    evidence: Evidence
    route: str

    def facts(self) -> dict[str, Any]:
        """The fields, labelled for a summary."""
        return {
            "Status": self.status,
            "Primal value": f"{self.primal_value:.10g}",
            "Dual value": f"{self.dual_value:.10g}",
            "Relative gap": f"{self.gap:.1e}",
            "Primal infeasibility": f"{self.primal_infeasibility:.1e}",
            "Dual infeasibility": f"{self.dual_infeasibility:.1e}",
            "Evidence": self.evidence,
            "Route": self.route,
        }

    def __str__(self) -> str:
        return (
            f"{self.status} by {self.evidence} on the {self.route} route: value "
            f"{self.primal_value:.8g}, gap {self.gap:.1e}, infeasibility "
            f"{self.primal_infeasibility:.1e} (primal) and {self.dual_infeasibility:.1e} (dual)"
        )


@dataclass(frozen=True, repr=False)
class Solution(Summarized):
    """A primal-dual pair and its certificate.

    Attributes
    ----------
    x : ndarray
        The minimizer. If the problem is unbounded, a ray of descent; if infeasible, NaN.
    multipliers : mapping
        For each term ``f(A x + b)``, a subgradient y of f at ``A x + b``; the ``A'y`` add up to
        zero. If the problem is infeasible, the Farkas multipliers that prove it.
    certificate : Certificate
    """

    x: Array
    multipliers: Mapping[str, Array]
    certificate: Certificate

    @property
    def value(self) -> float:
        """The primal objective."""
        return self.certificate.primal_value

    def summary(self) -> Summary:
        """The certificate, and the first 25 entries of x."""
        entries = pd.DataFrame({"x": self.x[:25]})
        return Summary("Solution", {"Certificate": self.certificate.facts()}, {"Entries": entries})

    def certified(self) -> Self:
        """The solution itself if it is optimal; otherwise raise `SolverError`."""
        status = self.certificate.status
        if status == "optimal":
            return self
        advice = {
            "inaccurate": f"No route could certify an answer ({self.certificate}). Rescale the "
            "data to order one, move away from the edge of feasibility, or raise tol.",
            "infeasible": "The constraints contradict each other. Loosen one of them.",
            "unbounded": "The objective falls without limit. Add a penalty or a constraint.",
        }[status]
        raise SolverError(f"{advice} The problem's diagnose() says more.", self.x, self.certificate)
