"""What there is to show of a result, apart from how it is shown."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ..errors import InputError
from ..summary import Summary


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
def describe(result: Any) -> Content:
    """The content of a result. Teach it a new type with ``@describe.register``."""
    for kind in type(result).__mro__:
        package, _, module = kind.__module__.partition(".")
        family = f"{__package__}.families.{module.partition('.')[0]}"
        if package == "convexsdf" and importlib.util.find_spec(family):
            importlib.import_module(family)
    registered = describe.dispatch(type(result))
    if registered is describe.dispatch(object):
        raise InputError(
            f"There is no plot or report for a {type(result).__name__}. Pass a fitted estimator, "
            "a path or an ArbitrageError."
        )
    return registered(result)
