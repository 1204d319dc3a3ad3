"""Physical probabilities and moments: risk-neutral scenarios, reweighted by the fitted SDF."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inference.hac import choose_lags
from ..inputs import as_choice, listing
from ..summary import Summarized, Summary
from .claim import Claim
from .forecasts import MOMENTS, regress
from .panel import OptionPanel
from .quadrature import MOST_SCENARIOS, Scenarios, central_moment, gaussian_scenarios

_NOT_POSITIVE = "the SDF is not positive and finite in every scenario; dispersion='kl' keeps it so"
_FAR_TAIL = (
    "the outermost premiums barely fall, which puts a scenario at zero or far beyond the strikes; "
    "for powers and logarithms use a number of scenarios"
)


@dataclass(frozen=True, eq=False, repr=False)
class Moments(Summarized):
    """What the options and the SDF say about each date's return. Made by `KernelSDF.moments`.

    The physical probability of a scenario is its risk-neutral one over the SDF, scaled so that a
    date's sum to one. Everything is per holding period, unless it says otherwise.

    Attributes
    ----------
    scenarios : DataFrame
        By date and scenario: gross_return, sdf, and the risk_neutral and physical probabilities.
    flags : Series
        For each date, why it lacks some scenarios, probabilities or moments; otherwise empty.
    panel : OptionPanel
    """

    scenarios: pd.DataFrame
    flags: pd.Series
    panel: OptionPanel

    @classmethod
    def of(cls, claim: Claim, panel: OptionPanel, scenarios: Any) -> Moments:
        owner, returns, neutral, flags = _scenarios(panel, scenarios)
        sdf = claim.sdf_at(panel, owner, returns)
        failed = np.bincount(owner, ~(np.isfinite(sdf) & (sdf > 0)), len(panel)) > 0
        flags[failed] = _NOT_POSITIVE
        physical = neutral / np.where(failed[owner], np.nan, sdf)
        physical /= np.bincount(owner, physical)[owner]
        number = np.arange(len(owner)) - np.searchsorted(owner, owner)
        index = pd.MultiIndex.from_arrays([panel.dates[owner], number], names=["date", "scenario"])
        table = {"gross_return": returns, "sdf": sdf, "risk_neutral": neutral, "physical": physical}
        return cls(pd.DataFrame(table, index), pd.Series(flags, panel.dates, name="flag"), panel)

    def expectation(
        self, function: Callable[[Array], Any], *, measure: str = "physical"
    ) -> pd.Series:
        """Each date's mean of a function, which takes and gives an array of gross returns.

        ``measure`` is ``"physical"`` or ``"risk_neutral"``. Three scenarios serve only smooth
        functions; for a tail probability or a payoff with a kink, use ``scenarios="implied"``.
        """
        weights = self.scenarios[as_choice(measure, "measure", ("physical", "risk_neutral"))]
        values = weights.to_numpy() * _apply(function, self.scenarios["gross_return"].to_numpy())
        owner = self.panel.dates.get_indexer(weights.index.get_level_values("date"))
        totals, counts = (np.bincount(owner, part, len(self.panel)) for part in (values, None))
        return pd.Series(np.where(counts > 0, totals, np.nan), self.panel.dates, name=measure)

    @cached_property
    def risk_neutral(self) -> pd.DataFrame:
        """From the prices alone: each date's variance, skewness and kurtosis of the return."""
        second, third, fourth = (central_moment(self.panel, order) for order in (2, 3, 4))
        return self._shape(second, third, fourth)

    @cached_property
    def physical(self) -> pd.DataFrame:
        """Each date's excess_return, and the variance, skewness and kurtosis around that mean."""
        mean, a, b, c = (self.expectation(function).to_numpy() for function in MOMENTS.values())
        third = b - 3 * mean * a + 2 * mean**3
        fourth = c - 4 * mean * b + 6 * mean**2 * a - 3 * mean**4
        table = self._shape(a - mean**2, third, fourth)
        table.loc[self.flags == _FAR_TAIL, ["skewness", "kurtosis"]] = np.nan
        table.insert(0, "excess_return", mean)
        return table

    @cached_property
    def variance_risk_premium(self) -> pd.Series:
        """The physical less the risk-neutral mean of ``(R - 1)^2``. Negative: variance is dear."""
        square = MOMENTS["variance"]
        premium = self.expectation(square) - self.expectation(square, measure="risk_neutral")
        return premium.rename("variance_risk_premium")

    @property
    def table(self) -> pd.DataFrame:
        """All of the above by date, with the annual implied_volatility if expiries are dated."""
        parts = [
            self.risk_neutral.add_prefix("risk_neutral_"),
            self.physical.add_prefix("physical_"),
        ]
        if "expiry" in self.panel.frame and isinstance(self.panel.dates, pd.DatetimeIndex):
            starts, ends = self.panel.periods
            years = np.where(ends > starts, ends - starts, np.nan) / 365
            parts.insert(
                0, np.sqrt(self.risk_neutral["variance"] / years).rename("implied_volatility")
            )
        return pd.concat([*parts, self.variance_risk_premium, self.flags], axis=1)

    def regressions(
        self, functions: Mapping[str, Callable[[Array], Any]] | None = None, *, lags: Any = None
    ) -> pd.DataFrame:
        """Regress each function of the realized return on its physical expectation.

        Parameters
        ----------
        functions : mapping, optional
            Name to function. By default the first four powers of the excess return.
        lags : int, optional
            Of the HAC errors. By default Newey and West's rule, or three times the overlap.

        Returns
        -------
        DataFrame
            A row per function. ``pvalue`` tests a slope of zero, and ``unbiased_pvalue`` an
            intercept of zero with a slope of one. The errors take the fitted SDF as given.
        """
        functions, panel = MOMENTS if functions is None else functions, self.panel
        if not isinstance(functions, Mapping):
            raise InputError('functions must map names to functions, as in {"log": np.log}.')
        lags = max(choose_lags(len(panel), lags), panel.lags if lags is None else 0)
        known, rows = ~np.isnan(panel.gross_returns), []
        for function in functions.values():
            outcomes = np.where(
                known, _apply(function, np.where(known, panel.gross_returns, 1)), np.nan
            )
            rows.append(regress(outcomes, self.expectation(function).to_numpy(), lags))
        return pd.DataFrame(rows, pd.Index(list(functions), name="function"))

    def summary(self) -> Summary:
        """Means over the dates, the predictive regressions, and the flagged dates."""
        premium, flagged = self.variance_risk_premium.dropna(), self.flags[self.flags != ""]
        facts = {
            "Dates with physical probabilities": f"{len(premium):,} of {len(self.flags):,}",
            "Mean expected excess return": self.physical["excess_return"].mean(),
            "Mean variance risk premium": premium.mean(),
            "Share of dates on which it is negative": (premium < 0).mean(),
        }
        shown = ["slope", "slope_std_error", "pvalue", "unbiased_pvalue", "r_squared"]
        tables = {"Realized moments regressed on their expectations": self.regressions()[shown]}
        notes = [
            f"On {listing(dates.index, 3)}, {reason}." for reason, dates in flagged.groupby(flagged)
        ]
        return Summary("Physical moments", {"Moments per holding period": facts}, tables, notes)

    def _shape(self, second: Array, third: Array, fourth: Array) -> pd.DataFrame:
        unit = np.where(second > 0, second, np.nan)
        table = {"variance": second, "skewness": third / unit**1.5, "kurtosis": fourth / unit**2}
        return pd.DataFrame(table, self.panel.dates)


def _scenarios(panel: OptionPanel, choice: Any) -> Scenarios:
    if isinstance(choice, str) and choice == "implied":
        owner, returns, probabilities, _ = panel.distribution
        kept, flags = probabilities > 0, np.full(len(panel), "", object)
        flags[owner[kept & _is_far(panel, owner, returns)]] = _FAR_TAIL
        return Scenarios(owner[kept], returns[kept], probabilities[kept], flags)
    if not isinstance(choice, numbers.Integral) or not 2 <= int(choice) <= MOST_SCENARIOS:
        raise InputError(
            f"scenarios must be 'implied' or a whole number from 2 to {MOST_SCENARIOS}, not "
            f"{choice!r}."
        )
    return gaussian_scenarios(panel, int(choice))


def _is_far(panel: OptionPanel, owner: Array, returns: Array) -> Array:
    """Which returns are zero, or over three implied deviations beyond their date's strikes."""
    lowest, highest = panel.moneyness[panel.starts[:-1]], panel.moneyness[panel.starts[1:] - 1]
    beyond = np.maximum(lowest[owner] - returns, returns - highest[owner])
    return (returns < 1e-9) | (beyond > 3 * np.sqrt(panel.implied_variances.to_numpy())[owner])


def _apply(function: Any, returns: Array) -> Array:
    try:
        return np.broadcast_to(np.asarray(function(returns.copy()), dtype=float), returns.shape)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The function must take an array of gross returns and give a number for each, as "
            f"lambda r: np.maximum(1 - r, 0) does: {error}"
        ) from error
