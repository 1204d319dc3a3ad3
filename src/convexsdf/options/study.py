"""A fit together with its moments and shape tests, to print or report as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..inference.resampling import as_draw_count
from ..summary import Summarized, Summary
from .estimator import KernelSDF
from .moments import Moments
from .shape_refits import obstacle
from .shape_study import ShapeStudy


@dataclass(frozen=True, eq=False, repr=False)
class OptionStudy(Summarized):
    """Everything that ``convexsdf options`` reports.

    Attributes
    ----------
    fit : KernelSDF
    moments : Moments
    shapes : ShapeStudy or None
    notes : sequence of str
        Why the shapes were not tested, if they could not be.
    """

    fit: KernelSDF
    moments: Moments
    shapes: ShapeStudy | None = None
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls, fit: KernelSDF, *, scenarios: int | str = 3, n_draws: int = 999, **tests: Any
    ) -> OptionStudy:
        """Study a fit. Other options go to `KernelSDF.shape_study`, which ``n_draws=0`` skips."""
        if not isinstance(fit, KernelSDF):
            raise InputError(f"A study takes a fitted KernelSDF, not a {type(fit).__name__}.")
        moments, training = fit.moments(scenarios), fit._fitted.training
        if n_draws == 0:
            return cls(fit, moments)
        n_draws = as_draw_count(n_draws)
        if reason := obstacle(training.panel, training.space):
            return cls(fit, moments, notes=[f"No shapes were tested. {reason}"])
        return cls(fit, moments, fit.shape_study(n_draws=n_draws, **tests))

    def summary(self) -> Summary:
        """The summaries of the parts, one after another."""
        parts = [part.summary() for part in (self.fit, self.moments, self.shapes) if part]
        return Summary(
            "Kernel SDF",
            {heading: facts for part in parts for heading, facts in part.sections.items()},
            {heading: table for part in parts for heading, table in part.tables.items()},
            [*(note for part in parts for note in part.notes), *self.notes],
        )
