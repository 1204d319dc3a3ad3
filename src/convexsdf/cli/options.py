"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

MODEL, DATA, FILES, OUTPUT = "Model", "Data", "When a file leaves a doubt", "Output"


def option(metavar: str, text: str, panel: str) -> Any:
    """An option that takes a value: its placeholder, its help, and its section of the help."""
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


def flag(name: str, text: str, panel: str) -> Any:
    """An option that takes no value."""
    return typer.Option(name, help=text, rich_help_panel=panel)


Out = Annotated[Path | None, option("DIR", "Write report.html and CSV tables here.", OUTPUT)]
Json = Annotated[bool, flag("--json", "Print JSON, not a summary.", OUTPUT)]
Solver = Annotated[str, option("NAME", "auto, or a route such as clarabel or scs.", MODEL)]
Tolerance = Annotated[float, option("GAP", "The relative gap that counts as optimal.", MODEL)]
DateFormat = Annotated[
    str | None, option("FORMAT", "dmy, mdy, ymd, excel, or a pattern such as %d%m%Y.", FILES)
]
Decimal = Annotated[str | None, option("MARK", "The decimal mark: '.' or ','.", FILES)]
Encoding = Annotated[str | None, option("NAME", "Such as cp1252 or utf-16, if not UTF-8.", FILES)]


def names(items: list[str] | None) -> list[str] | None:
    """The names in a repeatable, comma-separated option; ``none`` is the empty list."""
    if not items:
        return None
    found = [name.strip() for item in items for name in item.split(",") if name.strip()]
    return [] if [name.lower() for name in found] == ["none"] else found


def name_or_number(text: str) -> str | float:
    """An option that takes either, such as a dispersion."""
    try:
        return float(text)
    except ValueError:
        return text.lower()
