"""Marking a handed-in notebook, in a process of its own so that it cannot end the grading."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import matplotlib

from .cells import code_cells, run_cells
from .checks import EXERCISES
from .tasks import Mark


def grade(folder: Path, exercise: str, *, seconds: float, seed: int | None = None) -> list[Mark]:
    """A mark for each task of an exercise. Those earned before a crash or the time limit stand."""
    tasks = EXERCISES[exercise]
    files = [folder / f"{exercise}{suffix}" for suffix in (".ipynb", ".py")]
    handed_in = [file for file in files if file.is_file()]
    if not handed_in:
        return [Mark(task.name, False, f"There is no {exercise}.py or .ipynb.") for task in tasks]

    context = _context()
    receiver, sender = context.Pipe(duplex=False)
    marks: list[Mark] = []
    reason = f"The notebook did not finish within {seconds:g} seconds."
    with receiver, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        arguments = handed_in[0].resolve(), exercise, seed, scratch, sender
        worker = context.Process(target=_send_marks, args=arguments)
        worker.start()
        sender.close()
        try:
            receiver.recv()  # the imports are done, so the student's time starts
            deadline = time.monotonic() + seconds
            while len(marks) < len(tasks) and receiver.poll(max(deadline - time.monotonic(), 0)):
                marks.append(receiver.recv())
        except EOFError:
            reason = "The notebook ended its own process."
        finally:
            worker.kill()
            worker.join()
    return marks + [Mark(task.name, False, reason) for task in tasks[len(marks) :]]


def mark_notebook(path: Path, exercise: str, seed: int | None = None) -> Iterator[Mark]:
    """Run a notebook's answers in this process, and apply this copy of the checks to them."""
    try:
        names, errors = run_cells(code_cells(path, skip=("check", "picture")))
    except Exception as error:
        names, errors = {}, [f"{path.name} cannot be read: {error}"]
    for task in EXERCISES[exercise]:
        if callable(names.get(task.name)):
            yield task.mark(names[task.name], seed)
        else:
            yield Mark(task.name, False, " ".join(["It is not defined.", *errors[:1]]))


def _context() -> multiprocessing.context.DefaultContext:
    """Where the system allows it, workers start from one that has done the slow imports."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["convexsdf.smart.estimator", "jupytext", "matplotlib.pyplot"])
    return context


def _send_marks(path: Path, exercise: str, seed: int | None, scratch: str, out: Connection) -> None:
    matplotlib.use("agg")
    os.chdir(scratch)
    sys.dont_write_bytecode = True
    sys.path.append(str(path.parent))  # last, so that a student's module replaces none of ours
    out.send("ready")
    with (
        open(os.devnull, "w", encoding="utf-8") as silence,
        contextlib.redirect_stdout(silence),
        contextlib.redirect_stderr(silence),
    ):
        for mark in mark_notebook(path, exercise, seed):
            out.send(mark)
