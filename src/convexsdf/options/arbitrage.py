"""The nearest prices without static arbitrage, and the distribution that they imply.

Join a chain's call prices by straight lines, from one at a strike of zero to zero at a far strike.
The change of slope at each strike is the price of a butterfly, and so the probability of ending
there. The chain is free of arbitrage exactly when none of these is negative.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError, SolverError
from ..solvers.active_set import Separable, solve_design, solve_grams, worth_compiling
from ..solvers.threads import blas_threads
from .chains import Chains

#: Returns are taken to end at this multiple of a chain's highest strike.
FARTHEST = 10.0
MOST_STRIKES = 3000
_ROUNDING = 1e-9  # of a probability


class Distribution(NamedTuple):
    """Each date's risk-neutral distribution, on its strikes and one point in each tail.

    Attributes
    ----------
    owner, returns, probabilities : ndarray of shape (N + 2 T,)
        The position of each point's date, and the points in ascending order within it.
    prices : ndarray of shape (N,)
        The options' expected payoffs, which are the repaired prices.
    """

    owner: Array
    returns: Array
    probabilities: Array
    prices: Array


def implied_distribution(panel: Chains) -> Distribution:
    """Repair the chains, those of equal length together, and take second differences."""
    counts = np.diff(panel.starts)
    if counts.max() > MOST_STRIKES:
        raise InputError(
            f"A chain has {counts.max():,} options, and the repair takes at most "
            f"{MOST_STRIKES:,}. Keep every second strike, or fewer."
        )
    owner, units = np.arange(len(panel)).repeat(counts + 2), _units(panel)
    found = Distribution(owner, np.empty(len(owner)), np.empty(len(owner)), panel.prices.copy())
    compile = worth_compiling(len(panel), int(counts.mean()))
    for count in np.unique(counts):
        dates = np.flatnonzero(counts == count)
        for batch in np.array_split(dates, min(len(dates), 1 + len(dates) * count**2 // 500_000)):
            options = panel.starts[batch, None] + np.arange(count)
            points = (panel.starts[batch] + 2 * batch)[:, None] + np.arange(count + 2)
            strikes = panel.moneyness[options]
            ends = np.column_stack([np.zeros(len(batch)), strikes, FARTHEST * strikes[:, -1]])
            ends[:, -1] = np.maximum(ends[:, -1], FARTHEST)
            with blas_threads(count**2):
                prices, masses = _repair(ends, panel.prices[options], units[options], compile)
            found.prices[options] = prices
            found.returns[points], found.probabilities[points] = _draw_in_tails(ends, masses)
    return found


def _units(panel: Chains) -> Array:
    """What a change of price is measured in: the half spread, if every option has one."""
    spreads = panel.frame["half_spread"].to_numpy(float) if "half_spread" in panel.frame else 0.0
    if not (np.isfinite(spreads).all() and np.any(spreads)):
        return np.ones(len(panel.prices))
    # A locked quote would otherwise be immovable.
    return np.maximum(spreads / np.mean(np.abs(spreads)), 0.01)


def _butterflies(ends: Array, prices: Array) -> Array:
    """The probability of each of the strikes and the two ends, with a row per chain."""
    gaps = np.diff(ends)
    # In the call's slope, the intrinsic value is kept apart so that it cancels exactly.
    intrinsic = -np.clip((1 - ends[:, :-1]) / gaps, 0.0, 1.0)
    slopes = np.diff(prices, prepend=0.0, append=0.0) / gaps
    return np.diff(slopes, prepend=0.0, append=0.0) + np.diff(intrinsic, prepend=-1.0, append=0.0)


def _repair(ends: Array, prices: Array, units: Array, compile: bool) -> tuple[Array, Array]:
    """Project each row of prices, through the dual: a multiplier for each butterfly."""
    masses = _butterflies(ends, prices)
    faulty = np.flatnonzero(masses.min(axis=1) < -_ROUNDING)
    if len(faulty):
        rows = _second_differences(ends[faulty]) * units[faulty, None]
        norms = np.linalg.norm(rows, axis=2)
        rows /= norms[:, :, None]
        size, deficits = ends.shape[1], -masses[faulty] / norms
        signs, zero = Separable(lower=0.0).stacked(len(faulty), size), np.zeros(size)
        y, _ = solve_grams(rows @ rows.swapaxes(1, 2), deficits, signs, zero, compile=compile)
        moves = (y[:, None] @ rows)[:, 0]
        after = _butterflies(ends[faulty], prices[faulty] + units[faulty] * moves)
        for k in np.flatnonzero(~_is_optimal(after, y)):
            # QR, towards the chain of a certain return, whose prices are all zero.
            certain = _butterflies(ends[faulty[k], None], 0 * prices[:1])[0] / norms[k]
            signs[k, 1] = signs[k, 2] = certain
            target = -prices[faulty[k]] / units[faulty[k]]
            y[k], _ = solve_design(rows[k].T, target, signs[k], y[k] * 0)
            moves[k] = y[k] @ rows[k]
        prices[faulty] += units[faulty] * moves
        masses[faulty] = _butterflies(ends[faulty], prices[faulty])
        if not _is_optimal(masses[faulty], y).all():
            raise SolverError(
                "A chain could not be repaired to working accuracy. Drop strikes that nearly "
                "coincide."
            )
    masses[masses < _ROUNDING] = 0.0
    return np.maximum(prices, 0.0), masses / masses.sum(axis=1, keepdims=True)


def _is_optimal(masses: Array, multipliers: Array) -> Array:
    """No probability is negative, and those with a multiplier are zero."""
    return np.where(multipliers > 0, np.abs(masses), -masses).max(axis=1) <= 100 * _ROUNDING


def _second_differences(ends: Array) -> Array:
    """The derivative of `_butterflies` in the prices, for each chain."""
    inverse, option = 1 / np.diff(ends), np.arange(ends.shape[1] - 2)
    rows = np.zeros((*ends.shape, len(option)))
    rows[:, option, option], rows[:, option + 2, option] = inverse[:, :-1], inverse[:, 1:]
    rows[:, option + 1, option] = -inverse[:, :-1] - inverse[:, 1:]
    return rows


def _draw_in_tails(ends: Array, masses: Array) -> tuple[Array, Array]:
    """Move each end to the mean of an exponential tail, which changes no option's price.

    Prices fix only the product of a tail's mass and its distance from the last strike. The mass
    is chosen so that premiums go on falling at the rate of the last two.
    """
    for end, last, inner in ((0, 1, 2), (-1, -2, -3)):
        reach, gap = ends[:, end] - ends[:, last], np.abs(ends[:, last] - ends[:, inner])
        price, both = masses[:, end] * np.abs(reach), masses[:, end] + masses[:, last]
        rate = np.log1p(gap * both / np.where(price > 0, price, 1.0)) / gap
        tail = np.clip(price * rate, masses[:, end], both)
        share = np.divide(masses[:, end], tail, out=np.ones(len(tail)), where=tail > 0)
        ends[:, end] = ends[:, last] + reach * share
        masses[:, end], masses[:, last] = tail, both - tail
    return ends, masses
