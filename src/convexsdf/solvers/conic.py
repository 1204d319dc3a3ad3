"""Clarabel and SCS on a `ConeProgram`: scaled to order one, with the status ignored."""

from __future__ import annotations

import io
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from typing import TextIO

import clarabel
import numpy as np
import scipy.sparse as sp
import scs

from ..arrays import Array
from .cones import triangle
from .program import ConeProgram
from .scaling import Units, largest_entries, typical_entries

#: Residuals below this, on the scaled program, count as feasible.
FEASIBLE = 1e-8
# The number of matrix entries up to which polishing costs only milliseconds.
_SMALL = 5_000
_STDOUT = threading.Lock()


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


def attempts(
    program: ConeProgram, solver: str = "clarabel", start: ConicAnswer | None = None
) -> Iterator[ConicAnswer]:
    """Solve the program in a few different ways, for as long as the caller asks for more.

    An interior-point method leaves errors of 1e-6 in the point. A few hundred SCS iterations from
    there usually reach rounding: for a small program at once, for a large one on request.
    From ``start``, the answer to a similar program of the same shape, they are tried first.
    """
    units = largest_entries(program)

    def grade(scaling: Units, v: Array, slack: Array, dual: Array) -> ConicAnswer:
        rows, columns, cost = scaling
        with np.errstate(all="ignore"):
            return _grade(program, v * columns, slack / rows, dual * rows * cost, units)

    def solve(scaling: Units, step: float = 0.99) -> Iterator[ConicAnswer]:
        scaled, graded = scaling.apply(program), partial(grade, scaling)
        raw = _clarabel(scaled, step) if solver == "clarabel" else _scs(scaled, 20_000)
        answer = graded(*raw)
        polish = solver == "clarabel" and answer.residual <= 1e-5 and len(program.b) > 0
        if not polish or program.A.nnz + program.P.nnz > _SMALL:
            yield answer
        if polish:
            yield min(answer, graded(*_scs(scaled, 300, raw)), key=_inaccuracy)

    if start is not None and start.within(np.inf):
        slack = (program.b - program.A @ start.point) * units.rows
        guess = start.point / units.columns, slack, start.multipliers / units.rows / units.cost
        yield grade(units, *_scs(units.apply(program), 600, guess))
    for answer in solve(units):
        yield answer
    if solver == "clarabel":
        yield from solve(units, 0.8)  # shorter steps rescue exponential and power cones
    yield from solve(typical_entries(program), 0.9)
    for _ in range(3 if solver == "clarabel" else 0):  # zoom in on the last answer
        if not np.isfinite(answer.error):
            return
        size = max(abs(answer.value - program.d), answer.error) or units.cost
        reach = np.abs(answer.point / units.columns).max() or 1.0
        for answer in solve(units.zoomed(reach, size)):
            yield answer


def solve_conic(
    program: ConeProgram, enough: Callable[[ConicAnswer], bool], start: ConicAnswer | None = None
) -> ConicAnswer:
    """The first answer that is good ``enough``, or else the most accurate one."""
    answers = []
    for answer in attempts(program, start=start):
        if enough(answer):
            return answer
        answers.append(answer)
    return min(answers, key=_inaccuracy)


def _inaccuracy(answer: ConicAnswer) -> tuple[float, float]:
    return max(answer.residual, FEASIBLE), answer.error


def _grade(program: ConeProgram, v: Array, slack: Array, dual: Array, units: Units) -> ConicAnswer:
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


def _clarabel(program: ConeProgram, step: float) -> tuple[Array, Array, Array]:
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
    settings.max_step_fraction = step
    A = program.A[order] if cones.psd else program.A
    data = sp.triu(program.P, format="csc"), program.c, A.tocsc(), program.b[order]
    result = clarabel.DefaultSolver(*data, kinds, settings).solve()
    back = np.argsort(order)
    return np.array(result.x), np.array(result.s)[back], np.array(result.z)[back]


def _scs(
    program: ConeProgram, iterations: int, start: tuple[Array, ...] = ()
) -> tuple[Array, Array, Array]:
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
    accuracy = 1e-14 if start else 1e-11
    options = {"eps_abs": accuracy, "eps_rel": accuracy, "max_iters": iterations, "verbose": False}
    with _STDOUT, redirect_stdout(_WithoutWarnings(sys.stdout)):
        result = scs.SCS(data, kinds, **options).solve(**dict(zip("xsy", start, strict=False)))
    if result["info"]["status_val"] == scs.SIGINT:  # SCS catches Ctrl-C itself
        raise KeyboardInterrupt
    return result["x"], result["s"], result["y"]


class _WithoutWarnings(io.TextIOBase):
    """Drops the lines that SCS prints even when it is silenced, and passes on all else."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        dropped = text.startswith(("WARNING - large", "Failure:interrupted"))
        return len(text) if dropped else self._stream.write(text)
