"""The library routines behind a Cholesky factor that gains and loses columns.

numba cannot call LAPACK on a block of an array, so each comes with the loop that stands in for it
in compiled code. A factor is upper triangular, in the leading block of a square array.
"""

import numpy as np
from scipy.linalg import lapack, qr_delete

from ..arrays import Array
from .compiled import interpreted_as


def _solve(factor: Array, vector: Array, transposed: bool) -> Array:
    if len(vector):
        rows = factor[: len(vector)]
        vector[:] = lapack.dtrtrs(rows.T, vector, lower=True, trans=not transposed)[0]
    return vector


@interpreted_as(lambda factor, vector: _solve(factor, vector, True))
def forward(factor: Array, vector: Array) -> Array:
    """Solve ``R'y = vector`` in place."""
    count = np.uintp(len(vector))  # unsigned indices need no check for wrapping, so they vectorize
    for i in range(count):
        value = vector[i] = vector[i] / factor[i, i]
        for j in range(np.uintp(i + 1), count):
            vector[j] -= value * factor[i, j]
    return vector


@interpreted_as(lambda factor, vector: _solve(factor, vector, False))
def backward(factor: Array, vector: Array) -> Array:
    """Solve ``R y = vector`` in place."""
    for i in range(len(vector) - 1, -1, -1):
        total = vector[i]
        for j in range(np.uintp(i + 1), np.uintp(len(vector))):
            total -= factor[i, j] * vector[j]
        vector[i] = total / factor[i, i]
    return vector


def _append(factor: Array, count: int, products: Array, members: Array) -> float:
    column = factor[:count, count] = _solve(factor, products[members[:count]], True)
    return float(column @ column)


@interpreted_as(_append)
def append(factor: Array, count: int, products: Array, members: Array) -> float:
    """Write the next column above the diagonal, and return its squared length."""
    total, column = 0.0, factor[count, :count]  # the lower triangle is free for scratch work
    for i in range(count):
        column[i] = products[members[i]]
    forward(factor, column)
    for i in range(count):
        factor[i, count] = column[i]
        total += column[i] ** 2
    return total


def _delete(factor: Array, count: int, place: int) -> None:
    factor[:place, place : count - 1] = factor[:place, place + 1 : count]
    if place < count - 1:
        corner = np.triu(factor[place:count, place:count])
        rotated = qr_delete(np.eye(len(corner)), corner, 0, which="col", check_finite=False)[1]
        factor[place:count, place : count - 1] = rotated


@interpreted_as(_delete)
def delete(factor: Array, count: int, place: int) -> None:
    """Remove a column, and restore the triangle by Givens rotations."""
    last, one = np.uintp(count - 1), np.uintp(1)
    for i in range(count):
        for j in range(np.uintp(max(place, i - 1)), last):
            factor[i, j] = factor[i, j + one]
    for i in range(place, count - 1):
        above, below = factor[i], factor[i + 1]
        length = np.sqrt(above[i] ** 2 + below[i] ** 2)
        cosine, sine = above[i] / length, below[i] / length
        for j in range(np.uintp(i), last):
            first, second = above[j], below[j]
            above[j], below[j] = cosine * first + sine * second, cosine * second - sine * first


@interpreted_as(lambda c, gram, ridge, x, out: np.subtract(c - ridge * x, x @ gram, out=out))
def subtract_product(c: Array, gram: Array, ridge: Array, x: Array, out: Array) -> None:
    """Set ``out`` to ``c - (gram + diag(ridge)) x``, skipping the zeros of x."""
    for j in range(len(x)):
        out[j] = c[j] - ridge[j] * x[j]
    for i in range(len(x)):
        weight = x[i]
        if weight != 0:
            for j in range(len(x)):
                out[j] -= weight * gram[i, j]


@interpreted_as(lambda scale, values, at, out: np.multiply(scale, values[at[: len(out)]], out=out))
def gather(scale: float, values: Array, at: Array, out: Array) -> None:
    """Fill ``out`` with ``scale * values[at]``."""
    for i in range(len(out)):
        out[i] = scale * values[at[i]]


@interpreted_as(lambda x, c, norms: np.abs(x) @ norms + np.abs(c) @ (1 / norms))
def magnitude(x: Array, c: Array, norms: Array) -> float:
    """The sum of ``|x| norms + |c| / norms``."""
    total = 0.0
    for j in range(len(x)):
        total += abs(x[j]) * norms[j] + abs(c[j]) / norms[j]
    return total
