"""What a fitted `KernelSDF` gives: its curve, its trade, and its values on new dates."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array
from ..errors import InputError
from ..inputs import as_array, as_number
from ..solvers.threads import blas_threads
from .claim import as_derivative
from .costs import half_spreads
from .fitting import Fit
from .holdings import Holdings
from .moments import Moments
from .panel import OptionPanel, as_panel
from .validation import loss

_MOST_ENTRIES = 300_000_000
_HIGHEST_RETURN = 20


class FittedKernel:
    """The methods of `KernelSDF` that read a fit and make no new one."""

    _fit: Fit

    def curve(
        self,
        returns: Any,
        *,
        date: Any = None,
        derivative: int = 0,
        traded: bool = False,
        panel: Any = None,
    ) -> Any:
        """M on one date, at gross forward returns: an array, or a number for a number.

        Parameters
        ----------
        returns : float or array-like
        date : optional
            By default the last. The date's states set the shape, and its prices the level.
        derivative : {0, 1, 2}
        traded : bool
            Use the payoff of the listed options, not the smooth claim that they approximate. At
            the realized return this gives ``sdf_`` exactly.
        panel : OptionPanel, optional
            Where to find a date that was not fitted. Its return need not be known.
        """
        chain = self._chain(date, panel)
        values = self.curves(returns, derivative=derivative, traded=traded, panel=chain)
        return values.to_numpy()[0].copy() if np.ndim(returns) else float(values.iloc[0, 0])

    def curves(
        self, returns: Any, *, derivative: int = 0, traded: bool = False, panel: Any = None
    ) -> pd.DataFrame:
        """`curve` on every date of a panel, by default the fitted one: a row per date."""
        claim, panel = self._fitted.claim, self._panel(panel)
        grid, derivative = as_grid(returns), as_derivative(derivative)
        _check_size(grid, max(len(panel), len(claim.basis) if claim.space.states.names else 1))
        if traded and derivative:
            raise InputError(
                "The traded SDF has a kink at every strike. Drop traded or derivative."
            )
        values = (
            claim.traded_curves(grid, panel) if traded else claim.curves(grid, panel, derivative)
        )
        return pd.DataFrame(values, panel.dates, pd.Index(grid, name="gross_return"))

    def bands(
        self,
        returns: Any,
        *,
        date: Any = None,
        derivative: int = 0,
        level: float = 0.95,
        panel: Any = None,
    ) -> pd.DataFrame:
        """`curve` with pointwise normal bands: estimate, std_error, lower and upper.

        They surround the shrunken curve, so they cover the true SDF only where shrinkage is light.
        Overlapping holding periods get HAC standard errors.
        """
        chain, grid = self._chain(date, panel), as_grid(returns)
        _check_size(grid, 10 * len(self._fitted.model))
        width = ndtri((1 + as_number(level, "level", low=0, high=1 - 1e-12, strict=True)) / 2)
        estimate = self.curve(grid, derivative=derivative, panel=chain)
        influence = self._fitted.influence
        with blas_threads(0):
            error = influence.standard_errors(influence.curve_scores(grid, chain, derivative))
        lower, upper = estimate - width * error, estimate + width * error
        if derivative == 0 and self._fitted.claim.dispersion is not None:
            lower = np.maximum(lower, 0.0)
        table = {"estimate": estimate, "std_error": error, "lower": lower, "upper": upper}
        return pd.DataFrame(table, pd.Index(grid, name="gross_return"))

    def holdings(self, date: Any = None, *, panel: Any = None) -> Holdings:
        """The trade on one date, by default the last: the hedge ratio and the option quantities."""
        return Holdings.of(self._fitted.claim, self._chain(date, panel))

    def predict(self, panel: Any) -> pd.Series:
        """The realized SDF on new dates. Its mean there need not be one."""
        claim, returns = self._fitted.claim, self.predict_returns(panel)
        return pd.Series(claim.link(claim.constant - returns.to_numpy()), returns.index, name="sdf")

    def predict_returns(self, panel: Any) -> pd.Series:
        """The excess returns of the fitted strategy on new dates, before costs."""
        claim, panel = self._fitted.claim, as_panel(panel).require_returns()
        return pd.Series(claim.value(claim.space.returns(panel)), panel.dates, name="return")

    def score(self, panel: Any, y: None = None) -> float:
        """Minus the validation loss on new dates: for variance, ``mean(y) - var(y) / 2``."""
        returns = self.predict_returns(panel).to_numpy()
        return -float(loss(returns[:, None], self._fitted.claim.dispersion)[0])

    def trading_costs(self, panel: Any = None) -> pd.Series:
        """What crossing the whole half spread on every option held costs, on each date."""
        panel = self._panel(panel)
        costs = half_spreads(panel) * np.abs(self._fitted.claim.holdings(panel)[1])
        return pd.Series(panel.total(costs), panel.dates, name="cost")

    def moments(self, scenarios: int | str = 3, *, panel: Any = None) -> Moments:
        """Physical probabilities, moments and the variance risk premium on each date.

        Parameters
        ----------
        scenarios : int or "implied"
            A number n of scenarios matches the risk-neutral moments up to order ``2 n - 1``.
            ``"implied"`` takes the whole `OptionPanel.implied_distribution`.
        panel : OptionPanel, optional
            By default the fitted one. Later dates give true forecasts.
        """
        return Moments.of(self._fitted.claim, self._panel(panel), scenarios)

    @property
    def _fitted(self) -> Fit:
        check_is_fitted(self)
        return self._fit

    def _panel(self, panel: Any) -> OptionPanel:
        return self._fitted.training.panel if panel is None else as_panel(panel)

    def _chain(self, date: Any, panel: Any) -> OptionPanel:
        panel = self._panel(panel)
        chain = panel.select(panel.dates[-1] if date is None else date)
        if len(chain) > 1:
            raise InputError(f"{date!r} matches {len(chain)} dates. Name one, or call curves().")
        return chain


def _check_size(grid: Array, numbers_each: int) -> None:
    if len(grid) * numbers_each > _MOST_ENTRIES:
        raise InputError(
            f"{len(grid):,} returns would take {8e-9 * len(grid) * numbers_each:.1f} GB on these "
            f"dates. Pass at most {_MOST_ENTRIES // numbers_each:,} at a time."
        )


def as_grid(returns: Any) -> Array:
    """Check a list of gross returns."""
    grid = np.atleast_1d(as_array(returns, "returns"))
    if grid.ndim > 1 or not grid.size or grid.min() < 0:
        raise InputError("returns must be a list of gross returns, such as 0.95 for a loss of 5%.")
    if grid.min() > _HIGHEST_RETURN:
        raise InputError(
            f"returns start at {grid.min():g}, like strikes or percent. Divide them by the forward "
            "or by 100, so that 0.95 is a loss of 5%."
        )
    return grid
