"""A few dozen claims that span all that a lightly shrunken fit can see.

A simulated null refits thousands of times. The kernel's eigenvalues fall like the sixth power, so
its leading principal functions give nearly the same fit from a matrix of order 10 to 100, not T.
They are chosen from option prices and states alone, never from the realized returns.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from .cells import pool
from .functionals import inner_at_equal_states, matern
from .panel import OptionPanel
from .portfolios import Portfolios
from .space import Space

_KNOTS, _CELLS, _FINE = 72, 40, 512
#: A claim is kept if its return's variance is above this share of the penalty ``lam``.
NEGLIGIBLE = 0.01
MOST_CLAIMS = 240


@dataclass(frozen=True, eq=False)
class Curves:
    """Functions of the return that are orthonormal in the kernel's space, the largest first."""

    panel: OptionPanel
    space: Space
    knots: Array
    coefficients: Array

    @classmethod
    def of(cls, panel: OptionPanel, space: Space, shrinkage: float) -> Curves:
        """The principal functions under the mean of the dates' implied distributions."""
        knots, implied = _lattice(panel, space, _KNOTS), panel.distribution
        nearest = np.searchsorted((knots[1:] + knots[:-1]) / 2, implied.returns)
        masses = np.bincount(nearest, implied.probabilities, _KNOTS) + 0.02
        x = knots[:, None] / space.length_scale
        return cls(panel, space, knots, _principal(x, masses, _least(shrinkage) / 10))

    def derivatives(self, returns: Array, order: int) -> Array:
        """A row for each return and a column for each function."""
        none = np.empty(0)
        points, knots = self.space.at(returns, order, none), self.space.at(self.knots, 0, none)
        return inner_at_equal_states(points, knots) @ self.coefficients

    def excess_returns(self, dates: Array, returns: Array, *, repaired: bool) -> Array:
        """Of the portfolios that replicate them, at pairs of a date's position and a return."""
        options, hedges, premiums = self._trades
        payoffs = options.payoffs(dates, returns)
        payoffs += (returns - 1)[:, None] * hedges
        payoffs -= premiums[repaired][dates]
        return payoffs

    @cached_property
    def _trades(self) -> tuple[Portfolios, Array, list[Array]]:
        """The options, the forwards, and each date's premium at quoted and at repaired prices."""
        panel, quantities = self.panel, self._quantities()
        prices = panel.prices, panel.distribution.prices
        premiums = [panel.total(quantities * own[:, None]) for own in prices]
        return Portfolios(panel, quantities), self.derivatives(np.ones(1), 1), premiums

    def _quantities(self) -> Array:
        """How many of each option replicate each function, interpolated from a fine lattice."""
        panel, fine = self.panel, _lattice(self.panel, self.space, _FINE)
        place = np.clip(np.searchsorted(fine, panel.moneyness) - 1, 0, _FINE - 2)
        share = (panel.moneyness - fine[place]) / np.diff(fine)[place]
        curvatures = self.derivatives(fine, 2)
        quantities = curvatures[place] + share[:, None] * np.diff(curvatures, axis=0)[place]
        return quantities * panel.weights[:, None]


@dataclass(frozen=True, eq=False)
class Loadings:
    """Functions of the standardized states, likewise. Without states there is only a constant."""

    centres: Array
    coefficients: Array

    @classmethod
    def of(cls, states: Array, shrinkage: float) -> Loadings:
        centres, counts = pool(states, np.ones(len(states)), max(_CELLS * states.shape[1], 1))
        return cls(centres, _principal(centres, counts, _least(shrinkage)))

    def __call__(self, states: Array) -> Array:
        return matern(states, self.centres) @ self.coefficients


def largest_products(variances: Array, loadings: Array, shrinkage: float) -> tuple[Array, Array]:
    """Which curve and which loading make each claim. Both arguments have a row per date."""
    products = variances.T @ loadings**2
    order = np.argsort(-products, axis=None, kind="stable")[:MOST_CLAIMS]
    kept = order[products.flat[order] >= _least(shrinkage) * products.sum()]
    return np.divmod(kept, products.shape[1])


def _least(shrinkage: float) -> float:
    """The share of variance that a claim must have. Past 1,000 dates the basis stops growing."""
    return max(NEGLIGIBLE * shrinkage, 3e-5)


def _lattice(panel: OptionPanel, space: Space, count: int) -> Array:
    """Returns that span the strikes, closest together at the money."""
    unit = min(space.length_scale, 2 * panel.implied_deviation) / 2
    ends = np.arcsinh((np.array([panel.moneyness.min(), panel.moneyness.max()]) - 1) / unit)
    return 1 + unit * np.sinh(np.linspace(min(ends[0], -1.5), max(ends[1], 1.5), count))


def _principal(points: Array, masses: Array, least: float) -> Array:
    """Coefficients on the kernel's sections at weighted points (Nystrom's method).

    The first function is nearly constant, so ``least`` is a share of the others' eigenvalues.
    """
    roots = np.sqrt(masses / masses.sum())[:, None]
    values, vectors = np.linalg.eigh(roots * matern(points, points) * roots.T)
    kept = np.flatnonzero(values > max(least * values[:-1].sum(), 1e-14))[::-1]
    return roots * vectors[:, kept] / np.sqrt(values[kept])
