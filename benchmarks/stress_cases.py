"""Hard random problems for each estimator, each judged against a solve that shares no code with it.

A case returns by how much our answer is worse than the independent one, or infeasible, in units of
what is tolerated: above one is wrong. It returns None if the independent solver itself failed.
"""

import contextlib
import warnings

import cvxpy as cp
import numpy as np
from kernel_sdf import all_pairs_gram
from scipy.optimize import nnls

import convexsdf as cs

NORMS = {"l2": 2, "l1": 1, "linf": np.inf}
PHI = {
    2: lambda m: cp.square(m - 1) / 2,
    1: lambda m: 1 - m - cp.entr(m),
    0.5: lambda m: 2 * m + 2 - 4 * cp.sqrt(m),
    0: lambda m: m - 1 - cp.log(m),
}


def pick(rng, options):
    """One of the options."""
    return list(options)[rng.integers(len(options))]


def scale(rng, size=None):
    """From 1e-6 to 1e6."""
    return 10.0 ** rng.uniform(-6, 6, size)


def mixing(rng, size, digits):
    """A square matrix whose condition number has up to this many digits."""
    left, right = np.linalg.qr(rng.standard_normal((2, size, size))).Q
    return left * np.logspace(0, -rng.uniform(0, digits), size) @ right


def minimum(objective, constraints=()):
    """The value by Clarabel at tight tolerances; None unless it claims to have reached them."""
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    for accuracy in (1e-10, 1e-8):
        tolerances = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], accuracy)
        with contextlib.suppress(cp.SolverError), warnings.catch_warnings(action="ignore"):
            problem.solve(cp.CLARABEL, **tolerances)
            if problem.status == cp.OPTIMAL:
                return problem.value
    return None


def smart_sdf(rng):
    """Heavy tails, covariances conditioned to 1e12, and bounds on either side of tau_min."""
    dates, assets, count = rng.integers(20, 90), rng.integers(1, 40), rng.integers(3)
    factors = 0.1 + rng.standard_t(4, (dates, count))
    noise = rng.standard_t(pick(rng, [2.5, 4, 30]), (dates, assets)) + rng.normal(0, 0.3, assets)
    returns = factors @ rng.standard_normal((count, assets)) + noise @ mixing(rng, assets, 6)
    ridge = 0.1 if assets > dates - count - 3 else 0.0
    gamma, norm = pick(rng, PHI), pick(rng, NORMS)

    slopes = np.linalg.lstsq(np.column_stack([np.ones(dates), factors]), returns)[0][1:]
    residuals = returns - factors @ slopes
    _, values, right = np.linalg.svd((residuals - residuals.mean(axis=0)) / dates**0.5)
    variances = np.pad(values**2, (0, assets - len(values)))
    whitened = residuals @ right.T / np.sqrt(variances + ridge * variances.mean()) @ right
    sdf = cp.Variable(dates, nonneg=True)
    exact = [cp.mean(sdf) == 1, *([factors.T @ sdf == 0] if count else [])]
    size = cp.norm(whitened.T @ sdf / dates, NORMS[norm])
    least, loosest = minimum(size, exact), np.linalg.norm(whitened.mean(axis=0), NORMS[norm])
    if least is None:
        return None
    shares = [0.999, 1.001, 1.01] if least > 1e-4 else []
    tau = pick(rng, [*(least * s for s in shares), least + rng.uniform(0.01, 1) * loosest])

    model = cs.SmartSDF(tau=tau, norm=norm, dispersion=gamma, ridge=ridge)
    try:
        model.fit(returns * scale(rng), factors=factors * scale(rng, count) if count else None)
    except cs.ArbitrageError as error:
        return abs(error.tau_min / least - 1) / 1e-5 if tau < least else np.inf
    dispersion = cp.mean(PHI[gamma](sdf))
    best = minimum(dispersion, [*exact, size <= tau])
    sdf.value = model.sdf_
    misses = [abs(sdf.value.mean() - 1), *np.abs(sdf.value @ factors / dates), size.value / tau - 1]
    if best is None:
        return None if max(misses) <= 1e-6 else np.inf
    return max(max(misses) / 1e-6, (dispersion.value - best) / (1e-5 * best + 1e-8))


def penalized_ls(rng):
    """Wide, singular and ill-conditioned designs (X itself to 1e12), in any units."""
    rows, columns = rng.integers(5, 80), rng.integers(2, 40)
    X = rng.standard_t(pick(rng, [2.5, 30]), (rows, columns)) @ mixing(rng, columns, 12)
    X[:, -1] = pick(rng, [X[:, -1], X[:, -1], X[:, 0], np.ones(rows)])
    y = X @ rng.standard_normal(columns) + rng.standard_t(3, rows) * 10 ** rng.uniform(-3, 0)
    centred, target = X - X.mean(axis=0), y - y.mean()
    alpha = np.abs(target @ centred).max() / rows * 10 ** rng.uniform(-3, 0.1)
    groups = np.arange(columns) // 3
    across, up = scale(rng), scale(rng)
    # Each entry: the penalty, its value in CVXPY, and the alpha that keeps the fit in new units.
    penalty, value, strength = pick(
        rng,
        [
            (cs.penalties.Lasso(), cp.norm1, across * up),
            (cs.penalties.Ridge(), lambda b: cp.sum_squares(b) / 2, across**2),
            (cs.penalties.FusedLasso(1.0), lambda b: cp.tv(b) + cp.norm1(b), across * up),
            (cs.Function(cp.norm_inf), cp.norm_inf, across * up),
            (
                cs.penalties.GroupLasso(groups),
                lambda b: sum(cp.norm2(b[groups == g]) for g in set(groups)),
                across * up,
            ),
        ],
    )
    fit = cs.PenalizedLS(penalty, alpha=alpha * strength).fit(X * across, y * up)
    b = cp.Variable(columns)
    objective = (cp.sum_squares(target - centred @ b) / (2 * rows) + alpha * value(b)) / y.var()
    best = minimum(objective)
    b.value = fit.coef_ * across / up
    intercept = fit.intercept_ / up - (y.mean() - X.mean(axis=0) @ b.value)
    misses = abs(intercept) / (1e-6 * y.std())
    return None if best is None else max(misses, (objective.value - best) / (1e-6 * best + 1e-9))


def kernel_sdf(rng):
    """Ragged panels at horizons from hours to years, a state in any units, and any shrinkage."""
    economy = cs.economies.BlackScholes(volatility_spread=0.3, years=10 ** rng.uniform(-3.5, 0.3))
    dates, options = int(rng.integers(8, 60)), int(rng.integers(5, 25))
    frame = economy.sample(dates, options=options, jitter=1.0, random_state=rng)
    frame["volatility"] *= scale(rng)
    frame.loc[frame["date"] == frame["date"].iloc[0], "gross_return"] *= rng.uniform(
        0.3, 1
    )  # a crash
    gamma = pick(rng, [2, 2, 1])
    dispersion = {2: "variance", 1: "kl"}[gamma]
    shrinkage = 10 ** rng.uniform(-6 if gamma == 2 else -3, 3)
    panel = cs.OptionPanel(frame)
    fit = cs.KernelSDF(states=["volatility"], shrinkage=shrinkage, dispersion=dispersion).fit(panel)
    # At the optimum, phi'(M) plus the portfolio's return is the same on every date.
    sdf = fit.sdf_.to_numpy()
    returns = all_pairs_gram(panel, fit.length_scale_) @ sdf / (dates * fit.penalty_)
    link = 1 + returns.mean() - returns if gamma == 2 else np.exp(returns.min() - returns)
    return np.abs(link / link.mean() - sdf).max() / 1e-5


def cone_projection(rng):
    """Singular covariances, correlations conditioned to 1e12, and entries in any units."""
    size = rng.integers(1, 50)
    rank = pick(rng, [size, size, rng.integers(1, size + 1)])
    root = np.linalg.qr(rng.standard_normal((size, rank))).Q @ mixing(rng, rank, 6)
    noise, units = rng.standard_t(3, rank), scale(rng, size)
    rows = pick(rng, [np.eye(size), rng.standard_normal((rng.integers(1, 2 * size + 1), size))])
    cone = cs.sets.NonNegative().compose(rows / units)
    found = cs.project_cone(root @ noise * units, root @ root.T * np.outer(units, units), cone)
    design = (rows @ root).T
    best = np.sum((design @ nnls(design, -noise, maxiter=10_000)[0]) ** 2)
    # Rounding the covariance itself moves the distance by eps times its condition number.
    return abs(found.squared_distance - best) / (
        (1e-6 + 1e-15 * np.linalg.cond(root) ** 2) * (noise @ noise)
    )


CASES = [smart_sdf, penalized_ls, kernel_sdf, cone_projection]
