"""Smart SDFs over a range of pricing-error bounds."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array
from ..summary import Summarized, Summary
from .limits import as_count, evenly_spaced
from .metrics import gls_r2, score_table, time_series_r2
from .model import PricingModel
from .sample import Sample
from .specification import Specification


class SDFPath(Summarized):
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
        self._kappas = kappa_grid(model, kappas)
        taus = self._kappas * model.tau_max
        self._solutions = list(map(model.certified, model.solve(taus, solver, tol), taus))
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
        rows = self._model.portfolios(self._solutions).weights
        return pd.DataFrame(rows, self.sdfs.columns, self._model.sample.asset_names)

    @property
    def specification(self) -> Specification:
        """The options that all the points share."""
        return self._model.specification

    def predict(self, returns: Any, *, factors: Any = None) -> pd.DataFrame:
        """The SDFs on new dates, with a column per kappa; NaN where a link gives none."""
        sample = Sample.of(returns, factors).like(self._model.sample)
        return pd.DataFrame(self._on(sample).T, sample.returns.index, self.sdfs.columns)

    def evaluate(self, returns: Any, *, factors: Any = None) -> pd.DataFrame:
        """Every R2 of `evaluate_sdf` on any dates, such as a shifted window; a row per kappa."""
        sample = Sample.of(returns, factors).like(self._model.sample).require_enough()
        return pd.DataFrame(score_table(self._on(sample), sample.returns.values), self.sdfs.columns)

    def _on(self, sample: Sample) -> Array:
        link = self._model.link(self._solutions[np.argmin(self._kappas)])
        return link(self._model.portfolios(self._solutions).slopes(sample))

    def summary(self) -> Summary:
        """The thresholds, the worst certificate and about ten rows of the table."""
        shown = evenly_spaced(len(self.table))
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


def kappa_grid(model: PricingModel, kappas: Any) -> Array:
    """A count runs down from one to zero, or to 1% of the range above a positive tau_min."""
    if isinstance(kappas, int | np.integer) and kappas >= 1:
        count = as_count(kappas, "kappas", each=model.dates + model.errors.shape[0])
        return np.linspace(1.0, model.lowest_kappa, count)
    listed = as_array(kappas, "kappas")
    if listed.ndim != 1 or not listed.size or listed.min() < 0:
        raise InputError("kappas must be a positive count, or a list of non-negative numbers.")
    return listed
