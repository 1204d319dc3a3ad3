"""From total returns to returns in excess of the risk-free rate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from .french import FACTOR_NAMES
from .frequency import periods_per_year, span
from .sources import Source
from .tables import find_label
from .text import option
from .units import HIGHEST_RATE, risk_free_column


def check_compatible(sources: Sequence[Source]) -> None:
    """Refuse tables that are not returns, or that are observed at different frequencies."""
    first = sources[0]
    for source in sources:
        if source.kind is None:
            raise InputError(
                f'The table "{source.table}" of {source.name} holds no returns. Choose another.'
            )
        if source.frequency != first.frequency:
            raise InputError(
                f"{first.name} is {first.frequency} but {source.name} is {source.frequency}. "
                "Use files of one frequency, or compound the more frequent returns first."
            )


def find_rate(sources: Sequence[Source]) -> Source | None:
    """The first column named as the risk-free rate, as a source of its own."""
    for source in sources:
        if column := risk_free_column(source.frame):
            return replace(source, frame=source.frame[[column]].dropna())
    return None


def require_rate(source: Source) -> Source:
    """The risk-free rate in a source that was given for it: RF, or its only column."""
    rate = find_rate([source])
    if rate is None and (source.frame.shape[1] > 1 or find_label(source.frame, *FACTOR_NAMES)):
        raise InputError(
            f"{source.name} has no column called RF. Take the risk-free rate from a file that "
            "has one, such as F-F_Research_Data_Factors.csv."
        )
    return rate or replace(source, frame=source.frame.dropna())


def subtract_rate(source: Source, rate: Source) -> Source:
    """Excess returns on the dates that have a rate."""
    dates = source.frame.index.intersection(rate.frame.index)
    if dates.empty:
        raise InputError(
            f"{source.name} ({span(source.frame.index)}) has no date with a risk-free rate in "
            f"{rate.name}. Use files that cover the same period."
        )
    series = rate.frame.iloc[:, 0].loc[dates]
    annual = series.mean() * periods_per_year(source.frame.index)
    if annual > HIGHEST_RATE:
        raise InputError(
            f"{series.name} in {rate.name} would be a risk-free rate of {annual:.0%} a year. It "
            "must be the return over one period, in the units of the rest of its file, not an "
            "annual yield. If it is right, subtract it yourself and pass excess returns."
        )
    note = f"{source.name}: total returns, so {series.name} from {rate.name} was subtracted."
    frame = source.frame.loc[dates].sub(series, axis=0)
    return replace(source, frame=frame, kind="excess", notes=(*source.notes, note))


def as_excess(source: Source, told: str | None, plain: str | None, rate: Source | None) -> Source:
    """A source's assets as excess returns, with a note on what was assumed.

    ``told`` is what the user said that they are, and ``plain`` what a plain file is presumed to be.
    """

    def noted(note: str) -> Source:
        return replace(source, notes=(*source.notes, f"{source.name}: {note}"))

    if column := risk_free_column(source.frame):
        source = replace(source, frame=source.frame.drop(columns=column))
        source = noted(f"{column} is the risk-free rate, not an asset.")
    if source.kind == "excess":
        return source
    kind = told or ("total" if source.kind == "total" else plain)
    if kind is None:
        return noted(
            "taken as excess returns. If they are total returns, pass "
            f"{option('returns_are', 'total')}."
        )
    if kind == "excess":
        return noted("taken as excess returns, as asked.")
    if rate is None:
        raise InputError(
            f"{source.name} holds total returns, and no file has a column RF to subtract. Add one "
            f"with {option('factors', 'F-F_Research_Data_Factors.csv')}, or pass "
            f"{option('returns_are', 'excess')} if the rate was subtracted already."
        )
    return subtract_rate(source, rate)
