"""What functions and sets share: a size, a formula, scikit-learn parameters and pickling."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterable
from typing import Any, Self

import cloudpickle
import cvxpy as cp
import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array
from .traits import Traits


class AbstractDeclared:
    """A convex object defined by its constructor's arguments. It holds no CVXPY objects.

    Attributes
    ----------
    size : int or None
        The length of the vectors it accepts; None if it accepts any.
    """

    size: int | None = None
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    __array_ufunc__ = None  # so that ``np.float64(2) * f`` reaches ``__rmul__``

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        """Remember the arguments, so that no subclass has to store them for `get_params`."""
        self = super().__new__(cls)
        self._arguments = tuple(map(_kept, args)), {key: _kept(kwargs[key]) for key in kwargs}
        return self

    def traits(self) -> Traits:
        """The closed forms that are known. They only save time: the model is the definition."""
        return Traits()

    def formula(self, x: str = "x") -> str:
        """The definition as text, with ``x`` standing for the argument."""
        raise NotImplementedError

    def check_size(self, size: int) -> None:
        """Refuse an argument of the wrong length."""
        if size == 0 or self.size not in (None, size):
            raise InputError(
                f"{self} takes vectors of length {self.size or '1 or more'}, not {size}. "
                "Match the length of its weights, bounds or matrix to the argument."
            )

    def as_point(self, x: Any, name: str = "The argument") -> Array:
        """Validate a vector that is passed to this object."""
        if isinstance(x, cp.Expression):
            raise InputError(f"{name} must hold numbers. For a CVXPY expression, call .model(x).")
        point = np.atleast_1d(as_array(x, name))
        if point.ndim != 1:
            raise InputError(
                f"{self} takes a vector, not an array of shape {point.shape}. Flatten it first."
            )
        self.check_size(len(point))
        return point

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, as scikit-learn expects them."""
        args, kwargs = self._arguments
        bound = inspect.signature(type(self).__init__).bind(self, *args, **kwargs)
        bound.apply_defaults()
        params = dict(list(bound.arguments.items())[1:])
        for name, part in list(params.items()):
            if deep and isinstance(part, AbstractDeclared):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **changes: Any) -> Self:
        """Construct this object again, in place, with some arguments changed."""
        params = self.get_params(deep=False)
        for key, value in changes.items():
            name, _, inner = key.partition("__")
            if name not in params:
                raise InputError(f"{self!r} has no parameter {name!r}; it has {list(params)}.")
            params[name] = copy.copy(params[name]).set_params(**{inner: value}) if inner else value
        self.__dict__ = type(self)(**params).__dict__
        return self

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __deepcopy__(self, memo: Any) -> Self:
        return self.__copy__()  # only set_params changes an object, and it shares nothing

    def __sklearn_clone__(self) -> Self:
        return self.__copy__()

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(self.__dict__)  # plain pickle refuses lambdas

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(cloudpickle.loads(state))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


def common_size(sizes: Iterable[int | None], owner: str) -> int | None:
    """The one length that all the parts of ``owner`` accept."""
    known = sorted({size for size in sizes if size is not None})
    if len(known) > 1:
        raise InputError(f"The parts of {owner} have different lengths, {known}. Make them equal.")
    return known[0] if known else None


def _kept(argument: Any) -> Any:
    return argument.copy() if isinstance(argument, np.ndarray | list) else argument
