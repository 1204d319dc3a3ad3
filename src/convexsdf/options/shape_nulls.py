"""A shape as a cone of restrictions, its statistic, and the statistic's distribution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..inference.chi_bar import cone_test
from ..inference.null_draws import orthant_distances
from ..inference.resampling import as_draw_count, simulate
from ..inputs import as_choice, as_number
from ..solvers.active_set import worth_compiling
from ..solvers.threads import blas_threads
from .shape_refits import Estimates, Refits
from .shapes import SIGNS

NULLS = ("simulated", "asymptotic")
MOST_POINTS, MOST_DRAWS = 1000, 1_000_000
_ENTRIES = 400_000  # of the arrays that one batch of fits or projections works on
_ZERO = 1e-9


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A shape at one standardized state, on each row of ``grids``.

    It holds on a grid if ``rows @ coefficients`` is non-negative there.
    """

    shape: str
    state: Array
    grids: Array
    rows: Array

    @classmethod
    def of(cls, refits: Refits, shape: Any, state: Array, grids: Array) -> Hypothesis:
        order, sign = SIGNS[as_choice(shape, "shape", SIGNS)]
        rows = -sign * refits.curves.derivatives(grids.ravel(), order)  # M falls where h rises
        return cls(shape, state, grids, rows.reshape(*grids.shape, -1))

    @property
    def order(self) -> int:
        return SIGNS[self.shape][0]

    def observed(self, refits: Refits) -> Estimates:
        return refits.observed(self.order, self.state[None])[0]

    def statistics(self, estimates: Estimates, grids: Array) -> Array:
        """The squared distance from the shape on some grids: of one fit, or of a fit for each."""
        count, step = len(grids), max(1, _ENTRIES // self.rows.shape[1] ** 2)
        fits = np.arange(count) % len(estimates.coefficients)
        found, many = np.empty(count), worth_compiling(count, self.rows.shape[1])
        for part in (slice(first, first + step) for first in range(0, count, step)):
            some = Estimates(*(field[fits[part]] for field in estimates))
            correlations, ratios, _ = some.standardized(self.rows[grids[part]])
            found[part] = orthant_distances(correlations, ratios, compile=many)
        return np.where(found > _ZERO, found, 0.0)


class Verdicts(NamedTuple):
    """A hypothesis's test on each of its grids, and the simulated statistics, if any."""

    statistics: Array
    pvalues: Array
    errors: Array
    critical_values: Array
    draws: Array | None


@dataclass(frozen=True)
class Null:
    """How p-values are found. ``options`` are random_state, n_jobs and progress."""

    kind: str
    n_draws: int
    level: float
    options: dict[str, Any]

    @classmethod
    def of(cls, kind: Any, n_draws: Any, level: Any, **options: Any) -> Null:
        level = as_number(level, "level", low=0, high=1, strict=True)
        as_number(as_draw_count(n_draws), "n_draws", high=MOST_DRAWS)
        return cls(as_choice(kind, "null", NULLS), int(n_draws), level, options)

    def judge(self, refits: Refits, hypotheses: Sequence[Hypothesis]) -> list[Verdicts]:
        """Test several hypotheses, all on the same draws."""
        with blas_threads(0):
            fits = [item.observed(refits) for item in hypotheses]
            if self.kind == "asymptotic":
                return [self._chi_bar(*pair) for pair in zip(hypotheses, fits, strict=True)]

        def draw(rng: np.random.Generator, size: int) -> Array:
            with blas_threads(0):
                return null_statistics(refits, hypotheses, rng, size)

        chunks = simulate(draw, self.n_draws, chunk=200, title="Simulating", **self.options)
        return [
            self._count(item.statistics(fit, np.arange(len(item.grids))), draws)
            for item, fit, draws in zip(hypotheses, fits, np.hstack(chunks), strict=True)
        ]

    def _count(self, statistics: Array, draws: Array) -> Verdicts:
        """The sample counts as one more draw, which makes the p-value valid for any number."""
        ordered, count = np.sort(draws), len(draws)
        pvalues = (1 + count - np.searchsorted(ordered, statistics)) / (1 + count)
        allowed = min(int(self.level * (1 + count) + 1e-9), count)
        critical = np.full(len(statistics), ordered[-allowed] if allowed else np.inf)
        errors = np.sqrt(pvalues * (1 - pvalues) / count)
        return Verdicts(statistics, pvalues, errors, critical, draws)

    def _chi_bar(self, hypothesis: Hypothesis, fit: Estimates) -> Verdicts:
        options = {"level": self.level, "n_draws": self.n_draws, **self.options, "progress": False}
        cases = (fit.standardized(rows) for rows in hypothesis.rows)
        tests = (cone_test(ratios[0], matrices[0], **options) for matrices, ratios, _ in cases)
        found = np.array(
            [(t.statistic, t.pvalue, t.simulation_error, t.critical_value) for t in tests]
        )
        return Verdicts(found[:, 0], found[:, 1], found[:, 2], found[:, 3], None)


def null_statistics(
    refits: Refits, hypotheses: Sequence[Hypothesis], rng: np.random.Generator, size: int
) -> Array:
    """Draws of each hypothesis's statistic, in a row each. A draw takes one grid at random."""
    found = np.empty((len(hypotheses), size))
    step = max(1, _ENTRIES // (len(refits.panel) * len(refits.products[0])))
    for order, stream in zip((1, 2), rng.spawn(2), strict=True):
        places = [k for k, item in enumerate(hypotheses) if item.order == order]
        if not places:
            continue
        wanted = np.array([hypotheses[k].state for k in places])
        states, which = np.unique(wanted, axis=0, return_inverse=True)
        sizes = (min(step, size - first) for first in range(0, size, step))
        batches = [refits.simulated(order, states, stream, count) for count in sizes]
        for k, state in zip(places, which.ravel(), strict=True):
            fields = zip(*(batch[state] for batch in batches), strict=True)
            grids = rng.integers(len(hypotheses[k].grids), size=size)
            found[k] = hypotheses[k].statistics(Estimates(*map(np.concatenate, fields)), grids)
    return found
