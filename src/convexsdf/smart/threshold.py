"""The least Euclidean pricing error of a non-negative SDF, by non-negative least squares."""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls

from ..duality.certify import GAP, certify
from ..duality.problem import FenchelProblem
from ..duality.results import Solution

# Equations weighted this much are met to its inverse square; the certificate repairs the rest.
_HEAVY = 1e5


def least_squares_threshold(problem: FenchelProblem) -> Solution | None:
    """Solve for the terms "errors" (an l2 norm), "factors" and "sign"; None unless certified."""
    terms = problem.compile()
    errors, factors, _ = terms
    rows, exact = errors.matrix.dense, factors.matrix.dense
    heavy = _HEAVY * np.linalg.norm(rows) / np.linalg.norm(exact)
    target = np.zeros(len(exact) + len(rows))
    target[0] = heavy
    try:
        sdf = nnls(np.vstack([heavy * exact, rows]), target, maxiter=30 * problem.size)[0]
    except RuntimeError:
        return None
    missed, held = rows @ sdf, sdf > 0
    if not (missed.any() and held.any()):
        return None
    direction = missed / np.linalg.norm(missed)
    paid = direction @ rows
    hedge = np.linalg.lstsq(exact[:, held].T, -paid[held])[0]
    multipliers = [direction[None], hedge[None], np.minimum(-paid - hedge @ exact, 0.0)[None]]
    solution = certify(terms, sdf[None], multipliers, tol=GAP, route="active_set")[0]
    return solution if solution.certificate.status == "optimal" else None
