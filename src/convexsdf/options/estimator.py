"""`KernelSDF`: the SDF as a function of the return, learned from option portfolios."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array
from ..duality.certify import GAP
from ..errors import InputError
from ..inputs import as_array, as_number
from ..solvers.threads import blas_threads
from ..summary import Summary
from .ablation import StateStudy, leave_one_state_out
from .fitted import FittedKernel, as_grid
from .fitting import Training
from .model import KernelModel, read_dispersion
from .panel import as_panel
from .shape_nulls import Null
from .shape_study import ShapeStudy
from .shape_tests import ShapeTest, hypothesis_at
from .space import Space
from .summary import summarize
from .validation import SHRINKAGES, validate


class KernelSDF(FittedKernel, BaseEstimator):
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
    >>> fit = KernelSDF().fit(economy.sample(5000, random_state=0))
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
        space = Space.of(training.panel, twin.states, twin.features, twin.length_scale)
        if space.choices != training.space.choices:
            return twin.fit(training.panel)
        with blas_threads(len(training.panel) ** 2):
            return twin._solve(training)

    def test_shape(
        self,
        shape: str,
        *,
        state: Any = None,
        returns: Any = None,
        null: str = "simulated",
        n_draws: int = 999,
        level: float = 0.05,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> ShapeTest:
        """Test the null that the SDF is ``"decreasing"``, ``"convex"`` or ``"concave"``.

        The test makes its own lightly shrunken fit, so of this estimator's options only the
        states and the length scale matter.

        Parameters
        ----------
        state : mapping, optional
            A value for each state, in its own units. By default the medians.
        returns : array-like, optional
            The shape is tested from the lowest to the highest of these gross returns. By default
            within two implied deviations of one, at that state. Further out there are few data,
            and the test may not hold its size.
        null : {"simulated", "asymptotic"}
            Refit to returns drawn from the option prices, or use the paper's chi-bar-square law,
            which rejects a true shape too often in samples of a few hundred dates.
        level : float
            Of the critical value.
        """
        refits, grid = self._fitted.training.refits, None if returns is None else as_grid(returns)
        hypothesis = hypothesis_at(refits, shape, state, grid)
        how = Null.of(
            null, n_draws, level, random_state=random_state, n_jobs=n_jobs, progress=progress
        )
        return ShapeTest.of(refits, hypothesis, how, how.judge(refits, [hypothesis])[0])

    def shape_study(
        self,
        *,
        by: str | None = None,
        grids: int = 100,
        points: int = 100,
        null: str = "simulated",
        n_draws: int = 999,
        level: float = 0.05,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> ShapeStudy:
        """`test_shape` for all three shapes, and the paper's table by quartile of a state.

        Parameters
        ----------
        by : str, optional
            By default the first state. Each quartile is tested at its dates' median states.
        grids, points : int
            How many random grids to test on, and how many gross returns each has.
        """
        how = Null.of(
            null, n_draws, level, random_state=random_state, n_jobs=n_jobs, progress=progress
        )
        return ShapeStudy.of(self._fitted.training.refits, by, grids, points, how)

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
