"""A problem's terms while it is being solved, at every point of a path at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..convex.calculus import Scaled
from ..convex.composition import Composition
from ..convex.elementary import Alias
from ..convex.evaluator import Evaluator
from ..convex.function import Function
from ..convex.maps import LinearMap
from ..errors import InputError
from ..solvers.program import ConeProgram, couple


@dataclass(frozen=True)
class Term:
    """``weight * f((A x + b) / radius)``, with a weight and a radius for each point of a path.

    A single solve is a path of one point. Arrays of points have a row for each.
    """

    name: str
    function: Evaluator
    matrix: LinearMap
    offset: Array
    weight: Array
    radius: Array

    @classmethod
    def of(cls, name: str, declared: Function, size: int, count: int = 1) -> Term:
        """Take a declared function of ``size`` variables apart."""
        with blame(name):
            declared.check_size(size)
            function, matrix, offset = split(declared, size)
            weight = radius = 1.0
            while isinstance(function, Scaled | Alias):
                if isinstance(function, Alias):
                    function = function.definition
                else:
                    weight, radius = weight * function.weight, radius * function.radius
                    function = function.function
            evaluator = Evaluator(function, len(offset))
        return cls(name, evaluator, matrix, offset, np.full(count, weight), np.full(count, radius))

    def select(self, rows: Any) -> Term:
        """The term at some points of its path."""
        return replace(self, weight=self.weight[rows], radius=self.radius[rows])

    @property
    def varies(self) -> bool:
        """Whether the term changes along the path."""
        return len(self.weight) > 1 and bool(np.ptp(self.weight) or np.ptp(self.radius))

    def image(self, x: Array) -> Array:
        return self.matrix.apply(x) + self.offset

    def settle(self, images: Array, multipliers: Array) -> tuple[Array, Array]:
        """Nearby points of the domain, and upper bounds on the term's values there."""
        return self._settle(self.function, images, multipliers, self.radius)

    def settle_conjugate(self, multipliers: Array, images: Array) -> tuple[Array, Array]:
        """`settle` for the conjugate. A `pinned` term answers with its gradient instead."""
        if self.pinned:
            gradient, radius = self.function.traits.gradient, self.radius[:, None]
            assert gradient is not None
            slopes = gradient(images / radius) * (self.weight[:, None] / radius)
            return slopes, np.vecdot(slopes, images) - self.settle(images, slopes)[1]
        return self._settle(self.function.conjugate, multipliers, images, self.weight / self.radius)

    def _settle(
        self, function: Evaluator, points: Array, slopes: Array, radius: Array
    ) -> tuple[Array, Array]:
        stretch = radius[:, None]
        inner = points / stretch
        settled = function.settle_closed(inner)
        if settled is None:
            with blame(self.name):
                settled = function.settle(inner, slopes * stretch / self.weight[:, None])
        near, values = settled
        moved = points if near is inner else np.where(near == inner, points, near * stretch)
        return moved, self.weight * values

    @property
    def pinned(self) -> bool:
        """Whether the conjugate is known only at gradients, as for a quadratic operator."""
        smooth = self.function.traits.gradient is not None
        return smooth and self.function.conjugate.traits.value is None

    def program(self) -> ConeProgram:
        """The function at the first point of the path, as a cone program."""
        with blame(self.name):
            self.function.require_proper()
            return self.function.program.scaled(self.weight[0], self.radius[0])

    def with_function(self, function: Function) -> Term:
        """Another function of the same argument, with the same weight and radius."""
        return replace(self, function=Evaluator(function, self.function.size))


def split(declared: Function, size: int) -> tuple[Function, LinearMap, Array]:
    """The function, matrix and offset of a term."""
    if not isinstance(declared, Composition):
        return declared, LinearMap(None, size), np.zeros(size)
    matrix = declared.matrix or LinearMap(None, size)
    return declared.function, matrix, declared.offset * np.ones(matrix.shape[0])


def whole_program(terms: Sequence[Term]) -> ConeProgram:
    """The sum of the terms as one cone program; `multipliers_of` reads its multipliers."""
    parts = [(term.program(), term.matrix.matrix, term.offset) for term in terms]
    return couple(terms[0].matrix.shape[1], parts)


def shifted_program(terms: Sequence[Term], price: ConeProgram) -> ConeProgram:
    """`whole_program` with every argument free to shift, at a ``price`` for all the shifts.

    Its variables are x and then the shifts, each in units of its term's longest row.
    """
    size, total = terms[0].matrix.shape[1], price.size
    parts, start = [], 0
    for term in terms:
        shift = sp.eye_array(len(term.offset), total, k=start) * (term.matrix.row_norms.max() or 1)
        matrix = sp.hstack([sp.csr_array(term.matrix.matrix), shift])
        parts.append((term.program(), matrix, term.offset))
        start += len(term.offset)
    parts.append((price, sp.eye_array(total, size + total, k=size), np.zeros(total)))
    return couple(size + total, parts)


def multipliers_of(terms: Sequence[Term], stacked: Array) -> list[Array]:
    """Cut the leading entries of the last axis into one array per term."""
    ends = list(accumulate((len(term.offset) for term in terms), initial=0))
    return [stacked[..., start:stop] for start, stop in pairwise(ends)]


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Put the term's name in front of any complaint about its function."""
    try:
        yield
    except InputError as error:
        if str(error).startswith("Term "):
            raise
        raise InputError(f"Term {name!r}: {error}") from error.__cause__
