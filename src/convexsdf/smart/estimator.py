"""`SmartSDF`: the least dispersed SDF whose pricing errors stay within a bound."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array
from ..duality.certify import GAP
from ..errors import InputError
from ..inference.link import apply_link
from ..inputs import as_number
from ..solvers.threads import blas_threads
from ..summary import Summary
from . import metrics
from .arbitrage import payoff
from .model import PricingModel
from .path import SDFPath
from .sample import Sample


class SmartSDF(BaseEstimator):
    """The minimum-dispersion SDF of Korsaye, Quaini and Trojani (2021), with its certificate.

    It minimizes ``mean(phi(M))`` over ``M >= 0`` with ``E M = 1``, ``E[M F] = 0`` and
    ``norm(W E[M R]) <= tau``. W is the symmetric inverse root of the covariance of the residuals
    from regressing R on the factors F, so tau is in units of a Sharpe ratio per period.

    Parameters
    ----------
    kappa, tau : float, optional
        The bound, as a share of ``tau_max_`` or directly. Give at most one; with neither, tau is
        halfway between ``tau_min_`` and ``tau_max_``.
    norm : {"l2", "l1", "linf", "scaled_linf"} or Function
        ``"scaled_linf"`` is the paper's: linf times the root of the number of assets.
    dispersion : {"variance", "kl", "hellinger"}, float, Function or callable
        A float is a Cressie-Read exponent. A Function is the dispersion of the vector M; a plain
        callable is phi in CVXPY, and its mean is taken.
    ridge : float
        The share of the average residual variance added to the covariance's diagonal. It is
        needed when there are more assets than dates.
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
    pricing_errors_, mean_returns_ : Series or ndarray of shape (N,)
        ``E[M R]`` and ``E R``, in the units of the returns.
    tau_, kappa_, tau_min_, tau_max_ : float
        No SDF exists below ``tau_min_``; from ``tau_max_`` on, only the factors matter.
    gls_r2_, time_series_r2_ : float
    problem_ : FenchelProblem
    certificate_ : Certificate

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> market = rng.normal(0.005, 0.04, 240)
    >>> returns = market[:, None] + rng.normal(0.001, 0.02, (240, 10))
    >>> fit = SmartSDF(kappa=0.5, dispersion="kl").fit(returns, factors=market)
    >>> fit.certificate_.status, fit.certificate_.route
    ('optimal', 'newton')
    """

    def __init__(
        self,
        *,
        kappa: float | None = None,
        tau: float | None = None,
        norm: Any = "l2",
        dispersion: Any = "variance",
        ridge: float = 0.0,
        solver: str = "auto",
        tol: float = GAP,
    ) -> None:
        self.kappa = kappa
        self.tau = tau
        self.norm = norm
        self.dispersion = dispersion
        self.ridge = ridge
        self.solver = solver
        self.tol = tol

    def fit(self, returns: Any, y: None = None, *, factors: Any = None) -> Self:
        """Fit to T x N excess returns, pricing the T x K excess ``factors`` exactly.

        Raises
        ------
        ArbitrageError
            If no SDF exists. It carries ``tau_min`` and the portfolio that proves it.
        SolverError
            If no route can certify an answer.
        """
        if y is not None:
            raise InputError("SmartSDF has no target. Pass the factors by name: factors=...")
        sample = Sample.of(returns, factors)
        with blas_threads(sample.returns.values.size):
            model = self._declare(sample)
            tau = self._bound(model)
            problem = model.problem(tau)
            solution = model.certified(problem.solve(solver=self.solver, tol=self.tol), tau)
            self._portfolio = constant, factor_weights, weights = model.portfolio(solution)
            errors = solution.x @ sample.returns.values / model.dates
        self._model, self._sdf, self.tau_ = model, solution.x.copy(), tau
        self.problem_, self.certificate_ = problem, solution.certificate
        self.sdf_ = sample.by_date(solution.x, "sdf")
        self.dispersion_, self.volatility_ = solution.value, float(solution.x.std())
        self.constant_, self.weights_ = constant, sample.by_asset(weights, "weight")
        self.factor_weights_ = sample.by_factor(factor_weights, "weight")
        self.pricing_errors_ = sample.by_asset(errors, "pricing_error")
        self.n_features_in_ = len(weights)
        return self

    def predict(self, returns: Any, *, factors: Any = None) -> Any:
        """The SDF on new dates, from the fitted weights. Its mean there need not be one."""
        model = self._fitted
        sample = Sample.of(returns, factors).like(model.sample)
        slopes, known = self._slopes(sample), self._slopes(model.sample)
        return sample.by_date(apply_link(model.dispersion, slopes, known, self._sdf), "sdf")

    def path(self, returns: Any, *, factors: Any = None, kappas: Any = 50) -> SDFPath:
        """Fit at many bounds, ignoring this estimator's own and leaving it unchanged.

        ``kappas`` is a list, or a count of even steps from one down to zero (or, if ``tau_min``
        is positive, to 1% of the range above it).
        """
        sample = Sample.of(returns, factors)
        with blas_threads(sample.returns.values.size):
            return SDFPath(self._declare(sample), kappas, self.solver, self.tol)

    @property
    def tau_min_(self) -> float:
        return self._fitted.tau_min

    @property
    def tau_max_(self) -> float:
        return self._fitted.tau_max

    @property
    def kappa_(self) -> float:
        return self.tau_ / self.tau_max_ if self.tau_max_ else 1.0

    @property
    def mean_returns_(self) -> Any:
        sample = self._fitted.sample
        return sample.by_asset(sample.returns.values.mean(axis=0), "mean_return")

    @property
    def gls_r2_(self) -> float:
        returns = self._fitted.sample.returns.values
        return float(metrics.gls_r2(self._sdf, returns))

    @property
    def time_series_r2_(self) -> float:
        returns = self._fitted.sample.returns.values
        return float(metrics.time_series_r2(self._sdf, returns))

    def summary(self) -> Summary:
        """The data, the bound, the fit, the certificate and the largest positions."""
        model = self._fitted
        sample, (_, factor_weights, weights) = model.sample, self._portfolio
        bound = {
            **model.facts(),
            "tau": self.tau_,
            "kappa = tau / tau_max": self.kappa_,
            "tau_min": self.tau_min_,
            "tau_max": self.tau_max_,
        }
        fit = {
            "Dispersion": self.dispersion_,
            "Volatility per period": self.volatility_,
            "Range of the SDF": f"{self._sdf.min():.4g} to {self._sdf.max():.4g}",
            "GLS R2": self.gls_r2_,
            "Time-series R2": self.time_series_r2_,
        }
        columns = np.hstack([sample.factors.values, sample.returns.values])
        positions = pd.DataFrame(
            {
                "weight": np.concatenate([factor_weights, weights]),
                "mean return": columns.mean(axis=0),
                "pricing error": np.concatenate([0 * factor_weights, self.pricing_errors_]),
            },
            sample.factor_names.append(sample.asset_names),
        )
        largest = positions.iloc[np.argsort(-positions["weight"].abs().to_numpy())[:10]]
        zeros = np.count_nonzero(self._sdf == 0)
        return Summary(
            "Smart SDF",
            {
                "Data": sample.facts(),
                "Model": bound,
                "Fit": fit,
                "Certificate": self.certificate_.facts(),
            },
            {"Largest positions": largest},
            [f"The SDF is zero on {zeros} of the dates; KL dispersion keeps it positive."]
            if zeros
            else [],
        )

    @property
    def _fitted(self) -> PricingModel:
        check_is_fitted(self)
        return self._model

    def _declare(self, sample: Sample) -> PricingModel:
        return PricingModel(sample, norm=self.norm, dispersion=self.dispersion, ridge=self.ridge)

    def _bound(self, model: PricingModel) -> float:
        if self.tau is not None and self.kappa is not None:
            raise InputError("Give kappa or tau, not both: kappa is tau as a share of tau_max.")
        if self.tau is not None:
            return as_number(self.tau, "tau", low=0)
        if self.kappa is not None:
            return as_number(self.kappa, "kappa", low=0) * model.tau_max
        return (model.tau_max + model.tau_min) / 2

    def _slopes(self, sample: Sample) -> Array:
        constant, factor_weights, weights = self._portfolio
        return -constant - payoff(sample, factor_weights, weights)
