"""A fitted kernel SDF in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..catalog.dispersions import dispersion_name
from ..inputs import listing
from ..summary import Summary
from .fitting import Fit
from .validation import light_shrinkage

if TYPE_CHECKING:
    from .estimator import KernelSDF


def summarize(estimator: KernelSDF, fit: Fit) -> Summary:
    """See `KernelSDF.summary`."""
    panel, space, claim = fit.training.panel, fit.training.space, fit.claim
    data, table, index = panel.summary(), estimator.validation_, panel.gross_returns - 1
    model: dict[str, Any] = {
        "States": listing(space.states.names, 12) or "none",
        "Features": listing(space.features.names, 12) or "none",
        "Dispersion measure": dispersion_name(claim.dispersion) if claim.dispersion else "variance",
        "Shape imposed": _shape_name(estimator.shape),
        "Share of half spreads paid": float(estimator.costs),
        "Length scale": space.length_scale,
        "Shrinkage": estimator.shrinkage_,
        "Chosen by": "you" if table is None else f"{estimator.folds} chronological folds",
    }
    results: dict[str, Any] = {
        "Sharpe ratio per period, in sample": estimator.sharpe_ratio_,
        "The same for the underlying": index.mean() / index.std() if index.std() else np.nan,
        "Range of the SDF": f"{claim.sdf.min():.4g} to {claim.sdf.max():.4g}",
    }
    if table is not None:
        results["Sharpe ratio held out"] = table["sharpe_ratio"][estimator.shrinkage_]
    if estimator.costs:
        net = estimator.returns_ - float(estimator.costs) * estimator.trading_costs()
        results["Sharpe ratio after costs, in sample"] = net.mean() / net.std(ddof=0)
    heading = f"The SDF on {listing(panel.dates[-1:])}"
    return Summary(
        "Kernel SDF",
        {**data.sections, "Model": model, "Fit": results, "Certificate": fit.certificate.facts()},
        {**data.tables, heading: _curves(estimator, fit)},
        (*data.notes, *_notes(estimator, fit)),
    )


def _curves(estimator: KernelSDF, fit: Fit) -> pd.DataFrame:
    """The last date's curve as fitted and, where a refit is quick, with light shrinkage."""
    chain = estimator.panel_.select(estimator.panel_.dates[-1])
    returns = np.maximum(1 + chain.implied_deviation * np.arange(-2, 3), 0.0)
    fits, light = [estimator], light_shrinkage(len(estimator.panel_))
    if not fit.restricted and fit.claim.dispersion is None and light < estimator.shrinkage_:
        fits.append(estimator.refit(shrinkage=light))
    traded = bool(fit.training.space.features.names)
    curves = {f"shrinkage {f.shrinkage_:.3g}": f.curve(returns, traded=traded) for f in fits}
    return pd.DataFrame(curves, pd.Index(returns.round(4), name="gross return"))


def _notes(estimator: KernelSDF, fit: Fit) -> list[str]:
    notes, table, training = [], estimator.validation_, fit.training
    if table is not None and len(table) > 1 and estimator.shrinkage_ == table.index[-1]:
        notes.append(
            "Validation chose the largest shrinkage tried: no portfolio did better on later dates "
            "than not trading, and the SDF is nearly flat."
        )
    if table is not None and len(table) > 1 and estimator.shrinkage_ == table.index[0]:
        notes.append("Validation chose the smallest shrinkage tried. A smaller one may do better.")
    if table is not None and fit.restricted:
        notes.append("The shrinkage was validated without the shape and the costs.")
    if table is not None and not fit.model.has_fast_path:
        notes.append("The shrinkage was validated with variance in place of your dispersion.")
    if negative := np.count_nonzero(fit.claim.sdf <= 0):
        notes.append(
            f"The SDF is not positive on {negative} dates; KL dispersion keeps it positive."
        )
    used = (*training.space.states.names, *training.space.features.names)
    if unused := [name for name in training.panel.states if name not in used]:
        notes.append(f"The fit does not use the panel's states {listing(unused)}.")
    return notes


def _shape_name(shape: Any) -> str:
    items = [] if shape is None else shape if isinstance(shape, list | tuple) else [shape]
    return ", ".join(str(getattr(item, "set", item)) for item in items) or "none"
