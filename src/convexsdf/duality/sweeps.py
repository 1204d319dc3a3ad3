"""Two families of nearby problems whose limits tell the failures of duality apart.

Letting every argument shift by epsilon gives values that rise to the dual value as epsilon falls;
the multipliers blow up if the dual has no solution. Confining x to a box gives values that fall to
the primal value as the box grows; it stays active if the primal has no solution. Each member is
well posed even when the problem is not.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..convex.elementary import bounds
from ..solvers.conic import solve_conic
from ..solvers.program import ConeProgram
from .terms import Term, shifted_program, whole_program

_COLUMNS = ["value", "error", "x_norm", "multiplier_norm"]


def relaxations(terms: Sequence[Term]) -> pd.DataFrame:
    """The problem with arguments free to shift, indexed by epsilon.

    If those problems have no solution, x is kept in a box of radius ``1 / epsilon^2``.
    """
    total = sum(len(term.offset) for term in terms)
    cube, epsilons = bounds(-1.0, 1.0).indicator(), np.geomspace(0.1, 1e-3, 5)
    programs = {e: shifted_program(terms, cube.program(total).scaled(1.0, e)) for e in epsilons}
    table = _table(terms, programs, "epsilon")
    if table.empty:
        shifts = cube.program(total + terms[0].matrix.shape[1])
        programs = {
            e: shifted_program([*terms, _box(terms, e**-2)], shifts.scaled(1.0, e))
            for e in np.geomspace(0.1, 0.01, 4)
        }
        table = _table(terms, programs, "epsilon")
    return table


def boxes(terms: Sequence[Term], reach: float) -> pd.DataFrame:
    """The problem with x in a box, indexed by its radius: up to 1024, or to beyond ``reach``."""
    count = int(np.log(np.clip(reach, 100, 1e5)) / np.log(4)) + 3
    programs = {r: whole_program([*terms, _box(terms, r)]) for r in 4.0 ** np.arange(count)}
    table = _table(terms, programs, "radius")
    # Huge multipliers that suddenly collapse mean that the solver has cheated on a constraint.
    before = table["multiplier_norm"].shift()
    return table[~((before > 1e5) & (table["multiplier_norm"] < 1e-3 * before)).cummax()]


def _box(terms: Sequence[Term], radius: float) -> Term:
    return Term.of("box", bounds(-radius, radius).indicator(), terms[0].matrix.shape[1])


def limit(table: pd.DataFrame) -> tuple[float, float]:
    """The limit of the values (by Aitken's extrapolation) and its uncertainty; NaN if too few."""
    if len(table) < 3:
        return np.nan, np.nan
    first, second, last = table["value"].to_numpy()[-3:]
    ratio = (last - second) / (second - first) if second != first else 0.0
    rest = (last - second) * ratio / (1 - ratio) if 0 < ratio < 0.9 else 0.0
    return float(last + rest), float(abs(rest) + abs(last - second) + table["error"].iloc[-1])


def diverges(values: pd.Series) -> bool:
    """Whether the last steps rise and show no sign of dying out."""
    if len(values) < 3:
        return False
    first, second, last = values.to_numpy()[-3:]
    return bool(
        last - second > max(0.9 * (second - first), 1e-2 * abs(second), 1e-3) and second > first
    )


def escapes(table: pd.DataFrame) -> bool:
    """Whether x runs off to infinity: the box binds until its effect fades from view."""
    binding = table[table["x_norm"] > 0.99 * table.index]
    gains = -np.diff(binding["value"])
    if len(binding) < 3 or gains[0] <= 10 * binding["error"].iloc[:2].sum():
        return False
    # What the larger boxes still gain: it must be lost in their errors.
    unexplained = binding["value"].iloc[-1] - table["value"].iloc[-1]
    allowance = 1e-4 * gains[-1] + 10 * table.loc[binding.index[-1] :, "error"].sum()
    pushing = binding.index[-1] == table.index[-1]
    return bool(pushing or unexplained < allowance)


def _table(terms: Sequence[Term], programs: dict[float, ConeProgram], index: str) -> pd.DataFrame:
    """Solve the programs in turn, from the first that is feasible until one is too hard."""
    size, total = terms[0].matrix.shape[1], sum(len(term.offset) for term in terms)
    rows = {}
    for key, program in programs.items():
        answer = solve_conic(program, lambda answer: answer.within(1e-7 * abs(answer.value)))
        if answer.within(max(1e-3 * abs(answer.value), 1e-4)):
            norms = np.abs(answer.point[:size]).max(), np.abs(answer.multipliers[:total]).max()
            rows[key] = [answer.value, answer.error, *norms]
        elif rows:
            break
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=index), _COLUMNS)
