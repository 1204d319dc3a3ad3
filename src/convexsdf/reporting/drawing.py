"""The look that all charts share, and the marks that several of them use."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from .content import Chart

# Okabe and Ito's palette, whose colours stay apart under every common colour-vision deficiency.
BLUE, ORANGE, GREEN, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9"
GREY, INK = "#666666", "#1c2228"

CHART_SIZE = (4.8, 3.4)
"""Inches. At this width a chart's text is still legible on a phone."""
LEGEND_COLUMNS = 3


def draw(chart: Chart, axes: Axes) -> None:
    """Draw a chart in the house style, leaving matplotlib's global settings alone."""
    axes.set_prop_cycle(color=[BLUE, ORANGE, GREEN, PURPLE, SKY])
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.7)
    axes.set_axisbelow(True)
    chart.draw(axes)


def strokes() -> Iterator[tuple[str, str]]:
    """Colours with line styles, so that curves stay apart in print too."""
    return zip(cycle([BLUE, ORANGE, GREEN, PURPLE, SKY]), cycle(["-", "--", "-.", ":"]))


def literal(label: Any, *, width: int = 24) -> str:
    r"""A user's label as matplotlib will print it, shortened and never taken for mathematics.

    >>> print(literal("$x$"))
    \$x\$
    """
    text = "".join(letter if letter.isprintable() else " " for letter in str(label))
    if len(text) > width:
        # Both ends are kept: names often differ only in a prefix or in a final number.
        text = f"{text[: width // 3]}\u2026{text[width // 3 + 1 - width :]}"
    return text.replace("$", r"\$")


def legend(axes: Axes) -> None:
    """Put the legend above the axes, where it hides no data."""
    axes.yaxis.get_offset_text().set(x=-0.01, horizontalalignment="right")  # such as 1e-6
    tight: dict[str, Any] = {"borderaxespad": 0.1, "columnspacing": 1, "handletextpad": 0.4}
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=LEGEND_COLUMNS,
        frameon=False,
        fontsize=9,
        **tight,
    )


def ignore_noise(axes: Axes, noise: float = 1e-6) -> None:
    """Keep a solver's noise around a constant from filling the height of a chart."""
    low, high = axes.get_ylim()
    size = max(1.0, abs(low), abs(high))
    if high - low < noise * size:
        axes.set_ylim(low - 0.05 * size, high + 0.05 * size)


def time_series(axes: Axes, series: pd.Series, *, label: str | None = None) -> None:
    """Draw a line against dates, or against the row number if the index holds none."""
    index = series.index
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        order = index.argsort()
        axes.plot(index[order], series.to_numpy()[order], linewidth=0.8, label=label)
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        axes.set_xlabel("Date")
    else:
        axes.plot(np.arange(1, len(series) + 1), series.to_numpy(), linewidth=0.8, label=label)
        axes.set_xlabel("Observation")


def largest_bars(axes: Axes, values: pd.Series, *, noun: str, most: int = 14) -> None:
    """Draw named horizontal bars for the values of largest magnitude; ``noun`` is plural."""
    shown = values.iloc[np.argsort(-np.abs(values.to_numpy()), kind="stable")[:most]].sort_values()
    places = np.arange(len(shown))
    axes.barh(places, shown.to_numpy(), color=np.where(shown >= 0, BLUE, ORANGE))
    axes.set_yticks(places, [literal(label) for label in shown.index], fontsize=9)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(visible=False, axis="y")
    axes.locator_params(axis="x", nbins=5)
    complete = len(shown) == len(values)
    axes.set_ylabel(noun.capitalize() if complete else f"Largest {most} of {len(values)} {noun}")
