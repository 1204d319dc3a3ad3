"""Comparisons that several checks share. Each raises `Wrong` with a witness of the mistake."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import convexsdf as cs
from convexsdf.arrays import Array

from .tasks import Wrong

#: Looser than any solver's error on these small instances, and far tighter than any mistake.
TOLERANCE = 1e-4


def require(condition: Any, complaint: str) -> None:
    """Fail with the complaint unless the condition holds."""
    if not condition:
        raise Wrong(complaint)


def close(found: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Whether two numbers or arrays agree, relative to one plus their size."""
    return np.allclose(found, expected, rtol=tolerance, atol=tolerance)


def show(values: Any) -> str:
    """A short vector, for a message."""
    return "[" + ", ".join(f"{value:.3g}" for value in np.round(values, 5) + 0.0) + "]"


def of_type(answer: Any, kind: type) -> Any:
    """The answer, if it is a function, set or problem as asked."""
    require(isinstance(answer, kind), f"Return a cs.{kind.__name__}, not {type(answer).__name__}.")
    return answer


def numbers(answer: Any, shape: tuple[int, ...] = ()) -> Any:
    """The answer, if it is a finite number or an array of this shape."""
    wanted = f"an array of shape {shape}" if shape else "one number"
    values = np.asarray(answer)
    require(values.dtype.kind in "fiu", f"Return {wanted}, not {type(answer).__name__}.")
    require(values.shape == shape, f"Return {wanted}, not one of shape {values.shape}.")
    require(np.isfinite(values).all(), "Your answer holds NaN or infinity.")
    return values.astype(float)[()]


def solved(problem: Any, size: int, variable: str) -> cs.Solution:
    """The certified solution of a student's problem, whose variable is described."""
    of_type(problem, cs.FenchelProblem)
    require(problem.size == size, f"The variable is {variable}: {size} long, not {problem.size}.")
    solution = problem.solve()
    status = solution.certificate.status
    require(status != "infeasible", "Your constraints contradict each other. Look at their signs.")
    require(status != "unbounded", "Your objective falls without limit. Is a term missing?")
    require(status == "optimal", f"Your problem could not be certified: {solution.certificate}.")
    return solution


def same_function(
    answer: Any, truth: Callable[[Array], float], points: Iterable[Array], meaning: str
) -> None:
    """Compare a student's function, domain included, with what it should mean."""
    of_type(answer, cs.Function)
    for point in points:
        found, expected = answer(point), truth(point)
        if close(found, expected):
            continue
        if np.isinf(expected):
            advice = "Your domain is too large."
        elif np.isinf(found):
            advice = "Your domain is too small."
        else:
            advice = f"Your value is too {'high' if found > expected else 'low'}."
        raise Wrong(
            f"At {show(point)} you give {found:.5g}, but {meaning} is {expected:.5g}. {advice}"
        )


def holds(members: cs.Set, point: Array) -> bool:
    """Whether a point that came from a solver lies in a set."""
    return close(members.project(point), point, 10 * TOLERANCE)


def same_set(answer: Any, truth: cs.Set, points: Iterable[Array], member: str) -> None:
    """Project points on both sets. Two closed convex sets with the same projections are equal."""
    of_type(answer, cs.Set)
    for point in points:
        found, expected = answer.project(point), truth.project(point)
        if close(found, expected, 10 * TOLERANCE):
            continue
        if np.linalg.norm(found - point) < np.linalg.norm(expected - point):
            raise Wrong(f"Your set is too large: it holds {show(found)}, which is not {member}.")
        raise Wrong(f"Your set is too small: it misses {show(expected)}, which is {member}.")


def is_sdf(sdf: Array, *, mean: float = 1.0, signed: bool = False) -> None:
    """Test the mean of an SDF and, unless it may be negative, its sign."""
    require(close(sdf.mean(), mean), f"Your SDF has mean {sdf.mean():.5g}, not {mean:.5g}.")
    require(signed or sdf.min() > -TOLERANCE, f"Your SDF is negative ({sdf.min():.3g}) in a state.")
