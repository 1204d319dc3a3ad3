"""CVXPY expressions and arrays as short, readable text."""

import re
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.binary_operators import BinaryOperator, DivExpression
from cvxpy.atoms.affine.index import index, special_index
from cvxpy.atoms.affine.promote import Promote
from cvxpy.atoms.affine.sum import Sum
from cvxpy.atoms.affine.unary_operators import NegExpression

_NAMES = {"HuberAtom": "huber", "QuadForm": "quad_form", "diag_vec": "diag", "GeoMean": "geo_mean"}


def number(value: Any) -> str:
    """A number or a short vector in full; anything larger by its shape."""
    shape = np.shape(value)
    if len(shape) > 1:
        return f"<{'x'.join(map(str, shape))} matrix>"
    entries = [f"{entry + 0.0:.4g}" for entry in np.ravel(value)[:5].astype(float)]
    if np.all(np.equal(value, np.ravel(value)[0])):
        return entries[0]
    return f"[{', '.join(entries if shape[0] <= 4 else [*entries[:3], '...'])}]"


def grouped(text: str, signs: str = "+-") -> str:
    """``text``, in parentheses if one of these operators stands outside any brackets."""
    bare, count = text, 1
    while count:
        bare, count = re.subn(r"\([^()]*\)|\[[^\[\]]*\]|\|[^|]*\||<\w+ matrix>", "", bare)
    return f"({text})" if any(f" {sign} " in bare for sign in signs) else text


def power(text: str, exponent: Any) -> str:
    """``text`` to a power, which binds more tightly than products do."""
    return f"{grouped(text, '+-*/@')}^{number(exponent)}"


def model_formula(expression: Any, constraints: list[Any], x: Any, name: str) -> tuple[str, str]:
    """An objective and its constraints as text, with the variable ``x`` called ``name``."""
    labels = {x.id: name}

    def text(node: Any) -> str:
        if isinstance(node, cp.Variable):
            return labels.setdefault(node.id, f"z{len(labels)}")
        if isinstance(node, cp.Parameter):
            return node.name()
        if isinstance(node, cp.Constant):
            return number(node.value)
        return _atom(node, [text(part) for part in node.args])

    objective = text(expression)
    return objective, ", ".join(_relation(c, [text(a) for a in c.args]) for c in constraints)


def _relation(constraint: Any, sides: list[str]) -> str:
    kind = type(constraint).__name__
    if kind in ("Equality", "Inequality"):
        return f" {'=' if kind == 'Equality' else '<='} ".join(sides)
    return f"{sides[0]} >> 0" if kind == "PSD" else f"{kind}({', '.join(sides)})"


def _is_mean(node: Any) -> bool:
    if not (isinstance(node, DivExpression) and isinstance(node.args[0], Sum)):
        return False
    total, divisor = node.args
    return isinstance(divisor, cp.Constant) and np.array_equal(divisor.value, total.args[0].size)


def _atom(node: Any, parts: list[str]) -> str:
    if isinstance(node, AddExpression):
        return " + ".join(part for part in parts if part != "0").replace("+ -", "- ") or "0"
    if isinstance(node, NegExpression):
        return "0" if parts[0] == "0" else f"-{grouped(parts[0])}"
    if _is_mean(node):
        return "mean" + parts[0].removeprefix("sum")
    if isinstance(node, BinaryOperator):
        return f" {node.OP_NAME} ".join(map(grouped, parts))
    if isinstance(node, Promote):
        return parts[0]
    if isinstance(node, index | special_index):
        return grouped(parts[0]) + node.name()[len(node.args[0].name()) :]
    kind = type(node).__name__.removesuffix("Approx")
    if kind == "Power":
        return power(parts[0], node.p.value)
    if kind == "quad_over_lin" and parts[1] == "1":
        return f"sum_squares({parts[0]})"
    if kind == "Pnorm":
        return f"norm({parts[0]}, {float(node.p):.4g})"
    settings = [getattr(node, field) for field in ("k", "M") if hasattr(node, field)]
    extras = [number(getattr(setting, "value", setting)) for setting in settings]
    return f"{_NAMES.get(kind, kind.lower())}({', '.join(parts + extras)})"
