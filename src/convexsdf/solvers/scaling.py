"""Units for the rows, the variables and the objective of a cone program."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import lsqr

from ..arrays import Array
from .program import ConeProgram


class Units(NamedTuple):
    """Rows are multiplied by ``rows``; variables and objective are measured in the other two."""

    rows: Array
    columns: Array
    cost: float

    def apply(self, program: ConeProgram) -> ConeProgram:
        rows, columns, cost = self
        A, P = program.A.copy(), program.P.copy()
        A.data *= np.repeat(rows, np.diff(A.indptr)) * columns[A.indices]
        P.data *= np.repeat(columns, np.diff(P.indptr)) * columns[P.indices] / cost
        return replace(program, P=P, c=program.c * columns / cost, A=A, b=program.b * rows)

    def zoomed(self, length: float, cost: float) -> Units:
        """The same balance, for variables ``length`` times as large."""
        return Units(self.rows / length, self.columns * length, cost)


def largest_entries(program: ConeProgram) -> Units:
    """Bring the largest entries of A (by Ruiz's method), of b and of the objective near one."""
    A, block = program.A.tocoo(), _blocks(program)
    owner, entries = block[A.row], np.abs(A.data)
    rows, columns = np.ones(A.shape[0]), np.ones(A.shape[1])
    for _ in range(6):
        scaled = entries * rows[owner] * columns[A.col]
        for factors, index in ((rows, owner), (columns, A.col)):
            largest = np.zeros_like(factors)
            np.maximum.at(largest, index, scaled)
            factors /= np.sqrt(np.where(largest > 0, largest, 1.0))
    length = np.abs(program.b * rows[block]).max(initial=0.0)
    slope, curvature = np.abs(program.c * columns).max(), (program.P.diagonal() * columns**2).max()
    if length == 0:
        length = slope / curvature if slope and curvature else 1.0
    cost = max(slope * length, curvature * length**2) or 1.0
    return Units(rows[block], columns, 1.0).zoomed(length, cost)


def typical_entries(program: ConeProgram) -> Units:
    """Bring the logarithms of all entries near zero, by least squares (Curtis and Reid).

    The scaled program is the same whatever units the user chose, but rounding noise in place of a
    zero misleads it.
    """
    A, block, (m, n) = program.A.tocoo(), _blocks(program), program.A.shape
    rows, columns = (
        sp.eye_array(m, m + n + 1).tocsr()[block],
        sp.eye_array(n, m + n + 1, k=m).tocsr(),
    )
    cost = sp.csr_array((np.ones(n), (np.arange(n), np.full(n, m + n))))
    design = sp.vstack([rows[A.row] + columns[A.col], rows, columns - cost, 2 * columns - cost])
    entries = np.abs(np.concatenate([A.data, program.b, program.c, program.P.diagonal()]))
    design = design.tocsr()[entries > 0]
    norms = np.sqrt(np.maximum(design.power(2).sum(axis=0), 1.0))
    logs = lsqr(design.multiply(1 / norms), -np.log(entries[entries > 0]), iter_lim=300)[0] / norms
    return Units(np.exp(logs[block]), np.exp(logs[m:-1]), float(np.exp(logs[-1])))


def _blocks(program: ConeProgram) -> Array:
    """For each row, the number of its block: a curved cone's rows must share one factor."""
    starts = program.cones.block_starts()
    return np.searchsorted(starts, np.arange(len(program.b)), side="right") - 1
