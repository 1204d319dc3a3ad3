"""A result as a matplotlib figure."""

from __future__ import annotations

import math
from typing import Any

from matplotlib.figure import Figure

from ..errors import InputError
from ..inputs import as_choice
from .content import content_of
from .drawing import CHART_SIZE, LEGEND_COLUMNS, draw


def plot(
    result: Any, *, chart: str | None = None, figure: Figure | None = None, **options: Any
) -> Figure:
    """Draw the charts of a result side by side.

    Parameters
    ----------
    result : any result, or a FenchelProblem, Function or Set
    chart : str, optional
        Draw only the chart with this name. An unknown name raises an error that lists them.
    figure : Figure, optional
        An empty figure to draw in. By default pyplot makes one, so ``plt.show()`` shows it.
    **options
        For a function: ``limits``, ``dual_limits``, ``at`` (where to draw tangents), ``size``,
        ``label`` and ``others``. For a set: ``points`` (to project), ``metric``,
        ``normal_cones``, ``limits``, ``label`` and ``others``. For a problem: the ``term`` to
        perturb, ``direction`` and ``limits``.

    Returns
    -------
    Figure
    """
    charts = content_of(result, options).charts
    if not charts:
        raise InputError(f"This {type(result).__name__} has nothing to plot.")
    chosen = list(charts.values()) if chart is None else [charts[as_choice(chart, "chart", charts)]]
    columns = min(2, len(chosen))
    rows = math.ceil(len(chosen) / columns)
    if figure is None:
        # Imported here because pyplot starts a graphical backend, which reports do without.
        from matplotlib import pyplot

        width, height = CHART_SIZE
        figure = pyplot.figure(figsize=(1.1 * width * columns, 1.1 * height * rows))
    figure.set_layout_engine("constrained", hspace=0.06, wspace=0.06)
    for place, item in enumerate(chosen, 1):
        axes = figure.add_subplot(rows, columns, place)
        draw(item, axes)
        key = axes.get_legend()
        padding = 10 + 16 * math.ceil(len(key.get_texts()) / LEGEND_COLUMNS) if key else 8
        axes.set_title(item.title, loc="left", fontweight="bold", fontsize=11, pad=padding)
    return figure
