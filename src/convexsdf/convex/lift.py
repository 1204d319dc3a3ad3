"""Between CVXPY models and cone programs. Only this file knows CVXPY's compiled layout."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from ..arrays import Array
from ..errors import InputError
from ..solvers.cones import Cones, unpacking
from ..solvers.program import ConeProgram
from .model import Model


def lift(model: Callable[[Any], Model], size: int, name: Callable[[], str]) -> ConeProgram:
    """Compile a model to arrays. Parameters are read now, at their current values."""
    x = cp.Variable(size)
    expression, constraints = model(x)
    # The added zero keeps x in the problem, and the true inequality keeps it from having no rows.
    problem = cp.Problem(cp.Minimize(expression), [*constraints, np.zeros(size) @ x <= 0])
    require_values(problem.parameters(), name)
    try:
        # SCS's form has only three-dimensional power cones, which Clarabel also solves best.
        data, _, inverse = problem.get_problem_data(cp.SCS, ignore_dpp=True)
    except (ValueError, cp.error.DCPError, cp.error.SolverError) as error:
        raise InputError(f"{name()} cannot be compiled by CVXPY: {error}") from error
    count, dims = len(data["c"]), data["dims"]
    own = data["param_prob"].var_id_to_col[x.id] + np.arange(size)
    columns = np.concatenate([own, np.delete(np.arange(count), own)])
    A, b = sp.csr_array(data["A"])[:, columns], data["b"]
    A.eliminate_zeros()
    A, b = _unit_rows(A, b, dims.zero + dims.nonneg)
    inequality = np.zeros(len(b), dtype=bool)
    inequality[dims.zero : dims.zero + dims.nonneg] = True
    vacuous = inequality & ((b == np.inf) | ((np.diff(A.indptr) == 0) & (b >= 0)))
    cones = Cones(
        dims.zero,
        dims.nonneg - int(vacuous.sum()),
        tuple(dims.soc),
        tuple(dims.psd),
        dims.exp,
        tuple(map(float, dims.p3d)),
    )
    P = sp.csc_array(data.get("P", (count, count)), dtype=float)[columns][:, columns]
    offset = float(inverse[-1]["offset"])
    program = ConeProgram(P, data["c"][columns], offset, A[~vacuous], b[~vacuous], cones, size)
    numbers = (P.data, program.c, offset, program.A.data, program.b)
    if not all(np.isfinite(part).all() for part in numbers):
        raise InputError(f"{name()} contains NaN or infinite numbers. Make its constants finite.")
    return program


def _unit_rows(A: sp.csr_array, b: Array, linear: int) -> tuple[sp.csr_array, Array]:
    """Divide each of the first rows by its largest entry, so that a tiny one is not overlooked."""
    largest = abs(A).max(axis=1).toarray().ravel()
    scaled = (np.arange(len(b)) < linear) & (largest > 0) & np.isfinite(largest)
    divisors = np.where(scaled, largest, 1.0)
    A.data /= np.repeat(divisors, np.diff(A.indptr))
    return A, b / divisors


def require_values(parameters: list[Any], name: Callable[[], str]) -> None:
    """Refuse a model whose Parameters are not all set."""
    for parameter in parameters:
        if parameter.value is None:
            raise InputError(
                f"{name()} uses the Parameter {parameter.name()}. Set its value first."
            )


def lower(program: ConeProgram, x: Any) -> Model:
    """State a cone program in CVXPY, as a function of the expression ``x``."""
    extra = len(program.c) - program.size
    v = cp.hstack([x, cp.Variable(extra)]) if extra else x
    expression = program.c @ v + program.d
    curved = np.flatnonzero(program.P.diagonal())
    if len(curved):
        expression += cp.sum_squares(_root(program.P[curved][:, curved]) @ v[curved]) / 2
    cones, rows = program.cones, program.cones.rows

    def slack(block: slice) -> Any:
        return program.b[block] - program.A[block] @ v

    def triples(kind: str) -> list[Any]:
        return [slack(slice(rows[kind].start + j, rows[kind].stop, 3)) for j in range(3)]

    constraints = [slack(rows["zero"]) == 0] if cones.zero else []
    constraints += [slack(rows["nonneg"]) >= 0] if cones.nonneg else []
    for block, length in cones.soc_runs():
        run = cp.reshape(slack(block), (length, -1), order="F")
        constraints.append(cp.SOC(run[0], run[1:]) if length > 1 else run >= 0)
    for block, order in cones.psd_blocks():
        matrix = cp.reshape(unpacking(order) @ slack(block), (order, order), order="F")
        constraints.append(matrix >> 0)
    constraints += [cp.ExpCone(*triples("exp"))] if cones.exp else []
    constraints += [cp.PowCone3D(*triples("power"), np.array(cones.power))] if cones.power else []
    return Model(expression, constraints)


def _root(matrix: sp.csc_array) -> Any:
    """A matrix R with R'R equal to a positive semidefinite one."""
    if matrix.count_nonzero() == matrix.shape[0]:
        return sp.diags_array(np.sqrt(matrix.diagonal()))
    values, vectors = np.linalg.eigh(matrix.toarray())
    return (vectors * np.sqrt(np.maximum(values, 0))).T
