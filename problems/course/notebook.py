"""The three things that a notebook needs: blanks, checks and pictures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes

from convexsdf.reporting.drawing import BLUE, GREEN, ORANGE, PURPLE

from .checks import TASKS
from .tasks import Unfinished, is_unfinished


def todo() -> Any:
    """A blank. Replace the call with your answer."""
    raise Unfinished("Replace todo() with your answer.")


def check(answer: Callable[..., Any], *, seed: int | None = None) -> None:
    """Try a task's function on fresh random instances, and print what is wrong with it.

    A failure names its ``seed``. Pass that to meet the same instances again.
    """
    name = getattr(answer, "__name__", None)
    if name not in TASKS:
        raise ValueError("Pass the function itself, under the name that the exercise gave it.")
    print(TASKS[name].mark(answer, seed))


@contextmanager
def picture(title: str, xlabel: str, ylabel: str) -> Iterator[Axes]:
    """Labelled axes to draw on. The drawing stops, with a note, at the first unfinished task."""
    figure, axes = pyplot.subplots(figsize=(6.4, 4.4), layout="constrained")
    axes.set(title=title, xlabel=xlabel, ylabel=ylabel)
    axes.set_prop_cycle(color=[BLUE, ORANGE, GREEN, PURPLE], linestyle=["-", "--", "-.", ":"])
    axes.spines[["top", "right"]].set_visible(False)
    try:
        yield axes
    except Exception as error:
        if not is_unfinished(error):
            raise
        axes.set_title(f"{title}\n(finish the tasks to complete the picture)")
    if entries := len(axes.get_legend_handles_labels()[0]):
        figure.legend(loc="outside lower center", ncols=3 if entries == 3 else 2, frameon=False)
    pyplot.show()
