"""Calling a CVXPY builder: check what it returns, and say what is wrong in the user's terms."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.constraints.constraint import Constraint

from ..errors import InputError


class Model(NamedTuple):
    """A scalar convex expression and the constraints under which it holds."""

    expression: Any
    constraints: list[Any]


def checked_model(build: Callable[[Any], Any], x: Any, name: Callable[[], str]) -> Model:
    """Run ``build`` on ``x`` and verify that the result is a convex function of it alone."""
    first_new_id = cp.Variable().id
    try:
        built = build(x)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name()} {_explain(error, x.size)}") from error
    expression, constraints = _unpack(built, name)
    parts = [expression, *constraints]
    own = {variable.id for variable in x.variables()}
    for variable in {v.id: v for part in parts for v in part.variables()}.values():
        if variable.id in own:
            continue
        if variable.id < first_new_id:
            raise InputError(
                f"{name()} uses the variable {variable.name()}, created outside it, which would "
                "tie its separate uses together. Create auxiliary variables inside the function."
            )
        if any(variable.attributes[kind] for kind in ("integer", "boolean", "complex")):
            raise InputError(
                f"{name()} has an integer, boolean or complex variable. Only real, continuous "
                "variables give a convex problem here; relax it."
            )
    model = Model(_exact(expression, name), [_exact(part, name) for part in constraints])
    _check_convex(*model, name)
    return model


def as_argument(x: Any) -> Any:
    """Check that a model's argument is an affine CVXPY vector."""
    if not isinstance(x, cp.Expression) or not x.is_affine() or x.ndim > 1:
        raise InputError(
            "model() takes a CVXPY variable or affine expression with one dimension. Flatten a "
            "matrix with cp.vec; to evaluate at numbers, call the function itself."
        )
    return x if x.ndim else cp.reshape(x, (1,), order="F")


def _explain(error: Exception, size: int) -> str:
    message = " ".join(str(error).split())
    numpy_signs = ("NumPy function", "unexpected keyword argument", "built-in", "one dimensional")
    if any(sign in message for sign in (*numpy_signs, "Strict inequalities")):
        return (
            "calls a NumPy or built-in function on a CVXPY variable. Use CVXPY's own, such as "
            "cp.abs, cp.sum, cp.max and cp.diff, with @ for matrix products and <= in place of <."
        )
    if any(sign in message.lower() for sign in ("dimension", "shape", "out of bounds")):
        return (
            f"has the wrong shape for an argument of length {size} ({message}). "
            "Match its arrays and indices to that length."
        )
    return f"failed on a CVXPY variable of length {size}: {type(error).__name__}: {message}"


def _unpack(built: Any, name: Callable[[], str]) -> tuple[Any, list[Any]]:
    pair = isinstance(built, tuple) and len(built) == 2
    expression, constraints = built if pair else (built, [])
    if isinstance(constraints, Constraint):
        constraints = [constraints]
    if isinstance(expression, numbers.Real):
        expression = cp.Constant(expression)
    if isinstance(expression, np.ndarray) and expression.dtype == object:
        raise InputError(f"{name()} {_explain(TypeError('NumPy function'), 0)}")
    if not isinstance(expression, cp.Expression):
        raise InputError(
            f"{name()} returns {type(built).__name__}. A Function returns an expression, or "
            "(expression, constraints); for constraints alone, declare a Set."
        )
    if expression.size != 1:
        raise InputError(
            f"{name()} has the wrong shape: it returns {expression.shape}, not a scalar. "
            "Add the entries up with cp.sum."
        )
    listed = isinstance(constraints, list | tuple)
    if not listed or not all(isinstance(part, Constraint) for part in constraints):
        raise InputError(
            f"{name()} returns something other than CVXPY constraints where they belong. "
            "Return a list such as [x >= 0, cp.sum(x) == 1]; for a number, declare a Function."
        )
    return (cp.sum(expression) if expression.ndim else expression), list(constraints)


def _check_convex(expression: Any, constraints: list[Any], name: Callable[[], str]) -> None:
    advice = "Rewrite it from convex atoms: see https://www.cvxpy.org/tutorial/dcp."
    if not expression.is_convex():
        found = "is concave; negate it." if expression.is_concave() else f"breaks them. {advice}"
        raise InputError(f"{name()} is not convex by CVXPY's rules (DCP): its expression {found}")
    for place, constraint in enumerate(constraints, 1):
        if not constraint.is_dcp():
            raise InputError(
                f"{name()} is not convex by CVXPY's rules (DCP): constraint {place} must have the "
                f"form convex <= concave or affine == affine. {advice}"
            )


def _exact(node: Any, name: Callable[[], str]) -> Any:
    """The same tree with exact exponents; by default CVXPY rounds 1.0004 to 1."""
    kind = type(node).__name__
    if kind == "perspective":
        raise InputError(
            f"{name()} uses cp.perspective, which gives wrong values on several cones. "
            "Use Function.perspective() instead."
        )
    if not node.args or kind == "PartialProblem":
        return node
    args = [_exact(arg, name) for arg in node.args]
    if getattr(node, "approx_error", 0.0) > 1e-14:
        if kind == "PowerApprox":
            return cp.power(args[0], node.p.value, approx=False)
        if kind == "PnormApprox":
            return cp.pnorm(args[0], node.original_p, node.axis, node.keepdims, approx=False)
        if kind == "GeoMeanApprox":
            return cp.geo_mean(
                args[0], node.p, axis=node.axis, keepdims=node.keepdims, approx=False
            )
    changed = any(new is not old for new, old in zip(args, node.args, strict=True))
    return node.copy(args) if changed else node
