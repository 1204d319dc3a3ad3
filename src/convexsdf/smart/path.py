"""Smart SDFs over a range of pricing-error bounds."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..duality.results import Solution
from ..errors import InputError
from ..inputs import as_array
from ..summary import Summary
from .metrics import gls_r2, time_series_r2
from .model import PricingModel


class SDFPath:
    """The trade-off between pricing errors and dispersion. Made by `SmartSDF.path`.

    Attributes
    ----------
    table : DataFrame
        A row per bound: kappa, tau, dispersion, volatility, gls_r2, time_series_r2 and gap.
    sdfs : DataFrame
        The SDFs, with a row per date and a column per kappa.
    certificates : list of Certificate
        One per row of the table; all are optimal.
    """

    def __init__(self, model: PricingModel, kappas: Any, solver: str, tol: float) -> None:
        self._model = model
        self._kappas = _grid(model, kappas)
        taus = self._kappas * model.tau_max
        self._solutions = _solve(model, taus, solver, tol)
        self.certificates = [solution.certificate for solution in self._solutions]
        sdfs, returns = np.array([s.x for s in self._solutions]), model.sample.returns
        self.sdfs = pd.DataFrame(sdfs.T, returns.index, pd.Index(self._kappas, name="kappa"))
        self.table = pd.DataFrame(
            {
                "kappa": self._kappas,
                "tau": taus,
                "dispersion": [certificate.primal_value for certificate in self.certificates],
                "volatility": sdfs.std(axis=1),
                "gls_r2": gls_r2(sdfs, returns.values),
                "time_series_r2": time_series_r2(sdfs, returns.values),
                "gap": [certificate.gap for certificate in self.certificates],
            }
        )

    @property
    def tau_min(self) -> float:
        return self._model.tau_min

    @property
    def tau_max(self) -> float:
        return self._model.tau_max

    @property
    def weights(self) -> pd.DataFrame:
        """The SDFs' weights on the test assets, with a row per kappa."""
        rows = [self._model.portfolio(solution)[2] for solution in self._solutions]
        return pd.DataFrame(rows, self.sdfs.columns, self._model.sample.asset_names)

    def summary(self) -> Summary:
        """The thresholds, the worst certificate and about ten rows of the table."""
        shown = np.unique(np.linspace(0, len(self.table) - 1, 11).round().astype(int))
        path = {
            **self._model.facts(),
            "Points": len(self.table),
            "tau_min": self.tau_min,
            "tau_max": self.tau_max,
            "Largest certified gap": f"{self.table['gap'].max():.1e}",
        }
        return Summary(
            "Smart SDF path",
            {"Data": self._model.sample.facts(), "Path": path},
            {"Along the path": self.table.iloc[shown].drop(columns="gap").set_index("kappa")},
        )

    def __repr__(self) -> str:
        return f"<SDFPath of {len(self.table)} points; see .table>"


def _grid(model: PricingModel, kappas: Any) -> Array:
    """A count runs down from one to zero, or to 1% of the range above a positive tau_min."""
    if isinstance(kappas, int | np.integer) and kappas >= 1:
        least = model.tau_min and model.tau_min / model.tau_max
        return np.linspace(1.0, least and least + 0.01 * (1 - least), int(kappas))
    listed = as_array(kappas, "kappas")
    if listed.ndim != 1 or not listed.size or listed.min() < 0:
        raise InputError("kappas must be a positive count, or a list of non-negative numbers.")
    return listed


def _solve(model: PricingModel, taus: Array, solver: str, tol: float) -> list[Solution]:
    """Solve from the loosest bound down, and return the solutions in the order given."""
    distinct, places = np.unique(taus, return_inverse=True)
    radii = distinct[distinct > 0][::-1]
    solutions = []
    if len(radii):
        solutions = model.problem(1.0).path("errors", radii=radii, solver=solver, tol=tol)[::-1]
    if distinct[0] == 0:
        solutions.insert(0, model.problem(0.0).solve(solver=solver, tol=tol))
    certified = [model.certified(s, tau) for s, tau in zip(solutions, distinct, strict=True)]
    return [certified[place] for place in places]
