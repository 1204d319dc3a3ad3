"""The Newton route: one separable, curved term in x, and a few rows of anything else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from ...arrays import Array
from ...convex.evaluator import Evaluator
from ...convex.separable import SeparableSum
from ...solvers.lockstep import Penalties, solve_together
from ...solvers.metric_prox import FREE, Proximable
from ...solvers.newton import DualPenalty, Iterate, Newton
from ...solvers.program import ConeProgram, couple
from ..terms import Term, blame, multipliers_of
from .proposal import Proposal


def propose(terms: Sequence[Term], tol: float) -> Proposal | None:
    """Run proximal Newton on the dual, carrying each solution to the next point of the path."""
    curved = [t for t in terms if t.matrix.identity and t.function.conjugate.traits.link]
    if not curved:
        return None
    rest = [term for term in terms if term is not curved[0]]
    if not 0 < sum(len(term.offset) for term in rest) <= 200 + 4 * len(curved[0].offset):
        return None
    equalities = [term for term in rest if term.function.traits.point is not None]
    others = [term for term in rest if term.function.traits.point is None]
    if any(term.varies for term in (curved[0], *equalities)):
        points = [
            propose([t.select([row]) for t in terms], tol) for row in range(len(terms[0].weight))
        ]
        return _joined([point for point in points if point is not None])
    x, found, rays = _Dual(curved[0], equalities, others).solve_path()
    return Proposal(x, [found[term.name] for term in terms], rays)


class _Dual:
    """The dual in coordinates that suit Newton.

    The equalities become orthonormal rows and are projected out of the other rows. For an SDF this
    centres the payoffs and whitens the factors, so that the first Hessian is the identity.
    """

    def __init__(self, curved: Term, equalities: list[Term], others: list[Term]) -> None:
        self.curved, self.equalities, self.others = curved, equalities, others
        rows, offset = _stacked(equalities, curved)
        levels = [
            t.function.traits.point * t.radius[0] * np.ones(len(t.offset)) for t in equalities
        ]
        basis, self.to_basis = _orthonormal(rows)
        target = self.to_basis @ (np.concatenate([[], *levels]) - offset)
        rows, offset = _stacked(others, curved)
        self.loadings = rows @ basis.T
        self.free = len(basis)
        matrix = np.empty((self.free + len(rows), rows.shape[1]))
        projected = np.matmul(self.loadings, basis, out=matrix[self.free :])
        np.subtract(rows, projected, out=projected)
        self.unit = float(np.linalg.norm(projected)) / max(len(rows), 1) ** 0.5 or 1.0
        np.multiply(self.unit, basis, out=matrix[: self.free])
        self.offset = np.concatenate([-self.unit * target, offset + self.loadings @ target])
        weight, radius = curved.weight[0], curved.radius[0]
        link = curved.function.conjugate.traits.scaled(weight, weight / radius).link
        assert link is not None
        self.newton = Newton(matrix, link, path=len(curved.weight) > 4)

    def solve_path(self) -> tuple[Array, dict[str, Array], list[int]]:
        theta, solved = self._together()
        slopes, x = np.empty((2, len(theta), len(self.curved.offset)))
        if solved:
            slopes[solved] = -theta[solved] @ self.newton.matrix
            x[solved] = self.newton.link(slopes[solved])[1]
        positions = sum((t.radius + t.weight for t in self.others), np.zeros(len(theta)))
        rays: list[int] = []
        for row in sorted(set(range(len(theta))) - set(solved)):
            penalty, near = self._penalty(row), sorted(solved, key=lambda k: abs(k - row))[:4]
            near = near if penalty.closed else near[:3]
            starts = [theta[near[0]]] if near else []
            if len(near) > 1:
                starts = [_lagrange(positions[near], positions[row]) @ theta[near], *starts]
                starts += [theta[row]] if penalty.closed else []
            iterate = self.newton.solve(self.offset, penalty, starts, self._diverges)
            ray = self._ray(iterate) if iterate.diverged else None
            theta[row], slopes[row], x[row] = (ray or iterate)[:3]
            (rays if ray else solved).append(row)
        own, other = theta[:, : self.free], theta[:, self.free :]
        stacked = np.hstack([(self.unit * own - other @ self.loadings) @ self.to_basis, other])
        rest = [*self.equalities, *self.others]
        found = {t.name: y for t, y in zip(rest, multipliers_of(rest, stacked), strict=True)}
        found[self.curved.name] = slopes
        return x - self.curved.offset, found, rays

    def _together(self) -> tuple[Array, list[int]]:
        """A dual point for each row of a long path, and the rows for which it is the solution."""
        count, free, newton = len(self.curved.weight), self.free, self.newton
        term = self.others[0] if count > 4 and len(self.others) == 1 else None
        closed = term.function.conjugate.proximable if term else None
        if term is None or closed is None:
            return np.zeros((count, len(self.offset))), []
        weight, radius = term.weight, (term.weight / term.radius)[:, None]

        def prox(z: Array, step: float, rows: Array) -> Array:
            steps = step * weight[rows, None] / radius[rows] ** 2
            moved = radius[rows] * closed.prox(z[:, free:] / radius[rows], steps)
            return np.hstack([z[:, :free], moved])

        def jacobian(z: Array, step: float, row: int, directions: Array) -> Array:
            single = self._penalty(row).closed
            assert single is not None
            return single.jacobian(z, step, directions)

        def value(theta: Array, rows: Array) -> Array:
            return weight[rows] * closed.value(theta[:, free:] / radius[rows])

        penalties = Penalties(value, prox, jacobian)
        with np.errstate(all="ignore"):
            theta, converged = solve_together(
                newton.matrix, self.offset, newton.link, penalties, newton.unit, count
            )
        return theta, np.flatnonzero(converged).tolist()

    def _penalty(self, row: int) -> DualPenalty:
        """The conjugates of the other terms, as one function of all the dual variables."""
        if not self.others:
            return DualPenalty(FREE, lambda: ConeProgram.zero(len(self.offset)))
        free, first = self.free, self.others[0]
        weight, radius = first.weight[row], first.weight[row] / first.radius[row]
        conjugate = first.function.conjugate
        if len(self.others) > 1:
            parts = [
                t.function.conjugate.function.scaled(t.weight[row], t.weight[row] / t.radius[row])
                for t in self.others
            ]
            total = SeparableSum(parts, sizes=[len(term.offset) for term in self.others])
            conjugate, weight, radius = Evaluator(total, len(self.offset) - free), 1.0, 1.0

        def program() -> ConeProgram:
            with blame(", ".join(term.name for term in self.others)):
                scaled = conjugate.program.scaled(weight, radius)
            picks = sp.eye_array(scaled.size, len(self.offset), k=free)
            return couple(len(self.offset), [(scaled, picks, np.zeros(scaled.size))])

        traits = conjugate.traits.scaled(weight, radius)
        value, prox, jacobian = traits.value, traits.prox, traits.jacobian
        if value is None or prox is None or jacobian is None:
            return DualPenalty(None, cache(program))
        closed = Proximable(
            lambda t: value(t[free:]),
            lambda z, step: np.concatenate([z[:free], prox(z[free:], step)]),
            lambda z, step, d: np.vstack([d[:free], jacobian(z[free:], step, d[free:])]),
        )
        return DualPenalty(closed, program)

    def _diverges(self, iterate: Iterate) -> bool:
        return self._ray(iterate) is not None

    def _ray(self, iterate: Iterate) -> Iterate | None:
        """The iterate, shifted along a positive payoff into an arbitrage, if it is one."""
        if self._numeraire is None:
            return None
        position, payoff = self._numeraire
        amount = (iterate.slopes / payoff).max()
        theta = iterate.theta.copy()
        theta[: self.free] += amount * position / self.unit
        profit = self.offset @ theta - iterate.penalty
        if not profit > 1e-9 * np.abs(self.offset) @ np.abs(theta) > 0 or not self._restricts_sign:
            return None
        return iterate._replace(theta=theta, slopes=iterate.slopes - amount * payoff)

    @cached_property
    def _numeraire(self) -> tuple[Array, Array] | None:
        scaled = self.newton.matrix[: self.free]
        position = scaled.sum(axis=1) / self.unit
        payoff = position @ scaled / self.unit
        return (position, payoff) if payoff.min() > 1e-6 else None

    @cached_property
    def _restricts_sign(self) -> bool:
        """Whether x must be non-negative and every other term is a constraint."""
        box = self.curved.function.function.domain().traits().piecewise
        orthant = box is not None and bool(np.all(box.lower == 0))
        return orthant and all(term.function.traits.indicator for term in self.others)


def _stacked(terms: list[Term], curved: Term) -> tuple[Array, Array]:
    """The rows and offsets of some terms, as functions of the curved term's argument."""
    blocks = [term.matrix.dense for term in terms] or [np.empty((0, len(curved.offset)))]
    rows = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
    return rows, np.concatenate([[], *(term.offset for term in terms)]) - rows @ curved.offset


def _orthonormal(rows: Array) -> tuple[Array, Array]:
    """An orthonormal basis of the rows' span, and the matrix that takes the rows to it."""
    transform = _inverse_factor(rows @ rows.T)
    return transform @ rows, transform


def _inverse_factor(gram: Array) -> Array:
    """By a pivoted Cholesky factorization, which overwrites the Gram matrix."""
    norms = np.sqrt(gram.diagonal())
    if not norms.any():
        return np.empty((0, len(gram)))
    norms[norms == 0] = 1.0
    gram /= np.outer(norms, norms)
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=1e-13, lower=True, overwrite_a=True)
    kept, transform = pivots[:rank] - 1, np.zeros((rank, len(gram)))
    transform[:, kept] = np.tril(lapack.dtrtri(factor[:rank, :rank], lower=True)[0]) / norms[kept]
    return transform


def _lagrange(known: Array, new: float) -> Array:
    """The weights that extrapolate a polynomial through the known positions to a new one."""
    with np.errstate(all="ignore"):
        ratios = (new - known) / (known[:, None] - known)
    np.fill_diagonal(ratios, 1.0)
    return np.nan_to_num(ratios.prod(axis=1), posinf=0.0, neginf=0.0)


def _joined(points: list[Proposal]) -> Proposal:
    columns = zip(*(point.multipliers for point in points), strict=True)
    rays = [row for row, point in enumerate(points) if point.rays]
    return replace(
        points[0],
        x=np.vstack([p.x for p in points]),
        multipliers=list(map(np.vstack, columns)),
        rays=rays,
    )
