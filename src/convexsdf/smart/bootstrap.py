"""Block-bootstrap intervals for the dispersion bound and the weights of a smart SDF."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..duality.results import Solution
from ..errors import ArbitrageError, InputError, SolverError
from ..inference.blocks import block_rows
from ..inference.resampling import simulate
from ..inputs import as_number
from ..solvers.threads import blas_threads
from ..summary import Summarized, Summary
from .limits import as_count
from .model import PricingModel


@dataclass(frozen=True, eq=False, repr=False)
class SDFBootstrap(Summarized):
    """Intervals for a smart SDF. Made by `SmartSDF.bootstrap`.

    A sample overstates the least dispersion, and a resample overstates it again. So the intervals
    are basic ones, which reflect the draws around the estimate and thereby undo that bias.

    Attributes
    ----------
    dispersion : Series
        Its ``estimate``, ``std_error``, ``lower`` and ``upper``.
    weights : DataFrame
        The same, with a row per factor and asset.
    dispersion_draws : ndarray
        Infinite for a resample that has no SDF, and NaN for one that could not be certified.
    weight_draws : DataFrame
        A row per resample; NaN for those two kinds.
    failures : int
        How many resamples were of those kinds.
    level : float
    block : int
    """

    dispersion: pd.Series
    weights: pd.DataFrame
    dispersion_draws: Array
    weight_draws: pd.DataFrame
    failures: int
    level: float
    block: int
    facts: dict[str, dict[str, Any]]

    def summary(self) -> Summary:
        """The resampling, the interval for the dispersion and the most clearly non-zero weights."""
        draws = len(self.dispersion_draws)
        resampling = {
            "Resamples": f"{draws}, in circular blocks of {self.block} dates",
            "Certified optimal": draws - self.failures,
            "Level": f"{100 * self.level:g}%, for each interval alone",
        }
        clarity = (self.weights["estimate"] / self.weights["std_error"]).abs().fillna(0).to_numpy()
        tables = {
            "Least dispersion": self.dispersion.to_frame().T,
            "Most clearly non-zero weights": self.weights.iloc[np.argsort(-clarity)[:10]],
        }
        notes = ["The intervals are reliable with at least about ten dates for each asset."]
        if self.failures:
            notes.append(
                f"{self.failures} resamples have no certified SDF at this bound. Those with none "
                "count as infinitely dispersed. The weights' intervals leave them out, and so "
                "are too narrow. A looser bound avoids this."
            )
        return Summary(
            "Bootstrap of a smart SDF", self.facts | {"Resampling": resampling}, tables, notes
        )


def block_bootstrap(
    fitted: PricingModel,
    solution: Solution,
    bound: dict[str, float],
    solving: tuple[str, float],
    *,
    n_draws: int,
    block: int | None,
    level: float,
    **running: Any,
) -> SDFBootstrap:
    """Refit at ``bound``, a kappa or a tau, on each resample of the dates."""
    sample, specification = fitted.sample.in_time_order(), fitted.specification.compiled_once()
    names, dates = sample.factor_names.append(sample.asset_names), len(sample)
    n_draws = as_count(n_draws, "n_draws", low=2, each=len(names))
    block = round(dates ** (1 / 3)) if block is None else as_count(block, "block")
    level = as_number(level, "level", low=0, high=1, strict=True)
    if level == 1:
        raise InputError("level must be below 1, such as 0.95.")
    if block > dates // 2:
        raise InputError(f"block must be at most {dates // 2}, half of the dates, not {block}.")
    solver, tol = solving

    def refit(rows: Array) -> Array:
        try:
            model = PricingModel(sample.rows(rows), specification)
            tau = bound["tau"] if "tau" in bound else bound["kappa"] * model.tau_max
            found = model.certified(model.problem(tau).solve(solver=solver, tol=tol), tau)
        except (ArbitrageError, SolverError) as error:
            dispersion = np.inf if isinstance(error, ArbitrageError) else np.nan
            return np.append(dispersion, np.full(len(names), np.nan))
        return _statistics(model, found)

    def draw(rng: np.random.Generator, size: int) -> Array:
        with blas_threads(sample.returns.values.size):
            return np.array([refit(block_rows(rng, dates, block)) for _ in range(size)])

    draws = np.vstack(simulate(draw, n_draws, chunk=25, title="Resampling", **running))
    solved = np.isfinite(draws[:, 0])
    if solved.sum() < max(2, n_draws / 2):
        raise InputError(
            f"Only {solved.sum()} of {n_draws} resamples have an SDF at this bound: a resample has "
            "only about 63% of the distinct dates. Loosen the bound, use fewer assets or set ridge."
        )
    estimates = _statistics(fitted, solution)
    dispersion = _dispersion_interval(estimates[0], draws[~np.isnan(draws[:, 0]), 0], level)
    low, high = np.quantile(draws[solved, 1:], [(1 - level) / 2, (1 + level) / 2], axis=0)
    weights = {
        "estimate": estimates[1:],
        "std_error": draws[solved, 1:].std(axis=0, ddof=1),
        "lower": 2 * estimates[1:] - high,
        "upper": 2 * estimates[1:] - low,
    }
    held = {f"{name}, held fixed": value for name, value in bound.items()}
    return SDFBootstrap(
        dispersion,
        pd.DataFrame(weights, names.rename("name")),
        draws[:, 0],
        pd.DataFrame(draws[:, 1:], columns=names),
        int(n_draws - solved.sum()),
        level,
        block,
        {"Data": sample.facts(), "Model": fitted.facts() | held},
    )


def _statistics(model: PricingModel, solution: Solution) -> Array:
    return np.concatenate([[solution.value], *model.portfolio(solution.multipliers)[1:]])


def _dispersion_interval(estimate: float, draws: Array, level: float) -> pd.Series:
    """Reflected as a volatility, whose sampling error hardly depends on its size."""
    root, roots = np.sqrt(max(estimate, 0.0)), np.sqrt(np.maximum(draws, 0.0))
    tails = [(1 + level) / 2, (1 - level) / 2]
    ends = np.maximum(2 * root - np.quantile(roots, tails, method="inverted_cdf"), 0.0) ** 2
    spread = draws[np.isfinite(draws)].std(ddof=1)
    values = {"estimate": estimate, "std_error": spread, "lower": ends[0], "upper": ends[1]}
    return pd.Series(values, name="dispersion")
