"""Convex penalties. Any of them can be scaled, added, composed and conjugated."""

from ...convex.norms import PNorm
from .adaptive import Adaptive, AdaptiveElasticNet, AdaptiveLasso, RescaledElasticNet
from .groups import GroupLasso, MixedNorm, SparseGroupLasso
from .matrices import NuclearNorm, Quadratic
from .ordered import FusedLasso, SortedL1
from .separable import ElasticNet, Huber, Lasso, Linear, Ridge

__all__ = [
    "Adaptive",
    "AdaptiveElasticNet",
    "AdaptiveLasso",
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
    "RescaledElasticNet",
    "Ridge",
    "SortedL1",
    "SparseGroupLasso",
]
