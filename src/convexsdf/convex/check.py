"""`check`: the identities of convex analysis, tested on a function or set at random points."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import CheckError, SolverError
from .evaluator import Evaluator
from .function import Function, as_function
from .set import Set

IDENTITIES = {
    "value": "f(x) equals the value of the CVXPY model, infinity included",
    "prox": "the prox equals the model's",
    "conjugate": "f*(y) equals the conjugate derived from the model, infinity included",
    "conjugate model": "the conjugate's own CVXPY model equals the derived one",
    "Fenchel-Young": "f(x) + f*(y) = x'y at x = prox(z), y = z - x",
    "Moreau": "the proxes of f and f* add up to the identity",
    "prox derivative": "the prox's Jacobian equals its finite differences",
}


@dataclass(frozen=True)
class CheckReport:
    """The largest relative error of each identity. It is true if all are within ``tol``."""

    name: str
    errors: dict[str, float]
    tol: float

    @property
    def failed(self) -> list[str]:
        return [identity for identity, error in self.errors.items() if not error <= self.tol]

    @property
    def passed(self) -> bool:
        return not self.failed

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [
            f"  {'FAILED' if name in self.failed else 'ok':<6}  {error:7.1e}  "
            f"{name}: {IDENTITIES[name]}"
            for name, error in self.errors.items()
        ]
        return "\n".join([f"Checks of {self.name}", *lines])


def check(
    term: Function | Set,
    *,
    size: int | None = None,
    points: int = 6,
    tol: float = 1e-4,
    random_state: Any = 0,
) -> CheckReport:
    """Test a function's or a set's closed forms against its CVXPY model and against each other.

    Parameters
    ----------
    size : int, optional
        The length of the test vectors: by default the term's own, or five.
    points : int
        How many random vectors to try. Their sizes run from 0.1 to 5. The proxes are also tried
        at two opposite vectors of size 1,000.
    tol : float
        The error, relative to one plus the size of the quantity, above which an identity fails.

    Raises
    ------
    CheckError
        If an identity fails. The message names it, and ``error.report`` has every figure.

    Examples
    --------
    >>> import convexsdf as cs
    >>> check(cs.penalties.Huber(0.5)).passed
    True
    """
    function = as_function(term, "What check() tests")
    size = size or function.size or 5
    rng = np.random.default_rng(random_state)
    samples = rng.standard_normal((points, size)) * np.geomspace(0.1, 5, points)[:, None]
    errors: dict[str, float] = {}
    for identity, found, expected in _comparisons(function, samples):
        errors[identity] = max(errors.get(identity, 0.0), _error(found, expected))
    report = CheckReport(
        str(term), {name: errors[name] for name in IDENTITIES if name in errors}, tol
    )
    if not report.passed:
        raise CheckError(f"Failed: {', '.join(report.failed)}.\n{report}", report)
    return report


def _comparisons(function: Function, samples: Array) -> Iterator[tuple[str, Any, Any]]:
    """Each identity's name, what the closed forms give, and what they should give."""
    size = samples.shape[1]
    tested = Evaluator(function, size)
    truth = Evaluator(Function(function.model, name=str(function)), size)
    conjugate_model = Evaluator(Function(tested.conjugate.function.model), size)
    for z, step in zip(samples, cycle((1.0, 0.4, 2.5))):
        x = truth.prox(z, 1 / step)
        y = (z - x) / step
        yield from _prox_identities(tested, z, step, x)
        for identity, found, expected, point, slope in (
            ("value", tested, truth, x, y),
            ("conjugate", tested.conjugate, truth.conjugate, y, x),
            ("conjugate model", conjugate_model, truth.conjugate, y, x),
        ):
            yield identity, _near(found, point, slope), _near(expected, point, slope)
            with suppress(SolverError):  # too extreme for the solver is no fault of the function
                yield identity, found.value(z), expected.value(z)
    # From far away in every direction, the prox reaches the edges of both domains.
    for z in np.multiply.outer([1e3, -1e3], samples[0] / np.abs(samples[0]).max()):
        with suppress(SolverError):
            x = tested.prox(z)
            yield "prox", x / 1e3, truth.prox(z) / 1e3
            y = tested.conjugate.prox(z)
            yield "Moreau", (x + y) / 1e3, z / 1e3
            if tested.conjugate.traits.prox is not None:
                yield "conjugate", _near(tested.conjugate, y, x), _near(truth.conjugate, y, x)


def _prox_identities(
    tested: Evaluator, z: Array, step: float, expected: Array
) -> Iterator[tuple[str, Any, Any]]:
    x = tested.function.prox(z, metric=1 / step)
    y = (z - x) / step
    yield "prox", x, expected
    yield "Moreau", tested.conjugate.prox(z / step, step), y
    yield "Fenchel-Young", _near(tested, x, y) + _near(tested.conjugate, y, x), x @ y
    if tested.proximable is not None:
        direction, prox = np.cos(np.arange(len(z)) + step), tested.proximable.prox
        change = (prox(z + 1e-7 * direction, step) - prox(z - 1e-7 * direction, step)) / 2e-7
        derivative = tested.proximable.jacobian(z, step, direction[:, None])[:, 0]
        yield "prox derivative", derivative, change


def _near(function: Evaluator, point: Array, slope: Array) -> float:
    """The value at a point that came from a solver, and so may miss the domain by a little."""
    near, value = function.settle(point[None], np.where(slope.any(), slope, 1.0)[None])
    return float(value[0]) if _error(near[0], point) <= 1e-5 else np.inf


def _error(found: Any, expected: Any) -> float:
    if not (np.isfinite(found).all() and np.isfinite(expected).all()):
        return 0.0 if np.array_equal(found, expected) else np.inf
    return float(np.abs(found - expected).max() / (1 + np.abs(expected).max()))
