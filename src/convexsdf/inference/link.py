"""From a portfolio's return to the SDF, on dates that were not fitted."""

from __future__ import annotations

import warnings

import numpy as np

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..catalog.penalties import Linear
from ..convex.function import Function
from ..duality.problem import FenchelProblem
from ..errors import InputError


def apply_link(dispersion: Function, slopes: Array, fitted_slopes: Array, fitted: Array) -> Array:
    """The M at which the dispersion has the given slopes; NaN, with a warning, if there is none.

    A user's dispersion has a link only if it treats each date alone, which the fit can confirm:
    the link must give back the SDF on half of the fitted dates.
    """
    if isinstance(dispersion, CressieRead):
        sdf = dispersion.link(slopes)
        if np.isnan(sdf).any():
            warnings.warn(
                f"In {np.isnan(sdf).sum()} cases the portfolio loses so much that {dispersion!r} "
                "gives no finite SDF; they are NaN. Exponents from 1 up always give one.",
                stacklevel=3,
            )
        return sdf
    half = slice(len(fitted) // 2)
    found = None if dispersion.size else _solve(dispersion, fitted_slopes[half])
    if found is None or not np.allclose(found, fitted[half], rtol=1e-3, atol=1e-3):
        raise InputError(
            f"The dispersion {dispersion} does not tie the SDF to one date's returns, so it cannot "
            "predict. Use the mean of a strictly convex function of each date's SDF."
        )
    new = _solve(dispersion, slopes)
    if new is None:
        raise InputError(
            f"On some new date the portfolio loses so much that {dispersion} gives no finite SDF. "
            "Use a dispersion that grows faster than linearly."
        )
    return new


def _solve(dispersion: Function, slopes: Array) -> Array | None:
    tilt = Linear(-slopes / len(slopes))
    solution = FenchelProblem(len(slopes), dispersion=dispersion, tilt=tilt).solve()
    return solution.x if solution.certificate.status == "optimal" else None
