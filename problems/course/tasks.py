"""A task is a function that a student completes. Its check tries it on random instances."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Check = Callable[[Any, np.random.Generator], None]


class Unfinished(NotImplementedError):
    """A blank has not been filled in."""


def is_unfinished(error: BaseException | None) -> bool:
    """Whether a blank caused the error. convexsdf wraps what a model raises in its own errors."""
    return error is not None and (isinstance(error, Unfinished) or is_unfinished(error.__context__))


class Wrong(Exception):
    """An answer fails its check. The message says how."""


@dataclass(frozen=True)
class Mark:
    """The verdict on one task."""

    task: str
    passed: bool
    comment: str

    def __str__(self) -> str:
        return f"{'PASS' if self.passed else 'FAIL'}  {self.task}: {self.comment}"


@dataclass(frozen=True)
class Task:
    """A check, the exercise that it belongs to, and how many instances it draws."""

    exercise: str
    check: Check
    instances: int

    @property
    def name(self) -> str:
        return self.check.__name__

    def mark(self, answer: Any, seed: int | None = None) -> Mark:
        """Try an answer on fresh instances, or with a seed on those of an earlier attempt."""
        seed = secrets.randbelow(10**9) if seed is None else seed
        rng = np.random.default_rng(seed)
        try:
            for _ in range(self.instances):
                self.check(answer, rng)
        except Wrong as error:
            return Mark(self.name, False, f"{error} (seed={seed})")
        except Exception as error:
            if is_unfinished(error):
                return Mark(self.name, False, "Not finished: it still reaches a todo().")
            comment = f"Trying it raised {type(error).__name__}: {error} (seed={seed})"
            return Mark(self.name, False, comment)
        return Mark(self.name, True, "Right on every random instance.")


def task(exercise: str, *, instances: int = 3) -> Callable[[Check], Task]:
    """Declare the check of the function of the same name in an exercise."""
    return lambda check: Task(exercise, check, instances)
