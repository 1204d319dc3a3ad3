"""A verdict on duality. Only a proof that was recomputed is called verified."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..arrays import Array
from ..convex.elementary import bounds
from ..convex.traits import ROUNDING
from ..summary import Summarized, Summary
from . import sweeps
from .alternatives import closest_approach, domains, farkas
from .certify import GAP
from .qualification import dual_margin, primal_margin
from .results import Solution
from .solve import solve_terms
from .terms import Term

Kind = Literal[
    "strong",
    "gap",
    "primal_not_attained",
    "dual_not_attained",
    "infeasible",
    "unbounded",
    "undetermined",
]


@dataclass(frozen=True, repr=False)
class Diagnosis(Summarized):
    """Whether strong duality holds and, if it does not, how it fails. It prints in words.

    Attributes
    ----------
    kind : str
        ``"strong"`` (equal values, both attained), ``"gap"``, ``"primal_not_attained"``,
        ``"dual_not_attained"``, ``"infeasible"``, ``"unbounded"`` or ``"undetermined"``.
    evidence : {"verified", "suspected"}
        A suspicion is read from ``relaxations`` and ``boxes``, and assumes data of order one.
    explanation : str
    primal_value, dual_value : float
        Certified if the evidence is verified, and otherwise estimated; NaN if unknown.
    conflict : tuple of str
        If infeasible, terms that contradict each other, none of which can be spared.
    multipliers : mapping
        The Farkas multipliers of those terms.
    ray : ndarray or None
        If unbounded, a direction in which the objective falls without limit.
    relaxations, boxes : DataFrame or None
        Values and norms as the terms' arguments may shift by epsilon, and as x is kept in a box.
    """

    kind: Kind
    evidence: Literal["verified", "suspected"]
    explanation: str
    primal_value: float = np.nan
    dual_value: float = np.nan
    conflict: tuple[str, ...] = ()
    multipliers: Mapping[str, Array] = field(default_factory=dict)
    ray: Array | None = None
    relaxations: pd.DataFrame | None = None
    boxes: pd.DataFrame | None = None

    def summary(self) -> Summary:
        """The verdict and both values."""
        facts = {
            "Verdict": self.kind,
            "Evidence": self.evidence,
            "Primal value": self.primal_value,
            "Dual value": self.dual_value,
            **({"Conflict": ", ".join(self.conflict)} if self.conflict else {}),
        }
        return Summary("Diagnosis", {"Duality": facts}, notes=[self.explanation])

    def __repr__(self) -> str:
        return f"{self.kind} ({self.evidence}): {self.explanation}"


def diagnose(terms: Sequence[Term]) -> Diagnosis:
    """Try for a proof; failing that, study nearby problems."""
    solution = solve_terms(terms, "auto", GAP)[0]
    certificate = solution.certificate
    proof = solution if certificate.status == "infeasible" else None
    if certificate.status == "optimal" and certificate.primal_infeasibility > ROUNDING:
        proof = _farkas(terms)  # constraints can miss each other by less than the tolerance
    if proof is not None:
        return _conflict(terms, proof)
    if certificate.status == "unbounded":
        words = (
            "The problem is feasible, and its objective falls without limit along the ray. So the "
            "dual is infeasible. Add a penalty or a constraint that stops that direction."
        )
        return Diagnosis("unbounded", "verified", words, -np.inf, -np.inf, ray=solution.x)
    margins = primal_margin(terms), dual_margin(terms)
    if min(margins) > 0 and certificate.status == "optimal":
        words = (
            f"The primal {_qualified(margins[0])} and the dual {_qualified(margins[1])}, so both "
            f"attain the same value. The solution is {certificate}."
        )
        return Diagnosis("strong", "verified", words, solution.value, certificate.dual_value)
    # Without a strictly feasible point, a large box turns tiny residuals into large errors.
    reach = np.abs(solution.x).max() if margins[0] else 0.0
    relaxed, boxed = sweeps.relaxations(terms), sweeps.boxes(terms, reach)
    verdict = _suspect(terms, solution, margins, relaxed, boxed)
    return replace(verdict, relaxations=relaxed, boxes=boxed)


def _qualified(margin: float) -> str:
    if margin == np.inf:
        return "has only linear constraints"
    return f"has a strictly feasible point (margin {margin:.2g})"


def _conflict(terms: Sequence[Term], proof: Solution) -> Diagnosis:
    """Drop each term in turn, and leave it out if the rest are still infeasible."""
    needed = list(terms)
    for term in terms:
        rest = [other for other in needed if other is not term]
        smaller = _farkas(rest) if rest else None
        if smaller is not None:
            needed, proof = rest, smaller
    names = tuple(term.name for term in needed)
    words = (
        f"No x satisfies {' and '.join(map(repr, names))}{' together' * (len(names) > 1)}. The "
        "Farkas multipliers combine their constraints into 0 >= 1. Loosen one of those terms."
    )
    return Diagnosis(
        "infeasible", "verified", words, np.inf, conflict=names, multipliers=proof.multipliers
    )


def _suspect(
    terms: Sequence[Term],
    solution: Solution,
    margins: tuple[float, float],
    relaxed: pd.DataFrame,
    boxed: pd.DataFrame,
) -> Diagnosis:
    if boxed.empty and not margins[0] and _infeasible_in_box(terms):
        words = (
            "No x with entries below 1000 is feasible, yet the constraints come arbitrarily close "
            "to meeting, so no Farkas multipliers prove it. Loosen one of them."
        )
        return Diagnosis("infeasible", "suspected", words, np.inf)
    if not margins[0] and sweeps.diverges(relaxed["value"]):
        words = (
            "The value rises without limit as a loosening of the constraints shrinks: they meet "
            "only where a function is infinite. Loosen one of them."
        )
        return Diagnosis("infeasible", "suspected", words, np.inf, np.inf)
    if not margins[1] and sweeps.diverges(-boxed["value"]):
        words = "The value keeps falling as x may grow, though too slowly for a ray to prove it."
        return Diagnosis("unbounded", "suspected", words, -np.inf, -np.inf)
    verdict = _from_limits(margins, relaxed, boxed)
    if verdict is not None:
        return verdict
    certificate = solution.certificate
    if not margins[0] and certificate.evidence != "bracket":
        words = (
            f"The best pair found is {certificate}. But no point is strictly feasible, and then "
            "small residuals can hide a gap or infeasibility. Loosen a constraint."
        )
        return Diagnosis("undetermined", "suspected", words)
    if certificate.status == "optimal":
        side = "dual" if margins[0] else "primal"
        words = (
            f"The solution is {certificate}, and nearby problems behave well. But the {side} has "
            "no strictly feasible point, so the optimum may be approached without being attained."
        )
        return Diagnosis("strong", "suspected", words, solution.value, certificate.dual_value)
    words = (
        f"The best pair found is {certificate}, and nearby problems do not show why. "
        "Rescale the data to order one."
    )
    return Diagnosis("undetermined", "suspected", words)


def _from_limits(
    margins: tuple[float, float], relaxed: pd.DataFrame, boxed: pd.DataFrame
) -> Diagnosis | None:
    """The failure that the two sweeps show, among those that the margins leave possible."""
    (primal, primal_doubt), (dual, dual_doubt) = sweeps.limit(boxed), sweeps.limit(relaxed)
    if sweeps.diverges(-relaxed["value"]):
        dual, dual_doubt = -np.inf, 0.0
    doubt = primal_doubt + dual_doubt + 1e-4 * max(abs(primal), 1)
    kind: Kind
    if max(margins) == 0 and primal - dual > 3 * doubt:
        kind, words = (
            "gap",
            f"The primal value is about {primal:.3g}, but the smallest loosening of the "
            f"constraints drops it to {dual:.3g}, which is the dual value. Neither side has a "
            "strictly feasible point. Loosen a constraint or bound x.",
        )
    elif not margins[0] and sweeps.diverges(relaxed["multiplier_norm"]):
        kind, words = (
            "dual_not_attained",
            "The values agree, but the multipliers grow without limit as a loosening of the "
            "constraints shrinks: the value has infinite slope, so no multiplier exists. Loosen a "
            "constraint until some point is strictly feasible.",
        )
    elif not margins[1] and sweeps.escapes(boxed):
        kind, words = (
            "primal_not_attained",
            "The values agree, but every box around x binds: the infimum is approached only as x "
            "runs off to infinity. Bound x, or add a penalty.",
        )
    else:
        return None
    agreed = dual if np.isnan(primal) else primal
    return Diagnosis(kind, "suspected", words, agreed, dual if kind == "gap" else agreed)


def _infeasible_in_box(terms: Sequence[Term]) -> bool:
    boxed = [*terms, Term.of("box", bounds(-1e3, 1e3).indicator(), terms[0].matrix.shape[1])]
    return _farkas(boxed) is not None


def _farkas(terms: Sequence[Term]) -> Solution | None:
    return farkas(terms, *closest_approach(domains(terms)), "clarabel")
