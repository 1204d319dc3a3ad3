"""The kernel SDF's declaration.

The investor's problem is over claims h: minimize ``-mean(y) + var(y) / 2 + lam |h|^2 / 2``, with
y the returns of the portfolio that replicates h. Its dual has one variable per date, the SDF:

    minimize  dispersion(M) + M'GM / (2 lam T^2)  subject to  mean(M) = 1

The second term is the squared norm of the options' pricing errors. A shape or a trading cost is a
penalty on a few more functionals of h, and brings one more variable for each of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..catalog.dispersions import CressieRead, as_dispersion
from ..catalog.penalties import Ridge
from ..catalog.sets import Point
from ..convex.function import Function
from ..convex.maps import LinearMap
from ..convex.quadratic import QuadraticForm, root
from ..duality.problem import FenchelProblem
from ..errors import InputError
from .functionals import Functionals, inner, join
from .gram import Gram, require_dense


@dataclass(frozen=True, eq=False)
class Restriction:
    """A convex ``penalty`` on the values that some functionals take at ``-h``, as M does."""

    name: str
    functionals: Functionals
    penalty: Function


def read_dispersion(dispersion: Any) -> Function | None:
    """None for the paper's variance, which unlike the catalog's lets M be negative."""
    paper = isinstance(dispersion, str) and dispersion.lower() == "variance"
    return None if paper else as_dispersion(dispersion)


@dataclass(frozen=True, eq=False)
class KernelModel:
    """The problem on some dates, for any shrinkage. A dispersion of None is plain variance."""

    gram: Gram
    dispersion: Function | None

    def __len__(self) -> int:
        return len(self.gram.diagonal)

    @cached_property
    def spread(self) -> float:
        """``lam T`` at a shrinkage of one."""
        spread = self.gram.spread
        if not spread > 1e-12 * self.gram.diagonal.sum():
            raise InputError(
                f"All {len(self)} dates have the same payoffs, so risk cannot be measured. Pass "
                "several dates, each with its own realized gross_return."
            )
        return spread

    @property
    def has_fast_path(self) -> bool:
        """Whether a route other than the conic one serves this dispersion."""
        return self.dispersion is None or isinstance(self.dispersion, CressieRead)

    def problem(self, ridge: float) -> FenchelProblem:
        """The declaration for ``ridge = lam T``. Its variable is the SDF on each date."""
        matrix = LinearMap(self.gram.matrix)
        if self.dispersion is None:
            return self._declare(QuadraticForm(matrix), ridge, 0)
        require_dense(len(self))  # the Newton route works on a factor
        return self._declare(Ridge().compose(LinearMap(root(matrix.dense))), ridge, 0)

    def restricted(
        self, ridge: float, dates: Functionals, restrictions: Sequence[Restriction]
    ) -> tuple[FenchelProblem, Functionals]:
        """The declaration with restrictions, and the functional behind each of its variables."""
        if not restrictions:
            return self.problem(ridge), dates
        require_dense(len(self))
        sizes = [len(item.functionals) for item in restrictions]
        extra = join([item.functionals for item in restrictions])
        own, cross = inner(extra, extra), inner(extra, dates)
        # As long as a date's functional on average, so that every variable is of order one.
        parts = np.split(own.diagonal(), np.cumsum(sizes)[:-1])
        units = np.sqrt([self.gram.diagonal.mean() / part.mean() for part in parts])
        scale = units.repeat(sizes)
        own, cross = (own + own.T) / 2 * np.outer(scale, scale), scale[:, None] * cross
        matrix = np.block([[LinearMap(self.gram.matrix).dense, cross.T], [cross, own]])
        terms, first = {}, len(self)
        for item, size, unit in zip(restrictions, sizes, units, strict=True):
            picks = LinearMap(sp.eye_array(size, len(matrix), k=first, format="csr"))
            conjugate = item.penalty.conjugate().scaled(1.0, len(self) / unit)
            terms[item.name], first = conjugate.compose(picks), first + size
        problem = self._declare(QuadraticForm(LinearMap(matrix)), ridge, len(extra))
        return problem.replace(**terms), join([dates, extra * scale])

    def _declare(self, errors: Function, ridge: float, extra: int) -> FenchelProblem:
        dates = len(self)
        mean = np.append(np.full(dates, 1 / dates), np.zeros(extra))
        if self.dispersion is None:
            dispersion = Ridge(mean).compose(None, -1.0 * (mean > 0))
        elif extra:
            dispersion = self.dispersion.compose(sp.eye_array(dates, dates + extra))
        else:
            dispersion = self.dispersion
        return FenchelProblem(
            dates + extra,
            dispersion=dispersion,
            mean=Point(np.ones(1)).compose(LinearMap(mean[None])),
            errors=errors.scaled(1 / (ridge * dates)),
        )
