"""Rules that choose kappa from the data. Pass one as the ``kappa`` of a `SmartSDF`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..arrays import Array
from ..errors import ArbitrageError, InputError
from ..inputs import as_number
from .limits import as_count
from .metrics import gls_r2, time_series_r2
from .model import PricingModel
from .path import kappa_grid
from .portfolio import Link, Portfolio
from .sample import Sample
from .specification import Specification

#: Each candidate kappa, and its scores, by column.
Curve = dict[str, Array]


@dataclass
class Trials:
    """Paths fitted to parts of one sample. Rules that need the same curve share it."""

    sample: Sample
    specification: Specification
    solver: str
    tol: float
    _curves: dict[Any, Curve] = field(default_factory=dict)

    def path(self, rows: Any, kappas: Any) -> tuple[Array, Portfolio, Link]:
        """The kappas at which these rows have a certified SDF, from the loosest, and the SDFs."""
        part = self.sample.rows(rows)
        try:
            model = PricingModel(part, self.specification)
            tau_max = model.tau_max
        except ArbitrageError as error:
            lead = f"No SDF on the {len(part)} of {len(self.sample)} dates that kappa's rule fits."
            error.args = (f"{lead} {error}",)
            raise
        grid = np.unique(np.append(kappa_grid(model, kappas), 1.0))[::-1]
        grid = grid[grid >= min(model.lowest_kappa, 1.0)]
        solutions = model.solve(grid * tau_max, self.solver, self.tol)
        solutions[0].certified()
        kept = [k for k, found in enumerate(solutions) if found.certificate.status == "optimal"]
        solutions = [solutions[k] for k in kept]
        return grid[kept], model.portfolios(solutions), model.link(solutions[-1])

    def choose(self, rule: AbstractRule, model: PricingModel) -> float:
        """The rule's kappa, raised if need be to where the whole sample's ``model`` has an SDF."""
        return max(rule.pick(self.curve(rule)), model.lowest_kappa)

    def curve(self, rule: AbstractRule) -> Curve:
        settings = rule.get_params() | {"keep": None}
        key = type(rule), *((np.ndim(value), *np.ravel(value)) for value in settings.values())
        if key not in self._curves:
            self._curves[key] = rule.curve(self)
        return self._curves[key]

    def held(self, holdout: Any) -> int:
        """A number of dates to hold out, from a count or a share."""
        dates = len(self.sample)
        count = as_number(holdout, "holdout", low=0, strict=True)
        count = round(count * dates) if count < 1 else int(count)
        if not 2 <= count <= dates - 2:
            raise InputError(
                f"holdout = {holdout!r} holds out {count} of {dates} dates. Give a share below one "
                "or a number of dates that leaves at least two on each side."
            )
        return count


class AbstractRule(BaseEstimator):
    """Scores candidate kappas on dates in time order, and picks one."""

    def curve(self, trials: Trials) -> Curve:
        """The candidates, under "kappa", and their scores."""
        raise NotImplementedError

    def pick(self, curve: Curve) -> float:
        raise NotImplementedError


class PaperRule(AbstractRule):
    """The rule of Korsaye, Quaini and Trojani: the best GLS R2 that keeps some time-series R2.

    A path is fitted without the last dates and scored on **all** of them. Most of the scored
    dates are thus in sample, and the rule favours tight bounds; `HeldOut` does not.

    Parameters
    ----------
    keep : float
        The paper's p: the share of the time-series R2 at kappa = 1 that must remain.
    holdout : float or int
        The share or the number of dates that are not fitted: 5 of the paper's 30 years.
    kappas : int or list
        The candidates, as in `SmartSDF.path`.
    """

    def __init__(self, *, keep: float = 0.0, holdout: float = 1 / 6, kappas: Any = 50) -> None:
        self.keep = keep
        self.holdout = holdout
        self.kappas = kappas

    def curve(self, trials: Trials) -> Curve:
        kappas, portfolios, link = trials.path(slice(-trials.held(self.holdout)), self.kappas)
        sdfs, returns = link(portfolios.slopes(trials.sample)), trials.sample.returns.values
        return {
            "kappa": kappas,
            "gls_r2": gls_r2(sdfs, returns),
            "time_series_r2": time_series_r2(sdfs, returns),
        }

    def pick(self, curve: Curve) -> float:
        keep, comovement = as_number(self.keep, "keep", low=0, high=1), curve["time_series_r2"]
        allowed = (comovement >= keep * comovement[0]) & ~np.isnan(curve["gls_r2"])
        if not allowed.any():
            raise InputError(
                "PaperRule needs the GLS R2, which is undefined for one asset, for more assets "
                "than dates, and where the SDF has no finite value. Use cs.HeldOut()."
            )
        return float(curve["kappa"][np.argmax(np.where(allowed, curve["gls_r2"], -np.inf))])


class HeldOut(AbstractRule):
    """The kappa whose portfolio does best on dates that were not fitted.

    The score is the dual's own objective without its penalty, ``-constant - E phi*(y)``: the
    investor's utility. For variance and M of either sign, it is a constant minus half the squared
    Hansen-Jagannathan distance, estimated without bias however many assets there are.

    Parameters
    ----------
    folds : int
        Each of this many runs of consecutive dates is held out in turn.
    holdout : float or int, optional
        In place of folds, hold out only this share or number of the last dates.
    kappas : int or list
        The candidates. A count is of even steps from one to zero; those that some fold cannot
        fit are dropped.
    """

    def __init__(self, *, folds: int = 5, holdout: float | None = None, kappas: Any = 26) -> None:
        self.folds = folds
        self.holdout = holdout
        self.kappas = kappas

    def curve(self, trials: Trials) -> Curve:
        dates = np.arange(len(trials.sample))
        if self.holdout is None:
            blocks = contiguous_folds(len(dates), self.folds)
        else:
            blocks = [dates[-trials.held(self.holdout) :]]
        counted = isinstance(self.kappas, int | np.integer)
        grid = (
            np.linspace(1, 0, as_count(self.kappas, "kappas", each=len(dates)))
            if counted
            else self.kappas
        )
        scores = []
        for block in blocks:
            kappas, portfolios, link = trials.path(np.delete(dates, block), grid)
            loss = (
                link.conjugate(portfolios.slopes(trials.sample.rows(block))) + portfolios.constant
            )
            scores.append(pd.Series(np.where(np.isfinite(loss), -loss, -np.inf), kappas))
        folds = pd.concat(scores, axis=1, join="inner")
        return {"kappa": folds.index.to_numpy(), "utility": folds.to_numpy().mean(axis=1)}

    def pick(self, curve: Curve) -> float:
        return float(curve["kappa"][np.argmax(curve["utility"])])


def contiguous_folds(dates: int, folds: Any) -> list[Array]:
    """The rows of each fold."""
    if as_count(folds, "folds", low=2) > dates // 2:
        raise InputError(f"{dates} dates are too few for {folds} folds. Use fewer folds.")
    return np.array_split(np.arange(dates), folds)
