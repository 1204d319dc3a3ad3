"""Convex sets. Any of them can be intersected, added, composed and projected on."""

from .balls import Ball, Neighbourhood
from .cones import ConvexSequence, GeneratedCone, Monotone, SecondOrderCone
from .polyhedra import AffineSet, Box, NonNegative, NonPositive, Point, Polyhedron, Simplex

__all__ = [
    "AffineSet",
    "Ball",
    "Box",
    "ConvexSequence",
    "GeneratedCone",
    "Monotone",
    "Neighbourhood",
    "NonNegative",
    "NonPositive",
    "Point",
    "Polyhedron",
    "SecondOrderCone",
    "Simplex",
]
