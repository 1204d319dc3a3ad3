"""What there is to show of a result, apart from how it is shown."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import singledispatch
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..errors import InputError
from ..inputs import listing
from ..summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROWS_SHOWN = 1200
"""The most rows of a table in a report. CSV files have them all."""


@dataclass(frozen=True)
class Chart:
    """One picture. ``draw`` fills the axes it is given and labels both, with units."""

    title: str
    caption: str
    draw: Callable[[Axes], None]


@dataclass(frozen=True)
class Listing:
    """One table of results in full. The caption gives its units."""

    title: str
    caption: str
    frame: pd.DataFrame


@dataclass(frozen=True)
class Content:
    """Everything that a plot, a page or a folder of results shows.

    Attributes
    ----------
    summary : Summary
        The title, the headline numbers, the certificate and the assumptions.
    lead : str
        The finding, in a sentence or two.
    formula : str
        The problem that was solved, as plain text.
    symbols : mapping
        Each symbol of the formula, and what it means.
    charts : mapping
        By the name that ``plot(result, chart=name)`` takes.
    tables : mapping
        By the name of the CSV file, without its extension.
    """

    summary: Summary
    lead: str = ""
    formula: str = ""
    symbols: Mapping[str, str] = field(default_factory=dict)
    charts: Mapping[str, Chart] = field(default_factory=dict)
    tables: Mapping[str, Listing] = field(default_factory=dict)


@singledispatch
def describe(result: Any, **options: Any) -> Content:
    """The content of a result. Teach it a new type with ``@describe.register``.

    The keyword arguments of a registered function are the options of `plot` and `report`.
    """
    return content_of(result, options)


def content_of(result: Any, options: Mapping[str, Any]) -> Content:
    """`describe`, with a clear error for a result or an option that it does not know."""
    for kind in type(result).__mro__:
        package, _, module = kind.__module__.partition(".")
        family = f"{__package__}.families.{module.partition('.')[0]}"
        if package == "convexsdf" and importlib.util.find_spec(family):
            importlib.import_module(family)
    registered, name = describe.dispatch(type(result)), type(result).__name__
    if registered is describe.dispatch(object):
        raise InputError(
            f"There is no plot or report for a {name}. Pass a fitted estimator or another "
            "result, a problem, a function or a set."
        )
    known = list(inspect.signature(registered).parameters)[1:]
    if unknown := [option for option in options if option not in known]:
        choices = f"Its options are {listing(known, 20)}" if known else "It takes none"
        raise InputError(f"A {name} is not shown with the option {listing(unknown)}. {choices}.")
    return registered(result, **options)
