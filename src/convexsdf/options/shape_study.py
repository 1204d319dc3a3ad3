"""Every shape, at the median state and by quartile of one state over random grids."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError
from ..inference.resampling import simulate
from ..inputs import as_choice
from ..summary import Summarized, Summary
from .shape_nulls import MOST_POINTS, Hypothesis, Null, Verdicts
from .shape_refits import Refits
from .shape_tests import ShapeTest, hypothesis_at, reach
from .shapes import SIGNS

QUARTILES = ("low", "low-mid", "mid-high", "high")
MOST_RETURNS = 200_000  # in all grids together


@dataclass(frozen=True, eq=False, repr=False)
class ShapeStudy(Summarized):
    """The tests of all three shapes. Made by `KernelSDF.shape_study`.

    Attributes
    ----------
    tests : mapping
        Each shape's `ShapeTest` at the median state.
    by : str or None
        The state whose quartiles are compared.
    table : DataFrame
        By shape and quartile: the state's median there, the share of grids on which the shape is
        not rejected, and the medians of the statistic, the critical value and the p-value.
    pvalues : DataFrame
        A row per grid, and a column per shape and quartile.
    """

    tests: Mapping[str, ShapeTest]
    by: str | None
    table: pd.DataFrame
    pvalues: pd.DataFrame

    @classmethod
    def of(cls, refits: Refits, by: Any, grids: Any, points: Any, null: Null) -> ShapeStudy:
        _check_count(points, "points", MOST_POINTS)
        _check_count(grids, "grids", MOST_RETURNS // points)
        by, quartiles = _quartiles(refits, by)

        def draw(rng: np.random.Generator, size: int) -> Array:
            return np.sort(rng.uniform(-1, 1, (size, points)))

        (shares,) = simulate(draw, grids, chunk=grids, random_state=null.options["random_state"])
        central = [hypothesis_at(refits, shape, None, None) for shape in SIGNS]
        cells = {
            (shape, label): Hypothesis.of(refits, shape, state, 1 + reach(refits, state) * shares)
            for shape in SIGNS
            for label, (state, _) in quartiles.items()
        }
        found = null.judge(refits, [*central, *cells.values()])
        tests = {
            item.shape: ShapeTest.of(refits, item, null, verdicts)
            for item, verdicts in zip(central, found, strict=False)
        }
        index = pd.MultiIndex.from_tuples(list(cells), names=["shape", "quartile"])
        table = pd.DataFrame([_row(item, null.level) for item in found[len(central) :]], index)
        if by is not None:
            table.insert(0, "state", [quartiles[label][1] for _, label in cells])
        pvalues = pd.DataFrame([item.pvalues for item in found[len(central) :]], index).T
        return cls(tests, by, table, pvalues.rename_axis("grid"))

    @property
    def verdicts(self) -> pd.DataFrame:
        """`tests` as a table, with a row per shape."""
        names = ("statistic", "critical_value", "pvalue", "simulation_error", "rejected")
        rows = [{name: getattr(test, name) for name in names} for test in self.tests.values()]
        return pd.DataFrame(rows, pd.Index(list(self.tests), name="shape"))

    def summary(self) -> Summary:
        """The three tests, and the table by quartile."""
        first = self.tests["decreasing"]
        setting = {**first.setting(), "Level": first.level}
        heading = f"Shape tests on {len(self.pvalues)} random grids"
        tables = {
            "Shape tests: each row's null is that the SDF has the shape": self.verdicts,
            heading if self.by is None else f"{heading}, by quartile of {self.by}": self.table,
        }
        return Summary("Shape tests", {"Shape tests": setting}, tables, first.notes())


def _quartiles(refits: Refits, by: Any) -> tuple[str | None, dict[str, tuple[Array, float]]]:
    """Each quartile's median states, standardized, and the chosen state's in its own units."""
    scaling, states = refits.curves.space.states, refits.states
    if not scaling.names:
        if by is not None:
            raise InputError(f"This fit has no states. Fit with states=[{by!r}], or leave out by.")
        return None, {"all": (states[0], np.nan)}
    by = scaling.names[0] if by is None else as_choice(by, "by", scaling.names)
    k = scaling.names.index(by)
    groups = np.array_split(states[np.argsort(states[:, k], kind="stable")], len(QUARTILES))
    medians = [np.median(group, axis=0) for group in groups]
    return by, {
        label: (median, float(scaling.centre[k] + scaling.unit[k] * median[k]))
        for label, median in zip(QUARTILES, medians, strict=True)
    }


def _row(found: Verdicts, level: float) -> dict[str, Any]:
    return {
        "not_rejected": np.mean(found.pvalues > level),
        "statistic": np.median(found.statistics),
        "critical_value": np.median(found.critical_values),
        "pvalue": np.median(found.pvalues),
    }


def _check_count(value: Any, name: str, most: int) -> None:
    if not isinstance(value, numbers.Integral) or not 2 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 2 to {most:,}, not {value!r}.")
