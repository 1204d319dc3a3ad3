"""Keep the BLAS thread pools of NumPy and SciPy from fighting.

The two wheels each ship their own OpenBLAS. Idle threads of one pool spin while the other works,
which makes code that alternates between them several times slower than a single thread. So while
we compute, only NumPy's pool keeps its threads, and on small problems not even that one.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

# Below this many matrix entries, waking a second thread costs more than it saves.
_SMALL = 500_000

_lock = threading.Lock()
_holders = 0
_saved: list[tuple[Any, int]] = []


@cache
def _pools() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def blas_threads(entries: float) -> Iterator[None]:
    """Limit BLAS threads for work on a matrix with this many entries.

    The limit is process-wide, so the first caller sets it and the last one to leave restores it.
    """
    global _holders
    with _lock:
        if _holders == 0:
            pools = _pools()
            if entries >= _SMALL:
                ours = [pool for pool in pools if "numpy" in pool.filepath] or pools
                pools = [pool for pool in pools if pool not in ours]
            _saved[:] = [(pool, pool.get_num_threads()) for pool in pools]
            for pool in pools:
                pool.set_num_threads(1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                for pool, count in _saved:
                    pool.set_num_threads(count)
