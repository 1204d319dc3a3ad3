"""`PenalizedLSCV`: alpha by cross-validation."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..duality.certify import GAP
from ..errors import InputError
from ..inference.parallel import run_tasks
from ..inputs import as_choice
from ..solvers.threads import blas_threads
from ..summary import Summary
from .design import Design
from .fitted import AbstractPenalizedLS
from .folds import MomentFolds, RowFolds, as_folds
from .lasso import lasso_weights, solve_fold
from .model import Model
from .path import alpha_grid
from .settings import Settings
from .solving import Prepared, solve_alphas


class PenalizedLSCV(AbstractPenalizedLS):
    """`PenalizedLS` at the alpha with the best mean squared error on held-out rows.

    Centring, scaling and an adaptive rule's pilot are redone in each fold, and every fit of every
    fold is certified.

    Parameters
    ----------
    penalty, fit_intercept, standardize, unpenalized, singular, solver, tol
        As in `PenalizedLS`.
    alphas : int or list
        As in `path`.
    cv : int, splitter or iterable of (train, test)
        A number is that many consecutive folds, as in scikit-learn.
    rule : {"minimum", "one_se"}
        "one_se" takes the largest alpha whose error is within one standard error of the least.
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    alpha_ : float
    alphas_ : ndarray
    mse_path_ : ndarray of shape (alphas, folds)
    cv_table_ : DataFrame
        A row per alpha: alpha, mse, std_error and the largest gap of a fold.
    coef_, intercept_, initial_coef_, conjugate_coef_, rank_, problem_, certificate_
        As in `PenalizedLS`, from all the rows.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 6))
    >>> y = 2 * X[:, 0] + rng.standard_normal(200)
    >>> np.flatnonzero(PenalizedLSCV(cv=10, rule="one_se").fit(X, y).coef_)
    array([0])
    """

    def __init__(
        self,
        penalty: Any = None,
        *,
        alphas: Any = 100,
        cv: Any = 5,
        rule: str = "minimum",
        fit_intercept: bool = True,
        standardize: Any = False,
        unpenalized: Any = None,
        singular: str = "classical",
        solver: str = "auto",
        tol: float = GAP,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.penalty = penalty
        self.alphas = alphas
        self.cv = cv
        self.rule = rule
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.unpenalized = unpenalized
        self.singular = singular
        self.solver = solver
        self.tol = tol
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Choose alpha and fit. Weights enter the errors too; ``groups`` go to the splitter.

        X may be a Dask array, or a list with the `RegressionMoments` of each fold and no y.
        """
        rule = as_choice(self.rule, "rule", ("minimum", "one_se"))
        splits = as_folds(X, y, sample_weight, self.cv, groups, bool(self.fit_intercept))
        if rule == "one_se" and len(splits) < 2:
            raise InputError("One split gives no standard error. Use more, or rule='minimum'.")
        settings = Settings.of(self, splits.data)
        with blas_threads(splits.data.entries):
            model = Model(settings, splits.data, splits.design)
            alphas = alpha_grid(model, self.alphas)
            prepared = Prepared.of(model, len(alphas))
            plain = not (model.adaptive or settings.minimum_norm)
            lasso = lasso_weights(model) if plain else None
            work = partial(_fold, settings, splits, alphas, prepared, lasso)
            running: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
            folds = run_tasks(work, range(len(splits)), title="Cross-validating", **running)
            errors, gaps = np.array(folds).transpose(1, 2, 0)
            mean = errors.mean(axis=1)
            spread = np.sqrt(errors.var(axis=1) / max(len(splits) - 1, 1))
            allowed = mean.min() + (spread[mean.argmin()] if rule == "one_se" else 0.0)
            alpha = float(alphas[mean <= allowed].max())
            self._keep(model, alpha, solve_alphas(model, np.array([alpha]), prepared))
        self.alphas_, self.mse_path_ = alphas, errors
        self.cv_table_ = pd.DataFrame(
            {"alpha": alphas, "mse": mean, "std_error": spread, "gap": gaps.max(axis=1)}
        )
        return self

    def summary(self) -> Summary:
        """The fit's summary, with how alpha was chosen."""
        fit, table = super().summary(), self.cv_table_
        chosen = table[table["alpha"] == self.alpha_].iloc[0]
        facts = {
            "Folds": self.mse_path_.shape[1],
            "Rule": "one standard error" if self.rule == "one_se" else "least error",
            "Held-out mean squared error": chosen["mse"],
            "Its standard error": chosen["std_error"],
            "Largest gap of any fold": f"{table['gap'].max():.1e}",
        }
        notes = list(fit.notes)
        if len(table) > 1 and 0 < self.alpha_ == table["alpha"].min():
            notes.append("The smallest alpha tried was the best. A smaller one may be better.")
        return replace(fit, sections={**fit.sections, "Cross-validation": facts}, notes=notes)


def _fold(
    settings: Settings,
    splits: RowFolds | MomentFolds,
    alphas: Array,
    prepared: Prepared,
    lasso: Array | None,
    fold: int,
) -> tuple[Array, Array]:
    """The held-out mean squared error and the certified gap at each alpha.

    ``lasso`` has the weights, if the penalty is the same lasso in every fold.
    """
    refits = hasattr(getattr(settings.penalty, "pilot", None), "fit")
    with blas_threads(splits.data.entries):
        held, products = splits.held(fold)
        if products and lasso is not None:
            found = solve_fold(products, settings, lasso, alphas, prepared.compile)
            if found:
                return held.mean_squared_errors(*found[:2]), found[2]
        design = Design.from_products(products, splits.data.count - held.count)
        # With a design in hand, only a pilot estimator reads the training rows.
        model = Model(
            settings, splits.data if design and not refits else splits.training(fold), design
        )
        fits = solve_alphas(model, alphas, prepared)
        return held.mean_squared_errors(*model.design.in_units(fits.x)), fits.gaps
