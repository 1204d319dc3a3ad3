"""`PenalizedLS`: least squares with any convex penalty or constraint."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from ..duality.certify import GAP
from ..inputs import as_choice, as_number
from ..solvers.threads import blas_threads
from .fitted import AbstractPenalizedLS
from .geometry import RANK_TOL
from .model import Model
from .moments import as_data
from .path import RegressionPath, alpha_grid
from .settings import Settings
from .solving import solve_alphas


class PenalizedLS(AbstractPenalizedLS):
    """Minimize ``|y - intercept - X b|^2 / (2n) + alpha * penalty(b)``, with a certificate.

    Parameters
    ----------
    penalty : Function, Set or adaptive rule, optional
        A function of the penalized coefficients. The default is ``Lasso()``.
    alpha : float, "auto" or "bic"
        It multiplies functions, never sets, and is scaled as in scikit-learn's lasso. "auto" is
        one, or for an adaptive rule the Oracle rate ``s^2 log(n) / n``. "bic" is the best of the
        100 alphas of `path`.
    fit_intercept : bool
    standardize : bool or array
        Let the penalty see the coefficients of columns divided by their standard deviations (with
        no intercept, root mean squares), or by these scales. ``coef_`` is always in X's units.
    unpenalized : list, optional
        The names or positions of columns that the penalty leaves out.
    singular : {"classical", "minimum_norm"}
        If X lacks full rank, "minimum_norm" adds ``null_weight * |P b|^2 / 2``, where P projects
        on the kernel of X. The fit is then unique, and identical columns share their effect.
    null_weight : float, optional
        The default is the mean variance of the columns.
    rank_tol : float
        Singular values of standardized X below this share of the largest count as zero. It never
        affects the loss of the classical estimator.
    solver : {"auto", "active_set", "clarabel", "scs"}
    tol : float
        The relative duality gap that counts as optimal.

    Attributes
    ----------
    coef_ : Series or ndarray of shape (p,)
        Its zeros are exact.
    intercept_, alpha_ : float
    initial_coef_ : Series or ndarray of shape (p,)
        What ``coef_`` is the prox of: minimum-norm least squares, or for a rescaled elastic net
        the rescaled ridge estimate.
    conjugate_coef_ : Series or ndarray of shape (p,)
        ``initial_coef_ - coef_``: by Moreau's decomposition, the prox of the conjugate penalty.
    rank_ : int
        Of X, centred if there is an intercept.
    problem_ : FenchelProblem
        In the coefficients of the scaled columns. A tall X appears as its triangular factor.
    certificate_ : Certificate

    Examples
    --------
    >>> import convexsdf as cs
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 4))
    >>> y = X @ [2.0, 0.0, -1.0, 0.0] + rng.standard_normal(200)
    >>> fit = PenalizedLS(cs.penalties.AdaptiveLasso()).fit(X, y)
    >>> fit.coef_.round(0), fit.certificate_.status
    (array([ 2.,  0., -1.,  0.]), 'optimal')
    """

    def __init__(
        self,
        penalty: Any = None,
        *,
        alpha: float | str = "auto",
        fit_intercept: bool = True,
        standardize: Any = False,
        unpenalized: Any = None,
        singular: str = "classical",
        null_weight: float | None = None,
        rank_tol: float = RANK_TOL,
        solver: str = "auto",
        tol: float = GAP,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.unpenalized = unpenalized
        self.singular = singular
        self.null_weight = null_weight
        self.rank_tol = rank_tol
        self.solver = solver
        self.tol = tol

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, weighting: Any = None
    ) -> Self:
        """Fit to an n x p matrix, dense or sparse, and a target of length n.

        X may be a Dask array, which is never loaded whole, or `RegressionMoments` with no y.

        Parameters
        ----------
        sample_weight : array of shape (n,), optional
            The loss is then the weighted mean of the squared errors, halved.
        weighting : array of shape (n, n), optional
            For GLS, the inverse W of the errors' covariance. The loss is ``e'W e / (2n)``.

        Raises
        ------
        SolverError
            If no route can certify an answer.
        """
        data = as_data(X, y, sample_weight, weighting)
        with blas_threads(data.entries):
            model = Model(Settings.of(self, data), data)
            alpha = self._alpha(model)
            return self._keep(model, alpha, solve_alphas(model, np.array([alpha])))

    def _alpha(self, model: Model) -> float:
        if not isinstance(self.alpha, str):
            return as_number(self.alpha, "alpha", low=0)
        if as_choice(self.alpha, "alpha, if not a number,", ("auto", "bic")) == "bic":
            return RegressionPath(model, alpha_grid(model, 100)).bic_alpha()
        return model.oracle_alpha() if model.adaptive else 1.0
