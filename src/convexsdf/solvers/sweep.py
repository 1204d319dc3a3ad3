"""Sums over ordered pairs in one sweep, for kernels that factor as ``f(x)'g(x')`` when x >= x'.

Running totals of g replace the inner sum, so the work is the number of points times the number of
groups, not the number of pairs.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..arrays import Array

#: From this many points times groups on, loading compiled code costs less than it saves.
COMPILED = 40_000_000
_STRIDE, _TABLE = 20, 150_000


class Sweep(NamedTuple):
    """The pairs ``(i, j)`` with ``j < before[i]``, each worth ``f[i] @ g[j]``.

    Attributes
    ----------
    rows, columns : ndarray of int
        The group of each i and of each j.
    f, g : ndarray with three columns
    before : ndarray of int
        Ascending.
    """

    rows: Array
    f: Array
    before: Array
    columns: Array
    g: Array


def add_pairs(out: Array, sweep: Sweep) -> None:
    """Add every pair's worth to ``out[rows[i], columns[j]]``.

    Examples
    --------
    >>> groups, ones, out = np.array([0, 1, 0]), np.ones((3, 3)), np.zeros((2, 2))
    >>> add_pairs(out, Sweep(groups, ones, np.arange(3), groups, ones))
    >>> out
    array([[3., 3.],
           [3., 0.]])
    """
    rows, f, before, columns, g = sweep
    width = out.shape[1]
    if len(rows) * width >= COMPILED:
        from .sweep_compiled import add_pairs_in_threads

        add_pairs_in_threads(out, sweep)
        return
    # NumPy needs whole arrays: tabulate the totals at some stops, and add the rest pair by pair.
    stride = _STRIDE if len(rows) * width > _TABLE and len(columns) > _STRIDE else 1
    beyond = before % stride
    _add_tabulated(out, sweep._replace(before=before - beyond))
    order = np.argsort(-beyond.astype(np.int8), kind="stable")
    f, last, cells = f.take(order, axis=0), before[order], width * rows[order]
    for lag in range(1, stride):
        j = last[: np.count_nonzero(beyond >= lag)] - lag
        worth = (f[: len(j)] * g.take(j, axis=0)) @ np.ones(3)
        np.add.at(out.reshape(-1), cells[: len(j)] + columns.take(j), worth)


def _add_tabulated(out: Array, sweep: Sweep) -> None:
    """`add_pairs` from the totals at each distinct stop, a cache-sized table at a time."""
    rows, f, before, columns, g = sweep
    (height, width), three = out.shape, np.arange(3)
    firsts = np.flatnonzero(np.diff(before, prepend=-1))
    ends, stops = np.append(firsts, len(before)), np.append(0, before[firsts])
    totals, step = np.zeros((1, 3 * width)), max(1, _TABLE // (3 * width))
    for low in range(0, len(firsts), step):
        i, j = ends[low : low + step + 1], stops[low : low + step + 1]
        places = 3 * np.arange(len(i) - 1)[:, None] + three
        cells = (width * places).repeat(np.diff(j), axis=0) + columns[j[0] : j[-1], None]
        carried, totals = totals[-1], np.zeros((len(places), 3 * width))
        np.add.at(totals.reshape(-1), cells.ravel(), g[j[0] : j[-1]].ravel())
        totals[0] += carried
        _accumulate(totals)
        own, count = rows[i[0] : i[-1]], height
        touched: Array | slice = slice(None)
        if 2 * len(own) < height:  # most rows of out have no part in this table
            touched, own = np.unique(own, return_inverse=True)
            count = own.max() + 1
        where = own.repeat(3), places.repeat(np.diff(i), axis=0).ravel()
        picks = sp.coo_array((f[i[0] : i[-1]].ravel(), where), (count, places.size))
        out[touched] += picks @ totals.reshape(-1, width)


def _accumulate(table: Array) -> None:
    """Running totals down the rows, in place. `np.cumsum` strides through a wide table slowly."""
    if table.shape[1] < 200:
        np.cumsum(table, axis=0, out=table)
    else:
        for above, row in pairwise(table):
            row += above
