"""The formula of a user's builder, found by running it. Printing never raises."""

from collections.abc import Callable
from typing import Any

import cvxpy as cp

from .formula import model_formula

# A builder does not say which lengths it accepts, so a few are tried.
_SIZES = (4, 3, 2, 1, 5, 6, 8, 9, 10)


def describe_function(build: Callable[[Any], Any], size: int | None, x: str) -> str | None:
    """The function as text, or None if the builder does not run."""
    found = _describe(build, size, x)
    if found is None:
        return None
    objective, conditions, auxiliary = found
    text = f"{objective} where {conditions}" if conditions else objective
    return f"min({text})" if auxiliary else f"({text})" if conditions else text


def describe_set(build: Callable[[Any], Any], size: int | None, x: str) -> str | None:
    """The constraints as text, or None if the builder does not run."""
    found = _describe(build, size, x)
    return found and (found[1] or f"any {x}")


def source_name(builder: Any, owner: Any) -> str:
    """The builder's name; for a lambda, the line on which it was written."""
    name = getattr(builder, "__name__", type(owner).__name__)
    return f"<lambda on line {builder.__code__.co_firstlineno}>" if name == "<lambda>" else name


def _describe(
    build: Callable[[Any], Any], size: int | None, x: str
) -> tuple[str, str, bool] | None:
    for length in (size,) if size else _SIZES:
        variable = cp.Variable(length)
        try:
            built = build(variable)
            expression, constraints = built if isinstance(built, tuple) else (built, [])
            parts = [cp.Expression.cast(expression), *constraints]
            auxiliary = any(v.id != variable.id for part in parts for v in part.variables())
            return *model_formula(parts[0], parts[1:], variable, x), auxiliary
        except Exception:
            continue
    return None
