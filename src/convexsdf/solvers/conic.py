"""Clarabel and SCS on a `ConeProgram`: scaled to order one, with the status ignored."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import clarabel
import numpy as np
import scipy.sparse as sp
import scs

from ..arrays import Array
from .cones import triangle
from .program import ConeProgram

#: Residuals below this, on the scaled program, count as feasible.
FEASIBLE = 1e-8


@dataclass(frozen=True)
class ConicAnswer:
    """A primal-dual pair, graded by arithmetic on the program's own data.

    Attributes
    ----------
    point, multipliers : ndarray
    value : float
        The objective at ``point``.
    error : float
        The duality gap plus each residual times the variable that prices it. No rescaling
        changes this first-order bound on the error of ``value``.
    residual : float
        The largest violation of a primal or dual constraint, on data scaled to order one.
    """

    point: Array
    multipliers: Array
    value: float
    error: float
    residual: float

    def within(self, error: float) -> bool:
        """Whether the pair is feasible and its value is right to this absolute error."""
        return self.residual <= FEASIBLE and self.error <= error


def attempts(program: ConeProgram, solver: str = "clarabel") -> Iterator[ConicAnswer]:
    """Solve the program in a few different ways, for as long as the caller asks for more."""
    run = _clarabel if solver == "clarabel" else _scs
    rows, columns = _equilibrate(program)
    balanced = _rescale(program, rows, columns, 1.0)
    length = np.abs(balanced.b).max(initial=0.0)
    slope, curvature = np.abs(balanced.c).max(), np.abs(balanced.P.data).max(initial=0.0)
    if length == 0:
        length = slope / curvature if slope and curvature else 1.0
    cost = max(slope * length, curvature * length**2) or 1.0

    def solve(rows: Array, columns: Array, cost: float, cautious: bool) -> ConicAnswer:
        v, slack, dual = run(_rescale(program, rows, columns, cost), cautious)
        with np.errstate(all="ignore"):
            return _grade(program, v * columns, slack / rows, dual * rows * cost, units)

    units = rows / length, columns * length, cost
    answer = solve(*units, False)
    yield answer
    if solver == "clarabel":
        # Shorter steps rescue exponential and power cones; so, at times, do the user's own units.
        yield solve(*units, True)
        yield solve(np.ones_like(rows), np.ones_like(columns), 1.0, True)
    for _ in range(3 if solver == "clarabel" else 1):
        if not np.isfinite(answer.error):
            return
        size = max(abs(answer.value - program.d), answer.error) or cost
        reach = np.abs(answer.point / columns).max() or length
        answer = solve(rows / reach, columns * reach, size, False)
        yield answer


def solve_conic(program: ConeProgram, enough: Callable[[ConicAnswer], bool]) -> ConicAnswer:
    """The first answer that is good ``enough``, or else the most accurate one."""
    answers = []
    for answer in attempts(program):
        if enough(answer):
            return answer
        answers.append(answer)
    return min(answers, key=lambda answer: (max(answer.residual, FEASIBLE), answer.error))


def _equilibrate(program: ConeProgram) -> tuple[Array, Array]:
    """Row and column factors that bring the largest entries of A near one (Ruiz's method)."""
    A = program.A.tocoo()
    starts = program.cones.block_starts()
    block = np.searchsorted(starts, np.arange(A.shape[0]), side="right") - 1
    owner, entries = block[A.row], np.abs(A.data)
    rows, columns = np.ones(len(starts)), np.ones(A.shape[1])
    for _ in range(6):
        scaled = entries * rows[owner] * columns[A.col]
        for factors, index in ((rows, owner), (columns, A.col)):
            largest = np.zeros_like(factors)
            np.maximum.at(largest, index, scaled)
            factors /= np.sqrt(np.where(largest > 0, largest, 1.0))
    return rows[block], columns


def _rescale(program: ConeProgram, rows: Array, columns: Array, cost: float) -> ConeProgram:
    A, P = program.A.copy(), program.P.copy()
    A.data *= np.repeat(rows, np.diff(A.indptr)) * columns[A.indices]
    P.data *= np.repeat(columns, np.diff(P.indptr)) * columns[P.indices] / cost
    return replace(program, P=P, c=program.c * columns / cost, A=A, b=program.b * rows)


def _grade(
    program: ConeProgram, v: Array, slack: Array, dual: Array, units: tuple[Array, Array, float]
) -> ConicAnswer:
    if not all(np.isfinite(part).all() for part in (v, slack, dual)):
        return ConicAnswer(v, dual, np.nan, np.inf, np.inf)
    rows, columns, cost = units
    primal_miss = program.A @ v + slack - program.b
    dual_miss = program.P @ v + program.c + program.A.T @ dual
    cones = program.cones
    residual = max(
        np.abs(primal_miss * rows).max(initial=0.0),
        np.abs(dual_miss * columns).max() / cost,
        cones.violation(slack * rows),
        cones.violation(cones.dual_map() @ (dual / rows / cost)),
    )
    error = abs(slack @ dual) + np.abs(primal_miss) @ np.abs(dual) + np.abs(dual_miss) @ np.abs(v)
    error = np.nan_to_num(error, nan=np.inf, posinf=np.inf)
    return ConicAnswer(v, dual, program.objective(v), float(error), float(residual))


def _clarabel(program: ConeProgram, cautious: bool) -> tuple[Array, Array, Array]:
    cones = program.cones
    kinds = [
        clarabel.ZeroConeT(cones.zero),
        clarabel.NonnegativeConeT(cones.nonneg),
        *map(clarabel.SecondOrderConeT, cones.soc),
        *map(clarabel.PSDTriangleConeT, cones.psd),
        *[clarabel.ExponentialConeT()] * cones.exp,
        *map(clarabel.PowerConeT, cones.power),
    ]
    order = np.arange(cones.size)
    for block, side in cones.psd_blocks():  # Clarabel packs the triangle by rows
        order[block] = order[block][np.lexsort(triangle(side)[::-1])]
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    settings.tol_infeas_abs = settings.tol_infeas_rel = 1e-12
    if cautious:
        settings.max_step_fraction = 0.8
    A = program.A[order] if cones.psd else program.A
    data = sp.triu(program.P, format="csc"), program.c, A.tocsc(), program.b[order]
    result = clarabel.DefaultSolver(*data, kinds, settings).solve()
    back = np.argsort(order)
    return np.array(result.x), np.array(result.s)[back], np.array(result.z)[back]


def _scs(program: ConeProgram, cautious: bool) -> tuple[Array, Array, Array]:
    cones = program.cones
    kinds = {
        "z": cones.zero,
        "l": cones.nonneg,
        "q": list(cones.soc),
        "s": list(cones.psd),
        "ep": cones.exp,
        "p": list(cones.power),
    }
    P = sp.triu(program.P, format="csc")
    data = {"P": P, "A": program.A.tocsc(), "b": program.b, "c": program.c}
    options = {"eps_abs": 1e-11, "eps_rel": 1e-11, "max_iters": 20_000, "verbose": False}
    result = scs.SCS(data, kinds, **options).solve()
    return result["x"], result["s"], result["y"]
