"""Resampling that keeps neighbouring dates together."""

import numpy as np

from ..arrays import Array


def block_rows(rng: np.random.Generator, rows: int, block: int) -> Array:
    """The rows of one circular block resample: runs of ``block`` neighbours, from random starts."""
    starts = rng.integers(rows, size=-(-rows // block))
    return (starts[:, None] + np.arange(block)).ravel()[:rows] % rows
