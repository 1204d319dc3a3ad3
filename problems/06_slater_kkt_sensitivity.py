# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Slater, KKT and sensitivity
#
# A long-only investor with a cap on risk solves
#
# $$v(c) = \min_x \; -\mu^\top x \quad \text{subject to} \quad x^\top \Sigma x / 2 \le c, \quad x
# \ge 0, \quad \textstyle\sum_i x_i = 1.$$
#
# Slater's condition asks for a feasible point at which the curved constraint is slack. Then there
# is no duality gap, and there are multipliers $\lambda \ge 0$, $s \ge 0$ and $\nu$ with the
# Karush-Kuhn-Tucker (KKT) conditions
#
# $$-\mu + \lambda \Sigma x - s + \nu 1 = 0, \qquad s^\top x = 0, \qquad \lambda (x^\top \Sigma x /
# 2 - c) = 0.$$

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: declare the problem
#
# Give the objective, the cap and the budget a term each.
#
# <details><summary>Hint</summary>
#
# `cs.penalties.Linear(slopes)`, `cs.penalties.Quadratic(Q).sublevel(level)` and `cs.sets.Simplex()`
# are ready-made. Your own lambdas work as well.
#
# </details>


# %%
def capped_portfolio(means, covariance, cap):
    return cs.FenchelProblem(
        len(means),
        loss=todo(),
        risk=todo(),
        budget=todo(),
    )


# %% tags=["check"]
check(capped_portfolio)

# %% [markdown]
# ## Task 2: Slater's condition
#
# The condition holds exactly if $c$ is above a threshold. Compute it.
#
# <details><summary>Hint</summary>
#
# Solve another problem. `problem.solve()` has the attributes `x`, `value` and `multipliers`.
#
# </details>


# %%
def slater_threshold(covariance):
    risk = cs.penalties.Quadratic(covariance)
    problem = todo()
    return problem.solve().value


# %% tags=["check"]
check(slater_threshold)

# %% [markdown]
# ## Task 3: the KKT conditions
#
# You are given the optimal $x$, at which the cap binds and at least two assets are held; the other
# weights are exactly zero. Return $\lambda$ and $s$, without an optimizer.
#
# <details><summary>Hint</summary>
#
# Where $x_i > 0$ we have $s_i = 0$, so those rows are linear equations in $\lambda$ and $\nu$
# alone. `np.linalg.lstsq` solves them.
#
# </details>


# %%
def kkt_multipliers(means, covariance, x):
    held = x > 0
    # Stationarity, as a matrix with two columns that multiplies (lam, nu).
    columns = todo()
    lam, nu = todo()
    s = todo()
    return lam, s


# %% tags=["check"]
check(kkt_multipliers)

# %% [markdown]
# ## Picture
#
# A multiplier is a price: $v'(c) = -\lambda$. Your $\lambda$ should give the tangent of the best
# mean return, $-v$.

# %% tags=["picture"]
means, covariance = np.array([0.4, 0.7, 1.0]), np.diag([4.0, 9.0, 25.0])
labels = "Cap c on half the variance (percent squared)", "Best mean return (percent)"
with picture("The price of risk", *labels) as axes:
    least = slater_threshold(covariance)
    caps = least + np.linspace(0.03, 2, 16) ** 2
    best = [-capped_portfolio(means, covariance, cap).solve().value for cap in caps]
    axes.plot(caps, best, label="-v(c)")
    axes.axvspan(0.5, least, color="0.9", label="Infeasible")
    x = capped_portfolio(means, covariance, caps[6]).solve().x.round(7)
    lam, _ = kkt_multipliers(means, covariance, x)
    axes.plot(caps[:13], best[6] + lam * (caps[:13] - caps[6]), label=f"Slope lambda = {lam:.3f}")

# %% [markdown]
# **To discuss.** What happens to $\lambda$ as $c$ falls to the threshold? What does $s_i$ tell the
# manager of an asset that is not held?
