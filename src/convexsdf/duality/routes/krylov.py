"""The Krylov route: a quadratic form, a squared distance and linear equalities.

One Lanczos run solves a whole path from products with the form's matrix. The distance may leave
some coordinates out, and any other term may act on those: the rest are then eliminated, and the
small problem that remains goes to whichever route suits it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cho_factor, cho_solve

from ...arrays import Array
from ...convex.elementary import Pieces
from ...convex.function import Function
from ...convex.maps import LinearMap
from ...convex.piecewise import Piecewise
from ...convex.quadratic import root
from ...convex.separable import SeparableSum
from ...solvers.lanczos import solve_shifted
from ..terms import Term, multipliers_of
from .proposal import Proposal


def propose(terms: Sequence[Term], tol: float) -> Proposal | None:
    """Solve the linear optimality conditions at every point of the path."""
    system = _System.of(terms)
    return None if system is None else system.solve(terms, tol)


@dataclass(frozen=True)
class _System:
    """The terms by role. The distance is ``curvature * |x[:size] - centre|^2 / 2``."""

    form: Term
    matrix: LinearMap
    distance: Term
    curvature: Array
    size: int
    equalities: list[Term]
    others: list[Term]

    @classmethod
    def of(cls, terms: Sequence[Term]) -> _System | None:
        form = next((t for t in terms if t.function.traits.quadratic is not None), None)
        if form is None or not form.matrix.identity or form.offset.any():
            return None
        distance = next((t for t in terms if _ridge(t).any()), None)
        if distance is None:
            return None
        ridge = _ridge(distance)
        size = int(np.count_nonzero(ridge))
        rest = [term for term in terms if term is not form and term is not distance]
        others = [term for term in rest if not term.matrix.column_norms[:size].any()]
        equalities = [term for term in rest if term.matrix.column_norms[:size].any()]
        fixed = all(
            term.function.traits.point is not None
            and not (np.ptp(term.radius) or term.matrix.column_norms[size:].any())
            for term in equalities
        )
        if not fixed or np.ptp(ridge[:size]) or bool(others) != (size < len(ridge)):
            return None
        matrix = form.function.traits.quadratic
        assert matrix is not None
        return cls(form, matrix, distance, ridge[0] * _rate(distance), size, equalities, others)

    def solve(self, terms: Sequence[Term], tol: float) -> Proposal | None:
        size, strength = self.size, _rate(self.form)
        rows = np.vstack(
            [np.empty((0, size)), *(t.matrix.dense[:, :size] for t in self.equalities)]
        )
        levels = [t.function.traits.point * t.radius[0] - t.offset for t in self.equalities]
        left, values, right = np.linalg.svd(rows, full_matrices=False)
        kept = values > 1e-13 * values.max(initial=0.0)
        excluded, inverse = right[kept], (right[kept].T / values[kept]) @ left[:, kept].T
        centre = -self.distance.offset[:size]
        start = centre + inverse @ (np.concatenate([[], *levels]) - rows @ centre)
        shifts = self.curvature / strength
        found: dict[str, Array] = {}
        if self.others:
            try:
                points = [self._eliminate(k, start, excluded, s, tol) for k, s in enumerate(shifts)]
            except np.linalg.LinAlgError:
                return None
            x, stacked = map(np.array, zip(*points, strict=True))
            found = _by_name(self.others, stacked)
        else:
            multiply = self.matrix.apply
            x = start - solve_shifted(multiply, multiply(start), shifts, excluded)
        found[self.form.name] = pull = strength[:, None] * self.matrix.apply(x)
        found[self.distance.name] = push = np.zeros_like(x)
        push[:, :size] = self.curvature[:, None] * (x[:, :size] - centre)
        found |= _by_name(self.equalities, -(pull + push)[:, :size] @ inverse)
        return Proposal(x, [found[term.name] for term in terms])

    def _eliminate(
        self, row: int, start: Array, excluded: Array, shift: float, tol: float
    ) -> tuple[Array, Array]:
        """Write the leading coordinates as an affine function of the others, and find those."""
        from ..solve import solve_terms  # which lists this route

        size, matrix = self.size, self.matrix.dense
        lead, cross = matrix[:size, :size], matrix[:size, size:]
        shifted = lead.copy()
        shifted.flat[:: size + 1] += shift
        factor = cho_factor(shifted.T, overwrite_a=True, check_finite=False)
        targets = np.column_stack([lead @ start, cross, excluded.T])
        moves, normals = np.hsplit(cho_solve(factor, targets), [1 + cross.shape[1]])
        moves -= normals @ np.linalg.solve(excluded @ normals, excluded @ moves)
        base, response = start - moves[:, 0], moves[:, 1:]
        strength, count = _rate(self.form)[row], cross.shape[1]
        hessian, slope = matrix[size:, size:] - cross.T @ response, strength * (base @ cross)
        hessian.flat[:: count + 1] += 1e-14 * matrix.diagonal()[size:]
        loss = Pieces(Piecewise(ridge=1.0)).compose(root(strength * hessian))
        reduced = [
            Term.of("loss", loss, count),
            Term.of("slope", Pieces(Piecewise(low=slope, high=slope)), count),
            Term.of("others", _merged(self.others, row, size), count),
        ]
        solution = solve_terms(reduced, "auto", tol / 100)[0]
        return np.append(base - response @ solution.x, solution.x), solution.multipliers["others"]


def _by_name(terms: Sequence[Term], stacked: Array) -> dict[str, Array]:
    return {term.name: y for term, y in zip(terms, multipliers_of(terms, stacked), strict=False)}


def _rate(term: Term) -> Array:
    """What the path multiplies a quadratic term by."""
    return term.weight / term.radius**2


def _ridge(term: Term) -> Array:
    """The weights of a term that is a weighted squared distance, and otherwise zero."""
    pieces = term.function.traits.piecewise
    if pieces is None or not term.matrix.identity or pieces.sloped or pieces.bounded:
        return np.zeros(1)
    return pieces.ridge * np.ones(len(term.offset))


def _merged(terms: Sequence[Term], row: int, first: int) -> Function:
    """The terms as one function of the coordinates from ``first`` on."""
    parts = [term.function.function.scaled(term.weight[row], term.radius[row]) for term in terms]
    block = sp.vstack([sp.csr_array(term.matrix.matrix)[:, first:] for term in terms])
    rows, count = block.shape
    identity = rows == count and not (block - sp.eye_array(count)).count_nonzero()
    total = SeparableSum(parts, sizes=[len(term.offset) for term in terms])
    return total.compose(None if identity else block, np.concatenate([t.offset for t in terms]))
