"""Choosing the shrinkage on later dates than those it was fitted to."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..errors import InputError
from ..solvers.lanczos import solve_shifted
from .gram import Gram
from .model import KernelModel
from .panel import OptionPanel

SHRINKAGES = np.geomspace(1e-4, 1e3, 50)


def light_shrinkage(dates: int) -> float:
    """A shrinkage at which the curve's bias is small beside its standard error."""
    return 3 / dates


def purged_folds(panel: OptionPanel, folds: Any) -> Iterator[tuple[int, slice]]:
    """For each block of dates but the first, how many earlier ones to fit, and the block.

    A date is fitted only if its return was known when the block began.
    """
    if not isinstance(folds, numbers.Integral) or isinstance(folds, bool) or folds < 1:
        raise InputError(f"folds must be a whole number of at least 1, not {folds!r}.")
    blocks = np.array_split(np.arange(len(panel)), int(folds) + 1)
    settled = np.maximum.accumulate(panel.settled)
    for block in blocks[1:]:
        count = int(np.searchsorted(settled, block[0], side="right")) if len(block) else 0
        if count < 3:
            raise InputError(
                f"{len(panel)} dates are too few to validate on {folds} folds: the first needs 3 "
                "dates whose options have expired. Use fewer folds, or give the shrinkage as a "
                "number such as 1."
            )
        yield count, slice(block[0], block[-1] + 1)


def validate(
    model: KernelModel, panel: OptionPanel, shrinkages: Array, folds: Any, solver: str, tol: float
) -> pd.DataFrame:
    """The loss, mean, volatility and Sharpe ratio of pooled held-out returns, by shrinkage.

    Every fold is one certified path over the same values of ``lam``. The loss leaves the penalty
    out: with it, small samples choose the largest shrinkage far too often.
    """
    dispersion = model.dispersion if model.has_fast_path else None
    shrinkages, held_out = np.unique(shrinkages)[::-1], []
    for count, block in purged_folds(panel, folds):
        gram, ridge = model.gram.leading(count), model.spread * count / len(model)
        quick = dispersion is None and solver == "auto"
        sdfs = _variance_sdfs(gram, shrinkages * ridge, tol) if quick else None
        if sdfs is None:
            problem = KernelModel(gram, dispersion).problem(ridge)
            path = problem.path("errors", weights=1 / shrinkages, solver=solver, tol=tol)
            sdfs = np.column_stack([solution.certified().x for solution in path])
        held_out.append(model.gram.block(block, slice(count)) @ sdfs / (shrinkages * ridge))
    returns = np.vstack(held_out)
    mean, volatility = returns.mean(axis=0), returns.std(axis=0)
    table = {
        "loss": loss(returns, dispersion),
        "mean": mean,
        "volatility": volatility,
        "sharpe_ratio": mean / np.where(volatility > 0, volatility, np.nan),
    }
    return pd.DataFrame(table, pd.Index(shrinkages, name="shrinkage")).iloc[::-1]


def _variance_sdfs(gram: Gram, ridges: Array, tol: float) -> Array | None:
    """A column for each ridge, without the general certificate's overhead; None if one fails.

    ``|M - 1|^2 + M'GM / ridge`` is strongly convex, so at a mean of one it exceeds its minimum by
    at most the squared length of half its centred gradient, which is recomputed here.
    """
    ones = np.ones(len(gram.diagonal))
    excluded = ones[None] / np.sqrt(len(ones))
    moves = -solve_shifted(lambda v: gram.matrix @ v, gram.matrix @ ones, ridges, excluded).T
    moves -= moves.mean(axis=0)
    returns = gram.matrix @ (1 + moves) / ridges
    gradients = moves + returns - returns.mean(axis=0)
    values = (moves**2 + (1 + moves) * returns).sum(axis=0)
    return 1 + moves if ((gradients**2).sum(axis=0) <= tol * values).all() else None


def loss(returns: Array, dispersion: Any) -> Array:
    """Minus the certainty equivalent of each column: ``min over c of mean(phi*(c - y)) - c``.

    For variance that is ``-mean(y) + var(y) / 2``, and for KL ``log(mean(exp(-y)))``.
    """
    if not isinstance(dispersion, CressieRead):
        return returns.var(axis=0) / 2 - returns.mean(axis=0)
    low, high = returns.min(axis=0), returns.max(axis=0)
    with np.errstate(all="ignore"):
        for _ in range(60):  # at the minimum, the SDF has mean one
            middle = (low + high) / 2
            short = dispersion.conjugate_parts(middle - returns)[1].mean(axis=0) <= 1
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return dispersion.conjugate_parts(low - returns)[0].mean(axis=0) - low
