"""Kernels are written once, in NumPy, and compiled by numba only when the work repays it.

Importing numba takes most of a second and a first compilation many more, so small jobs run the
same functions interpreted and never load it.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorize; infinities keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}

_bodies: dict[Callable[..., Any], Callable[..., Any]] = {}
_methods: list[Callable[..., Any]] = []


def kernel(function: Kernel) -> Kernel:
    """Let compiled code call this function, which must not allocate an array."""
    _bodies[function] = function
    return function


def kernel_method(method: Kernel) -> Kernel:
    """Let compiled code call this method of a named tuple."""
    _methods.append(method)
    return method


def interpreted_as(library_call: Callable[..., Any]) -> Callable[[Kernel], Kernel]:
    """Mark a scalar loop that only compiled code runs. The interpreter calls BLAS in its place."""

    def decorate(loop: Any) -> Any:
        _bodies[library_call] = loop
        return library_call

    return decorate


@interpreted_as(lambda condition, if_true, if_false: np.where(condition, if_true, if_false))
def select(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice that lets one formula serve numbers when compiled, and whole arrays when not."""
    return if_true if condition else if_false


def _next_above(values: Array, bar: float, start: int) -> int:
    above = (values[start:] > bar).nonzero()[0]
    return start + int(above[0]) if len(above) else -1


@interpreted_as(_next_above)
def next_above(values: Array, bar: float, start: int) -> int:
    """The first place from ``start`` on whose value is above the bar, or -1."""
    for j in range(start, len(values)):
        if values[j] > bar:
            return j
    return -1


@cache
def compiled(function: Kernel) -> Kernel:
    """The compiled form of a function that calls only NumPy and kernels, cached on disk."""
    import numba

    _register_kernels()
    return numba.njit(function, cache=True, nogil=True, **_OPTIONS)


@cache
def _register_kernels() -> None:
    import numba
    from numba.extending import overload, overload_method

    def always(body: Any) -> Any:
        return wraps(body)(lambda *types: body)

    # Kernels allocate nothing, so they need not count references to their arrays.
    options = {"jit_options": _OPTIONS | {"_nrt": False, "forceinline": True}}
    for called, body in _bodies.items():
        overload(called, **options)(always(body))
    for method in _methods:
        overload_method(numba.types.BaseNamedTuple, method.__name__, **options)(always(method))
