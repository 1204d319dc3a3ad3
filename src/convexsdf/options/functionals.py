"""Linear functionals on the kernel's space of claims, and their inner products.

A date's portfolio return, the price of a claim and a derivative at a point are all sums of atoms
``weight * h^(order)(x, states, features)``. So one routine, `inner`, gives the Gram matrix, the
curve, the holdings and the constraints.

The kernel is a product of Matern-5/2 profiles, one for each coordinate. Coordinates here are
already divided by their length scales.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..solvers.sweep import Sweep, add_pairs

#: ``exp(x)`` must not overflow in the kernel's factors.
REACH = 600.0


class Ranked(NamedTuple):
    """Atoms in ascending order of x. For ``x[i] >= x[j]`` their product is ``f[i] @ g[j]``."""

    x: Array
    owner: Array
    f: Array
    g: Array
    order: Array


@dataclass(frozen=True, eq=False)
class Functionals:
    """Several functionals, each the sum of the atoms that name it as their ``owner``.

    Attributes
    ----------
    x, derivative, weight, owner : ndarray of shape (atoms,)
    features : ndarray of shape (atoms, F)
    states : ndarray of shape (functionals, S)
    """

    x: Array
    derivative: Array
    weight: Array
    owner: Array
    features: Array
    states: Array

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, part: slice) -> Functionals:
        first, last, _ = part.indices(len(self))
        atoms = (self.owner >= first) & (self.owner < last)
        fields = self.x, self.derivative, self.weight, self.owner - first, self.features
        return Functionals(*(field[atoms] for field in fields), self.states[part])  # type: ignore[call-arg]

    def __add__(self, other: Functionals) -> Functionals:
        """Functional by functional, the sum of two families with the same states."""
        return replace(
            join([self, other]), owner=np.append(self.owner, other.owner), states=self.states
        )

    def __mul__(self, factors: Array | float) -> Functionals:
        """Each functional times its own number, or all times one."""
        return replace(self, weight=self.weight * np.broadcast_to(factors, len(self))[self.owner])

    @cached_property
    def ranked(self) -> Ranked:
        order = np.argsort(self.x)
        x, weight = self.x[order], self.weight[order]
        f, g = _factors(x, self.derivative[order], weight)
        return Ranked(x, self.owner[order], f, g, order)

    def __getstate__(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def join(families: Sequence[Functionals]) -> Functionals:
    """One family after another."""
    firsts = np.cumsum([0, *map(len, families)])
    parts = [
        (part.x, part.derivative, part.weight, part.owner + first, part.features, part.states)
        for part, first in zip(families, firsts, strict=False)
    ]
    return Functionals(*map(np.concatenate, zip(*parts, strict=True)))


def inner(left: Functionals, right: Functionals) -> Array:
    """The matrix of inner products."""
    products = inner_at_equal_states(left, right)
    if left.states.shape[1]:
        # The options or scenarios of one date follow each other, and share a row of this factor.
        changes = np.diff(left.states, axis=0, prepend=np.nan).any(axis=1)
        products *= matern(left.states[changes], right.states)[np.cumsum(changes) - 1]
    return products


def inner_at_equal_states(left: Functionals, right: Functionals) -> Array:
    """The inner products without the states' factor of the kernel."""
    if left.features.shape[1]:
        return _all_pairs(left, right)
    out = np.zeros((len(left), len(right)))
    before = np.searchsorted(right.ranked.x, left.ranked.x)
    for sweep in sweeps(left.ranked, right.ranked, before):
        add_pairs(out, sweep)
    return out


def sweeps(left: Ranked, right: Ranked, before: Array) -> tuple[Sweep, Sweep]:
    """All pairs of atoms: upwards those with ``j < before[i]``, and downwards the others."""
    downwards = left.owner, left.g, len(right.x) - before, right.owner, right.f
    return (
        Sweep(left.owner, left.f, before, right.owner, right.g),
        Sweep(*(np.ascontiguousarray(part[::-1]) for part in downwards)),
    )


def matern(left: Array, right: Array) -> Array:
    """The product over columns of ``(1 + d + d^2 / 3) exp(-d)``, for each pair of rows.

    Examples
    --------
    >>> matern(np.array([[0.0]]), np.array([[0.0], [1.0]])).round(4)
    array([[1.    , 0.8584]])
    """
    product, total = np.ones((len(left), len(right))), np.zeros((len(left), len(right)))
    for ours, theirs in zip(left.T, right.T, strict=True):
        distance = np.abs(ours[:, None] - theirs)
        product *= 1 + distance * (1 + distance / 3)
        total -= distance
    return product * np.exp(total)


def _factors(x: Array, n: Array, weight: Array) -> tuple[Array, Array]:
    """Derivative n of ``exp(-x) (x^2 + 3x + 3, -2x - 3, 1) / 3`` and ``exp(x) (1, x, x^2)``."""
    f, g = np.empty((len(x), 3)), np.empty((len(x), 3))
    growth, below, above = np.exp(x), x - n, x + n
    f[:, 2] = decay = np.where(n == 1, -weight, weight) / (3 * growth)
    f[:, 1] = decay * (-2 * below - 3)
    f[:, 0] = decay * (below * (below + 3) + 3 - n)
    g[:, 0] = growth = growth * weight
    g[:, 1] = growth * above
    g[:, 2] = growth * (above * above - n)
    return f, g


def _all_pairs(left: Functionals, right: Functionals) -> Array:
    """Features break the ordering that a sweep needs, so take atoms a few rows at a time."""
    ours, theirs = left.ranked, right.ranked
    features, others = left.features[ours.order], right.features[theirs.order]
    count = len(theirs.x)
    sums = sp.csr_array((np.ones(count), (theirs.owner, np.arange(count))), (len(right), count))
    out, height = np.zeros((len(left), len(right))), max(1, 100_000 // count)
    for first in range(0, len(ours.x), height):
        rows = slice(first, first + height)
        with np.errstate(over="ignore", invalid="ignore"):  # in the branch that is not taken
            below, above = ours.f[rows] @ theirs.g.T, ours.g[rows] @ theirs.f.T
        pairs = np.where(ours.x[rows, None] >= theirs.x, below, above)
        pairs *= matern(features[rows], others)
        np.add.at(out, ours.owner[rows], (sums @ pairs.T).T)
    return out
