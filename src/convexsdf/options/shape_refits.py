"""The fit behind a shape test, on the realized returns and on returns drawn under the null.

With F the claims' excess returns, the fit is ``beta = (cov F + lam I)^-1 mean F``. The test is of
that shrunken fit, so shrinkage is light. For curvature the slope is not shrunk at all: a shrunken
straight line bends, and would be rejected.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..arrays import Array
from ..errors import InputError
from ..inference.hac import long_run_covariance
from .panel import OptionPanel
from .shape_basis import Curves, Loadings, largest_products
from .space import Space
from .validation import light_shrinkage

FEWEST_DATES, MOST_OPTIONS = 20, 5_000_000
_FREE = 1e4  # the slope's prior variance, over that of a typical date's portfolio
_RIDGE = 1e-8  # on the correlations, whose rank is far below the size of a fine grid
# Under the null the SDF moves by at most this per standard deviation, and stays above this.
_STEEPEST, _LOWEST = 0.3, 0.1


def obstacle(panel: OptionPanel, space: Space) -> str:
    """Why no shape can be tested, or nothing."""
    if space.features.names:
        return "With features the SDF is no smooth curve, and has no shape. Fit without them."
    if len(panel.prices) > MOST_OPTIONS:
        return f"A shape test takes {MOST_OPTIONS:,} options, not {len(panel.prices):,}. Use fewer."
    fewest = FEWEST_DATES + 2 * len(space.states.names)
    return f"A shape test needs {fewest} dates, not {len(panel)}." if len(panel) < fewest else ""


class Estimates(NamedTuple):
    """For each of some fits, h at one state as coefficients on `Curves`, and their covariance."""

    coefficients: Array
    covariances: Array

    def standardized(self, rows: Array) -> tuple[Array, Array, Array]:
        """Correlations, t-ratios and standard errors of ``rows @ coefficients``."""
        products = rows @ self.covariances
        errors = np.sqrt(np.maximum(np.vecdot(products, rows), 1e-200))
        rows, places = rows / errors[:, :, None], np.arange(errors.shape[1])
        correlations = (products / errors[:, :, None]) @ rows.swapaxes(1, 2)
        correlations[:, places, places] += _RIDGE
        return correlations, (rows @ self.coefficients[:, :, None])[:, :, 0], errors


@dataclass(frozen=True, eq=False)
class Refits:
    """A panel made ready for many fits, each to other returns.

    Attributes
    ----------
    states, weights : ndarray
        Each date's standardized states, and the `Loadings` there.
    products : tuple of ndarray
        The curve and the loading of each claim.
    returns : ndarray of shape (T,)
        The realized gross returns. Nothing else here depends on them.
    possible : ndarray of shape (points, curves)
        The curves' excess returns at each point of the implied distributions.
    """

    panel: OptionPanel
    shrinkage: float
    curves: Curves
    loadings: Loadings
    states: Array
    weights: Array
    products: tuple[Array, Array]
    returns: Array
    possible: Array

    @classmethod
    def of(cls, panel: OptionPanel, space: Space) -> Refits:
        if reason := obstacle(panel, space):
            raise InputError(reason)
        implied, states = panel.distribution, space.states_of(panel)
        shrinkage = light_shrinkage(len(panel))
        curves, loadings = Curves.of(panel, space, shrinkage), Loadings.of(states, shrinkage)
        # At the repaired prices, every excess return has a risk-neutral mean of exactly zero.
        possible = curves.excess_returns(implied.owner, implied.returns, repaired=True)
        firsts = panel.starts[:-1] + 2 * np.arange(len(panel))
        variances = np.add.reduceat(implied.probabilities[:, None] * possible**2, firsts)
        weights = loadings(states)
        products = largest_products(variances, weights, shrinkage)
        parts = curves, loadings, states, weights, products, panel.gross_returns, possible
        return cls(panel, shrinkage, *parts)

    def observed(self, order: int, states: Array) -> list[Estimates]:
        """The fit for a derivative of this order, at each standardized state."""
        return self._fit(self._realized[None], self.returns[None], order, states)

    def simulated(
        self, order: int, states: Array, rng: np.random.Generator, size: int
    ) -> list[Estimates]:
        """`observed` for draws from the null's edge: a flat SDF, or for order 2 a linear one."""
        steps = self._flat_steps if order == 1 else self._linear_steps
        ranks = np.clip(self._ranks(rng, size), 1e-9, 1 - 1e-9)
        points = np.searchsorted(steps, np.arange(len(self.panel)) + ranks)
        returns = self.panel.distribution.returns[points]
        return self._fit(self.possible[points], returns, order, states)

    def _fit(self, payoffs: Array, returns: Array, order: int, states: Array) -> list[Estimates]:
        (curve, loading), dates = self.products, len(self.panel)
        count, free = len(curve), self._slopes.shape[1] if order == 2 else 0
        design = np.empty((len(payoffs), dates, count + free))
        np.multiply(payoffs[:, :, curve], self.weights[:, loading], out=design[:, :, :count])
        design[:, :, count:] = (returns - 1)[:, :, None] * self._slopes[:, :free]
        totals = np.ones(dates) @ design
        design -= totals[:, None] / dates
        system, places = design.swapaxes(1, 2) @ design, np.arange(count + free)
        trace = np.maximum(system[:, places[:count], places[:count]].sum(axis=1), 1e-100)
        system[:, places[:count], places[:count]] += self.shrinkage * trace[:, None]
        system[:, places[count:], places[count:]] += self.shrinkage * dates / _FREE
        # Column k of a state's picks reads the coefficient of curve k there off beta.
        width = payoffs.shape[2]
        picks = np.zeros((count + free, len(states), width))
        picks[places[:count], :, curve] = self.loadings(states).T[loading]
        picks = np.broadcast_to(picks.reshape(len(picks), -1), (*totals.shape, picks[0].size))
        solved = np.linalg.solve(system, np.concatenate([totals[:, :, None], picks], axis=2))
        fitted = design @ solved
        scores = (1 - fitted[:, :, :1]) * fitted[:, :, 1:]
        scores -= (np.ones(dates) @ scores)[:, None] / dates
        coefficients = (totals[:, None] @ solved)[:, 0, 1:]
        parts = (slice(k * width, (k + 1) * width) for k in range(len(states)))
        return [Estimates(coefficients[:, k], self._covariances(scores[:, :, k])) for k in parts]

    def _covariances(self, scores: Array) -> Array:
        lags = self.panel.lags
        if not lags:
            return scores.swapaxes(1, 2) @ scores
        return np.array([len(own) * long_run_covariance(own, lags=lags) for own in scores])

    @cached_property
    def _realized(self) -> Array:
        return self.curves.excess_returns(np.arange(len(self.panel)), self.returns, repaired=False)

    @cached_property
    def _slopes(self) -> Array:
        """The unpenalized positions in the forward: a constant, and one linear in each state."""
        return (
            np.column_stack([np.ones(len(self.panel)), self.states]) / self.panel.implied_deviation
        )

    @cached_property
    def _flat_steps(self) -> Array:
        return self._steps(self.panel.distribution.probabilities)

    @cached_property
    def _linear_steps(self) -> Array:
        """Physical probabilities under the best SDF that is linear in the return."""
        panel, implied = self.panel, self.panel.distribution
        gains = (self.returns - 1)[:, None] * self._slopes
        # M = 1 - gains @ b prices the forward at zero; its scale does not matter.
        slopes = self._slopes @ np.linalg.lstsq(gains, np.ones(len(panel)), rcond=None)[0]
        deviations = np.sqrt(panel.implied_variances.to_numpy())
        slopes /= np.maximum(np.abs(slopes) * deviations / _STEEPEST, 1.0)
        sdf = np.maximum(1 - slopes[implied.owner] * (implied.returns - 1), _LOWEST)
        return self._steps(implied.probabilities / sdf)

    def _steps(self, masses: Array) -> Array:
        """The distribution functions in one ascending array, with date t's from t to t + 1."""
        owner = self.panel.distribution.owner
        return np.cumsum(masses / np.bincount(owner, masses)[owner])

    def _ranks(self, rng: np.random.Generator, size: int) -> Array:
        """Uniform draws, tied together by one Brownian path where holding periods overlap."""
        if not self.panel.lags:
            return rng.random((size, len(self.panel)))
        times, (first, last) = self._periods
        path = np.cumsum(rng.normal(0, np.diff(times, prepend=0.0) ** 0.5, (size, len(times))), 1)
        return ndtr((path[:, last] - path[:, first]) / np.sqrt(times[last] - times[first]))

    @cached_property
    def _periods(self) -> tuple[Array, Array]:
        """The times at which holding periods begin or end, and each date's two places there."""
        starts, ends = self.panel.periods
        times, places = np.unique([starts, np.maximum(ends, starts + 1e-3)], return_inverse=True)
        return times, places.reshape(2, -1)
