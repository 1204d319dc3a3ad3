"""A fitted claim h, and the SDF ``link(constant - return on h)`` that goes with it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..convex.function import Function
from ..errors import InputError
from ..inference.link import apply_link
from ..solvers.threads import blas_threads
from .functionals import Functionals, inner, inner_at_equal_states, matern
from .panel import OptionPanel
from .portfolios import Portfolios
from .space import Space

_ENTRIES = 20_000_000  # of a matrix of inner products, at one time


def as_derivative(derivative: Any) -> int:
    """Check the order of a derivative; the kernel's claims have two."""
    if not (isinstance(derivative, int | np.integer) and 0 <= derivative <= 2):
        raise InputError(f"derivative must be 0, 1 or 2, not {derivative!r}.")
    return int(derivative)


@dataclass(frozen=True, eq=False)
class Claim:
    """``h = sum of coefficients * basis``. The basis begins with the fitted dates.

    Attributes
    ----------
    constant : float
        What makes the SDF's sample mean one. For variance it is the portfolio's mean return.
    dispersion : Function or None
        None is plain variance, whose link is ``1 + s``.
    sdf, returns : ndarray
        M and the portfolio's excess return on the fitted dates.
    """

    space: Space
    basis: Functionals
    coefficients: Array
    constant: float
    dispersion: Function | None
    sdf: Array
    returns: Array

    @blas_threads(0)  # its products are many and thin
    def value(self, functionals: Functionals) -> Array:
        """Each functional at h."""
        basis, coefficients = self.basis, self.coefficients
        if not basis.states.shape[1] and len(functionals) * len(basis) > len(basis.x):
            # Without states h is a single functional, and one short sweep evaluates it.
            basis = replace(basis * coefficients, owner=0 * basis.owner, states=basis.states[:1])
            coefficients = np.ones(1)
        step = _ENTRIES // len(basis)
        parts = (functionals[first : first + step] for first in range(0, len(functionals), step))
        return np.concatenate([inner(part, basis) @ coefficients for part in parts])

    @blas_threads(0)
    def surface(self, returns: Array, derivative: int, states: Array) -> Array:
        """A derivative of h, with a row per standardized state and a column per return."""
        if self.space.features.names:
            raise InputError(
                "With features the claim differs from option to option, so there is no smooth "
                "curve, derivative or band. Use curve(returns, traded=True)."
            )
        points = self.space.at(returns, derivative, np.zeros(states.shape[1]))
        if not states.shape[1]:
            return np.tile(self.value(points), (len(states), 1))
        sections = inner_at_equal_states(points, self.basis) * self.coefficients
        blocks = np.array_split(states, 1 + len(states) * len(self.basis) // 1_000_000)
        return np.vstack([matern(block, self.basis.states) @ sections.T for block in blocks])

    def curves(self, returns: Array, panel: OptionPanel, derivative: int) -> Array:
        """A derivative of the smooth SDF, with a row per date and a column per return."""
        states = self.space.states_of(panel)
        if derivative and self.dispersion is None:
            return -self.surface(returns, derivative, states)
        slopes = self.slopes(returns, panel)
        if not derivative:
            return self.link(slopes)
        rate, first = self.link(slopes, 1), self.surface(returns, 1, states)
        if derivative == 1:
            return -rate * first
        return self.link(slopes, 2) * first**2 - rate * self.surface(returns, 2, states)

    def slopes(self, returns: Array, panel: OptionPanel) -> Array:
        """The link's argument: the constant, less the claim's payoff, plus its price that day."""
        payoffs = self.surface(returns, 0, self.space.states_of(panel))
        return self.constant - payoffs + self.value(self.space.prices(panel))[:, None]

    def traded_curves(self, returns: Array, panel: OptionPanel) -> Array:
        """The SDF from what each date's listed options and forward would really pay."""
        dates = np.arange(len(panel)).repeat(len(returns))
        return self._traded(panel, dates, np.tile(returns, len(panel))).reshape(len(panel), -1)

    def sdf_at(self, panel: OptionPanel, dates: Array, returns: Array) -> Array:
        """The SDF at pairs of a date's position and a return: smooth, or with features traded."""
        if self.space.features.names or not len(dates):
            return self._traded(panel, dates, returns)
        payoffs = self.value(self.space.at(returns, 0, self.space.states_of(panel)[dates]))
        return self.link(self.constant - payoffs + self.value(self.space.prices(panel))[dates])

    def _traded(self, panel: OptionPanel, dates: Array, returns: Array) -> Array:
        hedges, quantities = self.holdings(panel)
        payoffs = Portfolios(panel, quantities[:, None]).payoffs(dates, returns)[:, 0]
        payoffs += hedges[dates] * (returns - 1) - panel.total(quantities * panel.prices)[dates]
        return self.link(self.constant - payoffs)

    def holdings(self, panel: OptionPanel) -> tuple[Array, Array]:
        """The forwards held on each date, and the quantity of each option."""
        curvatures = self.value(self.space.positions(panel))
        return self.value(self.space.hedges(panel)), panel.weights * curvatures

    def link(self, slopes: Array, derivative: int = 0) -> Array:
        """The SDF at which the dispersion has these slopes, or a derivative of that map."""
        dispersion = self.dispersion
        if dispersion is None:
            return np.full_like(slopes, derivative == 1) if derivative else 1 + slopes
        if not derivative:
            sdf = apply_link(dispersion, slopes.ravel(), self.constant - self.returns, self.sdf)
            return sdf.reshape(slopes.shape)
        if not isinstance(dispersion, CressieRead):
            raise InputError(
                "Derivatives and bands need the derivatives of the dispersion, which are known for "
                "'variance', 'kl', 'hellinger' and Cressie-Read exponents. Use one of those."
            )
        sdf, power = dispersion.link(slopes), dispersion.gamma - 1
        factor = np.prod(1 - power * np.arange(derivative))
        return np.where(sdf == 0, 0.0, factor * np.where(sdf, sdf, 1.0) ** (1 - derivative * power))
