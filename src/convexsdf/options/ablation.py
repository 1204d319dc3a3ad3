"""What each state contributes: the fit without it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..errors import InputError
from ..inference.parallel import run_tasks
from ..summary import Summarized, Summary
from .validation import validate

if TYPE_CHECKING:
    from .estimator import KernelSDF


@dataclass(frozen=True, eq=False, repr=False)
class StateStudy(Summarized):
    """A fit with all its states, and without each of them, at one shrinkage.

    Attributes
    ----------
    fits : mapping
        ``"all states"``, then ``"without vix"`` and so on, to the fitted estimator.
    table : DataFrame
        A row per fit: the Sharpe ratio in sample and held out, the held-out loss, and the root
        mean square change in the realized SDF.
    """

    fits: Mapping[str, KernelSDF]
    table: pd.DataFrame

    def summary(self) -> Summary:
        """The shrinkage and the table."""
        shrinkage = next(iter(self.fits.values())).shrinkage_
        note = "A state helps if the held-out loss rises without it."
        return Summary(
            "Leaving one state out",
            {"Model": {"Shrinkage": shrinkage}},
            {"Fits": self.table},
            [note],
        )


def leave_one_state_out(fit: KernelSDF, *, n_jobs: int | None, progress: bool) -> StateStudy:
    """Refit without each state; see `KernelSDF.leave_one_state_out`."""
    states = fit._fitted.training.space.states.names
    if not states:
        raise InputError("This fit has no states to leave out. Fit with states=[...] first.")
    fixed = {"shrinkage": fit.shrinkage_, "length_scale": fit.length_scale_}
    others = [
        clone(fit).set_params(states=[state for state in states if state != name], **fixed)
        for name in states
    ]
    panel = fit.panel_
    refits = run_tasks(
        lambda other: other.fit(panel), others, n_jobs=n_jobs, progress=progress, title="Refitting"
    )
    fits = {"all states": fit} | {f"without {n}": f for f, n in zip(refits, states, strict=True)}
    rows = {label: _row(other, fit) for label, other in fits.items()}
    return StateStudy(fits, pd.DataFrame.from_dict(rows, orient="index").rename_axis("fit"))


def _row(fit: KernelSDF, full: KernelSDF) -> dict[str, Any]:
    model, shrinkage = fit._fitted.model, np.array([fit.shrinkage_])
    held_out = validate(model, fit.panel_, shrinkage, fit.folds, fit.solver, fit.tol).iloc[0]
    return {
        "sharpe_ratio": fit.sharpe_ratio_,
        "held_out_sharpe_ratio": held_out["sharpe_ratio"],
        "held_out_loss": held_out["loss"],
        "sdf_change": float(np.sqrt(np.mean((fit.sdf_ - full.sdf_) ** 2))),
    }
