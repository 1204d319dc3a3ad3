"""The size limits of a regression, checked before anything of that size is allocated."""

from ..errors import InputError

#: The order of a square matrix, such as X'X. A fit holds about five of them.
COLUMNS = 15_000
#: The numbers in a path, a set of replicates, or a sparse design made dense.
NUMBERS = 200_000_000
#: The entries of the compressed design that a conic solver is given.
CONIC_ENTRIES = 25_000_000


def require_square(order: int, purpose: str, remedy: str = "") -> None:
    """Refuse work on a matrix with this many rows and columns, if that is too many."""
    if order > COLUMNS:
        raise InputError(
            f"{purpose} needs matrices of {order:,} x {order:,}, {8e-9 * order**2:,.1f} GB each. "
            f"Use at most {COLUMNS:,} columns{remedy}."
        )


def require_rows(count: int, width: int, noun: str) -> None:
    """Refuse ``count`` alphas or draws that each take ``width`` numbers, if that is too many."""
    if count * width > NUMBERS:
        raise InputError(
            f"{count:,} {noun} would take {8e-9 * count * width:,.1f} GB for each array of "
            f"results. Ask for at most {NUMBERS // width:,} at a time."
        )
