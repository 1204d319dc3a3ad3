"""What defines an SDF on any date: a portfolio, and the link from its return to M."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..convex.function import Function
from ..inference.link import apply_link
from .sample import Sample


class Portfolio(NamedTuple):
    """Positions in the constant, the factors and the assets. Several stack as rows."""

    constant: Any
    factor_weights: Array
    weights: Array

    def payoff(self, sample: Sample) -> Array:
        """The excess return on each date."""
        return (
            self.factor_weights @ sample.factors.values.T + self.weights @ sample.returns.values.T
        )

    def slopes(self, sample: Sample) -> Array:
        """The argument of the link on each date."""
        return -np.asarray(self.constant)[..., None] - self.payoff(sample)


@dataclass(frozen=True)
class Link:
    """The link of a dispersion, with a fitted SDF and its slopes to confirm a user's by."""

    dispersion: Function
    slopes: Array
    sdf: Array

    def __call__(self, slopes: Array) -> Array:
        """The SDF for an array of any shape; NaN where the slope is, or where no M has it."""
        if isinstance(self.dispersion, CressieRead):
            return self.dispersion.link(slopes)
        sdf, known = np.full(slopes.shape, np.nan), ~np.isnan(slopes)
        if known.any():
            sdf[known] = apply_link(self.dispersion, slopes[known], self.slopes, self.sdf)
        return sdf

    def conjugate(self, slopes: Array) -> Array:
        """The mean of ``phi*`` along each row."""
        sdfs, measure = self(slopes), self.dispersion
        if isinstance(measure, CressieRead):
            return np.mean(sdfs * slopes - measure.phi(sdfs), axis=-1)
        return np.mean(sdfs * slopes, axis=-1) - [measure(np.maximum(sdf, 0)) for sdf in sdfs]
