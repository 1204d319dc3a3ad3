"""`PenalizedLSCV`: alpha by cross-validation."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ..arrays import Array
from ..duality.certify import GAP
from ..errors import InputError
from ..inference.parallel import run_tasks
from ..inputs import as_choice
from ..solvers.threads import blas_threads
from ..summary import Summary
from .design import Design, Moments, moments_of
from .fitted import AbstractPenalizedLS
from .model import Model
from .path import RegressionPath, alpha_grid
from .sample import Sample
from .settings import Settings
from .solving import solve_alphas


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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Choose alpha and fit. Weights enter the errors too; ``groups`` go to the splitter."""
        rule = as_choice(self.rule, "rule", ("minimum", "one_se"))
        sample = Sample.of(X, y, sample_weight)
        settings, splits = Settings.of(self, sample), _splits(self.cv, sample, groups)
        with blas_threads(sample.X.size):
            moments = moments_of(sample, settings.intercept)
            design = Design.from_moments(moments, sample.count, settings.intercept)
            model = Model(settings, sample, design)
            alphas = alpha_grid(model, self.alphas)
            work = partial(_fold, settings, sample, moments if design else None, alphas)
            folds = run_tasks(
                work, splits, n_jobs=self.n_jobs, progress=self.progress, title="Cross-validating"
            )
            errors, gaps = np.array(folds).transpose(1, 2, 0)
            mean = errors.mean(axis=1)
            spread = np.sqrt(errors.var(axis=1) / max(len(splits) - 1, 1))
            allowed = mean.min() + (spread[mean.argmin()] if rule == "one_se" else 0.0)
            alpha = float(alphas[mean <= allowed].max())
            self._keep(model, alpha, solve_alphas(model, np.array([alpha]))[0])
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


def _splits(cv: Any, sample: Sample, groups: Any) -> list[tuple[Array, Array]]:
    rows = np.arange(len(sample.y))
    try:
        splits = [(rows[a], rows[b]) for a, b in check_cv(cv).split(sample.X, sample.y, groups)]
    except (ValueError, IndexError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from None
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights
    splits = [(train, test) for train, test in splits if weights[test].any()]
    if not splits or not all(weights[train].any() for train, _ in splits):
        raise InputError("cv leaves a fold with no rows that carry weight. Use other folds.")
    return splits


def _fold(
    settings: Settings,
    sample: Sample,
    moments: Moments | None,
    alphas: Array,
    split: tuple[Array, Array],
) -> tuple[Array, list[float]]:
    """The held-out mean squared error and the certified gap at each alpha."""
    train, test = split
    held, design = sample.take(test), None
    complement = (np.bincount(np.concatenate(split), minlength=len(sample.y)) == 1).all()
    with blas_threads(sample.X.size):
        if moments and complement and not hasattr(getattr(settings.penalty, "pilot", None), "fit"):
            count = sample.count - held.count
            design = Design.from_moments(moments.without(held), count, settings.intercept)
        # With a design in hand, only a pilot estimator would read the rows again.
        model = Model(settings, sample if design else sample.take(train), design)
        path = RegressionPath(model, alphas)
        coefs = np.asarray(path.coefs)
        used = np.flatnonzero(coefs.any(axis=0))
        X = held.X if 2 * len(used) > coefs.shape[1] else held.X[:, used]
        errors = X @ (coefs if X is held.X else coefs[:, used]).T
    errors += path.intercepts
    errors -= held.y[:, None]
    weights = np.ones(len(test)) if held.weights is None else held.weights
    mse = weights @ np.square(errors, out=errors) / held.total
    return mse, [certificate.gap for certificate in path.certificates]
