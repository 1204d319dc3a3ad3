"""A convex function as plain arrays, and the constructions that need no CVXPY."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from .cones import Cones, stack

#: Constraints ``b - A v`` in a cone, as ``(A, b, cones)``. A may omit trailing zero columns.
Rows = tuple[Any, Array, Cones]


@dataclass(frozen=True)
class ConeProgram:
    """The function ``f(x) = min over z of v'Pv/2 + c'v + d`` with ``b - Av`` in ``cones``.

    Here ``v = (x, z)`` and ``x`` has ``size`` entries. Solving the program minimizes f.
    """

    P: sp.csc_array
    c: Array
    d: float
    A: sp.csr_array
    b: Array
    cones: Cones
    size: int

    @classmethod
    def assemble(
        cls, size: int, c: Array, blocks: Sequence[Rows], P: Any = None, d: float = 0.0
    ) -> ConeProgram:
        """Build a program from blocks of constraints; the first block's equalities come first."""
        count = len(c)
        cones, order = stack([cone for _, _, cone in blocks])
        A = sp.vstack([_padded(part, len(b), count) for part, b, _ in blocks], format="csr")
        b = np.concatenate([b for _, b, _ in blocks])
        quadratic = sp.csc_array((count, count)) if P is None else _padded(P, count, count).tocsc()
        return cls(quadratic, c, d, A[order], b[order], cones, size)

    @classmethod
    def zero(cls, size: int) -> ConeProgram:
        """The function that is zero everywhere."""
        return cls.assemble(size, np.zeros(size), [(sp.csr_array((0, size)), np.zeros(0), Cones())])

    @property
    def rows(self) -> Rows:
        return self.A, self.b, self.cones

    @property
    def flat(self) -> bool:
        """Whether the function is constant on its domain."""
        return not (self.c.any() or self.P.count_nonzero())

    def objective(self, v: Array) -> float:
        return float(v @ (self.P @ v) / 2 + self.c @ v + self.d)

    def scaled(self, weight: float, radius: float) -> ConeProgram:
        """``x -> weight * f(x / radius)``."""
        P, c = self.P * (weight / radius**2), self.c * (weight / radius)
        return replace(self, P=P, c=c, d=self.d * weight, b=self.b * radius)

    def plus(self, linear: Array, quadratic: Any = None) -> ConeProgram:
        """``x -> f(x) + linear'x + x'(quadratic)x / 2``."""
        count = len(self.c)
        P = self.P if quadratic is None else (self.P + _padded(quadratic, count, count)).tocsc()
        return replace(self, P=P, c=self.c + _padded_vector(linear, count))

    def plus_distance(self, point: Array, weight: float) -> ConeProgram:
        """``x -> f(x) + weight * |x - point|``; the last variable bounds the distance."""
        count, n = len(self.c), self.size
        picks = sp.csr_array((-np.ones(n + 1), (np.arange(n + 1), np.r_[count, :n])))
        blocks = [self.rows, (picks, np.append(0.0, -point), Cones(soc=(n + 1,)))]
        return self.assemble(n, np.append(self.c, weight), blocks, self.P, self.d)

    def fixed(self, point: Array) -> ConeProgram:
        """The program whose value is ``f(point)``."""
        blocks = [(sp.eye_array(self.size), point, Cones(zero=self.size)), self.rows]
        return self.assemble(self.size, self.c, blocks, self.P, self.d)

    def feasibility(self) -> ConeProgram:
        """The indicator of the domain."""
        return self.assemble(self.size, np.zeros_like(self.c), [self.rows])

    def loosened(self, direction: Array, least: float) -> ConeProgram:
        """Minimize ``t >= least`` with ``b - Av + t direction`` in the cone; t is last."""
        count = len(self.c)
        widened = sp.hstack([self.A, sp.csr_array(-direction[:, None])])
        bound = sp.csr_array(([-1.0], ([0], [count]))), np.array([-least]), Cones(nonneg=1)
        cost = np.append(np.zeros(count), 1.0)
        return self.assemble(self.size, cost, [(widened, self.b, self.cones), bound])

    def conjugate(self) -> ConeProgram:
        """The Fenchel conjugate, by conic duality.

        ``f*(y) = min b'l + w'Pw/2 - d`` over ``l`` in the dual cone and ``w`` with
        ``A'l + Pw + c = (y, 0)``. Without a strictly feasible point this can exceed the true
        conjugate on the boundary of its domain; it never falls short of it.
        """
        n, count, m, zero = self.size, len(self.c), len(self.b), self.cones.zero
        curved = np.flatnonzero(self.P.diagonal())
        stationary = sp.hstack([-sp.eye_array(count, n), self.A.T, self.P[:, curved]])
        membership = sp.hstack([sp.csr_array((m - zero, n)), -self.cones.dual_map()[zero:]])
        blocks = [
            (stationary, -self.c, Cones(zero=count)),
            (membership, np.zeros(m - zero), replace(self.cones, zero=0)),
        ]
        P = sp.block_diag([sp.csc_array((n + m, n + m)), self.P[curved][:, curved]])
        cost = np.concatenate([np.zeros(n), self.b, np.zeros(len(curved))])
        return self.assemble(n, cost, blocks, P, -self.d)


def couple(size: int, terms: Sequence[tuple[ConeProgram, Any, Array]]) -> ConeProgram:
    """``x -> sum of f(A x + b)`` over terms ``(f, A, b)``.

    The first rows tie each argument to x, in the order of the terms, so their multipliers are
    subgradients of the functions.
    """
    programs = [program for program, _, _ in terms]
    maps = sp.vstack([sp.csr_array(A) for _, A, _ in terms])
    arguments = sp.block_diag([-sp.eye_array(f.size, len(f.c)) for f in programs])
    offsets = np.concatenate([b for _, _, b in terms])
    blocks: list[Rows] = [(sp.hstack([maps, arguments]), -offsets, Cones(zero=len(offsets)))]
    start = size
    for f in programs:
        blocks.append((sp.hstack([sp.csr_array((len(f.b), start)), f.A]), f.b, f.cones))
        start += len(f.c)
    P = sp.block_diag([sp.csc_array((size, size)), *(f.P for f in programs)])
    cost = np.concatenate([np.zeros(size), *(f.c for f in programs)])
    return ConeProgram.assemble(size, cost, blocks, P, sum(f.d for f in programs))


def _padded(matrix: Any, rows: int, columns: int) -> sp.csr_array:
    part = sp.csr_array(matrix)
    starts = np.pad(part.indptr, (0, rows - part.shape[0]), mode="edge")
    return sp.csr_array((part.data, part.indices, starts), shape=(rows, columns), dtype=float)


def _padded_vector(vector: Array, length: int) -> Array:
    return np.concatenate([vector, np.zeros(length - len(vector))])
