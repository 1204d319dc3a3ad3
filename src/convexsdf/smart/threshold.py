"""The least pricing error of a non-negative SDF, by methods that suit the l1, l2 and linf norms.

Each takes the rows that give an SDF's errors, and the rows whose values must be (1, 0, ..., 0).
It proposes the SDF and the arbitrage: positions in those two kinds of rows, up to a common scale.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls

from ..arrays import Array
from ..convex.norms import PNorm, p_norm
from ..duality.certify import GAP, certify
from ..duality.problem import FenchelProblem
from ..duality.results import Solution
from .interior import solve_linear_program

# Equations weighted this much are met to its inverse square; the certificate repairs the rest.
_HEAVY = 1e5


def quick_threshold(problem: FenchelProblem) -> Solution | None:
    """Solve for the terms "errors", "factors" and "sign"; None unless that is certified."""
    terms = problem.compile()
    errors, factors, _ = terms
    norm, rows, exact = errors.function.function, errors.matrix.dense, factors.matrix.dense
    methods = {1: _least_total, 2: _least_squares, np.inf: _least_largest}
    if not (isinstance(norm, PNorm) and norm.p in methods and rows.any()):
        return None
    unit = np.linalg.norm(rows) / np.linalg.norm(exact) * np.sqrt(len(exact) / len(rows))
    with np.errstate(all="ignore"):
        try:
            sdf, weights, hedge = methods[norm.p](rows / unit, exact)
        except RuntimeError:  # too many iterations
            return None
        scale = errors.weight[0] / errors.radius[0] / p_norm(weights, norm.q)
        weights, hedge = scale * weights, scale * unit * hedge
        multipliers = weights, hedge, np.minimum(-weights @ rows - hedge @ exact, 0.0)
    route = "active_set" if norm.p == 2 else "interior_point"
    solution = certify(terms, sdf[None], [y[None] for y in multipliers], tol=GAP, route=route)[0]
    return solution if solution.certificate.status == "optimal" else None


def _least_squares(rows: Array, exact: Array) -> tuple[Array, Array, Array]:
    target = np.zeros(len(exact) + len(rows))
    target[0] = _HEAVY
    sdf = nnls(np.vstack([_HEAVY * exact, rows]), target, maxiter=30 * rows.shape[1])[0]
    weights, held = rows @ sdf, sdf > 0
    return sdf, weights, np.linalg.lstsq(exact[:, held].T, -weights @ rows[:, held])[0]


def _least_total(rows: Array, exact: Array) -> tuple[Array, Array, Array]:
    """Each error is the difference of two non-negative parts, whose sum is minimized."""
    (assets, dates), count = rows.shape, len(exact)
    slack = np.eye(count + assets, assets, -count)
    costs = np.append(np.zeros(dates), np.ones(2 * assets))
    x, y = solve_linear_program(
        costs,
        np.vstack([exact, rows]),
        np.hstack([-slack, slack]),
        np.eye(1, count + assets)[0],
        np.full(len(costs), np.inf),
    )
    return x[:dates], -y[count:], -y[:count]


def _least_largest(rows: Array, exact: Array) -> tuple[Array, Array, Array]:
    """With every error kept between -1 and 1, the largest mean of an SDF is 1 / tau_min."""
    (assets, dates), count = rows.shape, len(exact) - 1
    x, y = solve_linear_program(
        np.append(-exact[0], np.zeros(assets)),
        np.vstack([exact[1:], rows]),
        -np.eye(count + assets, assets, -count),
        np.append(np.zeros(count), -np.ones(assets)),
        np.append(np.full(dates, np.inf), np.full(assets, 2.0)),
    )
    return x[:dates] / x[:dates].mean(), -y[count:], np.append(-1.0, -y[:count])
