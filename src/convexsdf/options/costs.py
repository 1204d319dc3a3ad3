"""Bid-ask costs: the mean over dates of ``sum of w_i half_spread_i |h''(m_i)|``."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..catalog.penalties import Lasso
from ..errors import InputError
from .cells import pool
from .model import Restriction
from .panel import OptionPanel
from .space import Space

KNOTS = 200


def half_spreads(panel: OptionPanel) -> Array:
    """What trading one of each option costs, per unit of forward."""
    if "half_spread" not in panel.frame:
        raise InputError(
            "Costs need bid-ask spreads, and this panel has only mid prices. Read quotes with bids "
            "and asks, or add a column half_spread, in the units of price."
        )
    spreads = panel.option_values(["half_spread"])[:, 0]
    if spreads.min() < 0:
        raise InputError("half_spread has negative values. Drop the crossed quotes.")
    return spreads


def cost_restrictions(panel: OptionPanel, space: Space, share: float) -> list[Restriction]:
    """A lasso on the positions at some knots, each bearing the costs of the options around it.

    The exact problem has a variable per option. A knot stands at the cost-weighted centre of its
    options, so pooling errs only to second order, and not at all if they share their strikes.
    """
    charges = share * half_spreads(panel) * panel.weights / len(panel) if share else np.zeros(1)
    if not charges.any():
        return []
    options = space.positions(panel)
    places = np.column_stack([options.x, options.states, options.features])
    knots, totals = pool(places[charges > 0], charges[charges > 0], KNOTS)
    x, states, features = np.hsplit(knots, [1, 1 + options.states.shape[1]])
    positions = space.at(1 + x[:, 0] * space.length_scale, 2, states, features)
    return [Restriction("costs", positions, Lasso(totals))]
