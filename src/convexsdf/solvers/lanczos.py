"""Solve ``(P G P + shift I) z = P b`` for many shifts from one Krylov space.

A shift does not change the space, so the products with G that the smallest shift needs serve all
the others. Kernel matrices have few large eigenvalues, and a few dozen products are enough.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh_tridiagonal

from ..arrays import Array

_RESIDUAL = 1e-13


def solve_shifted(
    multiply: Callable[[Array], Array], target: Array, shifts: Array, excluded: Array
) -> Array:
    """A row z for each shift, by Lanczos's method with full reorthogonalization.

    Parameters
    ----------
    multiply : callable
        The product with a symmetric positive semidefinite matrix G.
    target : ndarray of shape (n,)
    shifts : ndarray
        Positive numbers.
    excluded : ndarray of shape (k, n)
        Orthonormal rows. P projects on their orthogonal complement.

    Examples
    --------
    >>> G = np.diag([1.0, 3.0])
    >>> solve_shifted(G.dot, np.array([4.0, 4.0]), np.array([1.0, 5.0]), np.empty((0, 2))).round(6)
    array([[2.      , 1.      ],
           [0.666667, 0.5     ]])
    """
    size, skip, least = len(target), len(excluded), shifts.min()
    basis = np.vstack([excluded, np.empty((64, size))])
    vector = _orthogonal(target, excluded)
    length = start = float(np.linalg.norm(vector))
    diagonal: list[float] = []
    lengths: list[float] = []
    pivot, residual = np.inf, 1.0
    for row in range(skip, size):
        if length == 0 or residual <= _RESIDUAL:
            break
        if row == len(basis):
            basis = np.vstack([basis, np.empty_like(basis)])
        basis[row] = vector / length
        image = multiply(basis[row])
        diagonal.append(image @ basis[row])
        lengths.append(length)
        # The pivots of the shifted tridiagonal matrix give the residual without solving with it.
        pivot = diagonal[-1] + least - length**2 / pivot
        vector = _orthogonal(image, basis[: row + 1])
        length = float(vector @ vector) ** 0.5
        residual *= length / abs(pivot)
    if not diagonal:
        return np.zeros((len(shifts), size))
    values, vectors = eigh_tridiagonal(diagonal, lengths[1:], check_finite=False)
    weights = start * vectors[0] / (np.maximum(values, 0.0) + shifts[:, None])
    return weights @ vectors.T @ basis[skip : skip + len(diagonal)]


def _orthogonal(vector: Array, rows: Array) -> Array:
    """Gram-Schmidt twice, which is enough in floating point (Kahan and Parlett)."""
    vector = vector - (rows @ vector) @ rows
    return vector - (rows @ vector) @ rows
