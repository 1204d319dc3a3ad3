"""What a set in the plane shows: itself, projections on it, and its normal cones."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...arrays import Array
from ...convex.set import Set
from ...errors import InputError
from ...inputs import as_metric
from ...summary import Summary
from .. import geometry, plane
from ..content import Chart, Content, Listing
from ..drawing import GREEN, legend, literal, strokes

_SEARCHED = np.array([[-1e3, 1e3], [-1e3, 1e3]])


def set_content(
    members: Set,
    *,
    points: Any = None,
    metric: Any = None,
    normal_cones: bool = True,
    limits: Any = None,
    label: str = "C",
    others: Mapping[str, Set] | None = None,
) -> Content:
    """A set with any others, and the projections of some points on it."""
    named = {label: members, **(others or {})}
    for name, item in named.items():
        if not isinstance(item, Set) or item.size not in (None, 2):
            raise InputError(
                f"Only sets in the plane can be drawn, and {name} is not one. Cut a larger set "
                "with a plane: C.compose(A, origin), where A has two columns."
            )
    sources = plane.as_points(points, 2, "points")
    nearest = np.reshape([members.project(z, metric=metric) for z in sources], (-1, 2))
    if limits is None:
        window = plane.square_around(np.vstack([sources, nearest, *map(_core, named.values())]))
    else:
        window = plane.as_window(limits, 2)
    shape = as_metric(metric, 2)
    draw = partial(_draw, named=named, sources=sources, nearest=nearest, window=window)
    table = pd.DataFrame(np.hstack([sources, nearest]), columns=["z0", "z1", "x0", "x1"])
    return Content(
        Summary("Sets in the plane", {"Definition": {name: str(C) for name, C in named.items()}}),
        formula=f"minimize (x - z)'Q(x - z) / 2  over x in {label}" if len(sources) else "",
        symbols={"z": "A point to project.", "Q": "The metric; by default the identity."},
        charts={
            "set": Chart(
                "Projections" if len(sources) else "The sets" if others else "The set",
                "x is the projection of z exactly if Q(z - x) is in the normal cone at x.",
                partial(draw, cones=normal_cones, metric=shape if np.ndim(shape) else None),
            )
        },
        tables={"projections": Listing("Projections", "Of z, at x.", table)} if len(table) else {},
    )


def _core(members: Set) -> Array:
    """Points that a picture should include: all of a bounded set, and the near end of any other."""
    anchor = members.project(np.zeros(2))
    program = geometry.clipped(members, anchor[:, None] + _SEARCHED)
    sides = [geometry.furthest(program, side, 1.0) for side in np.vstack([np.eye(2), -np.eye(2)])]
    near = [side for side in sides if side is not None and np.abs(side - anchor).max() < 100]
    corners = np.vstack([anchor, *near])
    bounded = len(near) == 4 and np.ptp(corners, axis=0).max() > 1e-6
    return corners if bounded else np.vstack([corners, anchor - 1, anchor + 1])


def _draw(
    axes: Axes,
    named: Mapping[str, Set],
    sources: Array,
    nearest: Array,
    window: Array,
    cones: bool,
    metric: Array | None,
) -> None:
    for (name, members), (color, style) in zip(named.items(), strokes(), strict=False):
        corners = geometry.outline(members, plane.widened(window))
        plane.region(axes, corners, color, literal(name), style)
    first, reach = next(iter(named.values())), 0.2 * np.ptp(window, axis=1).min()
    for place, (z, x) in enumerate(zip(sources, nearest, strict=True)):
        if cones:
            fan = geometry.normal_fan(first, x, reach)
            name = "" if place else "Normal cone"
            axes.fill(*fan.T, fc="#f0e44299", ec=GREEN, linewidth=1.5, label=name)
        if metric is not None:
            shape = np.linalg.inv(metric) * ((z - x) @ metric @ (z - x))
            plane.ellipse(axes, z, shape, None if place else "Equally far")
    if len(sources):
        plane.projections(axes, sources, nearest)
    plane.frame(axes, window)
    legend(axes)
