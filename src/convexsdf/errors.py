"""The package's exceptions. Each message names the cause and the remedy."""

from typing import Any


class InputError(ValueError):
    """The data, an option or a declared term cannot be used as given."""


class SolverError(RuntimeError):
    """No route produced an answer that passes the certificate.

    Attributes
    ----------
    point : ndarray or None
        The best point found. It is not certified.
    certificate : Certificate or None
        What that point achieves.
    """

    def __init__(self, message: str, point: Any = None, certificate: Any = None) -> None:
        super().__init__(message)
        self.point = point
        self.certificate = certificate


class CheckError(AssertionError):
    """A function or set breaks an identity of convex analysis.

    Attributes
    ----------
    report : CheckReport
        Every identity with its error; ``report.failed`` names those that do not hold.
    """

    def __init__(self, message: str, report: Any = None) -> None:
        super().__init__(message)
        self.report = report


class ArbitrageError(ValueError):
    """No stochastic discount factor exists, and ``portfolio`` proves it.

    Attributes
    ----------
    tau_min : float or None
        The smallest pricing-error bound at which an SDF exists; None if no bound is enough.
    portfolio : Series
        Positions in the user's factors and assets.
    payoff : Series
        What the portfolio pays on each date, recomputed from the user's data.
    cost : float
        The most that any admissible SDF could charge for it. No payoff is below this.
    """

    def __init__(
        self,
        message: str,
        tau_min: float | None = None,
        portfolio: Any = None,
        payoff: Any = None,
        cost: float = 0.0,
    ) -> None:
        super().__init__(message)
        self.tau_min = tau_min
        self.portfolio = portfolio
        self.payoff = payoff
        self.cost = cost
