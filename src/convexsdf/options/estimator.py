"""`KernelSDF`: the SDF as a function of the return, learned from option portfolios."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array
from ..duality.certify import GAP
from ..errors import InputError
from ..inputs import as_array, as_number
from ..solvers.threads import blas_threads
from ..summary import Summary
from .ablation import StateStudy, leave_one_state_out
from .claim import as_derivative
from .costs import half_spreads
from .fitting import Fit, Training
from .holdings import Holdings
from .model import KernelModel, read_dispersion
from .panel import OptionPanel, as_panel
from .space import Space
from .summary import summarize
from .validation import SHRINKAGES, loss, validate


class KernelSDF(BaseEstimator):
    """The kernel SDF of Luzzi, Schneider and Sen, with its certificate.

    Forwards and options replicate a smooth claim ``h(R, states)``. With y the excess returns of
    that portfolio, h minimizes ``-mean(y) + var(y) / 2 + lam |h|^2 / 2`` in a Matern-5/2 space,
    and the SDF is ``M = 1 + mean(y) - y``.

    Parameters
    ----------
    states : list of str, optional
        Columns of the panel with one value per date. They are standardized.
    features : list of str, optional
        Columns that differ between options, such as implied volatility. With them only the
        traded curve is defined.
    shrinkage : "cv", float or list of float
        ``lam`` over the mean diagonal entry of the centred Gram matrix, and so free of units.
        ``"cv"`` validates 50 values from 1e-4 to 1e3, and a list validates its own.
    length_scale : float, optional
        In units of moneyness. By default two implied standard deviations of the return.
    dispersion : {"variance", "kl", "hellinger"}, float, Function or callable
        As for `SmartSDF`. Only ``"variance"``, the paper's, lets the SDF be negative.
    shape : {"decreasing", "convex", "concave"}, Set, Shape or a list of them, optional
        A name holds on every fitted date, over the range of strikes and returns.
    costs : float
        The share of the half spread paid on each option; 1 or True trades at bid and ask.
    folds : int
        Validation cuts the dates into ``folds + 1`` blocks, and tests each but the first on a fit
        to those before it. It leaves ``shape`` and ``costs`` out.
    solver : {"auto", "krylov", "newton", "clarabel", "scs"}
    tol : float
        The relative duality gap that counts as optimal.

    Attributes
    ----------
    sdf_, returns_ : Series
        M, with mean one, and the portfolio's excess return before costs, on each date.
    sharpe_ratio_ : float
        Of ``returns_``: in sample, per holding period.
    shrinkage_, penalty_, length_scale_ : float
        ``penalty_`` is ``lam``.
    validation_ : DataFrame or None
        Held-out loss, mean, volatility and Sharpe ratio by shrinkage.
    panel_ : OptionPanel
    problem_ : FenchelProblem
        Its variable is the SDF, and its dual is the portfolio problem.
    certificate_ : Certificate

    Examples
    --------
    >>> import convexsdf as cs
    >>> economy = cs.economies.BlackScholes()
    >>> fit = KernelSDF().fit(economy.sample(5000, random_state=1))
    >>> fit.certificate_.status, fit.certificate_.route
    ('optimal', 'krylov')
    >>> returns = [0.95, 1.0, 1.05]
    >>> bool(np.abs(fit.curve(returns) - economy.sdf(returns)).max() < 0.05)
    True
    """

    def __init__(
        self,
        *,
        states: Any = None,
        features: Any = None,
        shrinkage: Any = "cv",
        length_scale: float | None = None,
        dispersion: Any = "variance",
        shape: Any = None,
        costs: float = 0.0,
        folds: int = 5,
        solver: str = "auto",
        tol: float = GAP,
    ) -> None:
        self.states = states
        self.features = features
        self.shrinkage = shrinkage
        self.length_scale = length_scale
        self.dispersion = dispersion
        self.shape = shape
        self.costs = costs
        self.folds = folds
        self.solver = solver
        self.tol = tol

    def fit(self, panel: Any, y: None = None) -> Self:
        """Fit to an `OptionPanel`, or to a frame that makes one.

        Raises
        ------
        SolverError
            If no route can certify an answer.
        """
        if y is not None:
            raise InputError("KernelSDF has no target. The returns are a column of the panel.")
        panel = as_panel(panel)
        space = Space.of(panel, self.states, self.features, self.length_scale)
        with blas_threads(len(panel) ** 2):
            return self._solve(Training.of(panel, space))

    def refit(self, **changes: Any) -> Self:
        """A new estimator with some parameters changed, fitted to the same panel.

        It reuses the Gram matrix, unless the states, features or length scale change.
        """
        training, twin = self._fitted.training, clone(self).set_params(**changes)
        if {"states", "features", "length_scale"} & set(changes):
            return twin.fit(training.panel)
        with blas_threads(len(training.panel) ** 2):
            return twin._solve(training)

    def curve(
        self,
        returns: Any,
        *,
        date: Any = None,
        derivative: int = 0,
        traded: bool = False,
        panel: Any = None,
    ) -> Any:
        """M on one date, at gross forward returns: an array, or a number for a number.

        Parameters
        ----------
        returns : float or array-like
        date : optional
            By default the last. The date's states set the shape, and its prices the level.
        derivative : {0, 1, 2}
        traded : bool
            Use the payoff of the listed options, not the smooth claim that they approximate. At
            the realized return this gives ``sdf_`` exactly.
        panel : OptionPanel, optional
            Where to find a date that was not fitted. Its return need not be known.
        """
        chain = self._chain(date, panel)
        values = self.curves(returns, derivative=derivative, traded=traded, panel=chain)
        return values.to_numpy()[0].copy() if np.ndim(returns) else float(values.iloc[0, 0])

    def curves(
        self, returns: Any, *, derivative: int = 0, traded: bool = False, panel: Any = None
    ) -> pd.DataFrame:
        """`curve` on every date of a panel, by default the fitted one: a row per date."""
        claim, panel = self._fitted.claim, self._panel(panel)
        grid, derivative = _grid(returns), as_derivative(derivative)
        if traded and derivative:
            raise InputError(
                "The traded SDF has a kink at every strike. Drop traded or derivative."
            )
        values = (
            claim.traded_curves(grid, panel) if traded else claim.curves(grid, panel, derivative)
        )
        return pd.DataFrame(values, panel.dates, pd.Index(grid, name="gross_return"))

    def bands(
        self,
        returns: Any,
        *,
        date: Any = None,
        derivative: int = 0,
        level: float = 0.95,
        panel: Any = None,
    ) -> pd.DataFrame:
        """`curve` with pointwise normal bands: estimate, std_error, lower and upper.

        They surround the shrunken curve, so they cover the true SDF only where shrinkage is light.
        Overlapping holding periods get HAC standard errors.
        """
        chain, grid = self._chain(date, panel), _grid(returns)
        width = ndtri((1 + as_number(level, "level", low=0, high=1 - 1e-12, strict=True)) / 2)
        estimate = self.curve(grid, derivative=derivative, panel=chain)
        influence = self._fitted.influence
        error = influence.standard_errors(influence.curve_scores(grid, chain, derivative))
        lower, upper = estimate - width * error, estimate + width * error
        if derivative == 0 and self._fitted.claim.dispersion is not None:
            lower = np.maximum(lower, 0.0)
        table = {"estimate": estimate, "std_error": error, "lower": lower, "upper": upper}
        return pd.DataFrame(table, pd.Index(grid, name="gross_return"))

    def holdings(self, date: Any = None, *, panel: Any = None) -> Holdings:
        """The trade on one date, by default the last: the hedge ratio and the option quantities."""
        return Holdings.of(self._fitted.claim, self._chain(date, panel))

    def predict(self, panel: Any) -> pd.Series:
        """The realized SDF on new dates. Its mean there need not be one."""
        claim, returns = self._fitted.claim, self.predict_returns(panel)
        return pd.Series(claim.link(claim.constant - returns.to_numpy()), returns.index, name="sdf")

    def predict_returns(self, panel: Any) -> pd.Series:
        """The excess returns of the fitted strategy on new dates, before costs."""
        claim, panel = self._fitted.claim, as_panel(panel).require_returns()
        return pd.Series(claim.value(claim.space.returns(panel)), panel.dates, name="return")

    def score(self, panel: Any, y: None = None) -> float:
        """Minus the validation loss on new dates: for variance, ``mean(y) - var(y) / 2``."""
        returns = self.predict_returns(panel).to_numpy()
        return -float(loss(returns[:, None], self._fitted.claim.dispersion)[0])

    def trading_costs(self, panel: Any = None) -> pd.Series:
        """What crossing the whole half spread on every option held costs, on each date."""
        panel = self._panel(panel)
        costs = half_spreads(panel) * np.abs(self._fitted.claim.holdings(panel)[1])
        return pd.Series(panel.total(costs), panel.dates, name="cost")

    def leave_one_state_out(
        self, *, n_jobs: int | None = None, progress: bool = False
    ) -> StateStudy:
        """Refit without each state in turn, at the same shrinkage, to see what it contributes."""
        check_is_fitted(self)
        return leave_one_state_out(self, n_jobs=n_jobs, progress=progress)

    def summary(self) -> Summary:
        """The data, the model, the certificate, and the curve at two shrinkages."""
        return summarize(self, self._fitted)

    def _solve(self, training: Training) -> Self:
        model, table = KernelModel(training.gram, read_dispersion(self.dispersion)), None
        costs = float(self.costs) if isinstance(self.costs, bool) else self.costs
        costs, candidates = as_number(costs, "costs", low=0), _candidates(self.shrinkage)
        if candidates.ndim:
            table = validate(model, training.panel, candidates, self.folds, self.solver, self.tol)
        shrinkage = float(candidates if table is None else table["loss"].idxmin())
        self._fit = fit = training.fit(
            model, shrinkage, shape=self.shape, costs=costs, solver=self.solver, tol=self.tol
        )
        self.panel_, returns = training.panel, fit.claim.returns
        self.sdf_ = pd.Series(fit.claim.sdf, training.panel.dates, name="sdf", copy=True)
        self.returns_ = pd.Series(returns, training.panel.dates, name="return", copy=True)
        self.sharpe_ratio_ = float(returns.mean() / returns.std()) if returns.std() else 0.0
        self.shrinkage_, self.penalty_ = shrinkage, fit.ridge / len(returns)
        self.length_scale_, self.validation_ = training.space.length_scale, table
        self.problem_, self.certificate_ = fit.problem, fit.certificate
        return self

    @property
    def _fitted(self) -> Fit:
        check_is_fitted(self)
        return self._fit

    def _panel(self, panel: Any) -> OptionPanel:
        return self._fitted.training.panel if panel is None else as_panel(panel)

    def _chain(self, date: Any, panel: Any) -> OptionPanel:
        panel = self._panel(panel)
        chain = panel.select(panel.dates[-1] if date is None else date)
        if len(chain) > 1:
            raise InputError(f"{date!r} matches {len(chain)} dates. Name one, or call curves().")
        return chain


def _candidates(shrinkage: Any) -> Array:
    """The shrinkages to validate, or a single number."""
    if isinstance(shrinkage, str) and shrinkage == "cv":
        return SHRINKAGES
    values = np.empty(0) if isinstance(shrinkage, str) else as_array(shrinkage, "shrinkage")
    if not values.size or values.min() <= 0:
        raise InputError(
            f"shrinkage must be 'cv', a positive number or a list of them, not {shrinkage!r}."
        )
    return values


def _grid(returns: Any) -> Array:
    grid = np.atleast_1d(as_array(returns, "returns"))
    if grid.ndim > 1 or not grid.size or grid.min() < 0:
        raise InputError("returns must be a list of gross returns, such as 0.95 for a loss of 5%.")
    return grid
