"""Whatever a user labelled by column, put in the order of the columns."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..convex.composition import Composition
from ..convex.declared import AbstractDeclared
from ..convex.function import Function
from ..errors import InputError
from ..inputs import as_array, in_order, listing
from .entry import AbstractEntry
from .penalties import SortedL1
from .penalties.adaptive import AbstractRule

# The axes of the catalog's matrices that go with the columns.
_AXES = {"A": (1,), "Q": (0, 1), "generators": (0,)}


def labelled_vector(values: Any, name: str) -> tuple[pd.Index | None, Array]:
    """A vector's labels, if it has any, and its numbers."""
    return values.index if isinstance(values, pd.Series) else None, as_array(values, name, ndim=1)


def per_column(values: Any, name: str, columns: pd.Index | None, size: int) -> Array:
    """One number for each column: by label if both have labels."""
    if isinstance(values, pd.Series) and columns is not None:
        values = values.iloc[_places(values.index, columns, name)]
    array = as_array(values, name)
    if array.shape != (size,):
        raise InputError(f"{name} must have one number for each of {size} columns of X.")
    return array


def aligned_matrix(values: Any, name: str, labels: pd.Index | None) -> Array:
    """A square matrix, with its rows and columns in the order of the labels if it has any."""
    return as_array(in_order(values, name, labels), name, ndim=2)


def aligned_term(part: Any, columns: pd.Index | None) -> Any:
    """A term, constructed again if its labelled weights, bounds or matrices need reordering."""
    if columns is None or isinstance(part, AbstractRule | SortedL1):
        return part
    if isinstance(part, pd.Series):
        return part.iloc[_places(part.index, columns)]
    if isinstance(part, list) and any(isinstance(item, AbstractDeclared) for item in part):
        items = [aligned_term(item, columns) for item in part]
        return part if all(new is old for new, old in zip(items, part, strict=True)) else items
    if not isinstance(part, AbstractDeclared):
        return part
    if (named := getattr(part, "indicates", None)) is not None:
        return aligned_term(named, columns).indicator()
    if isinstance(part, Composition):
        return _aligned_composition(part, columns)
    given = part.get_params(deep=False)
    if not isinstance(part, AbstractEntry):  # a user's class may take a Series of anything
        given = {name: value for name, value in given.items() if not _unrelated(value, columns)}
    changes = _aligned_arguments(given, columns)
    return copy.copy(part).set_params(**changes) if changes else part


def _aligned_composition(part: Composition, columns: pd.Index) -> Function:
    """With a matrix, only its columns go with the columns."""
    order = None if part.labels is None else _permutation(part.labels, columns)
    if part.matrix is None:
        offset = part.offset if order is None else part.offset[order]
        return Composition(aligned_term(part.function, columns), None, offset)
    if order is None:
        return part
    return part.function.compose(part.matrix.dense[:, order], part.offset)


def _aligned_arguments(given: dict[str, Any], columns: pd.Index) -> dict[str, Any]:
    """Those of a constructor's arguments that change."""
    changes = {}
    for name, value in given.items():
        if name == "weights" and "groups" in given:
            # These go by group, and a list follows the order in which the groups were given.
            if isinstance(given["groups"], pd.Series) and not isinstance(value, pd.Series):
                listed = np.ndim(value) == 1
                value = dict(zip(given["groups"].unique(), value, strict=True)) if listed else value
        elif name in _AXES and isinstance(value, pd.DataFrame):
            for axis in _AXES[name]:
                value = value.take(_permutation(value.axes[axis], columns), axis)
        elif name != "b":  # which goes by constraint
            value = aligned_term(value, columns)
        if value is not given[name]:
            changes[name] = value
    return changes


def _unrelated(value: Any, columns: pd.Index) -> bool:
    return isinstance(value, pd.DataFrame) or (
        isinstance(value, pd.Series) and not columns.isin(value.index).any()
    )


def _permutation(labels: pd.Index, columns: pd.Index) -> Array:
    """`_places`, where leaving a label out would change the meaning of the rest."""
    places = _places(labels, columns)
    if len(places) < len(labels):
        raise InputError(
            f"The penalty or set involves {listing(labels.delete(places))}, out of its reach. "
            "Give it the columns that it applies to, and no others."
        )
    return places


def _places(labels: pd.Index, columns: pd.Index, name: str = "The penalty or set") -> Array:
    """Where each column stands among the labels. The default 0, 1, ... of pandas are no labels."""
    found = columns.isin(labels)
    if not found.any() and labels.equals(pd.RangeIndex(len(labels))):
        return np.arange(len(labels))
    if not found.all():
        raise InputError(f"{name} lacks the columns {listing(columns[~found])}. Give each a value.")
    if labels.has_duplicates:
        raise InputError(f"{name} repeats {listing(labels[labels.duplicated()])}. Name each once.")
    return labels.get_indexer(columns)
