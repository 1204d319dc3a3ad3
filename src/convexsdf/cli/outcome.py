"""How every command ends: what it prints, what it writes, and its exit code."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import typer

from ..errors import ArbitrageError, InputError, SolverError
from ..reporting.output import check_folder
from ..reporting.summaries import arbitrage_summary, with_data
from ..summary import Summary
from .interrupts import INTERRUPTED, interruptible
from .records import data_record, error_record, result_record

NO_SOLUTION, BAD_INPUT = 1, 2


@dataclass
class Outcome:
    """The context in which a command works. It turns the package's errors into exit codes.

    ::

        with Outcome(out, as_json, inputs=files) as outcome:
            outcome.data = load(files)
            outcome.show(Estimator().fit(...))

    Attributes
    ----------
    out : Path or None
        The folder for the report and tables.
    as_json : bool
    inputs : sequence of Path
        Files that must not be overwritten.
    data : object with a ``summary()``, or Summary
        What was read. Set it before fitting, so that a failure can report it too.
    """

    out: Path | None
    as_json: bool
    inputs: Sequence[Path] = ()
    data: Any = None
    _watch: ExitStack = field(default_factory=ExitStack, init=False, repr=False)

    def show(self, result: Any, *, record: dict[str, Any] | None = None) -> None:
        """Write a result's files, then print it. ``record`` replaces its default JSON."""
        summary = with_data(result.summary(), self.data)
        files = self._save(result)
        if self.as_json:
            self._print_json(record or result_record(result), summary, files)
        else:
            typer.echo(f"{summary!r}{_wrote(files)}")

    def __enter__(self) -> Outcome:
        try:
            if self.out is not None:
                check_folder(self.out)  # now, so that no long run is lost to it
        except InputError as error:
            self._fail(error)
        self._watch.enter_context(interruptible())
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._watch.close()
        if isinstance(error, KeyboardInterrupt):
            typer.echo("Interrupted.", err=True)
            raise typer.Exit(INTERRUPTED)
        if isinstance(error, MemoryError):
            self._fail(InputError("There is not enough memory. Use fewer rows or columns."))
        if isinstance(error, InputError | SolverError | ArbitrageError):
            self._fail(error)

    def _fail(self, error: Exception) -> NoReturn:
        summary = with_data(_failure_summary(error), self.data)
        files: list[Path] = []
        if isinstance(error, ArbitrageError):
            try:
                files = self._save(error)
            except InputError as unwritable:
                typer.echo(f"Error: {unwritable}", err=True)
        if self.as_json:
            self._print_json(error_record(error), summary, files)
        elif summary.sections and not isinstance(error, InputError):
            typer.echo(f"{summary!r}{_wrote(files)}\n", err=True)
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else NO_SOLUTION)

    def _save(self, result: Any) -> list[Path]:
        if self.out is None:
            return []
        from ..reporting.page import save  # matplotlib is slow to import, and only --out needs it

        return save(result, self.out, data=self.data, inputs=self.inputs)

    def _print_json(self, record: dict[str, Any], summary: Summary, files: list[Path]) -> None:
        record |= {
            "data": data_record(self.data),
            "notes": list(summary.notes),
            "files": list(map(str, files)),
        }
        typer.echo(json.dumps(record, indent=2, allow_nan=False))


def _failure_summary(error: Exception) -> Summary:
    if isinstance(error, ArbitrageError):
        return arbitrage_summary(error)
    return Summary("What was read", {})


def _wrote(files: list[Path]) -> str:
    if not files:
        return ""
    return f"\n\nWrote {', '.join(file.name for file in files)} to {files[0].parent}"
