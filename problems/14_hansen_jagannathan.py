# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 14. The Hansen-Jagannathan bound
#
# A stochastic discount factor (SDF) is a random variable $M$ with $E[M R] = 1$ for every gross
# return $R$. From here on, $E$ is the mean over $T$ equally likely states or dates, variances
# divide by $T$, and `returns` has a row for each date.
#
# There are fewer assets than states, so there are many SDFs. Hansen and Jagannathan (1991) asked
# how little one with the mean $m$ can vary:
#
# $$\min_M \; E[(M - m)^2] / 2 \quad \text{subject to} \quad E[M] = m, \quad E[M R] = 1.$$

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: declare the problem
#
# For now $M$ may be negative.
#
# <details><summary>Hint</summary>
#
# `cs.sets.AffineSet(A, b)` is $\{M : AM = b\}$. Or write a `cs.Set` with `cp.mean`.
#
# </details>


# %%
def least_variance_problem(returns, mean):
    T = len(returns)
    return cs.FenchelProblem(
        T,
        variance=cs.Function(lambda M: cp.sum_squares(M - mean) / (2 * T)),
        mean=todo(),
        prices=todo(),
    )


# %% tags=["check"]
check(least_variance_problem)

# %% [markdown]
# ## Task 2: the closed form
#
# Compute the least standard deviation of $M$ by linear algebra.
#
# <details><summary>Hint</summary>
#
# Stationarity makes $M = m + (R - E[R])^\top w$ for some portfolio $w$. The prices then determine
# $w$. `np.cov` divides by $T - 1$ unless you pass `bias=True`.
#
# </details>


# %%
def volatility_bound(returns, mean):
    covariance = todo()
    # How much of each asset's price the constant SDF leaves unexplained.
    shortfall = todo()
    return todo()


# %% tags=["check"]
check(volatility_bound)

# %% [markdown]
# ## Picture
#
# Every valid model lies above the curve. One more term, $M \ge 0$, raises the bound, and leaves no
# closed form.

# %% tags=["picture"]
returns = 1.05 + np.random.default_rng(2).normal(0, 0.12, (40, 3))
means = np.linspace(0.88, 1.04, 25)
labels = "Mean of the SDF", "Standard deviation of the SDF (per period)"
with picture("The Hansen-Jagannathan frontier", *labels) as axes:
    axes.plot(means, [volatility_bound(returns, mean) for mean in means], label="Any sign")
    problems = [least_variance_problem(returns, mean) for mean in means]
    values = [problem.replace(sign=cs.sets.NonNegative()).solve().value for problem in problems]
    axes.plot(means, np.sqrt(2 * np.array(values)), label="M >= 0")

# %% [markdown]
# **To discuss.** Show that the bound over $m$ is the highest Sharpe ratio when the risk-free return
# is $1 / m$. Which side of a duality is that?
