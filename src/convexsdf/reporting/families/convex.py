"""What a function shows: itself beside its conjugate. Sets are in `convex_sets`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...arrays import Array
from ...convex.function import Function, as_function
from ...convex.set import Set
from ...errors import InputError
from ...summary import Summary
from .. import geometry, plane
from ..content import Chart, Content, describe
from ..drawing import BLUE, GREY, INK, legend, literal, strokes
from .convex_sets import set_content

describe.register(Set, set_content)


@describe.register
def _(
    function: Function,
    *,
    limits: Any = (-2, 2),
    dual_limits: Any = None,
    at: Any = None,
    size: int | None = None,
    label: str = "f",
    others: Mapping[str, Function | Set] | None = None,
) -> Content:
    size = size or function.size or _least_size(function)
    if size not in (1, 2):
        raise InputError(
            f"Only functions of one or two variables can be drawn, and this has {size}. Draw it "
            "along a line: f.compose(direction[:, None], origin)."
        )
    if size == 2 and (others or at is not None):
        raise InputError("at and others apply to functions of one variable. Leave them out.")
    named = {label: function} | {name: as_function(f) for name, f in (others or {}).items()}
    window = plane.as_window(limits, size)
    dual = window if dual_limits is None else plane.as_window(dual_limits, size, "dual_limits")
    conjugates = {f"{name}*": f.conjugate() for name, f in named.items()}
    if size == 1:
        pairs = [pair for x in plane.as_points(at, 1, "at") for pair in _tangents(function, x[0])]
        mirrored = [(y, x * y - value, x) for x, value, y in pairs]
        left = partial(_draw_graphs, named=named, window=window, tangents=pairs, letter="x")
        right = partial(_draw_graphs, named=conjugates, window=dual, tangents=mirrored, letter="y")
        outside = "A graph stops, at a dot or by rising out of view, where it becomes infinite."
    else:
        left = partial(_draw_levels, function=function, window=window, letter="x")
        right = partial(_draw_levels, function=function.conjugate(), window=dual, letter="y")
        outside = "The curves are level sets. The function is infinite outside the shading."
    facts = {"Variables": size, f"{label}(x)": function.formula()}
    facts[f"{label}*(y)"] = function.conjugate().formula("y")
    return Content(
        Summary("A function and its conjugate", {"Definition": facts}),
        formula="f*(y) = sup over x of y'x - f(x)",
        symbols={"y": "A slope. The tangent of f with slope y meets x = 0 at the height -f*(y)."},
        charts={
            "function": Chart("The function", outside, left),
            "conjugate": Chart(
                "Its conjugate",
                "Points and slopes change places: a kink of one is a straight piece of the other.",
                right,
            ),
        },
    )


def _least_size(function: Function) -> int:
    """One, unless the definition reaches for a second entry."""
    with suppress(InputError):
        function.program(1)
        return 1
    return 2


def _tangents(function: Function, x: float) -> list[tuple[float, float, float]]:
    """The point, value and slope of the one-sided tangents at x that are not vertical."""
    slopes = [side * function.derivative([x], [side]) for side in (-1.0, 1.0)]
    distinct = slopes[:1] if np.isclose(slopes[0], slopes[1], atol=1e-4) else slopes
    return [(x, function([x]), slope) for slope in distinct if np.isfinite(slope)]


def _draw_graphs(
    axes: Axes,
    named: Mapping[str, Function],
    window: Array,
    tangents: list[tuple[float, float, float]],
    letter: str,
) -> None:
    low, high = window[0]
    heights = []
    for (name, function), (color, style) in zip(named.items(), strokes(), strict=False):
        x, y = geometry.graph(function, low, high)
        axes.plot(x, y, color=color, linestyle=style, linewidth=2, label=literal(name))
        edges = np.isin(x, [*x[:1], *x[-1:]]) & ~np.isclose(x, low) & ~np.isclose(x, high)
        axes.plot(x[edges], y[edges], "o", color=color, markersize=5)
        heights += list(y[np.isfinite(y)])
        if len(named) == 1:
            _shade_outside(axes, x, low, high)
    axes.set_xlim(low, high)
    axes.set_ylim(_height_range(np.array(heights or [0.0]), high - low))
    for place, (x0, value, slope) in enumerate(tangents):
        name = "" if place else "Tangent"
        axes.axline((x0, value), slope=slope, color=INK, linewidth=0.8, linestyle=":", label=name)
        axes.plot(x0, value, "s", color=INK, markersize=4)
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=0.9)
    axes.set_xlabel("x" if letter == "x" else "y (a slope of the function)")
    axes.set_ylabel(f"{literal(next(iter(named)))}({letter})" if len(named) == 1 else "Value")
    legend(axes)


def _shade_outside(axes: Axes, x: Array, low: float, high: float) -> None:
    spans = [(low, x[0]), (x[-1], high)] if len(x) else [(low, high)]
    for place, span in enumerate(span for span in spans if not np.isclose(*span)):
        axes.axvspan(*span, color="#e4e4e4", linewidth=0, zorder=0, label="" if place else "+inf")


def _height_range(heights: Array, width: float) -> tuple[float, float]:
    """The range of a graph, less the spike of one that runs off to infinity."""
    low, most = heights.min(), np.quantile(heights, 0.9)
    high = min(heights.max(), low + 2.5 * (most - low))
    room = 0.15 * (high - low) if high - low > 1e-6 * width else width / 4
    return low - room, high + room


def _draw_levels(axes: Axes, function: Function, window: Array, letter: str) -> None:
    wide, name = plane.widened(window), "f" if letter == "x" else "f*"
    domain = geometry.outline(function.domain(), wide)
    plane.region(axes, domain, BLUE, f"Domain of {name}")
    weights = np.random.default_rng(0).dirichlet(np.full(len(domain), 0.3), 40 * (len(domain) > 0))
    heights = geometry.values(function, weights @ domain)
    heights = heights[np.isfinite(heights)]
    if len(heights) and np.ptp(heights) <= 1e-6 * max(1, np.abs(heights).max()):
        axes.plot([], [], " ", label=f"{name} = {round(heights[0], 6) + 0:.3g} there")
    elif len(heights):
        least, most = np.quantile(heights, [0, 0.9])
        levels = np.array(MaxNLocator(6 if len(domain) > 2 else 3).tick_values(least, most))
        for level in levels[(levels > least) & (levels <= most)].round(12) + 0:
            _draw_level(axes, geometry.outline(function.sublevel(level), wide), level, window)
    plane.frame(axes, window, letter)
    legend(axes)


def _draw_level(axes: Axes, corners: Array, level: float, window: Array) -> None:
    closed = np.vstack([corners, corners[:1]])
    axes.plot(*closed.T, color=INK, linewidth=0.8)
    places = np.vstack([corners, (closed[1:] + closed[:-1]) / 2])
    margin = 0.04 * np.ptp(window, axis=1)
    seen = places[((places > window[:, 0] + margin) & (places < window[:, 1] - margin)).all(axis=1)]
    if len(seen):
        angle = 1.1 * len(axes.texts)  # turn from one label to the next, to keep them apart
        x, y = seen[np.argmax(seen @ [np.cos(angle), np.sin(angle)])]
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(x, y, f"{level:g}", fontsize=8, ha="center", va="center", bbox=paper)
