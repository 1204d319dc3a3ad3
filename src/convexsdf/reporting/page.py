"""A result as one self-contained HTML page, alone or in a folder with its CSV tables."""

from __future__ import annotations

import base64
import io
import threading
import warnings
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from ..data.text import FilePath
from ..errors import InputError
from ..summary import format_value
from .content import ROWS_SHOWN, Chart, Content, content_of
from .drawing import CHART_SIZE, draw
from .latex import document
from .output import csv_text, write_files
from .summaries import with_data

# Text stays text, so the browser finds glyphs for any alphabet; the salt makes pages repeatable.
_SVG_SETTINGS: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "convexsdf"}
_SETTINGS_LOCK = threading.Lock()


def report(result: Any, path: FilePath, *, data: Any = None, **options: Any) -> Path:
    """Write one HTML page with the data, assumptions, problem, certificate and results.

    The page has no scripts and loads nothing, so it can be mailed or archived as it is.

    Parameters
    ----------
    result : any result, or a FenchelProblem, Function or Set
    path : path
        Ends in ``.html``, or in ``.tex`` for a LaTeX document without the charts. An earlier file
        there is replaced only once the new one is complete.
    data : ReturnData or Summary, optional
        What `load_returns` gave, so that the page also says where the data came from and what
        was done to it.
    **options
        As for `plot`.

    Returns
    -------
    Path
    """
    target = Path(path).expanduser()
    write = {".html": render, ".htm": render, ".tex": document}.get(target.suffix.lower())
    if write is None:
        raise InputError(f"A report's name must end in .html or .tex, unlike {target}.")
    write_files({target: write(_content(result, data, **options))})
    return target


def save(
    result: Any, folder: FilePath, *, data: Any = None, inputs: Iterable[FilePath] = ()
) -> list[Path]:
    """Write ``report.html`` and a CSV file per table, unless one would replace an input."""
    content, home = _content(result, data), Path(folder).expanduser()
    texts = {home / f"{name}.csv": csv_text(table.frame) for name, table in content.tables.items()}
    texts[home / "report.html"] = render(content)
    write_files(texts, inputs=inputs)
    return list(texts)


def render(content: Content) -> str:
    """The page as text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("convexsdf.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(value=format_value, image=_image, cells=_cells)
    template = environment.get_template("page.html")
    return template.render(content=content, rows_shown=ROWS_SHOWN, version=version("convexsdf"))


def _content(result: Any, data: Any, **options: Any) -> Content:
    content = content_of(result, options)
    return replace(content, summary=with_data(content.summary, data))


def _image(chart: Chart) -> str:
    """A chart as the address of an inline SVG image."""
    figure = Figure(figsize=CHART_SIZE, layout="constrained")
    draw(chart, figure.add_subplot())
    svg = io.BytesIO()
    with _SETTINGS_LOCK, matplotlib.rc_context(_SVG_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _cells(frame: pd.DataFrame) -> list[list[str]]:
    """The first rows as text, each led by its label.

    The first of two levels of labels gets a row of its own, with no other cell.
    """
    shown, rows, group = frame.head(ROWS_SHOWN), [], None
    for label, values in zip(shown.index, shown.itertuples(index=False), strict=True):
        if frame.index.nlevels == 2:
            rows += [[format_value(label[0])]] if label[0] != group else []
            group, label = label
        cells = ("" if pd.isna(value) is True else format_value(value) for value in values)
        rows.append([format_value(label), *cells])
    return rows
