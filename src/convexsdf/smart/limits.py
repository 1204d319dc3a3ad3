"""How large a problem may be before it is refused, and how much of a result is shown."""

from typing import Any

import numpy as np

from ..errors import InputError

MOST_ASSETS = 10_000
MOST_ENTRIES = 200_000_000


def require_fits(data: Any, name: str) -> None:
    """Refuse a table of dates by assets that is too large to be copied and factored."""
    shape: Any = getattr(data, "shape", ())
    if len(shape) != 2:
        return
    dates, assets = shape
    if assets > MOST_ASSETS or dates * assets > MOST_ENTRIES:
        fitting = min(MOST_ASSETS, MOST_ENTRIES // dates)
        raise InputError(
            f"{name} has {dates:,} dates and {assets:,} assets, which would take about "
            f"{48e-9 * assets * (dates + assets):.0f} GB. The limits are {MOST_ASSETS:,} assets "
            f"and {MOST_ENTRIES:,} values: with these dates, {fitting:,} assets fit. Group the "
            "assets into portfolios, and check that dates are the rows."
        )


def as_count(count: Any, name: str, *, low: int = 1, each: int = 1) -> int:
    """Check a count of things that hold ``each`` numbers apiece."""
    if not isinstance(count, int | np.integer) or isinstance(count, bool) or count < low:
        raise InputError(f"{name} must be a whole number of at least {low}, not {count!r}.")
    if int(count) * each > MOST_ENTRIES:
        raise InputError(
            f"{name} = {count:,} would hold {int(count) * each:,} values, and the limit is "
            f"{MOST_ENTRIES:,}. With these data, at most {MOST_ENTRIES // each:,} fit."
        )
    return int(count)


def evenly_spaced(count: int, most: int = 11) -> list[int]:
    """The positions of at most ``most`` of ``count`` rows, the first and the last among them.

    Examples
    --------
    >>> evenly_spaced(9, 3), evenly_spaced(2, 3)
    ([0, 4, 8], [0, 1])
    """
    return np.unique(np.linspace(0, count - 1, most).round().astype(int)).tolist()
