"""What a rolling study found, with the measures that cannot leak in front."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...duality.results import Certificate
from ...inputs import as_choice
from ...summary import Summarized, Summary
from ..limits import evenly_spaced
from ..screening import periods_a_year
from .measures import Record
from .windows import OPTIMAL

_SHOWN = 12


class RollingStudy(Summarized):
    """Out-of-sample SDFs and their scores. Made by `rolling_study`.

    The first strategy is always "factors alone", the SDF that prices only the factors.

    Attributes
    ----------
    table : DataFrame
        A row per strategy. ``sharpe`` is that of the SDF's portfolio, per period; ``sharpe_gain``
        is its excess over the factors', with a ``std_error`` and a one-sided ``pvalue``.
        ``disjoint_gls_r2`` and ``disjoint_rms_error`` average ``disjoint``. Then come
        ``time_series_r2``, the mean ``kappa`` and the number of ``failed`` windows.
    sdfs, returns : DataFrame
        The SDFs and their portfolios' excess returns, by date and strategy; NaN where a window had
        no SDF.
    disjoint : DataFrame
        For up to five windows, the scores of their weights on all the dates that follow.
    placebo : DataFrame or None
        The paper's ``pooled_gls_r2``, beside what the same study gives with no true alphas.
    placebo_draws : DataFrame or None
        ``pooled_gls_r2`` and ``sharpe_gain`` for each placebo and strategy.
    periods_a_year : int or None
    """

    def __init__(
        self, record: Record, names: list[str], design: dict[str, Any], draws: Array | None
    ) -> None:
        self._record, self._design = record, design
        self._names = strategies = pd.Index(names, name="strategy")
        index = record.sample.returns.index
        self._dates = pd.RangeIndex(len(record.sample)) if index is None else index
        later = self._dates[record.ends[0] :]
        self.periods_a_year = periods_a_year(index)
        self.sdfs = pd.DataFrame(record.sdfs.T, later, strategies)
        self.returns = pd.DataFrame(record.payoffs.T, later, strategies)
        splits = record.splits()
        scores = [pd.DataFrame(record.disjoint(window), strategies) for window in splits]
        self.disjoint = pd.concat(scores).reset_index()
        self.disjoint.index = self._window_ends[splits].repeat(len(names))
        pooled = record.pooled()
        self.table = pd.DataFrame(record.sharpe_ratios(), strategies)
        for name in ("gls_r2", "rms_error"):  # NaN if any split is, so that all rows compare
            self.table[f"disjoint_{name}"] = np.mean([split[name] for split in scores], axis=0)
        self.table["time_series_r2"] = pooled["time_series_r2"]
        self.table["kappa"] = self.kappas.mean()
        statuses = np.array([fit.statuses for fit in record.fits])
        self.table["failed"] = np.count_nonzero(statuses != OPTIMAL, axis=0)
        self.placebo = self.placebo_draws = None
        if draws is not None:
            self.placebo, self.placebo_draws = self._beside(pooled["gls_r2"], draws)

    @property
    def kappas(self) -> pd.DataFrame:
        """The kappa of each window (by its last date) and strategy."""
        return pd.DataFrame(
            [fit.kappas for fit in self._record.fits], self._window_ends, self._names
        )

    @property
    def windows(self) -> pd.DataFrame:
        """For each window and strategy: kappa, the certified gap, and "optimal" or what failed."""
        fits = self._record.fits
        columns = {
            "strategy": np.tile(self._names, len(fits)),
            "kappa": np.concatenate([fit.kappas for fit in fits]),
            "gap": [c.gap if c else np.nan for fit in fits for c in fit.certificates],
            "status": [status for fit in fits for status in fit.statuses],
        }
        return pd.DataFrame(columns, self._window_ends.repeat(len(self._names)))

    @property
    def certificate(self) -> Certificate | None:
        """The certificate with the widest gap, among the fits that have one."""
        proofs = (c for fit in self._record.fits for c in fit.certificates if c)
        return max(proofs, key=lambda certificate: certificate.gap, default=None)

    @property
    def failures(self) -> pd.DataFrame:
        """The rows of `windows` that have no certified SDF."""
        return self.windows.query("status != 'optimal'").drop(columns="gap").reset_index()

    def weights(self, strategy: str | None = None) -> pd.DataFrame:
        """The weights on factors and assets by window; by default, of the last strategy."""
        name = self._names[-1] if strategy is None else as_choice(strategy, "strategy", self._names)
        row, sample = self._names.get_loc(name), self._record.sample
        held = [np.concatenate([part[row] for part in f.portfolios[1:]]) for f in self._record.fits]
        return pd.DataFrame(held, self._window_ends, sample.factor_names.append(sample.asset_names))

    def summary(self) -> Summary:
        """The design, the measures that cannot leak, and the placebo if there is one."""
        shown = evenly_spaced(len(self.table), _SHOWN)
        table, windows = self.table.iloc[shown], self.windows
        tables = {
            "Sharpe ratios out of sample, per period": table.iloc[:, :4],
            "Pricing errors on disjoint dates": table.iloc[:, 4:].dropna(axis=1, how="all"),
        }
        if self.placebo is not None:
            tables["Pooled GLS R2 beside its placebo"] = self.placebo.iloc[shown]
        certified = {
            "Fits certified optimal": f"{(windows['status'] == OPTIMAL).sum()} of {len(windows)}",
            "Largest certified gap": f"{windows['gap'].max():.1e}",
        }
        design = self._design | {"Out of sample": self._record.later.facts()["Dates"]}
        data = {k: v for k, v in self._record.sample.facts().items() if k != "Priced exactly"}
        sections = {"Data": data, "Design": design, "Certificates": certified}
        return Summary("Rolling study", sections, tables, self._notes())

    @property
    def _window_ends(self) -> pd.Index:
        return self._dates[self._record.ends - 1].to_flat_index().rename("window_end")

    def _beside(self, pooled: Array, draws: Array) -> tuple[pd.DataFrame, pd.DataFrame]:
        """``draws`` has the shape (placebos, 2, strategies)."""
        null = pd.DataFrame(draws[:, 0], columns=self._names)
        chance = (1 + (null >= pooled).sum()) / (1 + null.count())
        table = {
            "pooled_gls_r2": pooled,
            "placebo_mean": null.mean(),
            "placebo_min": null.min(),
            "placebo_max": null.max(),
            "pvalue": chance.where(~np.isnan(pooled)),
        }
        values = {
            "strategy": np.tile(self._names, len(draws)),
            "pooled_gls_r2": draws[:, 0].ravel(),
            "sharpe_gain": draws[:, 1].ravel(),
        }
        labels = pd.RangeIndex(len(draws), name="placebo").repeat(len(self._names))
        return pd.DataFrame(table, self._names), pd.DataFrame(values, labels)

    def _notes(self) -> list[str]:
        notes = [
            "The pooled GLS R2 is high even with no true alphas, because later weights are fitted "
            "to dates that also enter its means. "
            + (
                "Read it only against its placebo."
                if self.placebo is not None
                else "It is shown only with placebos: ask for 19 or more."
            ),
            "Sharpe ratios are before trading costs.",
        ]
        if len(self.table) > 2:
            notes.append("Each p-value is for one strategy. Picking the best of them flatters it.")
        if len(failures := self.failures):
            end, name, _, cause = failures.iloc[0]
            notes.append(
                f"{len(failures)} fits have no certified SDF, the first for {name} in the window "
                f"that ends {str(end).removesuffix(' 00:00:00')} ({cause}). Their dates are left "
                "out, for the strategy and for the factors that it is compared with."
            )
        if outside := int((self.sdfs.isna() & self.returns.notna()).sum().sum()):
            notes.append(
                f"{outside} out-of-sample values of the SDFs are not finite. Leaving them out "
                "flatters the R2. Dispersion exponents from 1 up always give finite ones."
            )
        return notes
