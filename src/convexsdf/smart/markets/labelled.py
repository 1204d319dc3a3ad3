"""Sets of pricing errors that know their assets by name."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...catalog.labels import aligned_term
from ...catalog.sets import Box
from ...convex.function import Function
from ...convex.set import Region, Set
from ...convex.traits import Traits
from ...errors import InputError
from ...inputs import as_array, as_number, listing


class AbstractLabelled(Set):
    """A set that may name its assets, and is put in the order of a market's before use.

    Intersections, sums and multiples of it wait for that market too.
    """

    _priority = 1

    def for_assets(self, names: pd.Index, prices: Array, *, labelled: bool) -> Set:
        """The set for these assets; unless ``labelled``, their names are column numbers."""
        raise NotImplementedError

    def positional(self) -> Set:
        """The set without its labels, with the assets in the order in which they were given."""
        raise NotImplementedError

    def scaled(self, radius: float) -> Set:
        radius = as_number(radius, "A multiple of a set", low=0, strict=True)
        return Combined(operator.mul, self, radius)

    def __and__(self, other: Set) -> Set:
        return Combined(operator.and_, self, other) if isinstance(other, Set) else NotImplemented

    def __add__(self, other: Any) -> Any:
        return (
            NotImplemented if isinstance(other, Function) else Combined(operator.add, self, other)
        )

    __rand__, __radd__ = __and__, __add__

    def __neg__(self) -> Set:
        return Combined(operator.neg, self)


class Combined(AbstractLabelled):
    """An operation on sets, carried out once those with labels are in a market's order."""

    def __init__(self, operation: Callable[..., Set], *parts: Any) -> None:
        self.operation, self.parts = operation, parts
        self.size = next((part.size for part in parts if isinstance(part, Set) and part.size), None)

    def for_assets(self, names: pd.Index, prices: Array, *, labelled: bool) -> Set:
        parts = [
            part.for_assets(names, prices, labelled=labelled)
            if isinstance(part, AbstractLabelled)
            else aligned_term(part, names if labelled else None)
            for part in self.parts
        ]
        return Combined(self.operation, *parts).positional()

    def positional(self) -> Set:
        parts = (p.positional() if isinstance(p, AbstractLabelled) else p for p in self.parts)
        return self.operation(*parts)

    def build(self, x: Any) -> Any:
        return self.positional().build(x)

    def traits(self) -> Traits:
        return self.positional().traits()

    def formula(self, x: str = "x") -> str:
        return self.positional().formula(x)

    def indicator(self) -> Function:
        return self.positional().indicator()

    def support(self) -> Function:
        return self.positional().support()


class LabelledCost(Function):
    """The cost of trading that a labelled set implies. A market takes the set in its place."""

    def __init__(self, errors: AbstractLabelled) -> None:
        self.errors, self.size = errors, errors.size

    def build(self, x: Any) -> Any:
        return self.errors.support().model(x)

    def traits(self) -> Traits:
        return self.errors.support().traits()

    def formula(self, x: str = "x") -> str:
        return self.errors.support().formula(x)

    def conjugate(self) -> Function:
        return self.errors.indicator()


class AssetBox(AbstractLabelled, Box):
    """Bounds on the pricing errors or, with ``quotes``, on the valuations themselves."""

    def __init__(self, lower: Any, upper: Any, *, quotes: bool = False) -> None:
        labelled = [bound for bound in (lower, upper) if isinstance(bound, pd.Series)]
        self.labels = labelled[0].index if labelled else None
        if len(labelled) == 2:
            upper = upper.iloc[_places(upper.index, lower.index, complete=True)]
        self.lower, self.upper = (as_array(b, "A bound", infinite=True) for b in (lower, upper))
        self.quotes = quotes
        if self.lower.shape == self.upper.shape and np.any(self.lower > self.upper):
            place = np.argmax(self.lower > self.upper)
            asset = place if self.labels is None else self.labels[place]
            raise InputError(f"The bid of asset {asset} is above its ask. Correct or drop it.")
        Box.__init__(self, self.lower, self.upper)
        self._middle: Any = 0.0
        if quotes:
            ends = np.nan_to_num(np.broadcast_arrays(self.lower, self.upper), posinf=0, neginf=0)
            self._middle = ends.mean(axis=0)
            Box.__init__(self, self.lower - self._middle, self.upper - self._middle)

    def for_assets(self, names: pd.Index, prices: Array, *, labelled: bool) -> Set:
        places: Any = slice(None)
        if self.labels is not None and (labelled or self.labels.isin(names).all()):
            places = _places(names, self.labels)
        else:
            self.check_size(len(prices))
        lower, upper = np.zeros((2, len(prices)))
        centre = prices[places] if self.quotes else 0.0
        lower[places], upper[places] = self.lower - centre, self.upper - centre
        return Box(lower, upper)

    def positional(self) -> Set:
        return Box(self.lower - self._middle, self.upper - self._middle)


class WhitenedBall(AbstractLabelled):
    """``root @ e`` in a ball."""

    def __init__(self, ball: Set, root: Array, labels: pd.Index | None) -> None:
        self.ball, self.root, self.labels, self.size = ball, root, labels, len(root)

    def build(self, x: Any) -> Any:
        return self.ball.model(self.root @ x).constraints

    def formula(self, x: str = "x") -> str:
        return self.ball.formula(f"W @ {x}")

    def support(self) -> Function:
        return self.ball.support().compose(np.linalg.inv(self.root))

    def for_assets(self, names: pd.Index, prices: Array, *, labelled: bool) -> Set:
        if self.labels is None or not labelled:
            return self
        order = _places(self.labels, names, complete=True)
        return WhitenedBall(self.ball, self.root[np.ix_(order, order)], names)

    def positional(self) -> Set:
        return Region(self.indicator(), self.formula)

    def indicator(self) -> Function:
        return self.ball.indicator().compose(self.root)


def _places(have: pd.Index, want: pd.Index, *, complete: bool = False) -> Array:
    """Where each wanted asset stands. If ``complete``, none may be left over."""
    odd = want.symmetric_difference(have, sort=False) if complete else want[~want.isin(have)]
    if len(odd) or have.has_duplicates or want.has_duplicates:
        raise InputError(
            f"The assets of the friction do not match: {listing(odd) or 'some are repeated'}. "
            "Label it with the payoffs' columns, each once, and leave out those named in exact=."
        )
    return have.get_indexer(want)
