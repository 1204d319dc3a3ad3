"""Ready-made penalties, sets and dispersions, each with its closed forms."""

from . import dispersions, penalties, sets

__all__ = ["dispersions", "penalties", "sets"]
