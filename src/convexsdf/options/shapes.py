"""Shapes imposed on the SDF: decreasing, convex, concave, or in any set."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..catalog.dispersions import CressieRead
from ..catalog.sets import Box
from ..convex.function import Function
from ..convex.separable import SeparableSum
from ..convex.set import Set
from ..errors import InputError
from ..inputs import as_array, as_choice
from .cells import pool
from .claim import Claim, as_derivative
from .functionals import Functionals, join, matern
from .model import Restriction
from .panel import OptionPanel
from .space import Space

#: Each name's derivative of M, and the sign that it must have.
SIGNS = {"decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
#: By how much a named shape is met, as a share of the unrestricted derivative's largest size.
MARGIN = 2e-3


@dataclass(frozen=True, eq=False)
class Shape:
    """A convex set in which the SDF's curve must lie, for ``KernelSDF(shape=...)``.

    Parameters
    ----------
    set : Set
        It holds a vector with an entry for each of ``returns``.
    derivative : {0, 1, 2}
        The vector is ``M(r) - M(1)``, ``M'(r)`` or ``M''(r)``. With a dispersion other than
        variance, M is replaced by its inverse link: for KL, by ``log M``.
    returns : array-like, optional
        Gross returns. By default 25 even points within three implied deviations of one.
    states : mapping or DataFrame, optional
        The values of the states at which to impose it; by default up to five typical ones.

    Examples
    --------
    >>> import convexsdf as cs
    >>> gentle = Shape(cs.sets.Box(-1.0, 0.0), derivative=1, returns=[0.9, 1.0, 1.1])
    >>> frame = cs.economies.BlackScholes().sample(300, random_state=0)
    >>> fit = cs.KernelSDF(shrinkage=0.01, shape=gentle).fit(frame)
    >>> bool(fit.curve(1.0, derivative=1) > -1.000001)
    True
    """

    set: Set
    derivative: int = 0
    returns: Any = None
    states: Any = None

    def _restriction(self, name: str, panel: OptionPanel, space: Space) -> Restriction:
        """The set, once for each state."""
        if not isinstance(self.set, Set):
            raise InputError(
                f"Shape takes a Set, such as cs.Set(lambda m: [...]), not {self.set!r}."
            )
        derivative = as_derivative(self.derivative)
        default = 1 + panel.implied_deviation * np.linspace(-3, 3, 25)
        returns = default if self.returns is None else as_array(self.returns, "returns", ndim=1)
        if not (len(returns) if derivative else (returns != 1).any()):
            raise InputError("Shape needs returns at which the curve can move. List some.")
        if self.states is None:
            states = pool(space.states_of(panel), np.ones(len(panel)), 5)[0]
        else:
            states = space.states.named(self.states)

        def values(state: Array) -> Functionals:
            at = space.at(returns, derivative, state)
            return at if derivative else at + space.at(np.ones(len(returns)), 0, state) * -1.0

        every = SeparableSum([self.set] * len(states), sizes=[len(returns)] * len(states))
        return Restriction(name, join([values(state) for state in states]), every)


class SignShape:
    """A derivative of one sign on every fitted date, over the range of strikes and returns.

    That is far more constraints than a solver can take, so they are added as they are found
    violated. Each is met with a small margin, which carries the sign to the points around it.
    """

    def __init__(self, name: str, panel: OptionPanel, space: Space) -> None:
        self.name, self.space = name, space
        self.derivative, self.sign = SIGNS[name]
        reach = np.concatenate([panel.moneyness, panel.gross_returns])
        low, high = np.arcsinh((np.array([reach.min(), reach.max()]) - 1) / space.length_scale)
        self.returns = 1 + space.length_scale * np.sinh(np.linspace(low, high, 513))
        states = space.states_of(panel)
        self.states = np.unique(states, axis=0) if states.shape[1] else states[:1]
        self.cuts = np.zeros((len(self.states), len(self.returns)), bool)
        self.margin, self.stride = 0.0, 8

    def restrictions(self) -> list[Restriction]:
        """The constraints found so far."""
        rows, columns = np.nonzero(self.cuts)
        at = self.space.at(self.returns[columns], self.derivative, self.states[rows]) * self.sign
        floor = Box(self.margin, np.inf).indicator()
        return [Restriction(self.name, at, floor)] if len(rows) else []

    def tighten(self, claim: Claim) -> bool:
        """Add the worst violations of a solution, and say whether it had any."""
        room = -self.sign * claim.surface(self.returns, self.derivative, self.states)
        self.margin = self.margin or MARGIN * np.abs(room).max()
        self.cuts &= room < 1.5 * self.margin  # the others only slow the next solve
        # Curvature is rough in the return, so constraints on a coarse lattice do most per variable.
        while self.stride > 1 and room[:, :: self.stride].min() >= 0:
            self.stride //= 2
        rows, columns = np.nonzero(room[:, :: self.stride] < 0)
        worst_first = np.argsort(room[rows, columns * self.stride])
        rows, columns = rows[worst_first], columns[worst_first] * self.stride
        # Neighbouring states give nearly the same constraint, so each round takes the worst.
        kept = np.unique(
            self._neighbourhoods[rows] * len(self.returns) + columns, return_index=True
        )[1]
        self.cuts[rows[kept], columns[kept]] = True
        return bool(len(rows))

    @cached_property
    def _neighbourhoods(self) -> Array:
        centres = pool(self.states, np.ones(len(self.states)), 6)[0]
        return matern(self.states, centres).argmax(axis=1)


def read_shapes(
    shape: Any, panel: OptionPanel, space: Space, dispersion: Function | None
) -> tuple[list[SignShape], list[Restriction]]:
    """What the estimator's ``shape`` option asks for: names, and the users' own sets."""
    items = [] if shape is None else list(shape) if isinstance(shape, list | tuple) else [shape]
    if items and space.features.names:
        raise InputError("With features the SDF is not a smooth curve. Drop features or shape.")
    own = [item if isinstance(item, Shape) else Shape(item) for item in items if _is_own(item)]
    names = sorted({as_choice(item, "shape", SIGNS) for item in items if not _is_own(item)})
    if {"convex", "concave"} <= set(names):
        raise InputError("The SDF cannot be both strictly convex and concave. Choose one.")
    convex_link = isinstance(dispersion, CressieRead) and dispersion.gamma <= 2
    if dispersion is not None and ("concave" in names or ("convex" in names and not convex_link)):
        raise InputError(
            "Under this dispersion the SDF is a curved function of the portfolio's payoff, so "
            "that curvature cannot be imposed. Use dispersion='variance'."
        )
    labels = ["shape"] if len(own) == 1 else [f"shape_{k + 1}" for k in range(len(own))]
    return (
        [SignShape(name, panel, space) for name in names],
        [item._restriction(name, panel, space) for item, name in zip(own, labels, strict=True)],
    )


def _is_own(item: Any) -> bool:
    return isinstance(item, Shape | Set)
