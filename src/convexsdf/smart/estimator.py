"""`SmartSDF`: the least dispersed SDF whose pricing errors stay within a bound."""

from __future__ import annotations

from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..catalog.labels import aligned_term
from ..duality.certify import GAP
from ..errors import InputError
from ..inputs import as_number
from ..solvers.threads import blas_threads
from .base import AbstractSDF
from .bootstrap import SDFBootstrap, block_bootstrap
from .components import PrincipalComponents
from .model import PricingModel
from .path import SDFPath
from .sample import Sample
from .selection import AbstractRule, Trials
from .specification import Specification


class SmartSDF(AbstractSDF):
    """The minimum-dispersion SDF of Korsaye, Quaini and Trojani (2021), with its certificate.

    It minimizes ``mean(phi(M))`` over ``M >= 0`` with ``E M = 1``, ``E[M F] = 0`` and
    ``norm(W E[M R]) <= tau``. W is the symmetric inverse root of the covariance of the residuals
    from regressing R on the factors F, so tau is in units of a Sharpe ratio per period.

    Parameters
    ----------
    kappa, tau, max_dispersion : float, optional
        The bound: as a share of ``tau_max_``, directly, or the tightest that this dispersion
        affords. Give at most one; with none, tau is halfway between ``tau_min_`` and ``tau_max_``.
        kappa may also be a rule, `HeldOut` or `PaperRule`.
    norm : {"l2", "l1", "linf", "scaled_linf"} or Function
        ``"scaled_linf"`` is the paper's: linf times the root of the number of assets.
    dispersion : {"variance", "kl", "hellinger"}, float, Function or callable
        A float is a Cressie-Read exponent. A Function is the dispersion of the vector M; a plain
        callable is phi in CVXPY, and its mean is taken.
    nonnegative : bool
        If False, M may be negative, and the dispersion must be variance.
    whiten : bool
        If False, W is the identity, and tau is in the units of the returns.
    ridge : float
        The share of the average residual variance added to the covariance's diagonal. It is
        needed when there are more assets than dates.
    components : PrincipalComponents, optional
        Principal components to price exactly, or to test in place of the assets.
    solver : {"auto", "newton", "clarabel", "scs"}
    tol : float
        The relative duality gap that counts as optimal.

    Attributes
    ----------
    sdf_ : Series or ndarray of shape (T,)
    dispersion_, volatility_ : float
        ``mean(phi(M))``, which for variance is Var(M)/2, and the standard deviation of M.
    constant_, factor_weights_, weights_
        ``M = link(-constant_ - F @ factor_weights_ - R @ weights_)``.
    pricing_errors_, mean_returns_, betas_ : Series or ndarray of shape (N,)
        ``E[M R]`` and ``E R``, in the units of the returns, and the slopes of R on M.
    whitened_errors_, whitened_weights_ : Series or ndarray
        The errors that tau bounds, and the weights that the dual penalizes.
    tau_, kappa_, tau_min_, tau_max_ : float
        No SDF exists below ``tau_min_``; from ``tau_max_`` on, only the factors matter.
    selection_ : DataFrame or None
        The score of each kappa, if a rule chose it.
    gls_r2_, ols_r2_, time_series_r2_ : float
    problem_ : FenchelProblem
    certificate_ : Certificate

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> market = rng.normal(0.005, 0.04, 240)
    >>> returns = market[:, None] + rng.normal(0.001, 0.02, (240, 10))
    >>> fit = SmartSDF(kappa=0.5, dispersion="kl").fit(returns, factors=market)
    >>> fit.certificate_.status, fit.certificate_.route
    ('optimal', 'newton')
    """

    _title = "Smart SDF"

    def __init__(
        self,
        *,
        kappa: float | AbstractRule | None = None,
        tau: float | None = None,
        max_dispersion: float | None = None,
        norm: Any = "l2",
        dispersion: Any = "variance",
        nonnegative: bool = True,
        whiten: bool = True,
        ridge: float = 0.0,
        components: PrincipalComponents | None = None,
        solver: str = "auto",
        tol: float = GAP,
    ) -> None:
        self.kappa = kappa
        self.tau = tau
        self.max_dispersion = max_dispersion
        self.norm = norm
        self.dispersion = dispersion
        self.nonnegative = nonnegative
        self.whiten = whiten
        self.ridge = ridge
        self.components = components
        self.solver = solver
        self.tol = tol

    def path(self, returns: Any, *, factors: Any = None, kappas: Any = 50) -> SDFPath:
        """Fit at many bounds, ignoring this estimator's own and leaving it unchanged.

        ``kappas`` is a list, or a count of even steps from one down to zero (or, if ``tau_min``
        is positive, to 1% of the range above it).
        """
        sample = Sample.to_fit(returns, factors)
        with blas_threads(sample.returns.values.size):
            model = PricingModel(sample, self._specify(sample))
            return SDFPath(model, kappas, self.solver, self.tol)

    def bootstrap(
        self,
        *,
        n_draws: int = 999,
        block: int | None = None,
        level: float = 0.95,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> SDFBootstrap:
        """Intervals for the dispersion and the weights, from refits to blocks of the fitted dates.

        Each refit whitens anew. It keeps tau if tau was given, and otherwise keeps ``kappa_``.
        ``block`` is the number of consecutive dates, by default the cube root of T.
        """
        model = self._fitted_model
        bound = {"tau": self.tau_} if self.tau is not None else {"kappa": self.kappa_}
        running = {"random_state": random_state, "n_jobs": n_jobs, "progress": progress}
        solving = self.solver, self.tol
        return block_bootstrap(
            model,
            self._solution,
            bound,
            solving,
            n_draws=n_draws,
            block=block,
            level=level,
            **running,
        )

    @property
    def tau_min_(self) -> float:
        return self._fitted_model.tau_min

    @property
    def tau_max_(self) -> float:
        return self._fitted_model.tau_max

    @property
    def kappa_(self) -> float:
        return self.tau_ / self.tau_max_ if self.tau_max_ else 1.0

    @property
    def whitened_errors_(self) -> Any:
        errors = self._fitted_model.whitened(symmetric=True).pricing @ self._sdf
        return self._model.by_tested(errors, "whitened_error")

    @property
    def whitened_weights_(self) -> Any:
        weights = self._fitted_model.symmetric_weights(self._solution.multipliers["errors"])
        return self._model.by_tested(weights, "whitened_weight")

    @property
    def _fitted_model(self) -> PricingModel:
        check_is_fitted(self)
        return self._model

    def _fit(self, sample: Sample) -> None:
        model = PricingModel(sample, self._specify(sample))
        tau, selection = self._bound(model)
        problem = model.problem(tau)
        solution = model.certified(problem.solve(solver=self.solver, tol=self.tol), tau)
        portfolio = model.portfolio(solution.multipliers)
        self._keep(sample, solution.x, portfolio, model.dispersion, problem, solution.certificate)
        self._model, self._solution, self.specification_ = model, solution, model.specification
        self.tau_, self.dispersion_, self.selection_ = tau, solution.value, selection

    def _facts(self) -> dict[str, Any]:
        rule = {"kappa chosen by": repr(self.kappa)} if self.selection_ is not None else {}
        return {
            **self._model.facts(),
            "tau": self.tau_,
            "kappa = tau / tau_max": self.kappa_,
            **rule,
            "tau_min": self.tau_min_,
            "tau_max": self.tau_max_,
        }

    def _specify(self, sample: Sample) -> Specification:
        return Specification.of(
            sample.returns.values.shape[1],
            norm=aligned_term(self.norm, sample.returns.columns),
            dispersion=self.dispersion,
            nonnegative=self.nonnegative,
            whiten=self.whiten,
            ridge=self.ridge,
            components=self.components,
        )

    def _bound(self, model: PricingModel) -> tuple[float, Any]:
        """Tau, and the table of scores if a rule chose it."""
        if sum(bound is not None for bound in (self.kappa, self.tau, self.max_dispersion)) > 1:
            raise InputError(
                "Give kappa or tau or max_dispersion, not both or all: each sets the bound alone."
            )
        if self.tau is not None:
            return as_number(self.tau, "tau", low=0), None
        if isinstance(self.kappa, AbstractRule):
            options = model.specification.compiled_once(), self.solver, self.tol
            trials = Trials(model.sample.in_time_order(), *options)
            scores = pd.DataFrame(trials.curve(self.kappa)).set_index("kappa")
            return trials.choose(self.kappa, model) * model.tau_max, scores
        if self.kappa is not None:
            return as_number(self.kappa, "kappa", low=0) * model.tau_max, None
        if self.max_dispersion is not None:
            level = as_number(self.max_dispersion, "max_dispersion", low=0)
            return model.tightest(level, self.solver, self.tol), None
        return (model.tau_max + model.tau_min) / 2, None
