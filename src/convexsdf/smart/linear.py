"""Two linear SDFs to compare smart ones with: shrunk in many assets, and GMM in a few factors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.penalties import Lasso, Ridge
from ..duality.certify import GAP
from ..duality.problem import FenchelProblem
from ..errors import InputError
from ..inputs import as_choice, as_number
from .base import AbstractSDF
from .components import PrincipalComponents
from .dispersions import choose_dispersion
from .model import PricingModel
from .portfolio import Portfolio
from .sample import Sample
from .selection import contiguous_folds
from .specification import Specification
from .whitening import inverse_root, root_mean_square


class KozakNagelSantosh(AbstractSDF):
    """The shrunk SDF ``M = 1 - (R - E R) w`` of Kozak, Nagel and Santosh (2020).

    The weights minimize ``w' cov(R) w / 2 - w' E R + ridge |w|^2 / 2 + lasso |w|_1``. That is the
    dual of what is declared: the variance of M, of either sign, plus the squared distance of its
    pricing errors from the box ``|e| <= lasso``. Any factors are priced exactly, unpenalized.

    Parameters
    ----------
    ridge : float or "cv"
        In the units of the returns, squared. ``"cv"`` takes the one with the best mean-variance
        utility on held-out folds.
    lasso : float
        In the units of the returns: the pricing error that costs nothing.
    prior_sharpe : float, optional
        In place of ``ridge``, the root of the expected squared Sharpe ratio per period. Then
        ``ridge = trace(cov) / (T prior_sharpe^2)``, for the covariance net of the factors.
    components : PrincipalComponents, optional
        With ``assets="all"``, the lasso selects principal components.
    folds : int
        For ``"cv"``: runs of consecutive dates.

    Attributes
    ----------
    ridge_ : float
    tau_ : float
        The l2 distance of the pricing errors from the box. With no lasso, the same SDF is
        ``SmartSDF(tau=tau_, whiten=False, nonnegative=False)``.
    selection_ : DataFrame or None
        The held-out utility of each ridge. The other attributes are those of `SmartSDF`.

    Examples
    --------
    >>> fit = KozakNagelSantosh(ridge=0.01).fit([[0.3], [-0.1], [0.3], [-0.1]])
    >>> fit.weights_.round(6)  # 0.1 / (0.04 + 0.01)
    array([2.])
    """

    _title = "Kozak-Nagel-Santosh SDF"

    def __init__(
        self,
        *,
        ridge: float | str = "cv",
        lasso: float = 0.0,
        prior_sharpe: float | None = None,
        components: PrincipalComponents | None = None,
        folds: int = 5,
        solver: str = "auto",
        tol: float = GAP,
    ) -> None:
        self.ridge = ridge
        self.lasso = lasso
        self.prior_sharpe = prior_sharpe
        self.components = components
        self.folds = folds
        self.solver = solver
        self.tol = tol

    def _fit(self, sample: Sample) -> None:
        model = self._declare(sample)
        ridge, selection = self._choose(model)
        problem = self._problem(model, ridge)
        solution = problem.solve(solver=self.solver, tol=self.tol)
        if solution.certificate.status != "optimal":
            model.loosest.certified()  # raises if the factors are an arbitrage
        if solution.certificate.status == "infeasible":
            raise InputError(
                "A riskless portfolio earns more than the lasso charges for it, as happens with "
                "more assets than dates, so the weights are unbounded. Use a positive ridge."
            )
        multipliers = solution.certified().multipliers
        portfolio = model.portfolio(multipliers)
        self._keep(sample, solution.x, portfolio, model.dispersion, problem, solution.certificate)
        self.ridge_, self.selection_ = ridge, selection
        self.tau_ = ridge * float(np.linalg.norm(multipliers["errors"]))
        self._active = int(np.count_nonzero(multipliers["errors"]))

    def _facts(self) -> dict[str, Any]:
        return {
            "Ridge": self.ridge_,
            **({} if self.selection_ is None else {"Chosen by": f"{self.folds} held-out folds"}),
            "Lasso": self.lasso,
            "Non-zero weights": self._active,
            **(self.components._facts() if self.components else {}),
        }

    def _declare(self, sample: Sample) -> PricingModel:
        options = Specification.of(1, nonnegative=False, whiten=False, components=self.components)
        return PricingModel(sample, options)

    def _problem(self, model: PricingModel, ridge: float) -> FenchelProblem:
        penalty = ridge * Ridge() + as_number(self.lasso, "lasso", low=0) * Lasso()
        return model.problem().replace(errors=penalty.conjugate().compose(model.errors))

    def _choose(self, model: PricingModel) -> tuple[float, pd.DataFrame | None]:
        """The ridge, and the table of scores if they chose it."""
        if not (isinstance(self.ridge, str) and self.ridge == "cv"):
            if self.prior_sharpe is not None:
                raise InputError("Give ridge or prior_sharpe, not both: each sets the other.")
            return as_number(self.ridge, "ridge (unless 'cv')", low=0), None
        regressors = np.column_stack([np.ones(model.dates), model.priced])
        noise = model.tested - regressors @ np.linalg.lstsq(regressors, model.tested)[0]
        trace = float(np.sum(noise**2)) / model.dates or 1.0
        if self.prior_sharpe is not None:
            sharpe = as_number(self.prior_sharpe, "prior_sharpe", low=0, strict=True)
            return trace / (model.dates * sharpe**2), None
        ridges = trace / (model.dates * np.geomspace(0.003, 10, 30) ** 2)
        sample = model.sample.in_time_order()
        blocks = contiguous_folds(model.dates, self.folds)
        utility = np.mean([self._held_out(sample, block, ridges) for block in blocks], axis=0)
        table = pd.DataFrame({"utility": utility}, pd.Index(ridges, name="ridge"))
        return float(ridges[np.argmax(utility)]), table

    def _held_out(self, sample: Sample, block: Array, ridges: Array) -> Array:
        model = self._declare(sample.rows(np.delete(np.arange(len(sample)), block)))
        solutions = self._problem(model, ridges[0]).path(
            "errors", weights=ridges[0] / ridges, solver=self.solver, tol=self.tol
        )
        portfolios = model.portfolios([solution.certified() for solution in solutions])
        slopes = portfolios.slopes(sample.rows(block))
        return -portfolios.constant - model.link(solutions[0]).conjugate(slopes)


class LinearSDF(AbstractSDF):
    """The linear factor SDF ``M = 1 - (F - E F) b``, with b estimated by GMM.

    b minimizes ``|W E[M R]|^2``: it is the slope of mean returns on their covariances with the
    factors. The factors need not be returns, and are not priced exactly.

    Parameters
    ----------
    weighting : {"identity", "gls"}
        W is the identity, or the inverse root of the returns' covariance.

    Attributes
    ----------
    factor_weights_ : Series or ndarray of shape (K,)
        b. ``weights_`` is zero, and the other attributes are those of `SmartSDF`.

    Examples
    --------
    >>> market = np.array([0.3, -0.1, 0.3, -0.1])
    >>> LinearSDF().fit(2 * market, factors=market).factor_weights_.round(6)  # 0.1 / 0.04
    array([2.5])
    """

    _title = "Linear SDF"

    def __init__(
        self, *, weighting: str = "identity", solver: str = "auto", tol: float = GAP
    ) -> None:
        self.weighting = weighting
        self.solver = solver
        self.tol = tol

    def _fit(self, sample: Sample) -> None:
        returns, factors = sample.returns.values, sample.factors.values
        means, moves = returns.mean(axis=0), factors - factors.mean(axis=0)
        scales = root_mean_square(moves)
        moments = np.column_stack([returns.T @ (moves / scales) / len(sample), means])
        if as_choice(self.weighting, "weighting", ("identity", "gls")) == "gls":
            root, riskless = inverse_root(returns - means, means, root_mean_square(returns))
            if riskless is not None:
                raise InputError(
                    "A portfolio of these returns is riskless, as with more assets than dates, so "
                    "their covariance cannot weight them. Use weighting='identity'."
                )
            moments = root @ moments
        if not 0 < len(scales) == np.linalg.matrix_rank(moments[:, :-1]):
            raise InputError(
                "LinearSDF needs factors whose covariances with the returns are independent. Pass "
                "from one up to as many as there are assets, none of them constant or repeated."
            )
        errors = Ridge().compose(-moments[:, :-1], moments[:, -1])
        problem = FenchelProblem(len(scales), errors=errors)
        solution = problem.solve(solver=self.solver, tol=self.tol).certified()
        slopes = solution.x / scales
        portfolio = Portfolio(-factors.mean(axis=0) @ slopes, slopes, np.zeros(len(means)))
        measure = choose_dispersion(2, len(sample), nonnegative=False)
        self._keep(sample, 1 - moves @ slopes, portfolio, measure, problem, solution.certificate)

    def _facts(self) -> dict[str, Any]:
        return {
            "GMM weighting": self.weighting,
            "Factors": ", ".join(map(str, self._sample.factor_names)),
        }

    def _data(self) -> dict[str, Any]:
        return super()._data() | {"Priced exactly": "the risk-free asset"}
