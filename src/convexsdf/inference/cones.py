"""Reading a cone: as linear inequalities wherever that is possible."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from ..arrays import Array
from ..catalog.labels import aligned_term
from ..catalog.sets import Box, GeneratedCone, NonNegative
from ..convex.set import Set
from ..duality.terms import Term
from ..errors import InputError

# Listing the facets of a cone with dependent generators takes too long in more dimensions.
_HULL = 8


@dataclass(frozen=True)
class Cone:
    """The cone ``{x : rows @ x in members}``.

    If it is ``polyhedral``, then ``members`` only says that each entry is at most zero, or (for
    the first ``equalities``) zero.
    """

    declared: Set
    rows: Array
    members: Set
    equalities: int = 0
    polyhedral: bool = False

    @classmethod
    def of(cls, cone: Any, size: int, labels: Any = None) -> Cone:
        """Check a user's cone; None is the non-negative orthant."""
        cone = NonNegative() if cone is None else cone
        if not isinstance(cone, Set):
            raise InputError(
                f"cone must be a Set, not {type(cone).__name__}. For the restrictions "
                "A @ x >= 0, pass cs.sets.NonNegative().compose(A)."
            )
        cone = aligned_term(cone, labels)
        cone.check_size(size)
        found = _facets(cone.generators) if isinstance(cone, GeneratedCone) else _rows(cone, size)
        if found is None:
            return cls(cone, np.eye(size), cone)
        equal, below = found
        rows = np.vstack([equal, below, np.zeros((0 if equal.size + below.size else 1, size))])
        lower = np.where(np.arange(len(rows)) < len(equal), 0.0, -np.inf)
        return cls(cone, rows, Box(lower, 0.0), len(equal), True)


def _rows(cone: Set, size: int) -> tuple[Array, Array] | None:
    """The rows that must be zero and those that must be at most zero; None for other cones."""
    term = Term.of("cone", cone.indicator(), size)
    piece = term.function.traits.piecewise
    if piece is not None:
        lower, upper = piece.lower - term.offset, piece.upper - term.offset
        _require_cone(cone, np.r_[lower[np.isfinite(lower)], upper[np.isfinite(upper)]])
        rows, floor, ceiling = term.matrix.dense, lower == 0, upper == 0
        return rows[floor & ceiling], np.vstack([rows[ceiling & ~floor], -rows[floor & ~ceiling]])
    program = cone.indicator().program(size)
    _require_cone(cone, program.b)
    if len(program.c) > size or not program.cones.polyhedral:
        return None
    rows = program.A.toarray()
    return rows[: program.cones.zero], rows[program.cones.zero :]


def _facets(generators: Array) -> tuple[Array, Array] | None:
    """`_rows` for the cone that the columns generate."""
    norms = np.linalg.norm(generators, axis=0)
    rays = generators[:, norms > 0] / norms[norms > 0]
    left, values, _ = np.linalg.svd(rays)
    rank = np.count_nonzero(values > 1e-12)
    span, across = left[:, :rank].T, left[:, rank:].T
    if rank == rays.shape[1]:
        return across, -np.linalg.pinv(rays)
    if not 2 <= rank <= _HULL:
        return None
    planes = ConvexHull(np.vstack([np.zeros(rank), rays.T @ span.T])).equations
    return across, np.unique(planes[np.abs(planes[:, -1]) < 1e-12, :-1], axis=0) @ span


def _require_cone(cone: Set, constants: Array) -> None:
    if constants.any():
        raise InputError(
            f"{cone} is not written as a cone: its constraints hold a constant other than zero. "
            "Subtract the constant from the estimate, or use Set.project for other sets."
        )
