"""Several results side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from ..summary import Summarized, Summary, format_value
from .latex import to_latex

# The attributes that hold estimates, by the heading under which they are shown.
_ESTIMATES = {
    "Coefficients": ("intercept_", "coef_"),
    "Factor weights": ("factor_weights_",),
    "Weights": ("weights_",),
}
_CERTIFICATE = ("Status", "Relative gap")
_LONG = 20  # text of more letters that all results share is shown once


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summarized):
    """A column for each result. Made by `compare`.

    Attributes
    ----------
    table : DataFrame
        Indexed by section and label, with the values unrounded and NaN where a result has none.
    std_errors : DataFrame
        For the rows of ``table`` that have any.
    """

    table: pd.DataFrame
    std_errors: pd.DataFrame

    @property
    def estimates(self) -> pd.DataFrame:
        """The coefficients and weights alone, as numbers."""
        return self.table[self.table.index.isin(_ESTIMATES, level=0)].astype(float)

    def summary(self) -> Summary:
        """The table as text, with standard errors in parentheses."""
        text = self.table.map(format_value, na_action="ignore").fillna("").astype(object)
        for name, errors in self.std_errors.items():
            for row, error in errors.dropna().items():
                text.loc[row, name] += f" ({error:.3g})"
        notes = ["Standard errors are in parentheses."] if len(self.std_errors) else []
        if "Data" in text.index:
            data = self.table.loc["Data"]
            if len(differing := data.index[data.map(str, "ignore").nunique(axis=1) > 1]):
                notes.append(f"The fits differ in their data: {listing(differing)}.")
        shared = (text.nunique(axis=1) == 1) & (text.iloc[:, 0].str.len() > _LONG)
        common = {label: fact for (_, label), fact in text[shared].iloc[:, 0].items()}
        sections = {"Common to all": common} if common else {}
        tables = {"Results": text[~shared].rename_axis([None, None])}
        return Summary("Comparison", sections, tables, notes)

    def to_latex(self) -> str:
        """The table as a ``tabular`` environment, which needs the package booktabs."""
        return to_latex(self.summary().tables["Results"])


def compare(
    results: Mapping[Any, Any] | Sequence[Any], *, rows: Sequence[str] | None = None
) -> Comparison:
    """Put the summaries and estimates of several results side by side.

    Parameters
    ----------
    results : mapping of name to result, or list of results
        Fitted estimators, or anything else that has a ``summary()``.
    rows : list of str, optional
        The sections, such as ``"Fit"``, and single rows, such as ``"GLS R2"``, to keep, in this
        order. By default all, with only the status and the gap of each certificate.

    Examples
    --------
    >>> fits = {name: Summary(name, {"Fit": {"R2": r2}}) for name, r2 in [("a", 0.1), ("b", 0.3)]}
    >>> compare(fits).table.loc["Fit", "R2"].tolist()
    [0.1, 0.3]
    """
    if isinstance(results, list | tuple):
        results = {f"({place})": result for place, result in enumerate(results, 1)}
    if not isinstance(results, Mapping) or not results:
        raise InputError('compare takes a list of results, or a dictionary such as {"KL": fit}.')
    values, errors = {}, {}
    for name, result in results.items():
        estimates, errors[name] = _estimates(result)
        values[name] = _facts(result, name) | estimates
    known = list(dict.fromkeys(row for column in values.values() for row in column))
    kept = _chosen(known, [rows] if isinstance(rows, str) else rows)
    index = pd.MultiIndex.from_tuples(kept, names=["section", "row"])

    def table(columns: Mapping[Any, Mapping[Any, Any]], dtype: type) -> pd.DataFrame:
        cells = [[column.get(row, np.nan) for column in columns.values()] for row in kept]
        return pd.DataFrame(cells, index, list(columns), dtype)

    return Comparison(table(values, object), table(errors, float).dropna(how="all"))


def _chosen(known: list[tuple[str, str]], wanted: Sequence[str] | None) -> list[tuple[str, str]]:
    sections = list(dict.fromkeys(section for section, _ in known))
    if not wanted:
        usual = [row for row in known if row[0] != "Certificate" or row[1] in _CERTIFICATE]
        return sorted(usual, key=lambda row: (row[0] in _ESTIMATES, sections.index(row[0])))
    if absent := [name for name in wanted if not any(name in row for row in known)]:
        raise InputError(
            f"There is no row {listing(absent)}. Choose among the sections {listing(sections, 20)} "
            f"or the rows {listing((label for _, label in known), 40)}."
        )
    return list(dict.fromkeys(row for name in wanted for row in known if name in row))


def _facts(result: Any, name: Any) -> dict[tuple[str, str], Any]:
    summary = result.summary() if hasattr(result, "summary") else result
    if not isinstance(summary, Summary):
        raise InputError(f"{name} is a {type(result).__name__}. Compare fits or other results.")
    sections = summary.sections.items()
    return {(heading, label): fact for heading, facts in sections for label, fact in facts.items()}


def _estimates(result: Any) -> tuple[dict[tuple[str, str], float], dict[tuple[str, str], float]]:
    """The coefficients or weights by section and name, and any standard errors."""
    table = getattr(result, "table", None)
    if isinstance(table, pd.DataFrame) and {"estimate", "std_error"} <= set(table.columns):
        rows = [("Coefficients", str(name)) for name in table.index]
        estimates, errors = table["estimate"], table["std_error"]
        return dict(zip(rows, estimates, strict=True)), dict(zip(rows, errors, strict=True))
    found: dict[tuple[str, str], float] = {}
    for section, attributes in _ESTIMATES.items():
        for attribute in filter(lambda attribute: hasattr(result, attribute), attributes):
            named = _named(getattr(result, attribute), attribute, result)
            found |= {(section, str(name)): value for name, value in named.items()}
    return found, {}


def _named(values: Any, attribute: str, result: Any) -> pd.Series:
    if isinstance(values, pd.Series):
        return values
    if np.ndim(values) != 1:
        return pd.Series({attribute.rstrip("_"): values} if np.isscalar(values) else {})
    prefix = {"coef_": "x", "factor_weights_": "factor", "weights_": "asset"}[attribute]
    names = getattr(result, "feature_names_in_", None) if attribute == "coef_" else None
    return pd.Series(
        values, [f"{prefix}{j}" for j in range(len(values))] if names is None else names
    )
