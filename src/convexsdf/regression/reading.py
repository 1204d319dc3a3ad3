"""The variables of a regression, chosen from a table in a file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..data.numbers import is_missing
from ..data.tables import TextTable, read_table
from ..data.text import FilePath
from ..errors import InputError
from ..inputs import listing
from ..summary import Summarized, Summary
from .sizes import require_rows

# Under these names, distinct whole numbers label the rows. "column 1" has no name in the file.
_ROW_LABELS = ("column 1", "Unnamed: 0", "id", "index", "obs", "row", "rownames")


@dataclass(frozen=True, repr=False, eq=False)
class Variables(Summarized):
    """Regressors, target and weights, indexed by line number, and notes on how they were read."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None
    notes: Sequence[str]

    def summary(self) -> Summary:
        """The file, the target and the notes."""
        facts = {"File": self.name, "Target": self.y.name}
        if self.weights is not None:
            facts["Weights"] = self.weights.name
        return Summary("Data", {"Data": facts}, notes=self.notes)


def read_regression(
    path: FilePath,
    target: str,
    *,
    use: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    weights: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Variables:
    """Read ``X``, ``y`` and ``weights`` from a table. Rows with a missing value are dropped.

    Parameters
    ----------
    path : path
        Delimited text, a workbook, Parquet or Stata.
    target, weights : str
        Column names. Case and punctuation do not matter.
    use : list of str, optional
        The regressors. By default, all other columns of numbers except dates and row labels.
    drop : list of str
    categorical : list of str
        Each becomes dummies named ``column=level``, for all its levels but the first.
    decimal, encoding : str, optional
        As in `read_returns`.
    """
    table = read_table(path, decimal=decimal, encoding=encoding)
    use, drop, categorical = use and _listed(use), _listed(drop), _listed(categorical)
    own = _columns_of(table, [target, *filter(None, [weights])])
    levels, notes = _columns_of(table, categorical), list(table.notes)
    taken = {*own, *levels, *_columns_of(table, drop)}
    if own[0] in (*_columns_of(table, use or []), *levels):
        raise InputError(f"{own[0]} is the target, so it cannot be a regressor too.")
    names = [name for name in _columns_of(table, use or []) if name not in taken]
    if use is None:
        others = [name for name in table.cells.columns if name not in taken]
        names = [name for name in others if _is_regressor(table, name)]
        if skipped := [name for name in others if name not in names]:
            notes.append(
                f"Left out as text, dates, row labels or empty: {listing(skipped, 20)}. To "
                "include a column, name it in the option 'use' or 'categorical'."
            )
    if not (names or levels):
        raise InputError(f"{table.name} has no regressor. Keep a column of numbers.")
    labels = {name: table.labels(name).astype(object) for name in levels}
    text = pd.DataFrame(labels, table.cells.index).map(lambda x: None if _is_blank(x) else x)
    frame = _complete(table.frame(list(dict.fromkeys(own + names))).join(text), notes)
    X = frame[names]
    if levels:
        require_rows(len(frame), int(frame[levels].nunique().sum()), "rows of dummies")
        X = X.join(pd.get_dummies(frame[levels], prefix_sep="=", drop_first=True, dtype=float))
    if percent := [name for name in own + names if table.has_percent_signs(name)]:
        notes.append(f"Percent signs were read as hundredths in {listing(percent)}.")
    return Variables(table.name, X, frame[own[0]], frame[own[-1]] if weights else None, notes)


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _columns_of(table: TextTable, names: Sequence[str]) -> list[str]:
    """The table's own spelling of each name, once."""
    found = {table.find(name): name for name in names}
    if None in found:
        raise InputError(
            f"{table.name} has no column {found[None]!r}. It has "
            f"{listing(table.cells.columns, 20)}."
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
            "columns with the option 'drop', or delete those rows."
        )
    notes.append(f"Dropped {lost.sum()} of {len(frame)} rows for missing values, in {where}.")
    return frame[~lost].rename_axis("line")
