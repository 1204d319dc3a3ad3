"""The names of columns: tidied, told apart, and found however they are spelled."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache


def tidy_name(cell: str) -> str:
    r"""A name without the differences that no one can see, such as the kind of space.

    >>> tidy_name("Lo\u00a0 20\x00")
    'Lo 20'
    """
    if not cell.isprintable():
        cell = "".join(letter if letter.isprintable() else " " for letter in cell)
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats among names.

    >>> distinct_names(["Bid", "Ask", "Bid"])
    ['Bid', 'Ask', 'Bid (2)']
    """
    seen: dict[str, None] = {}
    for name in names:
        label, count = name, 1
        while label in seen:
            count += 1
            label = f"{name} ({count})"
        seen[label] = None
    return list(seen)


def lookalikes(names: Iterable[str]) -> Iterator[tuple[int, int]]:
    """The positions of names that differ only in letter case, width or a final full stop.

    >>> list(lookalikes(["Tech", "Bank", "tech."]))
    [(0, 2)]
    """
    seen: dict[str, int] = {}
    for place, name in enumerate(names):
        first = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), place)
        if first != place:
            yield first, place


def find_label(labels: Iterable[str], *names: str) -> str | None:
    """The label that matches the first of ``names``, exactly or in its letters and digits.

    >>> find_label(["Date", "Mkt-RF"], "mkt_rf")
    'Mkt-RF'
    """
    exact = list(labels)
    loose = dict(zip(map(_letters, exact[::-1]), exact[::-1], strict=True))
    loose.pop("", None)
    matches = (name if name in exact else loose.get(_letters(name)) for name in names)
    return next((match for match in matches if match is not None), None)


@lru_cache(maxsize=4096)
def _letters(label: str) -> str:
    return re.sub(r"[\W_]", "", str(label).casefold())
