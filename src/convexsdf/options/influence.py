"""Sampling errors of a fit without shapes or costs, from its influence function.

The optimality conditions are ``mean(M a_t) = lam h`` and ``mean(M) = 1``, with ``a_t`` the
functional of date t. Differentiating them in one date's weight gives that date's influence on any
functional of h. The errors describe the shrunken h, at a fixed shrinkage: they exclude its bias.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from ..arrays import Array
from ..convex.maps import LinearMap
from ..inference.hac import long_run_covariance
from .claim import Claim
from .functionals import inner
from .gram import Gram, require_dense
from .panel import OptionPanel


class Influence:
    """The scores of a fit, for a ``ridge`` of ``lam T``, and their HAC errors with ``lags``."""

    def __init__(self, claim: Claim, gram: Gram, ridge: float, lags: int) -> None:
        count = len(claim.sdf)
        require_dense(count)
        self.claim, self.lags = claim, lags
        self._rates = claim.link(claim.constant - claim.returns, 1)
        self._shares = self._rates / self._rates.sum()
        matrix = LinearMap(gram.matrix).dense
        self._centre = matrix @ self._shares
        system = matrix - self._centre[:, None]
        system -= self._centre - self._centre @ self._shares
        system *= self._rates
        system.flat[:: count + 1] += ridge
        self._factor = lu_factor(system.T, overwrite_a=True, check_finite=False)

    def scores(self, products: Array) -> Array:
        """Each date's influence on some functionals of h, from their products with the dates.

        ``products`` and the result have a row per date. The covariance of the estimates is
        ``long_run_covariance(scores) / T``.
        """
        solved = lu_solve(self._factor, products - self._shares @ products, trans=1)
        scores = len(products) * self.claim.sdf[:, None] * solved
        return scores - scores.mean(axis=0)

    def curve_scores(self, returns: Array, chain: OptionPanel, derivative: int) -> Array:
        """Each date's influence on a derivative of the smooth SDF of one chain."""
        claim, space = self.claim, self.claim.space
        state, slopes = space.states_of(chain), claim.slopes(returns, chain)

        def products(order: int) -> Array:
            return inner(space.at(returns, order, state), claim.basis).T

        payoff = products(0) - inner(space.prices(chain), claim.basis).T
        level = -self.scores(payoff - self._centre[:, None])
        level -= (claim.sdf[:, None] - 1) / self._rates.mean()
        rate, bend, twist = (claim.link(slopes, order) for order in (1, 2, 3))
        if derivative == 0:
            return rate * level
        first, of_first = claim.surface(returns, 1, state), self.scores(products(1))
        if derivative == 1:
            return -bend * first * level - rate * of_first
        second, of_second = claim.surface(returns, 2, state), self.scores(products(2))
        own = (twist * first**2 - bend * second) * level
        return own + 2 * bend * first * of_first - rate * of_second

    def standard_errors(self, scores: Array) -> Array:
        """The standard error that goes with each column of scores."""
        blocks = np.array_split(scores, 1 + scores.shape[1] // 200, axis=1)
        variances = [long_run_covariance(block, lags=self.lags).diagonal() for block in blocks]
        return np.sqrt(np.concatenate(variances) / len(scores))
