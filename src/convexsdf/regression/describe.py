"""The facts and notes that the summaries of a fit, a path and an inference share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..catalog.entry import AbstractEntry
from ..inputs import listing
from .model import Model

# Beyond this many operations, the rank of a wide design is not worth waiting for.
_RANK_WORK = 1e10


def data_facts(model: Model) -> dict[str, Any]:
    """The shape of the design and its rank."""
    design = model.design
    facts: dict[str, Any] = {"Observations": design.count, "Columns": len(design.scales)}
    height, size = design.matrix.shape
    if isinstance(design.matrix, np.ndarray) and (not model.wide or height**2 * size <= _RANK_WORK):
        facts["Rank of centred X" if design.intercept else "Rank of X"] = model.geometry.rank
    return facts


def model_facts(model: Model) -> dict[str, Any]:
    """The penalty, and every option that changes what it acts on."""
    settings, penalty = model.settings, model.settings.penalty
    name = repr(penalty) if isinstance(penalty, AbstractEntry) else penalty.formula("b")
    facts: dict[str, Any] = {
        "Penalty": name if len(name) <= 60 else f"{' '.join(name.split())[:56]} ...",
        "Estimator": "minimum norm" if settings.minimum_norm else "classical",
        "Columns are": "scaled before the penalty"
        if settings.standardize
        else "in their own units",
    }
    if not settings.penalized.all():
        facts["Unpenalized"] = listing(settings.names[~settings.penalized])
    if model.ridge:
        facts["Ridge of the rescaled net"] = model.ridge
    return facts


def design_notes(model: Model, alpha: float) -> list[str]:
    """What the reader should know about a singular design, or one in mixed units."""
    design, settings, notes = model.design, model.settings, []
    if isinstance(design.matrix, np.ndarray) and not model.wide and model.geometry.singular:
        names = listing(settings.names[~model.geometry.identified])
        advice = (
            "The minimum-norm estimator shares their effect among them."
            if settings.minimum_norm
            else "Other coefficients may fit as well; singular='minimum_norm' makes them unique."
        )
        notes.append(f"The data do not identify the coefficients of {names}. {advice}")
    variances = design.variances[settings.penalized & (design.variances > 0)]
    unequal = alpha and len(variances) and variances.max() > 1e4 * variances.min()
    if unequal and not (model.adaptive or settings.standardize or model.penalty.traits().indicator):
        notes.append(
            "The columns' standard deviations differ more than a hundredfold, and a penalty "
            "shrinks the coefficients of small columns most. Consider standardizing."
        )
    return notes


def spaced_rows(table: pd.DataFrame) -> pd.DataFrame:
    """About ten evenly spaced rows of a table with a column of alphas."""
    shown = table.iloc[np.unique(np.linspace(0, len(table) - 1, 11).round().astype(int))]
    return shown.set_index("alpha")
