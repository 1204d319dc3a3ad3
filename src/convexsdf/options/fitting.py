"""A panel made ready for fits at any shrinkage, and one such fit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..duality.problem import FenchelProblem
from ..duality.results import Certificate, Solution
from ..errors import InputError, SolverError
from ..solvers.threads import blas_threads
from .claim import Claim
from .costs import cost_restrictions
from .functionals import Functionals, inner
from .gram import Gram
from .influence import Influence
from .model import KernelModel
from .panel import OptionPanel
from .shape_refits import Refits
from .shapes import read_shapes
from .space import Space

_ROUNDS, _MOST_CUTS = 50, 4000


@dataclass(frozen=True, eq=False)
class Training:
    """The part of a fit that does not depend on the shrinkage: above all, the Gram matrix."""

    panel: OptionPanel
    space: Space
    dates: Functionals
    gram: Gram

    @classmethod
    def of(cls, panel: OptionPanel, space: Space) -> Training:
        dates = space.returns(panel.require_returns())
        return cls(panel, space, dates, Gram.of(dates))

    @cached_property
    def refits(self) -> Refits:
        with blas_threads(0):
            return Refits.of(self.panel, self.space)

    def fit(
        self, model: KernelModel, shrinkage: float, *, shape: Any, costs: float, **solve: Any
    ) -> Fit:
        """Solve, and solve again for as long as a named shape is violated somewhere."""
        signs, fixed = read_shapes(shape, self.panel, self.space, model.dispersion)
        fixed += cost_restrictions(self.panel, self.space, costs)
        ridge = shrinkage * model.spread
        for _ in range(_ROUNDS):
            restrictions = fixed + [item for sign in signs for item in sign.restrictions()]
            problem, basis = model.restricted(ridge, self.dates, restrictions)
            solution = problem.solve(**solve).certified()
            claim = self._claim(model, basis, solution, ridge)
            fit = Fit(
                self, model, ridge, claim, problem, solution.certificate, bool(signs or fixed)
            )
            if not sum(sign.tighten(fit.claim) for sign in signs):
                return fit
            if sum(sign.cuts.sum() for sign in signs) > _MOST_CUTS:
                break
        raise SolverError(
            f"Imposing the shape at every state takes over {_MOST_CUTS} constraints or {_ROUNDS} "
            "rounds. Use fewer states, or impose it at chosen ones with cs.Shape.",
            fit.claim.sdf,
            fit.certificate,
        )

    def _claim(
        self, model: KernelModel, basis: Functionals, solution: Solution, ridge: float
    ) -> Claim:
        count, coefficients = len(model), solution.x / ridge
        returns = self.gram.matrix @ coefficients[:count]
        if len(basis) > count:
            returns += inner(self.dates, basis[count:]) @ coefficients[count:]
        constant, sdf = -float(solution.multipliers["mean"][0]), solution.x[:count]
        return Claim(self.space, basis, coefficients, constant, model.dispersion, sdf, returns)


@dataclass(frozen=True, eq=False)
class Fit:
    """A certified solution. ``ridge`` is ``lam T``."""

    training: Training
    model: KernelModel
    ridge: float
    claim: Claim
    problem: FenchelProblem
    certificate: Certificate
    restricted: bool

    @cached_property
    def influence(self) -> Influence:
        if self.restricted:
            raise InputError(
                "With a shape or costs the estimate can sit on a kink, where normal bands do not "
                "hold. Take the bands from a fit without them."
            )
        training = self.training
        return Influence(self.claim, training.gram, self.ridge, training.panel.lags)
