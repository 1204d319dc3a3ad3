"""Simulated option markets that know their true SDF.

Dates are independent, and strikes are even in log-moneyness over three standard deviations each
way. ``sample`` gives a frame for `OptionPanel` or `KernelSDF.fit`.
"""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array, as_number

__all__ = ["BlackScholes", "ChristoffersenHestonJacobs"]

_MOST_OPTIONS = 50_000_000


@dataclass(frozen=True, kw_only=True)
class BlackScholes:
    """Lognormal returns, whose SDF is a falling power of the return.

    Parameters
    ----------
    drift, volatility : float
        The annual excess drift and volatility.
    years : float
        The holding period.
    volatility_spread : float
        The standard deviation of log volatility across dates. If it is positive, samples have the
        state ``volatility``.

    Examples
    --------
    >>> BlackScholes().sdf([0.9, 1.0, 1.1]).round(3)
    array([1.239, 1.003, 0.829])
    """

    drift: float = 0.08
    volatility: float = 0.2
    years: float = 1 / 12
    volatility_spread: float = 0.0

    def __post_init__(self) -> None:
        as_number(self.drift, "drift")
        as_number(self.volatility, "volatility", low=0, strict=True)
        as_number(self.years, "years", low=0, strict=True)
        as_number(self.volatility_spread, "volatility_spread", low=0)

    def sample(
        self, dates: int, *, options: int = 31, jitter: float = 0.0, random_state: Any = None
    ) -> pd.DataFrame:
        """Draw a panel. ``jitter``, up to one, shifts each date's strikes by part of a gap."""
        rng = np.random.default_rng(random_state)
        grid = _strikes(dates, options, jitter, rng)
        shocks, states = rng.standard_normal((2, dates))
        volatility = self.volatility * np.exp(self.volatility_spread * states)
        deviation = volatility * np.sqrt(self.years)
        returns = np.exp(self.drift * self.years - deviation**2 / 2 + deviation * shocks)
        moneyness = np.exp(deviation[:, None] * grid)
        frame = _frame(moneyness, _lognormal_price(moneyness, deviation[:, None]), returns)
        return (
            frame.assign(volatility=volatility.repeat(options)) if self.volatility_spread else frame
        )

    def sdf(self, returns: Any, *, volatility: float | None = None) -> Array:
        """The true ``dQ/dP`` at gross returns, on a date with this volatility."""
        variance = (self.volatility if volatility is None else volatility) ** 2
        power = self.drift / variance
        level = np.exp(power * (self.drift - variance) * self.years / 2)
        return level * as_array(returns, "returns") ** -power

    def price(self, moneyness: Any) -> Array:
        """The out-of-the-money premium per unit of forward."""
        return _lognormal_price(as_array(moneyness, "moneyness"), self.volatility * self.years**0.5)

    def quantiles(self, levels: Any) -> Array:
        """Quantiles of the physical gross return, at the central volatility."""
        deviation = self.volatility * self.years**0.5
        return np.exp(self.drift * self.years - deviation**2 / 2 + deviation * ndtri(levels))


@dataclass(frozen=True, kw_only=True)
class ChristoffersenHestonJacobs:
    """Heston-Nandi GARCH returns with a variance risk premium, whose SDF is U-shaped.

    Each day the log return is ``(mu - 1/2) v + sqrt(v) e`` and the variance v becomes
    ``omega + beta v + alpha (e - gamma sqrt(v))^2``. Every date starts at the long-run variance.

    Parameters
    ----------
    omega, alpha, beta, gamma, mu : float
    variance_ratio : float
        Risk-neutral over physical daily variance.
    days : int
        The holding period.

    Examples
    --------
    >>> ChristoffersenHestonJacobs().sdf([0.9, 1.0, 1.08]).round(4)
    array([1.517 , 0.8808, 1.1419])
    """

    omega: float = 0.0
    alpha: float = 8.887e-7
    beta: float = 0.756
    gamma: float = 515.57
    mu: float = 1.594
    variance_ratio: float = 1.2638
    days: int = 21

    def __post_init__(self) -> None:
        for name in ("omega", "alpha", "beta"):
            as_number(getattr(self, name), name, low=0)
        as_number(self.mu, "mu")
        as_number(self.variance_ratio, "variance_ratio", low=0, strict=True)
        _count(self.days, "days", 1)
        persistence = self.beta + self.alpha * as_number(self.gamma, "gamma") ** 2
        if persistence >= 1 or self.omega + self.alpha == 0:
            raise InputError(
                "The variance has no positive long-run level. Keep beta + alpha gamma^2 below one "
                "and omega + alpha above zero."
            )

    def sample(
        self, dates: int, *, options: int = 31, jitter: float = 0.0, random_state: Any = None
    ) -> pd.DataFrame:
        """Draw a panel. ``jitter``, up to one, shifts each date's strikes by part of a gap."""
        rng = np.random.default_rng(random_state)
        moneyness = np.exp(self._deviation * _strikes(dates, options, jitter, rng))
        variance, log = np.full(dates, self._variance), np.zeros(dates)
        for shocks in rng.standard_normal((self.days, dates)):
            log += (self.mu - 0.5) * variance + np.sqrt(variance) * shocks
            news = (shocks - self.gamma * np.sqrt(variance)) ** 2
            variance = self.omega + self.beta * variance + self.alpha * news
        return _frame(moneyness, self.price(moneyness), np.exp(log))

    def sdf(self, returns: Any) -> Array:
        """The true ``dQ/dP`` at gross returns; NaN in the far tails, where rounding hides it."""
        log, u = np.log(as_array(returns, "returns")), self._frequencies
        physical, neutral = (self._invert(log, self._moment(1j * u, q)) for q in (False, True))
        return neutral / np.where(np.minimum(physical, neutral) > 1e-8, physical, np.nan)

    def price(self, moneyness: Any) -> Array:
        """The out-of-the-money premium per unit of forward: Black-Scholes plus a correction."""
        moneyness, z = as_array(moneyness, "moneyness"), 0.5 + 1j * self._frequencies
        excess = np.exp(self._deviation**2 * (z * z - z) / 2) - self._moment(z, True)
        correction = self._invert(np.log(moneyness), excess / np.abs(z) ** 2)
        price = _lognormal_price(moneyness, self._deviation) + np.sqrt(moneyness) * correction
        return np.maximum(price, 0.0)

    def quantiles(self, levels: Any) -> Array:
        """Quantiles of the physical gross return."""
        log, u = self._deviation * np.linspace(-8, 5, 2001), self._frequencies
        below = 0.5 - self._invert(log, self._moment(1j * u, False) / (1j * u))
        return np.exp(np.interp(levels, np.maximum.accumulate(below), log))

    @property
    def _variance(self) -> float:
        return (self.omega + self.alpha) / (1 - self.beta - self.alpha * self.gamma**2)

    @property
    def _deviation(self) -> float:
        return (self.days * self.variance_ratio * self._variance) ** 0.5

    @property
    def _frequencies(self) -> Array:
        return (np.arange(1500) + 0.5) / 1500 * 40 / (self.days * self._variance) ** 0.5

    def _moment(self, z: Array, neutral: bool) -> Array:
        """``E[R^z]``. The risk-neutral dynamics are the same GARCH with other parameters."""
        c, mu, gamma = 1.0, self.mu, self.gamma
        if neutral:
            c, mu, gamma = self.variance_ratio, 0.0, 0.5 + (mu - 0.5 + gamma) / self.variance_ratio
        level = slope = np.zeros_like(z)
        for _ in range(self.days):
            spread = 1 - 2 * c * c * self.alpha * slope
            level = level + c * self.omega * slope - np.log(spread) / 2
            slope = z * (mu - 0.5 + gamma) - gamma**2 / 2 + self.beta * slope
            slope += (z - gamma) ** 2 / (2 * spread)
        return np.exp(level + slope * c * self._variance)

    def _invert(self, log: Array, transform: Array) -> Array:
        """Integrate ``Re[exp(-i u log) transform(u)] / pi``, by midpoints and Horner's rule."""
        step = 2 * self._frequencies[0]
        points, place = np.unique(log, return_inverse=True)
        turn = np.exp(-1j * step * points)
        series = np.polynomial.polynomial.polyval(turn, transform) * np.exp(-0.5j * step * points)
        return (series.real * step / np.pi)[place]


def _count(value: Any, name: str, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def _strikes(dates: int, options: int, jitter: float, rng: np.random.Generator) -> Array:
    """Log-moneyness in standard deviations, with a row per date."""
    _count(dates, "dates", 1)
    _count(options, "options", 2)
    if dates * options > _MOST_OPTIONS:
        raise InputError(
            f"A sample holds at most {_MOST_OPTIONS:,} options. Ask for "
            f"{_MOST_OPTIONS // options:,} dates, or fewer."
        )
    shifts = as_number(jitter, "jitter", low=0, high=1) * rng.uniform(-0.5, 0.5, (dates, 1))
    return 6 * (np.arange(options) + shifts) / (options - 1) - 3


def _lognormal_price(moneyness: Array, deviation: Any) -> Array:
    upper, sign = deviation / 2 - np.log(moneyness) / deviation, np.where(moneyness <= 1, -1, 1)
    return sign * (ndtr(sign * upper) - moneyness * ndtr(sign * (upper - deviation)))


def _frame(moneyness: Array, prices: Array, returns: Array) -> pd.DataFrame:
    dates, options = moneyness.shape
    return pd.DataFrame(
        {
            "date": np.arange(dates).repeat(options),
            "moneyness": moneyness.ravel(),
            "price": prices.ravel(),
            "gross_return": returns.repeat(options),
        }
    )
