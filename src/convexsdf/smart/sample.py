"""Excess returns and factors, validated, aligned and remembered with their labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inputs import Table, as_table
from . import screening
from .limits import require_fits


def as_returns(data: Any, name: str) -> Table:
    """A table of excess returns, which must not be prices and must not repeat a date."""
    screening.refuse_total_returns(data, name)
    table = as_table(data, name)
    screening.refuse_prices(table)
    screening.refuse_repeated_dates(table)
    return table


@dataclass(frozen=True)
class Sample:
    """T dates of N excess returns and K factors; K may be zero."""

    returns: Table
    factors: Table

    @classmethod
    def of(cls, returns: Any, factors: Any) -> Sample:
        require_fits(returns, "returns")
        table = as_returns(returns, "returns")
        if factors is None:
            return cls.alone(table)
        priced = screening.on_dates_of(as_returns(factors, "factors"), table)
        return cls(replace(table, index=priced.index) if table.index is None else table, priced)

    @classmethod
    def to_fit(cls, returns: Any, factors: Any) -> Sample:
        """A sample of which every column will be priced."""
        sample = cls.of(returns, factors).require_enough()
        screening.refuse_risk_free_rate(sample.returns)
        screening.refuse_risk_free_rate(sample.factors)
        return sample

    @classmethod
    def alone(cls, returns: Table) -> Sample:
        """Returns with no factors."""
        return cls(returns, Table("factors", np.empty((len(returns.values), 0)), None, None))

    def require_enough(self) -> Sample:
        (dates, assets), count = self.returns.values.shape, self.factors.values.shape[1]
        if assets == 0 or dates < count + 2:
            raise InputError(
                f"returns has {dates} dates and {assets} assets. With {count} factors, an SDF "
                f"needs at least {count + 2} dates and one asset."
            )
        return self

    def like(self, fitted: Sample) -> Sample:
        """The same dates, with the columns of the one that was fitted."""
        count = fitted.factors.values.shape[1]
        if bool(count) != bool(self.factors.values.shape[1]):
            remedy = "Pass them for the new dates too." if count else "Leave factors out."
            raise InputError(f"The SDF was fitted with {count} factors. {remedy}")
        returns = self.returns.with_columns(fitted.returns.columns, fitted.returns.values.shape[1])
        factors = self.factors.with_columns(fitted.factors.columns, count)
        screening.refuse_other_units(returns, fitted.returns)
        screening.refuse_other_units(factors, fitted.factors)
        return Sample(returns, factors)

    def rows(self, rows: Any) -> Sample:
        """Some of the dates, by a slice or by their positions."""

        def cut(table: Table) -> Table:
            index = None if table.index is None else table.index[rows]
            return Table(table.name, table.values[rows], index, table.columns)

        return Sample(cut(self.returns), cut(self.factors))

    def in_time_order(self) -> Sample:
        """The sample sorted by date. Rows without dates are taken to be in order."""
        order = screening.time_order(self.returns.index)
        return self if order is None else self.rows(order)

    def __len__(self) -> int:
        return len(self.returns.values)

    @property
    def asset_names(self) -> pd.Index:
        return self.returns.column_labels("asset").to_flat_index()

    @property
    def factor_names(self) -> pd.Index:
        return self.factors.column_labels("factor").to_flat_index()

    def by_date(self, values: Array, name: str) -> Any:
        """A Series if the user's rows had labels, and otherwise the array itself."""
        index = self.returns.index
        return values if index is None else pd.Series(values, index, name=name)

    def by_asset(self, values: Array, name: str) -> Any:
        labels = self.returns.columns
        return values if labels is None else pd.Series(values, labels, name=name)

    def by_factor(self, values: Array, name: str) -> Any:
        plain = self.factors.columns is None and self.returns.columns is None
        return values if plain else pd.Series(values, self.factor_names, name=name)

    def facts(self) -> dict[str, Any]:
        """The sample's extent, labelled for a summary."""
        index = self.returns.index
        dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
        span = f" ({index.min()} to {index.max()})".replace(" 00:00:00", "") if dated else ""  # type: ignore[union-attr]
        return {
            "Dates": f"{len(self.returns.values)}{span}",
            "Test assets": len(self.asset_names),
            "Priced exactly": ", ".join(["the risk-free asset", *map(str, self.factor_names)]),
        }
