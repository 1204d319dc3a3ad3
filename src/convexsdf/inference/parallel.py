"""Independent tasks, run through joblib so that any of its backends serves."""

from __future__ import annotations

import numbers
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

from ..errors import InputError

Result = TypeVar("Result")


def run_tasks(
    work: Callable[[Any], Result],
    tasks: Sequence[Any],
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    title: str = "Working",
) -> list[Result]:
    """``[work(task) for task in tasks]``, on ``n_jobs`` workers; -1 is one for each core.

    With ``progress``, a bar with this title is drawn on standard error.

    Examples
    --------
    >>> run_tasks(abs, [-1, 2])
    [1, 2]
    """
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    with _starting_workers() if n_jobs not in (None, 1) else nullcontext():
        results = Parallel(n_jobs, return_as="generator")(delayed(work)(task) for task in tasks)
    if progress:
        results = track(results, title, len(tasks), console=Console(stderr=True))
    return list(results)


@contextmanager
def _starting_workers() -> Iterator[None]:
    """Processes started here ignore Ctrl-C and print no traceback. Their parent stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
