"""`rolling_study`: an SDF estimator, refitted on moving windows and scored on what follows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...inference.parallel import run_tasks
from ...inference.resampling import simulate
from ...solvers.threads import blas_threads
from ..base import AbstractSDF
from ..estimator import SmartSDF
from ..limits import as_count
from ..sample import Sample
from ..selection import HeldOut
from .measures import Record
from .results import RollingStudy
from .windows import Strategies, WindowFit


def rolling_study(
    returns: Any,
    *,
    factors: Any = None,
    model: AbstractSDF | None = None,
    kappas: Any = None,
    window: int = 360,
    step: int = 6,
    expanding: bool = False,
    placebos: int = 0,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> RollingStudy:
    """Fit on ``window`` dates, hold the weights for the next ``step``, and move on by that many.

    Everything, including whitening, components and the choice of kappa, is estimated within each
    window. One with no SDF is reported in the result and does not end the study.

    Parameters
    ----------
    returns, factors : tables of excess returns
        Rows without dates are taken to be in time order.
    model : SmartSDF, KozakNagelSantosh or LinearSDF
        By default ``SmartSDF(kappa=HeldOut())``.
    kappas : int or list, optional
        Numbers and rules to follow side by side, in place of the model's own bound. They share
        one path per window. A count is of even steps from one to zero.
    expanding : bool
        Start every window at the first date.
    placebos : int
        How often to repeat the study with no true alphas, on returns made of the factors and
        reshuffled residuals. The paper's pooled GLS R2 is shown only beside these.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> market = rng.normal(0.005, 0.04, 300)
    >>> returns = market[:, None] + np.linspace(-0.01, 0.01, 5) + rng.normal(0, 0.02, (300, 5))
    >>> study = rolling_study(returns, factors=market, kappas=[0.5], window=120, step=60)
    >>> study.sdfs.shape, bool(study.table.loc["kappa=0.5", "pvalue"] < 0.01)
    ((180, 2), True)
    """
    sample = Sample.to_fit(returns, factors).in_time_order()
    window, step = as_count(window, "window", low=2), as_count(step, "step")
    if window > len(sample) - 2:
        raise InputError(
            f"A window of {window} leaves fewer than two of the {len(sample)} dates out of sample. "
            f"Use a shorter one, such as window={len(sample) // 2}."
        )
    model = SmartSDF(kappa=HeldOut()) if model is None else model
    strategies, ends = Strategies(model, kappas, sample), np.arange(window, len(sample), step)
    width = len(strategies.names) * (sample.returns.values.shape[1] + step)
    as_count(len(ends), "The number of windows (set by step)", each=width)
    if as_count(placebos, "placebos", low=0, each=len(strategies.names)) == 1:
        raise InputError("One placebo is no distribution. Ask for none, or for 19 or more.")
    spans = [slice(0 if expanding else end - window, end) for end in ends]

    def follow(data: Sample, **running: Any) -> Record:
        parts = [data.rows(span) for span in spans]
        fits: list[WindowFit] = run_tasks(strategies.fit, parts, title="Windows", **running)
        return Record(data, ends, fits)

    def placebo(rng: np.random.Generator, _: int) -> Array:
        with blas_threads(window * sample.returns.values.shape[1]):
            record = follow(_without_alphas(sample, strategies, rng), n_jobs=1)
            return np.array([record.pooled()["gls_r2"], record.sharpe_ratios()["sharpe_gain"]])

    design = {
        "Model": " ".join(repr(strategies.model).split()),
        "Factors": ", ".join(map(str, sample.factor_names)) or "none",
        "Windows": f"{len(ends)} of {'at least ' * expanding}{window} dates, {step} apart",
        "Placebos": placebos,
    }
    running: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    with blas_threads(window * sample.returns.values.shape[1]):
        record, draws = follow(sample, **running), None
        if placebos:
            found = simulate(
                placebo, placebos, chunk=1, random_state=random_state, title="Placebos", **running
            )
            draws = np.array(found)
        return RollingStudy(record, strategies.names, design, draws)


def _without_alphas(sample: Sample, strategies: Strategies, rng: np.random.Generator) -> Sample:
    """The factors' part of the returns, plus whole dates of residuals drawn with replacement."""
    returns, priced = sample.returns.values, sample.factors.values
    if (components := strategies.specification.components) is not None:
        priced = np.hstack([priced, returns @ components._split(returns)[0]])
    centred = priced - priced.mean(axis=0)
    explained = priced @ np.linalg.lstsq(centred, returns)[0]
    residuals = returns - explained
    drawn = (residuals - residuals.mean(axis=0))[rng.integers(len(returns), size=len(returns))]
    return replace(sample, returns=replace(sample.returns, values=explained + drawn))
