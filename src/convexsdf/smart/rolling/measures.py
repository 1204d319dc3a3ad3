"""Scoring the windows' weights on later dates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ...arrays import Array
from ...inference.hac import long_run_covariance
from ..limits import evenly_spaced
from ..metrics import score_table
from ..portfolio import Link
from ..sample import Sample
from .windows import WindowFit

_SPLITS = 5


@dataclass(frozen=True)
class Record:
    """What each strategy did on the dates after the first window; a row per strategy.

    ``ends`` holds the first row that each window did not see.
    """

    sample: Sample
    ends: Array
    fits: list[WindowFit]

    @cached_property
    def later(self) -> Sample:
        return self.sample.rows(slice(self.ends[0], None))

    @cached_property
    def payoffs(self) -> Array:
        """The excess returns of the portfolios, each held until the next window's replaces it."""
        stops = [*self.ends[1:], len(self.sample)]
        held = zip(self.fits, self.ends, stops, strict=True)
        return np.hstack(
            [fit.portfolios.payoff(self.sample.rows(slice(a, b))) for fit, a, b in held]
        )

    @cached_property
    def sdfs(self) -> Array:
        constants = np.array([fit.portfolios.constant for fit in self.fits])
        lengths = np.diff([*self.ends, len(self.sample)])
        return self._linked(-np.repeat(constants, lengths, axis=0).T - self.payoffs)

    def sharpe_ratios(self) -> dict[str, Array]:
        """Each Sharpe ratio, and its gain over the first strategy's on the same dates."""
        rows = [_compare(payoff, self.payoffs[0]) for payoff in self.payoffs]
        names = "sharpe", "sharpe_gain", "std_error", "pvalue"
        return dict(zip(names, np.array(rows).T, strict=True))

    def splits(self) -> list[int]:
        """A few windows, evenly spaced among those that leave half of the later dates unseen."""
        early = np.count_nonzero(len(self.sample) - self.ends >= len(self.later) / 2)
        return evenly_spaced(int(early), _SPLITS)

    def disjoint(self, window: int) -> dict[str, Array]:
        """The scores of one window's weights, held fixed, on all the dates after it."""
        rest = self.sample.rows(slice(self.ends[window], None))
        sdfs = self._linked(self.fits[window].portfolios.slopes(rest))
        return score_table(sdfs, rest.returns.values)

    def pooled(self) -> dict[str, Array]:
        """The scores of the stitched SDFs, each on the dates where it exists."""
        known, returns = ~np.isnan(self.sdfs), self.later.returns.values
        scores = score_table(self.sdfs, returns)
        for row in np.flatnonzero(~known.all(axis=1) & (known.sum(axis=1) > 1)):
            for name, score in score_table(self.sdfs[row, known[row]], returns[known[row]]).items():
                scores[name][row] = score
        return scores

    def _linked(self, slopes: Array) -> Array:
        link: Link | None = next((fit.link for fit in self.fits if fit.link), None)
        return slopes if link is None else link(slopes)


def _compare(payoff: Array, benchmark: Array) -> tuple[float, float, float, float]:
    """The delta method with Bartlett weights, and a one-sided test that there is no gain."""
    known = ~np.isnan(payoff)
    if known.sum() < 2:
        return np.nan, np.nan, np.nan, np.nan
    (sharpe, moves), (base, base_moves) = _sharpe(payoff[known]), _sharpe(benchmark[known])
    variance = long_run_covariance((moves - base_moves)[:, None])[0, 0] / known.sum()
    gain, error = sharpe - base, float(np.sqrt(variance))
    return (
        (sharpe, gain, error, float(ndtr(-gain / error)))
        if error > 1e-10
        else (sharpe, 0, 0, np.nan)
    )


def _sharpe(payoff: Array) -> tuple[float, Array]:
    """The Sharpe ratio (zero for holding nothing), and each date's influence on it."""
    if payoff.std() < 1e-12:
        return 0.0, np.zeros_like(payoff)
    ratio, standardized = payoff.mean() / payoff.std(), (payoff - payoff.mean()) / payoff.std()
    return float(ratio), standardized - ratio * (standardized**2 - 1) / 2
