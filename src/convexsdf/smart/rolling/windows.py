"""Fitting one window. It is handed its own dates and no others, so nothing later can leak in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ...arrays import Array
from ...duality.results import Certificate, Solution
from ...errors import ArbitrageError, InputError, SolverError
from ...inputs import as_number
from ...solvers.threads import blas_threads
from ..base import AbstractSDF
from ..budget import covers
from ..estimator import SmartSDF
from ..limits import as_count
from ..model import PricingModel
from ..portfolio import Link, Portfolio
from ..sample import Sample
from ..selection import AbstractRule, Trials
from ..specification import Specification

BENCHMARK = "factors alone"
OPTIMAL = "optimal"


@dataclass(frozen=True)
class WindowFit:
    """An entry or a row for each strategy; NaN where ``statuses`` says why there is no SDF."""

    portfolios: Portfolio
    kappas: Array
    certificates: list[Certificate | None]
    statuses: list[str]
    link: Link | None = None

    @classmethod
    def empty(cls, count: int, sample: Sample, status: str, link: Link | None = None) -> WindowFit:
        widths = [table.values.shape[1] for table in (sample.factors, sample.returns)]
        constants, kappas = np.full((2, count), np.nan)
        weights = (np.full((count, width), np.nan) for width in widths)
        return cls(Portfolio(constants, *weights), kappas, [None] * count, [status] * count, link)

    def record(self, rows: list[int], portfolios: Portfolio, proofs: Sequence[Certificate]) -> None:
        for column, values in zip(self.portfolios, portfolios, strict=True):
            column[rows] = values
        for row, certificate in zip(rows, proofs, strict=True):
            self.certificates[row], self.statuses[row] = certificate, OPTIMAL


class Strategies:
    """The SDFs that a study follows: that of the factors alone, and then the user's."""

    def __init__(self, model: AbstractSDF, kappas: Any, sample: Sample) -> None:
        if not isinstance(model, AbstractSDF):
            raise InputError(
                f"model must be a SmartSDF, KozakNagelSantosh or LinearSDF, not {model!r}."
            )
        self.model: Any = clone(model)
        if isinstance(model, SmartSDF):
            self.specification = model._specify(sample).compiled_once()
        elif kappas is None:
            components = getattr(model, "components", None)
            self.specification = Specification.of(
                1, nonnegative=False, whiten=False, components=components
            )
        else:
            raise InputError(f"kappas is for a SmartSDF. A {type(model).__name__} has no kappa.")
        self.kappas = None if kappas is None else _candidates(kappas, len(sample))
        own = [type(model).__name__] if self.kappas is None else list(map(_name, self.kappas))
        if len(set(own)) < len(own):
            raise InputError("kappas repeats a value or a rule. List each once.")
        self.names = [BENCHMARK, *own]
        if self.kappas is not None:
            self.model.set_params(kappa=None, tau=None, max_dispersion=None)

    def fit(self, sample: Sample) -> WindowFit:
        """Every strategy on one window."""
        with blas_threads(sample.returns.values.size):
            try:
                model = PricingModel(sample, self.specification)
                fit = WindowFit.empty(len(self.names), sample, "", model.link(model.loosest))
            except (ArbitrageError, SolverError) as error:
                return WindowFit.empty(len(self.names), sample, _reason(error))
            fit.kappas[0] = 1.0
            fit.record([0], model.portfolios([model.loosest]), [model.loosest.certificate])
            try:
                (self._fit_smart if isinstance(self.model, SmartSDF) else self._fit_other)(
                    model, fit
                )
            except (ArbitrageError, SolverError) as error:
                fit.statuses[1:] = [_reason(error)] * (len(self.names) - 1)
        return fit

    def _fit_other(self, model: PricingModel, fit: WindowFit) -> None:
        fitted = clone(self.model)
        fitted._fit(model.sample)
        fit.record([1], fitted._portfolio, [fitted.certificate_])

    def _fit_smart(self, model: PricingModel, fit: WindowFit) -> None:
        """All the bounds as one path."""
        solving = self.model.solver, self.model.tol
        if self.kappas is None:
            budget, least = self.model.max_dispersion, model.loosest.value
            if budget is not None and not covers(as_number(budget, "max_dispersion", low=0), least):
                fit.statuses[1] = f"no SDF: max_dispersion is below {least:.4g}"
                return
            fit.kappas[1] = self.model._bound(model)[0] / model.tau_max if model.tau_max else 1.0
        trials = Trials(model.sample, self.specification, *solving)
        for row, kappa in enumerate(self.kappas or [], 1):
            try:
                fit.kappas[row] = (
                    trials.choose(kappa, model) if isinstance(kappa, AbstractRule) else kappa
                )
            except (ArbitrageError, SolverError) as error:
                fit.statuses[row] = _reason(error)
        taus = fit.kappas * model.tau_max
        tight = np.flatnonzero((fit.kappas < 1) & (taus >= model.tau_min))
        found: dict[int, Solution] = dict.fromkeys(np.flatnonzero(fit.kappas >= 1), model.loosest)
        if len(tight):
            found.update(zip(tight, model.solve(taus[tight], *solving), strict=True))
        solved = [row for row in found if found[row].certificate.status == OPTIMAL]
        solutions = [found[row] for row in solved]
        fit.record(solved, model.portfolios(solutions), [s.certificate for s in solutions])
        for row in np.flatnonzero(taus < model.tau_min).tolist():
            fit.statuses[row] = f"no SDF: kappa is below {model.tau_min / model.tau_max:.4g}"
        fit.statuses[:] = [status or "not certified" for status in fit.statuses]


def _candidates(kappas: Any, dates: int) -> list[Any]:
    if isinstance(kappas, int | np.integer):
        return list(np.linspace(1, 0, as_count(kappas, "kappas", each=dates)))
    listed = list(kappas) if np.iterable(kappas) and not isinstance(kappas, str) else [kappas]
    if not listed:
        raise InputError("kappas must be a count, or a list of numbers and rules.")
    return [k if isinstance(k, AbstractRule) else as_number(k, "Each kappa", low=0) for k in listed]


def _name(kappa: Any) -> str:
    return (
        " ".join(repr(kappa).split()) if isinstance(kappa, AbstractRule) else f"kappa={kappa:.4g}"
    )


def _reason(error: Exception) -> str:
    """The first sentence of an error."""
    return str(error).split(". ")[0] if isinstance(error, ArbitrageError) else "not certified"
