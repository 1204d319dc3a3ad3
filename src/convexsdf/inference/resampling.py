"""Random draws in chunks, for every bootstrap and simulation.

Each chunk has a seed of its own, so the draws do not depend on the number of workers.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .parallel import run_tasks

Result = TypeVar("Result")


def simulate(
    draw: Callable[[np.random.Generator, int], Result],
    n_draws: int,
    *,
    chunk: int,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = False,
    title: str = "Drawing",
) -> list[Result]:
    """Call ``draw(rng, size)`` for sizes of at most ``chunk`` that add up to ``n_draws``.

    Examples
    --------
    >>> simulate(lambda rng, size: size, 5, chunk=2, random_state=0)
    [2, 2, 1]
    """
    n_draws = as_draw_count(n_draws)
    try:
        entropy = np.random.default_rng(random_state).integers(2**63)
    except (TypeError, ValueError):
        raise InputError(
            "random_state must be None, a non-negative whole number or a NumPy Generator, "
            f"not {random_state!r}."
        ) from None
    sizes = [min(chunk, n_draws - start) for start in range(0, n_draws, chunk)]
    tasks = list(zip(np.random.SeedSequence(int(entropy)).spawn(len(sizes)), sizes, strict=True))

    def work(task: tuple[np.random.SeedSequence, int]) -> Result:
        return draw(np.random.default_rng(task[0]), task[1])

    return run_tasks(work, tasks, n_jobs=n_jobs, progress=progress, title=title)


def as_draw_count(n_draws: Any) -> int:
    """Check a number of draws."""
    if not isinstance(n_draws, numbers.Integral) or int(n_draws) < 2:
        raise InputError(f"n_draws must be a whole number of at least 2, not {n_draws!r}.")
    return int(n_draws)


def multinomial_weights(rng: np.random.Generator, size: int, rows: int) -> Array:
    """How often each row occurs in each of ``size`` resamples with replacement."""
    picks = rng.integers(rows, size=(size, rows))
    picks += np.arange(0, size * rows, rows)[:, None]
    return np.bincount(picks.ravel(), minlength=size * rows).reshape(size, rows).astype(float)


def exponential_weights(rng: np.random.Generator, size: int, rows: int) -> Array:
    """Weights with the same mean and variance that are never zero, so that no row is lost."""
    return rng.standard_exponential((size, rows))


def weighted_grams(rows: Array, weights: Array) -> Array:
    """``rows' diag(w) rows`` for each row w of the weights.

    Examples
    --------
    >>> weighted_grams(np.array([[1.0, 2.0], [0.0, 1.0]]), np.array([[2.0, 1.0]]))
    array([[[2., 4.],
            [4., 9.]]])
    """
    size = rows.shape[1]
    if size > 50 or rows.size * size > 2e7:
        scaled = (rows[w > 0] * np.sqrt(w[w > 0])[:, None] for w in weights)
        return np.array([part.T @ part for part in scaled])
    # For narrow rows, one product with all the pairs of columns beats many small ones.
    first, second = np.triu_indices(size)
    places = np.empty((size, size), dtype=int)
    places[first, second] = places[second, first] = np.arange(len(first))
    return (weights @ (rows.T[first] * rows.T[second]).T).take(places, axis=1)
