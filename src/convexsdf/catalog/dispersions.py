"""Measures of how far a stochastic discount factor is from the constant one."""

from __future__ import annotations

from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from ..arrays import Array
from ..convex.elementary import bounds
from ..convex.formula import number
from ..convex.function import Function
from ..convex.set import Set
from ..convex.traits import Traits
from ..errors import InputError
from ..inputs import as_array, as_number

__all__ = ["CressieRead"]

NAMED = {"variance": 2.0, "kl": 1.0, "hellinger": 0.5}


class CressieRead(Function):
    """The mean of ``phi(x) = (x^g - g x + g - 1) / (g (g - 1))`` over ``x >= 0``.

    Every member has ``phi(1) = phi'(1) = 0`` and ``phi''(1) = 1``, so their values are comparable.
    ``gamma = 2`` is half the squared distance from one, 1 is Kullback-Leibler
    (``x log x - x + 1``), 1/2 is Hellinger and 0 is ``x - 1 - log x``. With
    ``probabilities``, which are positive and add up to one, the mean is weighted by them.

    Examples
    --------
    >>> CressieRead(2)([0.5, 1.5])
    0.125
    """

    def __init__(self, gamma: float = 2.0, *, probabilities: Any = None) -> None:
        self.gamma = as_number(gamma, "gamma")
        self.probabilities = None if probabilities is None else as_probabilities(probabilities)
        self.size = None if self.probabilities is None else len(self.probabilities)

    def odds(self, size: int) -> Any:
        """One over each entry's weight in the mean: a number if they are equal."""
        return size if self.probabilities is None else 1 / self.probabilities

    def mean(self, entries: Any) -> Any:
        """The mean of a CVXPY vector, or of an array along its last axis."""
        if self.probabilities is not None:
            return entries @ self.probabilities
        return entries.sum(axis=entries.ndim - 1) / entries.shape[-1]

    def build(self, x: Any) -> Any:
        g = self.gamma
        if g == 2:
            shifts = cp.multiply(np.sqrt(x.size / self.odds(x.size)), x - 1)
            return cp.sum_squares(shifts) / (2 * x.size), [x >= 0]
        if g in (0, 1):
            return self.mean(1 - x - cp.entr(x) if g == 1 else x - 1 - cp.log(x))
        return self.mean(_power(x, g) - g * x + g - 1) / (g * (g - 1)), [x >= 0]

    def formula(self, x: str = "x") -> str:
        g = self.gamma
        special = {
            2: f"({x} - 1)^2 / 2",
            1: f"{x} log {x} - {x} + 1",
            0.5: f"2 (sqrt({x}) - 1)^2",
            0: f"{x} - 1 - log {x}",
        }
        general = f"({x}^{number(g)} - 1 - {number(g)} ({x} - 1)) / {number(g * (g - 1))}"
        return f"mean({special.get(g, general).replace('- -', '+ ')}) + indicator({x} >= 0)"

    def traits(self) -> Traits:
        def positive(x: Array) -> Array:
            return np.maximum(x, 0.0)

        return Traits(value=lambda x: self.mean(self.phi(x)), nearest=positive, room=positive)

    def domain(self) -> Set:
        return bounds(0.0, np.inf)

    def conjugate(self) -> Function:
        return _CressieReadConjugate(self)

    def phi(self, x: Array) -> Array:
        """The dispersion of each entry."""
        g = self.gamma
        if g == 2:
            return np.where(x >= 0, (x - 1) ** 2 / 2, np.inf)
        with np.errstate(all="ignore"):
            log = np.log(x)
            inside = (
                (x * _growth(g - 1, log) - x + 1) / g
                if g > 0.5
                else (_growth(g, log) - x + 1) / (g - 1)
            )
        return np.where(x > 0, inside, np.where(x == 0, 1 / g if g > 0 else np.inf, np.inf))

    def link(self, y: Array) -> Array:
        """The x at which phi has slope y; NaN where no x does, which needs ``gamma < 1``."""
        with np.errstate(all="ignore"):
            x = self.conjugate_parts(np.asarray(y, dtype=float))[1]
        return np.where(np.isfinite(x), x, np.nan)

    def conjugate_parts(self, y: Array) -> tuple[Array, Array, Array]:
        """``phi*(y)`` and its first two derivatives, entry by entry."""
        g = self.gamma
        if g == 2:
            x = np.maximum(y, -1.0)
            values = (0.5 * x + 1) * x
            x += 1
            return values, x, np.sign(x)
        if g == 1:
            excess = np.expm1(y)
            x = np.exp(y)
            return excess, x, x
        if g == 0.5:
            root = 1 / np.maximum(1 - y / 2, 0.0)
            x = root * root
            return y * root, x, x * root
        shift = (g - 1) * y
        log = np.log1p(np.maximum(shift, -1.0)) / (g - 1)
        x, value = np.exp(log), _growth(g, log)
        if g < 0:  # the only case in which phi* is finite at the edge of its domain
            value = np.where(shift < -1, np.inf, value)
        return value, x, x / np.maximum(1 + shift, 1e-8 if g > 2 else 1e-300)

    def __repr__(self) -> str:
        return f"CressieRead({self.gamma:g})"


class _CressieReadConjugate(Function):
    """The mean of ``phi*(y / p)``, where p is each entry's weight in that mean."""

    def __init__(self, dispersion: CressieRead) -> None:
        self.dispersion, self.size = dispersion, dispersion.size

    def build(self, y: Any) -> Any:
        g, mean = self.dispersion.gamma, self.dispersion.mean
        slope = cp.multiply(self.dispersion.odds(y.size), y)
        if g in (0, 1):
            return mean(cp.exp(slope) - 1 if g == 1 else -cp.log(1 - slope))
        base = 1 + (g - 1) * slope
        return mean(_power(cp.pos(base) if g > 1 else base, g / (g - 1)) - 1) / g

    def formula(self, x: str = "x") -> str:
        return f"mean(phi*(len({x}) * {x})) for {self.dispersion!r}"

    def conjugate(self) -> Function:
        return self.dispersion

    def traits(self) -> Traits:
        g, parts = self.dispersion.gamma, self.dispersion.conjugate_parts
        odds, mean = self.dispersion.odds, self.dispersion.mean

        def value(y: Array) -> Any:
            with np.errstate(all="ignore"):
                return mean(parts(odds(y.shape[-1]) * y)[0])

        def link(y: Array) -> tuple[Any, Array, Array]:
            n = odds(y.shape[-1])
            values, x, curvature = parts(n * y)
            total = mean(values)
            if g < 0:  # finite at the edge of its domain, but with no gradient there
                total = np.where(x.max(axis=-1) < np.inf, total, np.inf)
            return total, x, n * curvature

        def nearest(y: Array) -> Array:
            return np.minimum(y, (1 - 1e-16) / ((1 - g) * odds(y.shape[-1])))

        return Traits(value=value, link=link, finite=g >= 1, nearest=nearest if g < 1 else None)


def as_dispersion(dispersion: Any) -> Function:
    """The function that an estimator's ``dispersion`` option stands for.

    A `Function` is taken as the dispersion itself. A plain callable is phi, entry by entry, and
    the dispersion is its mean. Either is restricted to non-negative arguments.
    """
    if isinstance(dispersion, CressieRead):
        return dispersion
    if isinstance(dispersion, Function):
        return dispersion + bounds(0.0, np.inf)
    if callable(dispersion):
        return Function(partial(_mean_of, dispersion))
    gamma = NAMED.get(dispersion.lower()) if isinstance(dispersion, str) else dispersion
    try:
        return CressieRead(gamma)  # type: ignore[arg-type]
    except InputError:
        raise InputError(
            f"dispersion must be {', '.join(map(repr, NAMED))}, a Cressie-Read exponent or a "
            f"Function, not {dispersion!r}."
        ) from None


def _mean_of(phi: Any, x: Any) -> Any:
    entries = phi(x)
    if getattr(entries, "shape", x.shape) != x.shape:
        raise InputError(
            "A plain function given as the dispersion is phi, and must act entry by entry, as "
            "cp.square does. Wrap a function of the whole SDF in cs.Function."
        )
    return cp.mean(entries), [x >= 0]


def as_probabilities(probabilities: Any) -> Array:
    """Check that the probabilities of the states are positive and add up to one."""
    shares = as_array(probabilities, "probabilities", ndim=1)
    if not (len(shares) and shares.min() > 0 and abs(shares.sum() - 1) <= 1e-6):
        raise InputError(
            "probabilities must be positive and add up to one. Drop the states that cannot "
            "occur, and divide the rest by their sum."
        )
    return shares / shares.sum()


def dispersion_name(dispersion: Function) -> str:
    """What a summary calls a dispersion."""
    if not isinstance(dispersion, CressieRead):
        return dispersion.formula("M")
    names = {gamma: name for name, gamma in NAMED.items()}
    return names.get(dispersion.gamma, f"Cressie-Read, exponent {dispersion.gamma:g}")


def _growth(rate: float, log: Array) -> Array:
    """``(x^rate - 1) / rate`` from ``log x``, accurate for any rate."""
    return np.expm1(rate * log) / rate if rate else log


def _power(x: Any, p: float) -> Any:
    """Second-order cones solve more reliably than power cones, and are exact for simple p."""
    return cp.power(x, p, approx=p in (-2, -1, 0.5, 1.5, 2, 3, 4, 2 / 3, 4 / 3))
