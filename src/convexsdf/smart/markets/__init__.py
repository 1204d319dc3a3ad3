"""Any payoffs at any prices, with frictions: SDFs, arbitrage and bounds on prices."""

from . import frictions

__all__ = ["frictions"]
