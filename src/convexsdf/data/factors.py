"""Which columns serve as factors."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .sources import Source
from .tables import find_label
from .text import option
from .units import risk_free_column


def choose_factors(
    use: str | Sequence[str] | None, sources: list[Source], panel: pd.DataFrame
) -> tuple[pd.DataFrame | None, pd.DataFrame, list[str]]:
    """The factors that ``use`` names in ``sources`` or among the assets in ``panel``.

    Returns
    -------
    factors : DataFrame or None
    assets : DataFrame
        The panel without the columns that became factors.
    notes : list of str
    """
    owners: dict[str, Source] = {}
    for source in sources:
        for column in source.frame:
            if column != risk_free_column(source.frame):
                owners.setdefault(column, source)
    columns, notes = {}, []
    for name in owners if use is None else [use] if isinstance(use, str) else use:
        label = find_label([*owners, *panel.columns], name)
        if label is None:
            raise InputError(
                f"There is no factor {name!r}. Choose from the factors "
                f"({listing(owners, 12) or 'no file has any'}) or the assets ({listing(panel)})."
            )
        owner = owners.get(label)
        columns[label] = panel[label] if owner is None else owner.frame[label]
        notes += _factor_notes(label, owner, sources)
    assets = panel.drop(columns=[label for label in columns if label not in owners])
    if assets.columns.empty:
        raise InputError("No asset is left beside the factors and RF. Add a file of returns.")
    return pd.concat(columns, axis=1, sort=True) if columns else None, assets, notes


def _factor_notes(label: str, owner: Source | None, sources: list[Source]) -> list[str]:
    if owner is None:
        return [f"{label} is used as a factor, not as an asset."]
    if owner.kind == "total":
        raise InputError(
            f"{owner.name} holds total returns, and factors must be excess returns. Pass it among "
            f"the returns, and name the factor with {option('use', label)}."
        )
    notes = [f"{owner.name}: factors taken as excess returns."] if owner.kind == "unstated" else []
    if sum(label in source.frame for source in sources) > 1:
        notes.append(f"{label} is in several factor files, and was taken from {owner.name}.")
    return notes
