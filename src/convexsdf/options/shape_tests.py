"""Is the SDF decreasing, convex or concave? One test at one state."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..duality.results import Certificate
from ..errors import InputError
from ..inference.projection import project_cone
from ..summary import Summarized, Summary, format_value
from .shape_nulls import MOST_POINTS, Hypothesis, Null, Verdicts
from .shape_refits import Refits
from .shapes import SIGNS

#: A test's interval is cut into at least this many steps. The statistic's shortfall from that of
#: the whole interval falls with the square of the step.
STEPS = 96
_NULL_NOTES = {
    "simulated": "The null is simulated: each date's return is drawn from the distribution that "
    "its options imply, under a flat SDF for the slope and a fitted linear one for curvature.",
    "asymptotic": "The asymptotic null rejects a true shape too often on a few hundred dates. The "
    "simulated null does not.",
}


@dataclass(frozen=True, eq=False, repr=False)
class ShapeTest(Summarized):
    """The test of one shape. Made by `KernelSDF.test_shape`.

    Attributes
    ----------
    shape : str
        The null hypothesis. A small p-value rejects it.
    statistic : float
        The squared distance of the estimate from the shape, in standard errors.
    pvalue, simulation_error, critical_value, level : float
    null : {"simulated", "asymptotic"}
    n_draws : int
    draws : ndarray or None
        The statistics simulated under the null.
    state : mapping
        Where the test was made, in the states' own units.
    shrinkage : float
    table : DataFrame
        By gross return: the estimate of M' or M'', its std_error, and the nearest values that
        have the shape.
    certificate : Certificate
        Of the projection behind the statistic.
    """

    shape: str
    statistic: float
    pvalue: float
    simulation_error: float
    critical_value: float
    level: float
    null: str
    n_draws: int
    draws: Array | None
    state: Mapping[str, float]
    shrinkage: float
    table: pd.DataFrame
    certificate: Certificate

    @classmethod
    def of(cls, refits: Refits, hypothesis: Hypothesis, null: Null, found: Verdicts) -> ShapeTest:
        fit, sign = hypothesis.observed(refits), SIGNS[hypothesis.shape][1]
        correlations, ratios, errors = (part[0] for part in fit.standardized(hypothesis.rows[0]))
        projection = project_cone(ratios, correlations)
        table = {
            "estimate": sign * ratios * errors,
            "std_error": errors,
            "nearest": sign * np.maximum(projection.point, 0.0) * errors + 0.0,
        }
        scaling = refits.curves.space.states
        state = scaling.centre + scaling.unit * hypothesis.state
        return cls(
            shape=hypothesis.shape,
            statistic=float(found.statistics[0]),
            pvalue=float(found.pvalues[0]),
            simulation_error=float(found.errors[0]),
            critical_value=float(found.critical_values[0]),
            level=null.level,
            null=null.kind,
            n_draws=null.n_draws,
            draws=found.draws,
            state=dict(zip(scaling.names, state.round(12).tolist(), strict=True)),
            shrinkage=refits.shrinkage,
            table=pd.DataFrame(table, pd.Index(hypothesis.grids[0], name="gross_return")),
            certificate=projection.certificate,
        )

    @property
    def rejected(self) -> bool:
        """Whether the p-value is at most ``level``."""
        return self.pvalue <= self.level

    def setting(self) -> dict[str, Any]:
        """Where and how the test was made, labelled for a summary."""
        grid = self.table.index
        state = ", ".join(f"{name} = {format_value(value)}" for name, value in self.state.items())
        return {
            "At the state": state or "none",
            "On gross returns": f"{grid.min():.4g} to {grid.max():.4g}, {len(grid)} points",
            "Null distribution": f"{self.null}, {self.n_draws:,} draws",
        }

    def notes(self) -> list[str]:
        refit = (
            f"Tests refit at a shrinkage of {self.shrinkage:.3g} (3 / T), with variance and "
            "without shapes or costs. A shape that is not rejected is not thereby shown to hold."
        )
        return [refit, _NULL_NOTES[self.null]]

    def summary(self) -> Summary:
        """The hypothesis, the verdict and the certificate."""
        test = {
            "Null": f"the SDF is {self.shape}",
            **self.setting(),
            "Statistic": self.statistic,
            f"Critical value at {100 * self.level:g}%": self.critical_value,
            "p-value": self.pvalue,
            "Its simulation error": f"{self.simulation_error:.1g}",
        }
        sections = {"Test": test, "Certificate": self.certificate.facts()}
        return Summary("Shape test", sections, notes=self.notes())


def hypothesis_at(refits: Refits, shape: Any, state: Any, returns: Array | None) -> Hypothesis:
    """A shape at a state in the user's units, by default the median, over a range of returns."""
    point = np.median(refits.states, axis=0) if state is None else _standardized(refits, state)
    if returns is None:
        returns = 1 + reach(refits, point) * np.linspace(-1, 1, STEPS + 1)
    elif np.abs(returns - 1).max() > np.ptp(refits.curves.knots):
        raise InputError(
            f"returns run from {returns.min():g} to {returns.max():g}, far beyond the strikes. "
            "Give gross returns near one, or leave them out."
        )
    elif len(returns) > MOST_POINTS:
        raise InputError(
            f"A grid has at most {MOST_POINTS:,} returns, not {len(returns):,}. Its two ends are "
            "enough: the test fills in the interval between them."
        )
    return Hypothesis.of(refits, shape, point, _filled(returns)[None])


def _filled(returns: Array) -> Array:
    """The returns in order, with even steps across any gap in which a dip could hide."""
    ends = np.unique(returns)
    if len(ends) == 1:
        return ends
    counts = np.ceil(STEPS * np.diff(ends) / np.ptp(ends) - 1e-9).astype(int).clip(1)
    return np.interp(np.arange(counts.sum() + 1), np.append(0, counts.cumsum()), ends)


def reach(refits: Refits, state: Array) -> float:
    """Two implied standard deviations, on the ``sqrt(T)`` dates that are most like a state."""
    distances = np.linalg.norm(refits.states - state, axis=1)
    near = distances <= np.sort(distances)[int(len(distances) ** 0.5)]
    return min(2 * float(refits.panel.implied_variances[near].mean()) ** 0.5, 0.95)


def _standardized(refits: Refits, state: Any) -> Array:
    scaling = refits.curves.space.states
    points = scaling.named(state)
    if len(points) != 1:
        raise InputError("state takes one value for each name. Call test_shape once per state.")
    ends = np.array([refits.states.min(axis=0), refits.states.max(axis=0)])
    for k in np.flatnonzero((points[0] < ends[0] - 0.5) | (points[0] > ends[1] + 0.5)):
        low, high = scaling.centre[k] + scaling.unit[k] * ends[:, k]
        raise InputError(
            f"{scaling.names[k]} ranges from {low:.4g} to {high:.4g} in the panel, so the fit says "
            f"nothing about {state[scaling.names[k]]}. Give a value in that range and those units."
        )
    return points[0]
