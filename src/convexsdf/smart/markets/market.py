"""Payoffs, prices and frictions: validated, and stated as constraints on an SDF."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...catalog.dispersions import as_probabilities
from ...catalog.labels import aligned_term
from ...catalog.sets import Box, Point
from ...convex.function import Function
from ...convex.maps import LinearMap
from ...convex.set import Set
from ...duality.terms import split
from ...errors import InputError
from ...inputs import Table, as_number, as_table, listing
from ..dispersions import choose_dispersion
from ..limits import require_fits
from .frictions import implied_errors
from .labelled import AbstractLabelled, LabelledCost

RISK_FREE = "(risk-free)"


class Market:
    """The constraints ``E[M X] - P in C`` on an SDF M, which has a value for each state.

    A stated ``mean`` is kept as one more payoff, the last, which pays one in every state.

    Attributes
    ----------
    payoffs : ndarray of shape (T, n)
    prices, names : of length n
    probabilities : ndarray of shape (T,)
    errors : Set or None
        C, for the payoffs that are not named in ``exact``; None without frictions.
    terms : dict
        The constraints: "prices" for the payoffs that are priced exactly, "errors" for the rest.
    """

    def __init__(
        self,
        payoffs: Any,
        prices: Any,
        *,
        errors: Set | None = None,
        costs: Function | Set | None = None,
        exact: Any = None,
        mean: float | None = None,
        probabilities: Any = None,
    ) -> None:
        require_fits(payoffs, "payoffs")
        self.table = table = as_table(payoffs, "payoffs")
        if not table.values.size:
            raise InputError("payoffs is empty. Give a row per state and a column per asset.")
        self.states, self.assets = table.values.shape
        self.payoffs, self.names = table.values, table.column_labels("asset").to_flat_index()
        self._odds = None
        if probabilities is not None:
            self._odds = as_probabilities(self.per_state(probabilities, "probabilities"))
        self.probabilities = (
            np.full(self.states, 1 / self.states) if self._odds is None else self._odds
        )
        self.prices = self._per_asset(prices)
        self.frictional = np.flatnonzero(~self._named(exact))
        self.errors = self._errors(errors, costs)
        if mean is not None:
            self.payoffs = np.column_stack([self.payoffs, np.ones(self.states)])
            self.prices = np.append(self.prices, as_number(mean, "mean"))
            self.names = self.names.append(pd.Index([RISK_FREE]))
        self._declare()

    def per_state(self, data: Any, name: str) -> Array:
        """A vector with an entry per state, aligned by label."""
        values = as_table(data, name).with_rows_of(self.table).values
        if values.shape[1] != 1:
            raise InputError(f"{name} must have one value per state, not {values.shape[1]}.")
        return values[:, 0]

    def dispersion(self, dispersion: Any, nonnegative: bool = True) -> Function:
        """A dispersion under this market's probabilities."""
        return choose_dispersion(
            dispersion, self.states, nonnegative=nonnegative, probabilities=self._odds
        )

    def valuation(self, places: Array, scales: Any = 1.0) -> LinearMap:
        """The map from an SDF to ``E[M X] / scales``, for some of the payoffs."""
        return LinearMap((self.payoffs[:, places] / scales).T * self.probabilities)

    def pricing_errors(self, sdf: Array) -> Array:
        return (sdf * self.probabilities) @ self.payoffs - self.prices

    def portfolio(self, multipliers: Any) -> Array:
        """The multipliers of `terms`, as a position in each payoff."""
        weights = np.zeros(len(self.prices))
        if len(self.exact):
            weights[self.exact] = multipliers["prices"] / self.scales
        if len(self._loose):
            weights[self._loose] = self._inner.adjoint(multipliers["errors"])
        return weights

    def cost(self, weights: Array) -> float:
        """What a portfolio costs, frictions included."""
        extra = self.errors.support()(weights[self.frictional]) if len(self._loose) else 0.0
        return float(self.prices @ weights + extra)

    def by_state(self, values: Array, name: str) -> Any:
        index = self.table.index
        return values if index is None else pd.Series(values, index, name=name)

    def by_asset(self, values: Array, name: str) -> Any:
        """The entries of the user's own payoffs, labelled if those were."""
        own, labels = values[: self.assets], self.table.columns
        return own if labels is None else pd.Series(own, labels, name=name)

    def facts(self) -> dict[str, Any]:
        """The market's extent, labelled for a summary."""
        likely = "equally likely" if self._odds is None else "with given probabilities"
        facts = {"States": f"{self.states}, {likely}", "Payoffs": self.assets}
        if len(self._loose):
            facts["Priced exactly"] = listing(self.names[self.exact]) or "none"
        allowed = self.errors.formula("e") if len(self._loose) else "none"
        stated = {"Mean of the SDF": self.prices[-1]} if len(self.prices) > self.assets else {}
        return facts | {"Pricing errors e allowed": allowed} | stated

    def notes(self) -> list[str]:
        """What a reader should know about the mean of this market's SDFs."""
        if (np.ptp(self.payoffs[:, self.exact], axis=0) == 0).any():
            return []
        return [
            "No constant payoff is priced exactly, so the mean of the SDF may be free to vary, and "
            "dispersion measures distance from one. To fix the mean, pass mean=."
        ]

    def _per_asset(self, prices: Any) -> Array:
        """One price for all, one for each asset, or a table of them that is averaged."""
        if not hasattr(prices, "__iter__"):
            return np.full(self.assets, as_number(prices, "prices"))
        given = as_table(prices, "prices")
        if np.ndim(prices) == 2:
            given = given.with_rows_of(self.table)
            means = self.probabilities @ given.values
            given = Table("prices", means[:, None], given.columns, None)
        if len(given.values) != self.assets and (given.index is None or self.table.columns is None):
            raise InputError(
                f"payoffs has {self.assets} columns but there are {len(given.values)} prices. "
                "Give payoffs a row per state and a column per asset, and each asset a price."
            )
        assets = Table("the payoffs' columns", np.empty((self.assets, 0)), self.table.columns, None)
        return given.with_rows_of(assets).values[:, 0]

    def _named(self, exact: Any) -> Array:
        """Which payoffs ``exact`` names: by label, or by position if there are no labels."""
        wanted = [] if exact is None else list(exact) if np.ndim(exact) else [exact]
        labels = pd.RangeIndex(self.assets) if self.table.columns is None else self.table.columns
        if unknown := [name for name in wanted if name not in labels]:
            raise InputError(f"exact names {listing(unknown)}, but payoffs has {listing(labels)}.")
        return labels.isin(wanted)

    def _errors(self, errors: Any, costs: Any) -> Any:
        if errors is not None and costs is not None:
            raise InputError("Give errors or costs, not both: each determines the other.")
        if (errors is None and costs is None) or not len(self.frictional):
            return None
        labels, count = self.table.columns, len(self.frictional)
        named = None if labels is None else labels[self.frictional]
        if costs is not None:
            plain = not isinstance(costs, LabelledCost)
            errors = implied_errors(aligned_term(costs, named) if plain else costs, count)
        elif not isinstance(errors, AbstractLabelled):
            errors = aligned_term(errors, named)
        if not isinstance(errors, Set):
            raise InputError(
                f"errors must be a Set, not {type(errors).__name__}. Take one from cs.frictions or "
                "cs.sets, or pass a cost function as costs=."
            )
        if isinstance(errors, AbstractLabelled):
            names = pd.RangeIndex(self.assets) if labels is None else labels
            errors = errors.for_assets(
                names[self.frictional], self.prices[self.frictional], labelled=labels is not None
            )
        if errors.size not in (None, count):
            raise InputError(
                f"The frictions are stated for {errors.size} payoffs, but {count} are not named "
                "in exact=. Give them one entry for each of those."
            )
        return errors

    def _declare(self) -> None:
        """Equations get a term of their own, which the fast routes and the repairs rely on."""
        loose, errors = self.frictional[: 0 if self.errors is None else None], self.errors
        box = errors.traits().piecewise if len(loose) else None
        if box is not None:
            lower, upper = (bound * np.ones(len(loose)) for bound in (box.lower, box.upper))
            free = (lower != 0) | (upper != 0)
            loose, errors = loose[free], Box(lower[free], upper[free]) if free.any() else None
        self._loose, self.exact = loose, np.setdiff1d(np.arange(len(self.prices)), loose)
        sizes = np.sqrt(self.probabilities @ self.payoffs[:, self.exact] ** 2)
        self.scales = np.where(sizes > 0, sizes, 1.0)
        self.terms: dict[str, Function] = {}
        if len(self.exact):
            level = Point(self.prices[self.exact] / self.scales).indicator()
            self.terms["prices"] = level.compose(self.valuation(self.exact, self.scales))
        if len(loose):
            allowed = errors.indicator()
            self._inner = split(allowed, len(loose))[1]
            self.terms["errors"] = allowed.compose(self.valuation(loose), -self.prices[loose])
