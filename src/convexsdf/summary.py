"""A result in words and tables, the same in the terminal, in a notebook and in a report."""

from __future__ import annotations

import html
import numbers
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

_SIDE_BY_SIDE = "display:flex;flex-wrap:wrap;gap:0 2.5em"


def format_value(value: Any) -> str:
    """A number to five significant digits, a day without its midnight; anything else as text."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return f"{float(value) + 0.0:.5g}"
    if isinstance(value, tuple):
        return ", ".join(map(format_value, value))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


@dataclass(frozen=True, repr=False)
class Summary:
    """What a result says about itself. It prints as text and displays as HTML.

    Attributes
    ----------
    title : str
    sections : mapping
        Heading to a mapping of label to value.
    tables : mapping
        Heading to a data frame, short enough to print.
    notes : sequence of str
        Assumptions and warnings, as sentences.
    """

    title: str
    sections: Mapping[str, Mapping[str, Any]]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        width = max((len(label) for facts in self.sections.values() for label in facts), default=0)
        blocks = [f"{self.title}\n{'=' * len(self.title)}"]
        for heading, facts in self.sections.items():
            lines = [
                _wrapped(format_value(value), f"  {label:<{width}}  ")
                for label, value in facts.items()
            ]
            blocks.append("\n".join([heading, *lines]))
        for heading, table in self.tables.items():
            body = table.to_string(float_format=format_value)
            blocks.append(f"{heading}\n{textwrap.indent(body, '  ')}")
        if self.notes:
            blocks.append("\n".join(["Notes", *(_wrapped(note, "  - ") for note in self.notes)]))
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        boxes = "".join(_box(heading, facts) for heading, facts in self.sections.items())
        parts = [
            f"<h3>{html.escape(self.title)}</h3>",
            f'<div style="{_SIDE_BY_SIDE}">{boxes}</div>',
        ]
        for heading, table in self.tables.items():
            parts.append(f"<h4>{html.escape(heading)}</h4>")
            parts.append(table.to_html(float_format=format_value, border=0))
        parts += [f"<p>{html.escape(note)}</p>" for note in self.notes]
        # These classes keep a notebook from typesetting what stands between two dollar signs.
        return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])


class Summarized:
    """A base for results: whatever has a `summary` prints as it, and displays as it in a notebook.

    A dataclass needs ``repr=False`` to inherit the printing.
    """

    def summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _wrapped(text: str, lead: str) -> str:
    """Text after its lead, with any further lines indented as far."""
    width, indent = max(88, len(lead) + 40), " " * len(lead)
    wrapper = textwrap.TextWrapper(
        width, lead, indent, break_on_hyphens=False, break_long_words=False
    )
    return wrapper.fill(text) or lead.rstrip()


def _box(heading: str, facts: Mapping[str, Any]) -> str:
    rows = "".join(
        f'<tr><td style="text-align:left">{html.escape(label)}</td>'
        f"<td>{html.escape(format_value(value))}</td></tr>"
        for label, value in facts.items()
    )
    return f"<div><h4>{html.escape(heading)}</h4><table>{rows}</table></div>"
