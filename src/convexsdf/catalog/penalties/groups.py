"""Penalties built on Euclidean norms of groups of entries."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
import pandas as pd
import scipy.sparse as sp

from ...arrays import Array
from ...convex.elementary import Alias
from ...convex.function import Function
from ...convex.norms import PNorm
from ...convex.set import Set
from ...convex.traits import Groups, Traits, set_traits
from ...errors import InputError
from ...inputs import as_choice, as_number
from ..entry import AbstractEntry, as_weights, sublinear_conjugate
from .separable import Lasso


class GroupLasso(AbstractEntry, Function):
    """``sum over groups k of weights[k] * |x_k|_2``.

    Parameters
    ----------
    groups : sequence
        One label per entry of x.
    weights : sequence or mapping, optional
        One weight per group: by label, or in the order in which the labels first appear.
        The default is one, whatever the group's size.

    Examples
    --------
    >>> GroupLasso(["a", "a", "b"])([3, 4, -1])
    6.0
    """

    def __init__(self, groups: Any, *, weights: Any = None) -> None:
        given = np.asarray(groups, dtype=object)
        flat = given.ndim == 1 and given.size and all(map(np.isscalar, given))
        if not flat or pd.isna(given).any():
            raise InputError("groups must give one label per column, such as [0, 0, 1, 2, 2].")
        labels, names = pd.factorize(given)
        if isinstance(weights, dict | pd.Series):
            weights = [weights.get(name, np.nan) for name in names]
        strengths = as_weights(weights)
        if strengths.shape not in ((), (len(names),)):
            raise InputError(f"There are {len(names)} groups but {strengths.size} weights.")
        self.groups, self.size = Groups(labels, strengths * np.ones(len(names))), len(labels)
        self._members = sp.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))

    def build(self, x: Any) -> Any:
        return self.groups.weights @ self.norm_model(x)

    def norm_model(self, x: Any) -> Any:
        """The norm of each group, in CVXPY."""
        members = self._members
        return cp.hstack(
            [cp.norm2(x[own]) for own in np.split(members.indices, members.indptr[1:-1])]
        )

    def norms(self, x: Array) -> Array:
        """The norm of each group, along the last axis."""
        return np.sqrt(self._members @ (x * x).T).T

    def formula(self, x: str = "x") -> str:
        weight = "" if np.all(self.groups.weights == 1) else "w_k "
        return f"sum({weight}|{x}_k|_2 over {len(self.groups.weights)} groups k)"

    def traits(self) -> Traits:
        labels, weights = self.groups.labels, self.groups.weights

        def kept(z: Array, step: float) -> Array:
            """The share of each entry that the prox keeps."""
            return (1 - step * weights / np.maximum(self.norms(z), step * weights + 1e-300))[
                ..., labels
            ]

        def jacobian(z: Array, step: float, directions: Array) -> Array:
            share = kept(z, step)
            unit = z / np.maximum(self.norms(z), 1e-300)[labels]
            radial = (self._members @ (unit[:, None] * directions))[labels]
            return (
                share[:, None] * directions + ((share > 0) * (1 - share) * unit)[:, None] * radial
            )

        return Traits(
            value=lambda x: self.norms(x) @ weights,
            prox=lambda z, step: z * kept(z, step),
            jacobian=jacobian,
            finite=True,
            groups=self.groups,
        )

    def conjugate(self) -> Function:
        return _GroupBall(self).indicator()


class _GroupBall(Set):
    """The vectors whose groups are no longer than their weights."""

    def __init__(self, norm: GroupLasso) -> None:
        self.norm, self.size = norm, norm.size

    def build(self, x: Any) -> Any:
        return [self.norm.norm_model(x) <= self.norm.groups.weights]

    def formula(self, x: str = "x") -> str:
        return f"|{x}_k|_2 <= w_k for {len(self.norm.groups.weights)} groups k"

    def support(self) -> Function:
        return self.norm

    def traits(self) -> Traits:
        labels, weights = self.norm.groups.labels, self.norm.groups.weights
        jacobian = self.norm.traits().jacobian
        assert jacobian is not None

        def ratios(x: Array) -> Array:
            norms = self.norm.norms(x)
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.where(norms > 0, norms / weights, 0.0)

        return set_traits(
            lambda z: z / np.maximum(ratios(z), 1.0)[..., labels],
            jacobian=lambda z, directions: directions - jacobian(z, 1.0, directions),
            gauge=lambda x: ratios(x).max(axis=-1),
        )


class _Nested(Alias):
    """``inner + outer``, for norms whose prox is the outer prox of the inner prox (Yu, 2013)."""

    def __init__(self, inner: Function, outer: Function, outer_weight: float) -> None:
        self._parts = [
            part.scaled(weight)
            for part, weight in ((inner, 1 - outer_weight), (outer, outer_weight))
            if weight
        ]
        super().__init__(sum(self._parts[1:], self._parts[0]))

    def traits(self) -> Traits:
        if len(self._parts) == 1:
            return self.definition.traits()
        inner, outer = (part.traits() for part in self._parts)
        first, second, first_slope, second_slope = (
            inner.prox,
            outer.prox,
            inner.jacobian,
            outer.jacobian,
        )
        assert first and second and first_slope and second_slope  # noqa: PT018
        return replace(
            self.definition.traits(),
            prox=lambda z, step: second(first(z, step), step),
            jacobian=lambda z, step, d: second_slope(first(z, step), step, first_slope(z, step, d)),
        )

    def conjugate(self) -> Function:
        return super().conjugate() if len(self._parts) == 1 else sublinear_conjugate(self)

    def sublevel(self, level: float = 1.0) -> Set:
        return Function.sublevel(self, level)


class SparseGroupLasso(AbstractEntry, _Nested):
    """``l1_ratio * Lasso() + (1 - l1_ratio) * GroupLasso(groups, weights=weights)``."""

    def __init__(self, groups: Any, *, l1_ratio: float = 0.5, weights: Any = None) -> None:
        share = as_number(l1_ratio, "l1_ratio", low=0, high=1)
        super().__init__(Lasso(), GroupLasso(groups, weights=weights), 1 - share)


class MixedNorm(AbstractEntry, _Nested):
    """``(1 - l2_weight) * |x|_norm + l2_weight * |x|_2``, where norm is "l1" or "linf"."""

    def __init__(self, norm: str = "l1", *, l2_weight: float = 0.5) -> None:
        p = 1.0 if as_choice(norm, "norm", ("l1", "linf")) == "l1" else np.inf
        super().__init__(PNorm(p), PNorm(2), as_number(l2_weight, "l2_weight", low=0, high=1))
