"""Rules: penalties of a regression that depend on its data, and so are not functions yet."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Array
from ...convex.function import Function, as_function
from ...errors import InputError
from ...inputs import as_number
from ..entry import AbstractEntry
from .separable import Lasso


class AbstractRule(AbstractEntry):
    """Becomes a `Function` once it sees a pilot estimate, anew in each fit, fold and replicate.

    Attributes
    ----------
    pilot : None, array or estimator
    ridge : float or None
        The ``lam2`` that turns the loss's Hessian Q into ``(Q + lam2 I) / (1 + lam2)``.
    """

    pilot: Any = None
    ridge: float | None = 0.0

    def at(self, pilot: Array) -> Function:
        """The penalty, given the pilot estimate of the penalized coefficients."""
        raise NotImplementedError


class Adaptive(AbstractRule):
    """A penalty of your own that depends on a pilot estimate.

    Parameters
    ----------
    rule : callable
        Takes the pilot and returns a `Function` or `Set`. For ``alpha="auto"`` to be the Oracle
        rate, its value must not change when the pilot and the argument are scaled together.
    pilot : array or estimator, optional
        One coefficient per column, or a regressor with ``coef_`` that is refitted on each sample.
        The default is least squares, which needs more rows than columns.

    Examples
    --------
    >>> rule = Adaptive(lambda pilot: Lasso(1 / np.abs(pilot)))
    >>> rule.at(np.array([2.0, -0.5]))([1, 1])
    2.5
    """

    def __init__(self, rule: Callable[[Array], Any], *, pilot: Any = None) -> None:
        if not callable(rule) or isinstance(rule, Function):
            raise InputError(
                "Adaptive takes a Python function from the pilot estimate to a penalty, such as "
                f"lambda pilot: Lasso(1 / abs(pilot)), not {type(rule).__name__}."
            )
        self.rule, self.pilot = rule, pilot

    def at(self, pilot: Array) -> Function:
        return as_function(self.rule(pilot.copy()), "What an adaptive rule returns")


class AdaptiveLasso(Adaptive):
    """``sum of |x| / |pilot|`` (Zou, 2006). A zero in the pilot fixes that coefficient at zero.

    See `Adaptive` for the pilot.

    Examples
    --------
    >>> AdaptiveLasso().at(np.array([2.0, 0.0])).prox([3, 3])
    array([2.5, 0. ])
    """

    def __init__(self, *, pilot: Any = None) -> None:
        self.pilot = pilot

    @staticmethod
    def weights(pilots: Array) -> Array:
        """The lasso's weights, for one pilot or a stack of them."""
        with np.errstate(divide="ignore", over="ignore"):
            return 1 / np.abs(pilots)

    def at(self, pilot: Array) -> Function:
        return Lasso(self.weights(pilot))


class AdaptiveElasticNet(AdaptiveLasso):
    """The adaptive lasso in the metric of `RescaledElasticNet`, which groups similar columns.

    Parameters
    ----------
    ridge : float, optional
        The default is ``log(n) / n``, times the smallest variance of a column if that is below
        one. It vanishes fast enough to keep the Oracle properties.
    pilot : array or estimator, optional
        The default is the rescaled ridge estimate, under which similar columns get similar weights.
    """

    def __init__(self, ridge: float | None = None, *, pilot: Any = None) -> None:
        self.ridge = None if ridge is None else as_number(ridge, "ridge", low=0)
        self.pilot = pilot


class RescaledElasticNet(AbstractRule):
    """The elastic net of Zou and Hastie (2005), which undoes the shrinkage of its ridge.

    At ``alpha`` it is ``1 + ridge`` times the fit under ``alpha |x|_1 + ridge |x|^2 / 2``. That
    factor is meant for standardized columns.
    """

    def __init__(self, ridge: float) -> None:
        self.ridge = as_number(ridge, "ridge", low=0)

    def at(self, pilot: Array) -> Function:
        return Lasso()
