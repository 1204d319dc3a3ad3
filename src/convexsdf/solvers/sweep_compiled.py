"""The sweeps for large inputs. Importing this module loads numba, so only they do."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from joblib import cpu_count

from ..arrays import Array
from .sweep import Sweep

_compiled = numba.njit(cache=True, nogil=True, fastmath={"contract"})
# Columns per pass: few enough for a strip of the result to stay in the processor's cache.
_STRIP = 64


def add_pairs_in_threads(out: Array, sweep: Sweep) -> None:
    """`add_pairs`, with a strip of columns for each thread at a time."""

    def add_strip(first: int) -> None:
        strip = np.zeros((len(out), _STRIP))
        _add_strip(strip, first, *sweep)
        target = out[:, first : first + _STRIP]
        target += strip[:, : target.shape[1]]

    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(add_strip, range(0, out.shape[1], _STRIP)))


@_compiled
def _add_strip(
    out: Array, first: int, rows: Array, f: Array, before: Array, columns: Array, g: Array
) -> None:
    totals, j = np.zeros((3, _STRIP)), 0
    for i in range(len(rows)):
        while j < before[i]:
            column = columns[j] - first
            if 0 <= column < _STRIP:
                for k in range(3):
                    totals[k, column] += g[j, k]
            j += 1
        _add_row(out, rows[i], f[i, 0], f[i, 1], f[i, 2], totals)


@_compiled
def add_product(
    out: Array, vectors: Array, rows: Array, f: Array, before: Array, columns: Array, g: Array
) -> None:
    """Add the matrix of `add_pairs` times ``vectors`` to ``out``, without forming it."""
    totals, j = np.zeros((3, out.shape[1])), 0
    for i in range(len(rows)):
        while j < before[i]:
            for k in range(3):
                weight, source = g[j, k], columns[j]
                for column in range(out.shape[1]):
                    totals[k, column] += weight * vectors[source, column]
            j += 1
        _add_row(out, rows[i], f[i, 0], f[i, 1], f[i, 2], totals)


@numba.njit(inline="always")
def _add_row(out: Array, row: int, a: float, b: float, c: float, totals: Array) -> None:
    for column in range(out.shape[1]):
        out[row, column] += a * totals[0, column] + b * totals[1, column] + c * totals[2, column]
