"""Drawing in the plane: sets, the projections on them, and their normal cones."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array
from .drawing import GREY, INK


def as_window(limits: Any, size: int, name: str = "limits") -> Array:
    """A row ``(low, high)`` for each of ``size`` axes, from one such pair or from one for each."""
    window = as_array(limits, name)
    if window.shape not in ((2,), (size, 2)) or (np.diff(window) <= 0).any():
        each = ", or such a pair for each axis" * (size > 1)
        raise InputError(f"{name} must be (low, high) with low below high{each}, not {limits!r}.")
    return np.array(np.broadcast_to(window, (size, 2)))


def as_points(points: Any, size: int, name: str) -> Array:
    """A row for each point, from None, one point or several."""
    array = as_array([] if points is None else points, name)
    if array.size and size > 1 and (array.ndim not in (1, 2) or array.shape[-1] != size):
        raise InputError(f"{name} must be a point with {size} coordinates, or a list of them.")
    return array.reshape(-1, size)


def square_around(points: Array) -> Array:
    """A square window that holds the points and the origin with room to spare."""
    low, high = points.min(axis=0, initial=0.0), points.max(axis=0, initial=0.0)
    half = 0.75 * (high - low).max() or 1.0
    return (low + high)[:, None] / 2 + [-half, half]


def frame(axes: Axes, window: Array, letter: str = "x") -> None:
    """Show a window with equal scales, so that right angles look right."""
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=0.9)
    axes.axvline(0, color=GREY, linewidth=0.6, zorder=0.9)
    axes.set(xlim=window[0], ylim=window[1], xlabel=f"{letter}[0]", ylabel=f"{letter}[1]")
    axes.set_aspect("equal", anchor="W")
    axes.locator_params(nbins=5)


def widened(window: Array) -> Array:
    """A slightly larger window, so that the edges made by cutting a set fall out of view."""
    return window + 0.05 * np.ptp(window, axis=1)[:, None] * [-1, 1]


def region(axes: Axes, corners: Array, color: str, label: str | None, style: str = "-") -> None:
    """Draw an outline: a filled polygon, a segment or a point."""
    if len(corners) > 2:
        tint = to_rgba(color, 0.18)
        axes.fill(*corners.T, fc=tint, ec=color, linewidth=1.5, linestyle=style, label=label)
    elif len(corners) == 2:
        axes.plot(*corners.T, color=color, linewidth=2.2, linestyle=style, label=label)
    else:
        hidden = label if len(corners) or label is None else f"{label} (not in view)"
        axes.plot(*corners.T, "D", color=color, markersize=6, label=hidden)


def ellipse(axes: Axes, centre: Array, shape: Array, label: str | None = None) -> None:
    """Draw ``{centre + root(shape) u : |u| = 1}``; a singular shape gives a segment."""
    lengths, directions = np.linalg.eigh(shape)
    angles = np.linspace(0, 2 * np.pi, 181)
    circle = np.sqrt(lengths.clip(0))[:, None] * [np.cos(angles), np.sin(angles)]
    curve = centre[:, None] + directions @ circle
    axes.plot(*curve, color=GREY, linewidth=0.9, linestyle=":", label=label)


def projections(axes: Axes, sources: Array, nearest: Array, label: str = "Point") -> None:
    """Draw points, their projections, and an arrow from each to its own."""
    style = {"arrowstyle": "-|>", "color": INK, "shrinkA": 3, "shrinkB": 3, "linewidth": 1}
    for start, end in zip(sources, nearest, strict=True):
        if not np.allclose(start, end):
            axes.annotate("", tuple(end), tuple(start), arrowprops=style, annotation_clip=False)
    axes.plot(*sources.T, "o", color=INK, markerfacecolor="white", markersize=6, label=label)
    axes.plot(*nearest.T, "o", color=INK, markersize=4, label="Projection")
