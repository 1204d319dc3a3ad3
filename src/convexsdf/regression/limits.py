"""The limit theory of penalized least squares (Quaini and Trojani, 2021), as tools.

Let ``sqrt(n) alpha -> rate``, and let W be the limit of ``sqrt(n)`` times least squares' error.
Then ``sqrt(n) (estimate - coef)`` tends to the prox at W, in the metric Q, of ``rate`` times the
penalty's directional derivative at ``coef``, and ``sqrt(n) conjugate`` to W minus that prox.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..catalog.labels import aligned_matrix, aligned_term, labelled_vector, per_column
from ..catalog.penalties import GroupLasso, Lasso
from ..catalog.penalties.adaptive import AbstractRule
from ..convex.elementary import Pieces
from ..convex.function import Function, as_function
from ..convex.piecewise import Piecewise
from ..duality.certify import GAP
from ..errors import InputError
from ..inference.resampling import as_draw_count, simulate
from ..inputs import as_number, as_symmetric
from ..solvers.active_set import worth_compiling
from ..summary import Summarized, Summary
from .proxes import Metrics, proxes
from .proximal import proximal_estimate
from .sizes import require_rows
from .solving import compile_penalty


@dataclass(frozen=True, repr=False, eq=False)
class Draws(Summarized):
    """Draws from a limit law, with a column per coefficient.

    Attributes
    ----------
    estimate : DataFrame
        Of ``sqrt(n) (estimate - coef)``.
    conjugate : DataFrame
        Of ``sqrt(n)`` times the conjugate estimate. The two add up to the law of least squares.
    """

    estimate: pd.DataFrame
    conjugate: pd.DataFrame

    def summary(self) -> Summary:
        """The mean, spread and mass at zero of each coordinate."""
        table = pd.DataFrame(
            {
                "mean": self.estimate.mean(),
                "std": self.estimate.std(),
                "share at zero": (self.estimate == 0).mean(),
                "conjugate mean": self.conjugate.mean(),
                "conjugate std": self.conjugate.std(),
            }
        )
        return Summary("Limit law", {"Simulation": {"Draws": len(self.estimate)}}, {"Law": table})


@dataclass(frozen=True)
class SelectionCheck:
    """The necessary condition for Oracle selection.

    Attributes
    ----------
    holds : bool
        Whether the limit law is zero at every zero coefficient, for all values of W. If not, the
        estimator does not select consistently.
    probability : float
        The share of draws in which it is: a bound on the limiting chance of the right support.
    """

    holds: bool
    probability: float


class LimitTheory:
    """The large-sample behaviour of a penalized estimator in a given population.

    Parameters
    ----------
    penalty : Function, Set or adaptive rule
        A rule sees the true coefficients, which are the limit of its pilot.
    coef : Series or array of shape (p,)
        The true coefficients. If Q is singular, the theory is that of the minimum-norm estimator,
        and these must be the minimum-norm ones.
    gram : array of shape (p, p)
        ``Q = E[x x']``.
    covariance : float or array of shape (p, p)
        The variance of homoskedastic errors, or the long-run covariance of ``x * error``.
    null_weight, solver, tol
        As in `PenalizedLS`.

    Examples
    --------
    >>> import convexsdf as cs
    >>> lasso = LimitTheory(cs.penalties.Lasso(), [1.0, 0.0], np.eye(2))
    >>> lasso.bias(0.25)
    array([-0.25,  0.  ])
    >>> lasso.oracle_selection(rate=1.0, n_draws=100, random_state=0).holds
    False
    """

    def __init__(
        self,
        penalty: Any,
        coef: Any,
        gram: Any,
        *,
        covariance: Any = 1.0,
        null_weight: float | None = None,
        solver: str = "auto",
        tol: float = GAP,
    ) -> None:
        self._labels, self._coef = labelled_vector(coef, "coef")
        self._solving: dict[str, Any] = {"solver": solver, "tol": tol}
        size = len(self._coef)
        gram, root, units = _root(aligned_matrix(gram, "gram", self._labels), "gram", size)
        span = np.linalg.qr(root)[0]
        kernel = np.eye(size) - span @ span.T if span.shape[1] < size else np.zeros((size, size))
        if np.abs(kernel @ self._coef).max() > 1e-8 * np.abs(self._coef).max():
            raise InputError("gram is singular, so coef must be in its range: pinv(Q) @ Q @ coef.")
        if null_weight is not None:
            null_weight = as_number(null_weight, "null_weight", low=0, strict=True)
        self._metric = gram + (null_weight or np.mean(units**2)) * kernel
        self._inverse = np.linalg.solve(self._metric, np.eye(size) - kernel)
        if np.ndim(covariance) == 0:
            root = root * np.sqrt(as_number(covariance, "covariance", low=0))
        else:
            matrix = aligned_matrix(covariance, "covariance", self._labels)
            root = _root(matrix, "covariance", size)[1]
        self._loadings = self._inverse @ root
        if isinstance(penalty, AbstractRule):
            penalty = penalty.at(self._coef)
        self._penalty = as_function(aligned_term(penalty, self._labels), "The penalty")
        if self._penalty(self._coef) == np.inf:
            raise InputError(
                "coef is outside the penalty's domain, where the theory does not hold."
            )

    def bias(self, alpha: float) -> Any:
        """The limit of ``estimate - coef`` at a fixed alpha: minus the conjugate of coef."""
        coef = self._coef if self._labels is None else pd.Series(self._coef, self._labels)
        parts = proximal_estimate(coef, self._metric, self._penalty, alpha=alpha, **self._solving)
        return 0.0 - parts.conjugate

    def draws(
        self,
        rate: float = 0.0,
        *,
        drift: Any = None,
        n_draws: int = 2000,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Draws:
        """Draw from the joint limit law of the estimate and its conjugate.

        Parameters
        ----------
        rate : float
            The limit of ``sqrt(n) alpha``. At zero only the penalty's domain matters; for an
            adaptive rule that is the Oracle regime, which also needs ``n alpha -> inf``.
        drift : array of shape (p,), optional
            The local alternative ``coef + pinv(Q) drift / sqrt(n)``. Errors are still measured
            from ``coef``.

        Notes
        -----
        The directional derivative is exact for separable and group penalties. For others it is a
        difference quotient, and draws are good to about 1e-3 of a standard deviation.
        """
        size, n_draws = len(self._coef), as_draw_count(n_draws)
        require_rows(n_draws, size, "draws")
        mean = np.zeros(size) if drift is None else per_column(drift, "drift", self._labels, size)
        mean, rate = self._inverse @ mean, as_number(rate, "rate", low=0)
        metrics = Metrics(self._metric[None])
        penalty, slope, origin, step = self._local(rate, mean)
        tilt, compile = np.linalg.solve(self._metric, slope), worth_compiling(n_draws, size)
        program = compile_penalty(penalty, size)

        def draw(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
            limits = mean + rng.standard_normal((count, self._loadings.shape[1])) @ self._loadings.T
            points = origin + step * (limits - tilt)
            x = proxes(points, metrics, penalty, compile=compile, program=program, **self._solving)[
                0
            ]
            return (x - origin) / step, limits - (x - origin) / step

        chunk = 1000 if penalty.traits().piecewise else 50
        running = {"random_state": random_state, "n_jobs": n_jobs, "progress": progress}
        parts = zip(*simulate(draw, n_draws, chunk=chunk, **running), strict=True)
        return Draws(*(pd.DataFrame(np.vstack(part), columns=self._labels) for part in parts))

    def oracle_selection(self, rate: float = 0.0, **options: Any) -> SelectionCheck:
        """Check the necessary condition for consistent selection. Options go to `draws`."""
        zero = self._coef == 0

        def share(rate: float) -> float:
            draws = self.draws(rate, **options).estimate.to_numpy()
            return float((draws[:, zero] == 0).all(axis=1).mean())

        # A large enough W overcomes any finite slope, so the verdict is that of rate zero.
        unbounded = share(0.0)
        return SelectionCheck(unbounded == 1, share(rate) if rate else unbounded)

    def _local(self, rate: float, mean: Array) -> tuple[Function, Array, Array, float]:
        """Write ``rate`` times the derivative as ``u -> slope'u + h(origin + step u) / step^2``.

        Returns h, slope, origin and step. A constant is left out.
        """
        coef, traits, zeros = self._coef, self._penalty.traits(), np.zeros(len(self._coef))
        if (piece := traits.piecewise) is not None:
            curve = piece.ridge * coef
            down = rate * (curve + np.where(coef > 0, piece.high, piece.low))
            up = rate * (curve + np.where(coef < 0, piece.low, piece.high))
            down, up = (
                np.where(coef > piece.lower, down, -np.inf),
                np.where(coef < piece.upper, up, np.inf),
            )
            return Pieces(Piecewise.kinked(down, up)), zeros, zeros, 1.0
        if (groups := traits.groups) is not None:
            lengths, weights = np.sqrt(np.bincount(groups.labels, coef**2)), rate * groups.weights
            slope = coef * (weights / (lengths + (lengths == 0)))[groups.labels]
            kinks = GroupLasso(groups.labels, weights=dict(enumerate(weights * (lengths == 0))))
            return kinks if rate else Lasso(0.0), slope, zeros, 1.0
        spread = np.linalg.norm(self._loadings, axis=1) + np.abs(mean)
        sizes = np.abs(coef[coef != 0])
        step = 1e-4 * (sizes.min() if len(sizes) else 1.0) / (spread.max() or 1.0)
        return self._penalty.scaled(step * rate), zeros, coef, step


def _root(matrix: Array, name: str, size: int) -> tuple[Array, Array, Array]:
    """A checked covariance, a factor of it with one column per unit of rank, and its scales."""
    matrix = as_symmetric(matrix, name, size)
    units = np.sqrt(np.abs(matrix.diagonal()))
    safe = units + (units == 0)
    values, vectors = np.linalg.eigh(matrix / np.outer(safe, safe))
    if values[0] < -1e-10 or values[-1] <= 0:
        raise InputError(f"{name} must be positive semidefinite and not zero.")
    kept = values > 1e-11 * values[-1]
    return matrix, safe[:, None] * vectors[:, kept] * np.sqrt(values[kept]), units
