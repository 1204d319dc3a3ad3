"""The closure of a program's domain, without the cones that only bound its value.

A solver cannot tell ``exp(25)`` from infinity: the epigraph variable is so large that the program
looks infeasible. But a variable that can grow without limit never restricts the domain. A linear
program finds such directions, from the function's data alone, and each cone that they loosen is
replaced by its limit (partial facial reduction). Every step only enlarges the feasible set, so a
point outside the result is outside the domain.
"""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog

from ..arrays import Array
from .cones import Cones, triangle
from .conic import solve_conic
from .program import ConeProgram

#: A direction in a cone, as its rows and their entries.
_Ray = dict[int, float]


def domain_program(program: ConeProgram) -> ConeProgram:
    """The indicator of the closure of the domain."""
    current = program.feasibility()
    while len(current.c) > current.size and not current.cones.polyhedral:
        rays = _rays(current.cones)
        loose = _reachable(current, [ray for block in rays for ray in block])
        if not loose.any():
            break
        used = np.split(loose, np.cumsum([len(block) for block in rays])[:-1])
        current = _relax(current, rays, used)
    return current


def is_empty(program: ConeProgram) -> bool:
    """Whether the domain is provably empty."""
    if program.cones.violation(program.b) == 0:
        return False
    A, b, cones = domain_program(program).rows
    zero = cones.zero
    blocks = [
        (sp.vstack([A[:zero], -A[:zero]]), np.r_[b[:zero], -b[:zero]], Cones(nonneg=2 * zero)),
        (A[zero:], b[zero:], Cones(0, cones.nonneg, cones.soc, cones.psd, cones.exp, cones.power)),
    ]
    split = ConeProgram.assemble(program.size, np.zeros(A.shape[1]), blocks)
    small = 1e-9 * np.abs(b).max(initial=0.0)
    answer = solve_conic(split.loosened(split.cones.interior(), 0.0), lambda a: a.within(small))
    return small > 0 and answer.value > small and answer.within(answer.value / 100)


def _rays(cones: Cones) -> list[list[_Ray]]:
    """For each block after the equalities, a few directions that lie in its cone."""
    blocks: list[list[_Ray]] = [[{row: 1}] for row in range(cones.zero, cones.zero + cones.nonneg)]
    for rows, length in cones.soc_runs():
        for head in range(rows.start, rows.stop, length):
            edges = [{head: 1.0, head + j: sign} for j in range(1, length) for sign in (1.0, -1.0)]
            blocks.append(edges or [{head: 1.0}])
    for rows, order in cones.psd_blocks():
        blocks.append([{rows.start + j: 1} for j in np.flatnonzero(np.equal(*triangle(order)))])
    every = range(cones.size)
    blocks += [[{x: -1}, {x + 2: 1}] for x in every[cones.rows["exp"]][::3]]
    blocks += [[{x: 1}, {x + 1: 1}] for x in every[cones.rows["power"]][::3]]
    return blocks


def _matrix(rows: list[_Ray], width: int) -> sp.csr_array:
    starts = np.cumsum([0, *map(len, rows)])
    entries = [entry for row in rows for entry in row.values()]
    places = [place for row in rows for place in row]
    return sp.csr_array((entries, places, starts), shape=(len(rows), width), dtype=float)


def _reachable(program: ConeProgram, rays: list[_Ray]) -> Array:
    """The rays along which the auxiliary variables can push the slack, with x held fixed."""
    auxiliary, directions = program.A[:, program.size :], _matrix(rays, len(program.b)).T
    count, free = len(rays), auxiliary.shape[1]
    result = linprog(
        np.r_[-np.ones(count), np.zeros(count + free)],
        A_eq=sp.hstack([directions, directions, auxiliary]),
        b_eq=np.zeros(len(program.b)),
        bounds=[(0, 1)] * count + [(0, None)] * count + [(None, None)] * free,
    )
    return result.x[:count] > 0.5 if result.success else np.zeros(count, dtype=bool)


def _relax(program: ConeProgram, rays: list[list[_Ray]], used: list[Array]) -> ConeProgram:
    """Replace each cone by its limit as the slack runs off along the rays in use."""
    cones = program.cones
    kinds = ["nonneg"] * cones.nonneg + ["soc"] * len(cones.soc) + ["psd"] * len(cones.psd)
    kinds += ["exp"] * cones.exp + ["power"] * len(cones.power)
    shapes = [*[1] * cones.nonneg, *cones.soc, *cones.psd, *[3] * cones.exp, *cones.power]
    edges = np.append(cones.block_starts()[cones.zero :], cones.size)
    halfspaces: list[_Ray] = []
    kept: list[int] = []
    left: dict[str, list] = {kind: [] for kind in cones.rows}
    for kind, shape, start, stop, block, flags in zip(
        kinds, shapes, edges, edges[1:], rays, used, strict=False
    ):
        if kind == "psd" and not flags.all():
            rows, columns = triangle(int(shape))
            kept += list(start + np.flatnonzero(~flags[rows] & ~flags[columns]))
            left[kind].append(int((~flags).sum()))
        elif not flags.any():
            kept += range(start, stop)
            left[kind].append(shape)
        elif kind == "exp":
            halfspaces += [{start + 1: 1}] if flags[1] else [{start + 1: 1}, {start + 2: 1}]
        elif flags.sum() == 1 and len(block) > 1:  # rays come in pairs; the other one binds
            halfspaces.append(block[int(flags.argmax()) ^ 1])
    picks = [{row: 1.0} for row in range(cones.zero)] + halfspaces + [{row: 1.0} for row in kept]
    select = _matrix(picks, cones.size)
    relaxed = Cones(
        cones.zero,
        len(halfspaces) + len(left["nonneg"]),
        tuple(left["soc"]),
        tuple(left["psd"]),
        len(left["exp"]),
        tuple(left["power"]),
    )
    rows_left = select @ program.A, select @ program.b, relaxed
    return ConeProgram.assemble(program.size, program.c, [rows_left])
