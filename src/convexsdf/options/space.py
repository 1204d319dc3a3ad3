"""The space of claims h: its length scales, and what a panel asks of h."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array, as_number, listing
from .functionals import REACH, Functionals
from .panel import OptionPanel


@dataclass(frozen=True, eq=False)
class Scaling:
    """Named columns, with the mean and standard deviation that they had in training."""

    names: tuple[str, ...]
    centre: Array
    unit: Array

    @classmethod
    def of(cls, names: tuple[str, ...], values: Array) -> Scaling:
        scaling = cls(names, values.mean(axis=0), values.std(axis=0))
        flat = scaling.unit <= 1e-12 * np.abs(scaling.centre)
        if flat.any():
            raise InputError(
                f"{listing(np.array(names)[flat])} never changes, so the SDF cannot depend on it. "
                "Leave it out."
            )
        return scaling

    def __call__(self, values: Array) -> Array:
        return (values - self.centre) / self.unit

    def named(self, values: Any) -> Array:
        """Standardized rows from a mapping or frame of values in the user's units."""
        if not hasattr(values, "keys") or set(values.keys()) != set(self.names):
            raise InputError(
                f"Give a value for each of the fit's states ({listing(self.names) or 'none'}) by "
                f"name, not {values!r}."
            )
        columns = [np.atleast_1d(as_array(values[name], name)) for name in self.names]
        return self(np.column_stack(np.broadcast_arrays(*columns))) if columns else np.empty((1, 0))


@dataclass(frozen=True, eq=False)
class Space:
    """Scale-free coordinates: ``(moneyness - 1) / length_scale``, and standardized columns."""

    length_scale: float
    states: Scaling
    features: Scaling

    @classmethod
    def of(cls, panel: OptionPanel, states: Any, features: Any, length_scale: Any) -> Space:
        """The space for a training panel. The default length is two implied deviations."""
        states, features = _names(states, "states"), _names(features, "features")
        if "gross_return" in (*states, *features):
            raise InputError(
                "gross_return is unknown when the options are bought, so the trade cannot depend "
                "on it. Leave it out, or add an earlier date's return under another name."
            )
        if length_scale is None:
            length_scale = 2 * panel.implied_deviation
        return cls(
            as_number(length_scale, "length_scale", low=0, strict=True),
            Scaling.of(states, panel.state_values(states)),
            Scaling.of(features, panel.option_values(features)),
        )

    @property
    def choices(self) -> tuple[Any, ...]:
        """All that, with the panel, determines the space."""
        return self.length_scale, self.states.names, self.features.names

    def states_of(self, panel: OptionPanel) -> Array:
        return self.states(panel.state_values(self.states.names))

    def at(
        self, moneyness: Array, derivative: int, states: Array, features: Any = None
    ) -> Functionals:
        """A derivative of h at each point. One row of standardized states serves them all."""
        count = len(moneyness)
        # The kernel has long vanished this far from every option.
        x = np.clip((moneyness - 1) / self.length_scale, -1.1 * REACH, 1.1 * REACH)
        return Functionals(
            x,
            np.full(count, derivative, np.int8),
            np.full(count, self.length_scale**-derivative),
            np.arange(count),
            np.empty((count, 0)) if features is None else features,
            np.broadcast_to(states, (count, states.shape[-1])),
        )

    def hedges(self, panel: OptionPanel) -> Functionals:
        """``h'(1)`` on each date, at the mean of its options' features."""
        sums = np.add.reduceat(self._features(panel), panel.starts[:-1])
        means = sums / np.diff(panel.starts)[:, None]
        return self.at(np.ones(len(panel)), 1, self.states_of(panel), means)

    def positions(self, panel: OptionPanel) -> Functionals:
        """``h''`` at each option."""
        states = self.states_of(panel)[panel.owner]
        return self.at(panel.moneyness, 2, states, self._features(panel))

    def returns(self, panel: OptionPanel) -> Functionals:
        """Each date's realized excess return on the portfolio that replicates h."""
        excess = panel.payoffs(panel.gross_returns[panel.owner]) - panel.prices
        return self.hedges(panel) * (panel.gross_returns - 1) + self._options(panel, excess)

    def prices(self, panel: OptionPanel) -> Functionals:
        """Each date's forward price of h: ``h(1)`` plus the premiums paid for its curvature."""
        bond = self.at(np.ones(len(panel)), 0, self.states_of(panel))
        return bond + self._options(panel, panel.prices)

    def _options(self, panel: OptionPanel, amounts: Array) -> Functionals:
        x = (panel.moneyness - 1) / self.length_scale
        if np.abs(x).max() > REACH:
            raise InputError(
                f"An option with moneyness {panel.moneyness[np.abs(x).argmax()]:.4g} lies over "
                f"{REACH:.0f} length scales of {self.length_scale:.3g} from the money. Drop such "
                "options, or raise length_scale."
            )
        weight = panel.weights * amounts / self.length_scale**2
        second = np.full(len(x), 2, np.int8)
        features, states = self._features(panel), self.states_of(panel)
        return Functionals(x, second, weight, panel.owner, features, states)

    def _features(self, panel: OptionPanel) -> Array:
        return self.features(panel.option_values(self.features.names))


def _names(given: Any, option: str) -> tuple[str, ...]:
    names = () if given is None else given if np.iterable(given) else (given,)
    names = (given,) if isinstance(given, str) else tuple(names)
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError(
            f"{option} must list distinct columns of the panel by name, not {given!r}."
        )
    return names
