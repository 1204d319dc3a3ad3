"""Grading primal-dual pairs. Every route's answer passes through here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..arrays import Array
from .repairs import clipped, dual_repairs, primal_repairs, primal_tightenings
from .results import Certificate, Solution
from .sides import Side, dual_side, imbalance, primal_side
from .terms import Term

#: The default relative gap, and the largest relative infeasibility, of an optimal pair.
GAP = 1e-7
INFEASIBILITY = 1e-8


def certify(
    terms: Sequence[Term],
    x: Array,
    multipliers: Sequence[Array],
    *,
    tol: float,
    route: str,
    as_given: bool = False,
) -> list[Solution]:
    """Repair and grade a pair at each point of a path.

    The solutions hold the repaired pairs, and the certificates describe those. With ``as_given``
    the infeasibilities are those of the pairs before repair.
    """
    x, *ys = (np.where(np.isfinite(part), part, 0.0) for part in (x, *multipliers))
    with np.errstate(all="ignore"):
        gaps = _Gaps(terms, ys, tol)

        # An upper bound: x, repaired until it is feasible.
        given_primal = primal_side(terms, x, ys)
        inside = clipped(terms, given_primal, ys)
        primal = _best(inside, primal_repairs(terms, inside, ys), lambda side: side.exact)

        # A lower bound: the multipliers, repaired until they are feasible and close the gap.
        given_dual = dual_side(terms, primal.points[0], ys)
        repairs = dual_repairs(terms, given_dual, primal.points[0])
        dual = _best(given_dual, repairs, lambda side: side.exact & (gaps(primal, side) <= tol))

        # If a gap is left, it may only be slack in constraints that have large multipliers.
        gap = gaps(primal, dual)
        if not gap.max() <= tol:
            tightenings = primal_tightenings(terms, primal, dual.points)
            primal = _best(primal, tightenings, lambda side: gaps(side, dual) <= tol)
            gap = gaps(primal, dual)

        primal_miss, dual_miss = primal.violation, dual.violation
        if as_given:
            primal_miss = given_primal.violation
            dual_miss = np.maximum(given_dual.violation, imbalance(terms, ys)[1])
    optimal = (gap <= tol) & (np.maximum(primal_miss, dual_miss) <= INFEASIBILITY)
    bracket = primal.exact & dual.exact

    # The dual value is 0.0 minus its cost, because a plain minus would print zero as -0.
    figures = np.column_stack([primal.cost, 0.0 - dual.cost, gap, primal_miss, dual_miss])
    certificates = (
        Certificate(status, upper, lower, width, primal_off, dual_off, evidence, route)
        for status, (upper, lower, width, primal_off, dual_off), evidence in zip(
            np.where(optimal, "optimal", "inaccurate").tolist(),
            figures.tolist(),
            np.where(bracket, "bracket", "residuals").tolist(),
            strict=True,
        )
    )
    names = [term.name for term in terms]
    by_name = (dict(zip(names, row, strict=True)) for row in zip(*dual.points, strict=True))
    return list(map(Solution, primal.points[0], by_name, certificates))


def best_dual(terms: Sequence[Term], x: Array, multipliers: Sequence[Array]) -> Side:
    """The multipliers, repaired until they are feasible if that is possible."""
    with np.errstate(all="ignore"):
        settled = dual_side(terms, x, multipliers)
        return _best(settled, dual_repairs(terms, settled, x), lambda side: side.exact)


def _best(best: Side, others: Iterator[Side], enough: Callable[[Side], Array]) -> Side:
    """Row by row, the most feasible candidate, and among equally feasible ones the cheapest.

    An exactly feasible candidate always wins, even with a worse value: small residuals can hide a
    wrong answer, and a true bound cannot.
    """
    while not enough(best).all() and (other := next(others, None)) is not None:
        (rank, score), (other_rank, other_score) = _rank(best), _rank(other)
        better = (other_rank < rank) | ((other_rank == rank) & (other_score < score))
        if better.all():
            best = other
        elif better.any():
            best = _mixed(best, other, better)
    return best


def _rank(side: Side) -> tuple[Array, Array]:
    """A class (exactly feasible, nearly feasible, infeasible, infinite) and a score within it."""
    close = side.violation <= INFEASIBILITY
    rank = np.where(side.exact, 0, np.where(close, 1, 2))
    score = np.where(close, side.cost + side.doubt, side.violation)
    return np.where(np.isfinite(side.cost), rank, 3), score


def _mixed(old: Side, new: Side, rows: Array) -> Side:
    def pick(before: Array, after: Array) -> Array:
        return np.where(rows, after.T, before.T).T

    return Side(
        list(map(pick, old.points, new.points)),
        list(map(pick, old.costs, new.costs)),
        list(map(pick, old.misses, new.misses)),
        pick(old.violation, new.violation),
        pick(old.rounding, new.rounding),
        pick(old.doubt, new.doubt),
    )


class _Gaps:
    """Computes the relative gap of a primal and a dual candidate, for each point of the path."""

    def __init__(self, terms: Sequence[Term], multipliers: Sequence[Array], tol: float) -> None:
        self.terms, self.multipliers, self.tol = terms, multipliers, tol

    def __call__(self, primal: Side, dual: Side) -> Array:
        width = np.abs(primal.cost + dual.cost) + primal.doubt + dual.doubt
        size = np.maximum(np.abs(primal.cost), np.abs(dual.cost))
        gap = width / size
        if gap.max() <= self.tol:
            return gap
        floored = width / np.maximum(size, 1e-4 * self._objective_size)
        return np.where(gap <= self.tol, gap, np.where(np.isfinite(width), floored, np.inf))

    @cached_property
    def _objective_size(self) -> Array:
        """A scale for a gap near a value of zero: the terms at ``x = 0``, or else at ``x = 1``."""
        count, size = len(self.multipliers[0]), self.terms[0].matrix.shape[1]
        total = np.zeros(count)
        for probe in (np.zeros((count, size)), np.ones((count, size))):
            values = [
                np.abs(term.settle(term.image(probe), y)[1])
                for term, y in zip(self.terms, self.multipliers, strict=True)
                if not term.function.traits.indicator
            ]
            total = np.where(total > 0, total, np.nan_to_num(values, posinf=0.0).sum(axis=0))
            if total.all():
                break
        return np.where(total > 0, total, 1.0)
