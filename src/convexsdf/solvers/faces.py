"""The linear algebra of the active-set solver: a triangular factor of the moving coordinates.

A face holds a quadratic and the factor R of its Hessian on the first ``count`` of ``members``.
`CholeskyFace` works from the Hessian and is fast. `QRFace` works from the design itself, so it
does not square the condition number.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr_delete

from ..arrays import Array
from .compiled import kernel_method
from .triangular import append, backward, delete, forward, gather, magnitude, subtract_product


class CholeskyFace(NamedTuple):
    """``x'(gram + diag(ridge))x / 2 - linear'x``.

    ``norms`` are the roots of the Hessian's diagonal, and ``descent`` is minus the gradient.
    """

    gram: Array
    ridge: Array
    linear: Array
    norms: Array
    factor: Array
    members: Array
    descent: Array

    @kernel_method
    def update(self, x: Array) -> None:
        """Recompute the descent."""
        subtract_product(self.linear, self.gram, self.ridge, x, self.descent)

    @kernel_method
    def noise(self, x: Array) -> float:
        """The level, per unit of a column's norm, below which a descent is rounding."""
        return 1e-14 * magnitude(x, self.linear, self.norms) / np.sqrt(len(x))

    @kernel_method
    def extend(self, count: int, entering: int) -> bool:
        """Add a coordinate to the factor, unless its column nearly depends on the members'."""
        explained = append(self.factor, count, self.gram[entering], self.members)
        pivot = self.gram[entering, entering] + self.ridge[entering] - explained
        self.factor[count, count] = np.sqrt(max(pivot, 0.0))
        return pivot > 1e-7 * self.norms[entering] ** 2

    @kernel_method
    def shrink(self, count: int, place: int) -> None:
        """Take the member at ``place`` out of the factor."""
        delete(self.factor, count, place)

    @kernel_method
    def newton(self, move: Array, x: Array, pull: Array, share: float, slopes: Array) -> None:
        """Write the move to the face's minimum, where descent - slopes is ``share * pull``."""
        gather(share, pull, self.members, move)
        forward(self.factor, move)
        backward(self.factor, move)

    @kernel_method
    def dependence(self, move: Array, sign: float) -> float:
        """Write the flattest move of the column just refused, and return its curvature's root."""
        count = len(move) - 1
        for place in range(count):
            move[place] = -sign * self.factor[place, count]
        move[count] = sign
        backward(self.factor, move[:count])
        return self.factor[count, count]


class QRFace:
    """``|design @ x - target|^2 / 2``, with the methods of `CholeskyFace`."""

    dependence = CholeskyFace.dependence

    def __init__(self, design: Array, target: Array) -> None:
        self.design, self.target = design, target
        rows, size = design.shape
        self.norms = np.linalg.norm(design, axis=0)
        self.norms[self.norms == 0] = 1.0
        self.members = np.empty(size, dtype=np.int64)
        self.factor = np.zeros((min(rows, size) + 1,) * 2)
        self._basis = np.empty((len(self.factor), rows))
        self._minimum: Array | None = None

    def update(self, x: Array) -> None:
        """At a face's minimum, the residual comes from projections, free of the rounding in x."""
        self.residual = self.target - self.design @ x if self._minimum is None else self._minimum
        self.descent = self.residual @ self.design

    def noise(self, x: Array) -> float:
        return 2e-14 * float(np.linalg.norm(self.residual) + 1e-3 * np.linalg.norm(self.target))

    def extend(self, count: int, entering: int) -> bool:
        basis, rest, column = self._basis[:count], self.design[:, entering], np.zeros(count)
        for _ in range(2):  # Gram-Schmidt twice is orthogonal to rounding
            shares = basis @ rest
            rest, column = rest - shares @ basis, column + shares
        pivot = np.linalg.norm(rest)
        self.factor[:count, count], self.factor[count, count] = column, pivot
        self._basis[count], self._minimum = rest / (pivot or 1.0), None
        return bool(pivot > 1e-13 * self.norms[entering])

    def shrink(self, count: int, place: int) -> None:
        if place < count - 1:
            triangle = np.triu(self.factor[:count, :count])
            basis, triangle = qr_delete(self._basis[:count].T, triangle, place, which="col")
            self._basis[: count - 1] = basis.T[: count - 1]
            self.factor[: count - 1, : count - 1] = triangle[: count - 1]
        self._minimum = None

    def newton(self, move: Array, x: Array, pull: Array, share: float, slopes: Array) -> None:
        count = len(move)
        basis, residual = self._basis[:count], self.target - self.design @ x
        move[:], balance = 0.0, forward(self.factor, slopes[self.members[:count]])
        for _ in range(2):
            shares = basis @ residual - balance
            residual -= shares @ basis
            move += shares
        self._minimum = residual
        backward(self.factor, move)
