"""Products of the cones that CVXPY models compile to, in SCS's row order."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from ..arrays import Array


@dataclass(frozen=True)
class Cones:
    """A product cone; its rows follow the order of the fields.

    Attributes
    ----------
    zero, nonneg : int
        Rows that are zero, and rows that are non-negative.
    soc : tuple of int
        Sizes of the second-order cones ``s[0] >= |s[1:]|``.
    psd : tuple of int
        Orders of the semidefinite cones: lower triangle by columns, off-diagonals times sqrt 2.
    exp : int
        Number of triples with ``y exp(x / y) <= z``.
    power : tuple of float
        For each triple with ``x**a y**(1 - a) >= |z|``, its exponent ``a``.
    """

    zero: int = 0
    nonneg: int = 0
    soc: tuple[int, ...] = ()
    psd: tuple[int, ...] = ()
    exp: int = 0
    power: tuple[float, ...] = ()

    @cached_property
    def rows(self) -> dict[str, slice]:
        """The rows of each kind of cone."""
        counts = {
            "zero": self.zero,
            "nonneg": self.nonneg,
            "soc": sum(self.soc),
            "psd": sum(order * (order + 1) // 2 for order in self.psd),
            "exp": 3 * self.exp,
            "power": 3 * len(self.power),
        }
        ends = itertools.accumulate(counts.values())
        return {
            kind: slice(end - counts[kind], end) for kind, end in zip(counts, ends, strict=True)
        }

    @property
    def size(self) -> int:
        return self.rows["power"].stop

    @property
    def polyhedral(self) -> bool:
        return self.size == self.zero + self.nonneg

    def soc_runs(self) -> Iterator[tuple[slice, int]]:
        """The rows of each run of equally long second-order cones, and that length."""
        start = self.rows["soc"].start
        for length, run in itertools.groupby(self.soc):
            stop = start + sum(run)
            yield slice(start, stop), length
            start = stop

    def psd_blocks(self) -> Iterator[tuple[slice, int]]:
        """The rows of each semidefinite cone, and its order."""
        start = self.rows["psd"].start
        for order in self.psd:
            stop = start + order * (order + 1) // 2
            yield slice(start, stop), order
            start = stop

    def block_starts(self) -> Array:
        """The first row of each block whose rows can only be scaled together."""
        lengths = [
            np.ones(self.zero + self.nonneg),
            self.soc,
            [order * (order + 1) // 2 for order in self.psd],
            np.full(self.exp + len(self.power), 3),
        ]
        return np.concatenate([[0], *lengths]).cumsum()[:-1].astype(int)

    def interior(self) -> Array:
        """A point of order one inside every cone but the zero cone."""
        point = np.zeros(self.size)
        point[self.rows["nonneg"]] = 1
        for rows, length in self.soc_runs():
            point[rows][::length] = 1
        for rows, order in self.psd_blocks():
            point[rows] = np.equal(*triangle(order))
        point[self.rows["exp"]] = np.tile([-1, 1, 1], self.exp)
        point[self.rows["power"]] = np.tile([1, 1, 0], len(self.power))
        return point

    def dual_map(self) -> sp.csr_array:
        """The matrix D with ``y`` in the dual cone exactly when ``D y`` is in this one."""
        diagonal, alpha = np.ones(self.size), np.array(self.power)
        diagonal[: self.zero] = 0
        diagonal[self.rows["power"]][0::3] = 1 / alpha
        diagonal[self.rows["power"]][1::3] = 1 / (1 - alpha)
        # (u, v, w) is in the dual exponential cone when (u - v, -u, w) is in the primal one.
        u = np.arange(self.size)[self.rows["exp"]][::3]
        diagonal[u + 1] = 0
        every = np.arange(self.size)
        where = np.concatenate([every, u, u + 1]), np.concatenate([every, u + 1, u])
        entries = np.concatenate([diagonal, -np.ones(2 * self.exp)])
        return sp.csr_array((entries, where), shape=(self.size, self.size))

    def violation(self, point: Array) -> float:
        """An upper bound on the largest change of one entry that puts ``point`` in the cone."""
        rows = self.rows
        misses = [np.abs(point[rows["zero"]]), -point[rows["nonneg"]]]
        for block, length in self.soc_runs():
            run = point[block].reshape(-1, length)
            misses.append(np.linalg.norm(run[:, 1:], axis=1) - run[:, 0])
        for block, order in self.psd_blocks():
            matrix = (unpacking(order) @ point[block]).reshape(order, order)
            misses.append(-np.linalg.eigvalsh(matrix)[:1])
        with np.errstate(all="ignore"):
            x, y, z = point[rows["exp"]].reshape(-1, 3).T
            curved = np.where(y > 0, np.fmin(y * np.exp(x / y) - z, x - y * np.log(z / y)), np.inf)
            misses.append(np.fmin(curved, np.max([x, np.abs(y), -z], axis=0)))
            x, y, z = point[rows["power"]].reshape(-1, 3).T
            alpha = np.array(self.power)
            mean = np.maximum(x, 0) ** alpha * np.maximum(y, 0) ** (1 - alpha)
            misses += [-x, -y, np.abs(z) - mean]
        return float(np.concatenate(misses).max(initial=0.0))


def stack(parts: Sequence[Cones]) -> tuple[Cones, Array]:
    """The product of several cones, and the order in which it takes their concatenated rows."""
    starts = np.cumsum([0, *(part.size for part in parts)])
    order = [
        start + np.arange(part.rows[kind].start, part.rows[kind].stop)
        for kind in parts[0].rows
        for start, part in zip(starts, parts, strict=False)
    ]
    product = Cones(
        sum(part.zero for part in parts),
        sum(part.nonneg for part in parts),
        tuple(length for part in parts for length in part.soc),
        tuple(side for part in parts for side in part.psd),
        sum(part.exp for part in parts),
        tuple(alpha for part in parts for alpha in part.power),
    )
    return product, np.concatenate(order)


def triangle(order: int) -> tuple[Array, Array]:
    """The row and column of each packed entry of a symmetric matrix."""
    columns, rows = np.triu_indices(order)
    return rows, columns


def unpacking(order: int) -> sp.csr_array:
    """The matrix that turns a packed triangle into the flattened symmetric matrix."""
    rows, columns = triangle(order)
    share = np.where(rows == columns, 0.5, np.sqrt(0.5))
    where = np.r_[rows * order + columns, columns * order + rows], np.tile(np.arange(len(rows)), 2)
    return sp.csr_array((np.tile(share, 2), where), shape=(order * order, len(rows)))
