"""Reading a notebook's code, and running it without Jupyter."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jupytext
from jupytext.magics import comment_magic


def code_cells(path: Path, *, skip: Iterable[str] = ()) -> list[str]:
    """The code of a percent-format or ipynb notebook, without magics and cells of some tags."""
    notebook = jupytext.read(path, fmt="py:percent" if path.suffix == ".py" else None)
    return [
        "\n".join(comment_magic(cell.source.splitlines()))
        for cell in notebook.cells
        if cell.cell_type == "code" and set(skip).isdisjoint(cell.metadata.get("tags", []))
    ]


def run_cells(cells: Iterable[str]) -> tuple[dict[str, Any], list[str]]:
    """The names that the cells define, and their errors. A failing cell does not stop the next."""
    names: dict[str, Any] = {"__name__": "__main__"}
    errors = []
    for cell in cells:
        try:
            exec(compile(cell, "notebook", "exec"), names)
        except (Exception, SystemExit) as error:
            errors.append(f"{type(error).__name__}: {error}")
    return names, errors
