"""The conjugate of any model, derived from its cone program."""

from __future__ import annotations

from typing import Any

from ..solvers.program import ConeProgram
from .evaluator import Evaluator
from .formula import grouped
from .function import Function
from .lift import lower
from .traits import Traits


class AbstractCompiled(Function):
    """A function defined by a cone program, which its CVXPY model restates."""

    compiled = True

    def build(self, x: Any) -> Any:
        return lower(self.program(x.size), x)


class Conjugate(AbstractCompiled):
    """``y -> sup over x of y'x - f(x)``, with whatever closed forms are ``known``."""

    derived_from: Function

    def __init__(self, function: Function, known: Traits | None = None) -> None:
        self.derived_from, self.known, self.size = function, known or Traits(), function.size

    def program(self, size: int) -> ConeProgram:
        return Evaluator(self.derived_from, size).conjugate_program()

    def traits(self) -> Traits:
        return self.known.with_prox_from(self.derived_from.traits())

    def formula(self, x: str = "x") -> str:
        inner = "u" * (1 + x.count("u"))
        if self.derived_from.traits().indicator:
            return f"sup({inner} @ {grouped(x)} over {self.derived_from.domain().formula(inner)})"
        subtracted = grouped(self.derived_from.formula(inner))
        return f"sup({inner} @ {grouped(x)} - {subtracted} over {inner})".replace("- -", "+ ")

    def conjugate(self) -> Function:
        return self.derived_from
