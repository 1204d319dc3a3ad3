"""Functions and sets that take all their behaviour from closed forms or from another object."""

from __future__ import annotations

import copy
from typing import Any

from ..solvers.program import ConeProgram
from .conjugate import Conjugate
from .formula import grouped
from .function import Function
from .piecewise import Piecewise
from .set import Region, Set
from .traits import Traits


class Pieces(Function):
    """A `Piecewise` function."""

    def __init__(self, pieces: Piecewise) -> None:
        self.pieces, self.size = pieces, pieces.size

    def build(self, x: Any) -> Any:
        return self.pieces.model(x)

    def traits(self) -> Traits:
        return self.pieces.traits()

    def formula(self, x: str = "x") -> str:
        return self.pieces.formula(grouped(x))

    def conjugate(self) -> Function:
        if self.traits().piecewise is None:
            return Conjugate(self)
        closed = self.pieces.conjugate()
        return Pieces(closed) if closed else Conjugate(self, self.pieces.conjugate_traits())


def bounds(lower: Any, upper: Any) -> Set:
    """The set ``lower <= x <= upper``."""
    pieces = Piecewise(lower=lower, upper=upper)
    return Region(Pieces(pieces), pieces.condition)


class Alias(Function):
    """A named function that stands for its ``definition``."""

    def __init__(self, definition: Function) -> None:
        self.definition, self.size, self.compiled = definition, definition.size, definition.compiled

    def build(self, x: Any) -> Any:
        return self.definition.model(x)

    def program(self, size: int) -> ConeProgram:
        return self.definition.program(size)

    def traits(self) -> Traits:
        return self.definition.traits()

    def formula(self, x: str = "x") -> str:
        return self.definition.formula(x)

    def conjugate(self) -> Function:
        return self.definition.conjugate()

    def sublevel(self, level: float = 1.0) -> Set:
        return self.definition.sublevel(level)


class SetAlias(Region):
    """A named set that stands for its ``definition``."""

    def __init__(self, definition: Set) -> None:
        super().__init__(definition.indicator(), definition.formula)

    def indicator(self) -> Function:
        function = copy.copy(self.function)
        function.indicates = self
        return function
