"""Summaries that the terminal shares with the page. Nothing here imports matplotlib."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ..errors import ArbitrageError, InputError
from ..summary import Summary

_POSITIONS_SHOWN = 12


def with_data(summary: Summary, data: Any) -> Summary:
    """A result's summary, preceded by that of its data: a `Summary` or anything that has one."""
    if data is None:
        return summary
    first = data.summary() if hasattr(data, "summary") else data
    if not isinstance(first, Summary):
        raise InputError(f"data must be what load_returns gives, not a {type(data).__name__}.")
    sections = {
        heading: {**first.sections.get(heading, {}), **summary.sections.get(heading, {})}
        for heading in (*first.sections, *summary.sections)
    }
    tables = {**first.tables, **summary.tables}
    return Summary(summary.title, sections, tables, (*first.notes, *summary.notes))


def arbitrage_summary(error: ArbitrageError) -> Summary:
    """The threshold, the margin by which the portfolio wins, and its largest positions."""
    facts: dict[str, Any] = {
        "Smallest feasible tau (tau_min)": "none" if error.tau_min is None else error.tau_min
    }
    tables = {}
    if error.portfolio is not None and error.payoff is not None:
        positions = pd.Series(error.portfolio).sort_values(key=abs, ascending=False)
        shown = positions.head(_POSITIONS_SHOWN)
        facts |= {"Highest admissible price": error.cost, "Lowest payoff": min(error.payoff)}
        heading = f"Portfolio: the largest {len(shown)} of {len(positions)} positions"
        tables[heading if len(shown) < len(positions) else "Portfolio"] = shown.to_frame("position")
    return Summary("No SDF exists", {"Arbitrage": facts}, tables)
