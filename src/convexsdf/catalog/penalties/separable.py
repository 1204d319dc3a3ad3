"""Penalties that treat each entry on its own."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...convex.elementary import Alias, Pieces
from ...convex.formula import number
from ...convex.piecewise import Piecewise
from ...inputs import as_number
from ..entry import AbstractEntry, as_entries, as_weights


class Ridge(AbstractEntry, Pieces):
    """``sum of weights * x^2 / 2``. Composed with a matrix, it is the least-squares loss.

    Examples
    --------
    >>> Ridge()([3, 4])
    12.5
    """

    def __init__(self, weights: Any = None) -> None:
        super().__init__(Piecewise(ridge=as_weights(weights)))


class Lasso(AbstractEntry, Pieces):
    """``sum of weights * |x|``. A zero weight frees an entry; an infinite one fixes it at zero.

    Examples
    --------
    >>> Lasso([1, 0, np.inf]).prox([3, 3, 3])
    array([2., 3., 0.])
    """

    def __init__(self, weights: Any = None) -> None:
        slopes = as_weights(weights, infinite=True)
        super().__init__(Piecewise.kinked(-slopes, slopes))


class ElasticNet(AbstractEntry, Pieces):
    """``l1_ratio * Lasso(weights) + (1 - l1_ratio) * Ridge()``, as in scikit-learn."""

    def __init__(self, l1_ratio: float = 0.5, *, weights: Any = None) -> None:
        self.l1_ratio = as_number(l1_ratio, "l1_ratio", low=0, high=1)
        given = as_weights(weights, infinite=True)
        slopes = self.l1_ratio * given if self.l1_ratio else np.zeros_like(given)
        super().__init__(replace(Piecewise.kinked(-slopes, slopes), ridge=1 - self.l1_ratio))


class Linear(AbstractEntry, Pieces):
    """``slopes'x``."""

    def __init__(self, slopes: Any) -> None:
        slopes = as_entries(slopes, "slopes")
        super().__init__(Piecewise(low=slopes, high=slopes))


class Huber(AbstractEntry, Alias):
    """The sum of ``x^2 / 2`` up to ``threshold``, continued in a straight line beyond it.

    That is the Moreau envelope of ``threshold * |x|``, and half of ``cp.huber``.

    Examples
    --------
    >>> Huber(1.0)([0.5, 3.0])
    2.625
    """

    def __init__(self, threshold: float = 1.0) -> None:
        self.threshold = as_number(threshold, "threshold", low=0, strict=True)
        super().__init__(Lasso(self.threshold).envelope())

    def formula(self, x: str = "x") -> str:
        return f"sum(huber({x}, {number(self.threshold)})) / 2"
