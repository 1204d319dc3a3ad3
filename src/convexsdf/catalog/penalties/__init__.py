"""Convex penalties. Any of them can be scaled, added, composed and conjugated."""

from ...convex.norms import PNorm
from .groups import GroupLasso, MixedNorm, SparseGroupLasso
from .matrices import NuclearNorm, Quadratic
from .ordered import FusedLasso, SortedL1
from .separable import ElasticNet, Huber, Lasso, Linear, Ridge

__all__ = [
    "ElasticNet",
    "FusedLasso",
    "GroupLasso",
    "Huber",
    "Lasso",
    "Linear",
    "MixedNorm",
    "NuclearNorm",
    "PNorm",
    "Quadratic",
    "Ridge",
    "SortedL1",
    "SparseGroupLasso",
]
