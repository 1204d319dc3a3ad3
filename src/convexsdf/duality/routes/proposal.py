"""What a fast route hands to the certificate."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ...arrays import Array
from ..terms import Term


@dataclass(frozen=True)
class Proposal:
    """A pair for each point of the path: rows of ``x`` and of each term's multipliers.

    In the rows listed as ``rays``, the multipliers are offered as a proof of infeasibility.
    """

    x: Array
    multipliers: Sequence[Array]
    rays: Collection[int] = ()


#: Takes the terms and the relative gap to aim for; returns None if their traits do not fit.
Route = Callable[[Sequence[Term], float], Proposal | None]
