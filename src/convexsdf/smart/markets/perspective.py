"""A good-deal bound without frictions, by Newton's method on its whole dual at once.

The dual minimizes ``s (level + E phi*(y)) + P'w`` over a portfolio w and ``s > 0``, where
``y = -(X w + v) / s``. That is a perspective, so it is convex. Its gradient is the pricing errors
and the unspent budget of ``M = link(y)``, and its Hessian is the Gram matrix of (X, y).
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from ...arrays import Array
from ...catalog.dispersions import CressieRead

_ITERATIONS = 60


def solve_perspective(
    dispersion: CressieRead, shares: Array, payoffs: Array, costs: Array, claim: Array, start: Array
) -> tuple[Array, Array] | None:
    """The SDF and w; None if s falls to zero, as it does when the budget is slack.

    ``costs`` is P followed by the level, and ``start`` is w followed by s.
    """

    def at(point: Array) -> tuple[float, Array, Array, Array, float]:
        slopes = -(payoffs @ point[:-1] + claim) / point[-1]
        values, sdf, curvature = dispersion.conjugate_parts(slopes)
        value = point[-1] * (shares @ values) + costs @ point
        usable = point[-1] > 0 and np.isfinite(value + sdf.sum())
        return value if usable else np.inf, slopes, sdf, curvature, shares @ (sdf * slopes - values)

    point, columns = start, np.empty((len(shares), len(start)), order="F")
    columns[:, :-1] = payoffs
    with np.errstate(all="ignore"):
        value, columns[:, -1], sdf, curvature, spent = at(point)
        for _ in range(_ITERATIONS):
            if not (value < np.inf and point[-1] > 1e-6 * start[-1]):
                return None
            gradient = costs - np.append((shares * sdf) @ payoffs, spent)
            weighted = columns * np.sqrt(shares * curvature / point[-1])[:, None]
            hessian = weighted.T @ weighted
            hessian.flat[:: len(point) + 1] *= 1 + 1e-12
            _, step, failed = lapack.dposv(hessian, -gradient)
            decrease, size = -gradient @ step, point[-1] * (costs[-1] + 1e-6)
            if failed:
                return None
            length, ceiling = 1.0, value + 1e-13 * (size + np.abs(costs) @ np.abs(point))
            while (trial := at(point + length * step))[0] > ceiling - 1e-4 * length * decrease:
                if (length := length / 2) < 1e-9:
                    return None
            point = point + length * step
            value, columns[:, -1], sdf, curvature, spent = trial
            if decrease <= 1e-15 * size:
                return sdf, point[:-1]
    return None
