"""The variables of a regression, chosen from a table in a file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..data.numbers import is_missing
from ..data.tables import TextTable
from ..errors import InputError
from ..inputs import listing
from ..summary import Summary
from .sizes import require_rows

# Under these names, distinct whole numbers label the rows. "column 1" has no name in the file.
_ROW_LABELS = ("column 1", "Unnamed: 0", "id", "index", "obs", "row", "rownames")


@dataclass(frozen=True, eq=False)
class Variables:
    """Regressors, target and weights, indexed by line number, with what was done to get them."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None
    notes: Sequence[str]

    @classmethod
    def of(
        cls,
        table: TextTable,
        target: str,
        *,
        use: Sequence[str] | None = None,
        drop: Sequence[str] = (),
        categorical: Sequence[str] = (),
        weights: str | None = None,
    ) -> Variables:
        """Take the columns in ``use``, or every column of numbers that does not label the rows.

        Each ``categorical`` column becomes dummies named ``column=level``, for all levels but the
        first.
        Rows with a missing value are dropped.
        """
        own = columns_of(table, [target, *filter(None, [weights])])
        levels, notes = columns_of(table, categorical), list(table.notes)
        taken = {*own, *levels, *columns_of(table, drop)}
        if own[0] in (*columns_of(table, use or []), *levels):
            raise InputError(f"{own[0]} is the target, so it cannot be a regressor too.")
        names = [name for name in columns_of(table, use or []) if name not in taken]
        if use is None:
            others = [name for name in table.cells.columns if name not in taken]
            names = [name for name in others if _is_regressor(table, name)]
            if skipped := [name for name in others if name not in names]:
                notes.append(
                    f"Left out as text, dates, row labels or empty: {listing(skipped, 20)}. To "
                    "include a column, name it in --use or --categorical."
                )
        if not (names or levels):
            raise InputError(f"{table.name} has no regressor. Name some in --use or --categorical.")
        text = table.cells[levels].map(lambda cell: None if _is_blank(cell) else str(cell))
        frame = _complete(table.frame(list(dict.fromkeys(own + names))).join(text), notes)
        X = frame[names]
        if levels:
            require_rows(len(frame), int(frame[levels].nunique().sum()), "rows of dummies")
            X = X.join(pd.get_dummies(frame[levels], prefix_sep="=", drop_first=True, dtype=float))
        if percent := [name for name in own + names if table.has_percent_signs(name)]:
            notes.append(f"Percent signs were read as hundredths in {listing(percent)}.")
        return cls(table.name, X, frame[own[0]], frame[own[-1]] if weights else None, notes)

    def summary(self) -> Summary:
        """The file, the target and the notes."""
        facts = {"File": self.name, "Target": self.y.name}
        if self.weights is not None:
            facts["Weights"] = self.weights.name
        return Summary("Data", {"Data": facts}, notes=self.notes)


def columns_of(table: TextTable, names: Sequence[str]) -> list[str]:
    """The table's own spelling of each name, once."""
    found = {table.find(name): name for name in names}
    if None in found:
        raise InputError(
            f"{table.name} has no column {found[None]!r}. It has {listing(table.cells.columns, 20)}."
        )
    return [name for name in found if name is not None]


def _is_blank(cell: object) -> bool:
    return bool(pd.isna(cell)) or (isinstance(cell, str) and is_missing(cell))


def _is_regressor(table: TextTable, name: str) -> bool:
    if name == table.find("date") or not table.is_numeric(name):
        return False
    if name in map(table.find, _ROW_LABELS):
        values = table.numbers(name)
        return not (values.is_unique and (values % 1 == 0).all())
    return not all(map(_is_blank, table.cells[name]))


def _complete(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The rows with no missing value, unless that is under half of them."""
    gaps = frame.isna()
    lost = gaps.any(axis=1)
    if not lost.any():
        return frame.rename_axis("line")
    counts = gaps.sum().sort_values(ascending=False)
    where = listing(f"{name} ({count})" for name, count in counts.items() if count)
    if 2 * lost.sum() > len(frame):
        raise InputError(
            f"{lost.sum()} of {len(frame)} rows have missing values, in {where}. Leave out such "
            "columns with --drop, or delete those rows."
        )
    notes.append(f"Dropped {lost.sum()} of {len(frame)} rows for missing values, in {where}.")
    return frame[~lost].rename_axis("line")
