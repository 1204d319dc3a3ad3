# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. The bootstrap fails on a boundary
#
# A mean $\theta$ is known to be non-negative. The sample mean is $\bar x = \theta + Z / \sqrt{n}$
# with $Z$ standard normal, and the estimator is its projection
# $\hat\theta = \Pi(\bar x) = \max(\bar x, 0)$, entry by entry.
#
# A projection has no derivative on the boundary, only a directional one. So the error
# $\sqrt{n} (\hat\theta - \theta)$ tends to the projection of $Z$ on a cone, and is not normal.

# %%
import cvxpy as cp
import numpy as np
from scipy import stats

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: the limit
#
# Declare that cone. Some entries of $\theta$ are exactly zero.
#
# <details><summary>Hint</summary>
#
# Magnify the orthant around $\theta$ by $\sqrt{n}$. Which constraints are still in sight?
# `cs.sets.Box(lower, None)` takes `-np.inf` for a free entry.
#
# </details>


# %%
def limit_cone(theta):
    return cs.sets.Box(np.where(theta == 0, 0.0, -np.inf), None)  # solution


# %% tags=["check"]
check(limit_cone)

# %% [markdown]
# ## Task 2: what the bootstrap says
#
# Take one entry, with $\theta = 0$. Then $\hat\theta$ is zero with probability one half. The
# bootstrap resamples the data, so that its means are $\bar x + Z^* / \sqrt{n}$, and projects those.
# Given $\bar x$, compute the probability that a bootstrap estimate is zero.
#
# <details><summary>Hint</summary>
#
# `stats.norm.cdf` is the normal distribution function.
#
# </details>


# %%
def bootstrap_chance_of_zero(sample_mean, n):
    return stats.norm.cdf(-np.sqrt(n) * sample_mean)  # solution


# %% tags=["check"]
check(bootstrap_chance_of_zero)

# %% [markdown]
# ## Task 3: a repair
#
# The bootstrap's errors are the difference quotients
#
# $$(\Pi(\bar x + t Z^*) - \Pi(\bar x)) / t$$
#
# with the step $t = 1 / \sqrt{n}$. Choose a step with which they tend to the limit of task 1, both
# on and off the boundary, and return them. `shocks` has a row for each draw of $Z^*$. The check
# uses a huge $n$.
#
# <details><summary>Hint</summary>
#
# The step must vanish, yet be much longer than the distance from $\bar x$ to $\theta$.
#
# </details>


# %%
def numerical_bootstrap(sample_mean, shocks, n):
    step = n**-0.25  # solution
    return (np.maximum(sample_mean + step * shocks, 0) - np.maximum(sample_mean, 0)) / step


# %% tags=["check"]
check(numerical_bootstrap)

# %% [markdown]
# ## Picture
#
# One sample of a million observations, whose mean is one standard error above $\theta = 0$. The
# bootstrap finds negative errors, which cannot happen.

# %% tags=["picture"]
n, shocks = 10**6, np.sort(np.random.default_rng(0).standard_normal(2000))
sample_mean, levels = 1 / np.sqrt(n), np.linspace(0, 1, 2000)
labels = "Error of the estimate (standard errors)", "Cumulative probability"
with picture("Three laws for one error", *labels) as axes:
    axes.plot(np.maximum(shocks, 0), levels, linewidth=3, label="Truth")
    axes.plot(np.maximum(shocks, -1), levels, label="Bootstrap")
    errors = numerical_bootstrap(np.array([sample_mean]), shocks[:, None], n)
    axes.plot(errors, levels, label="Numerical bootstrap")

# %% [markdown]
# **To discuss.** Across samples, what is the law of your answer to task 2? Does the repair work if
# $\theta$ is $1 / \sqrt{n}$, not zero?

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. The tangent cone at $\theta$: entries with $\theta_i = 0$ stay non-negative, and the others are
# free.
# 2. $\Phi(-\sqrt{n} \bar x)$.
# 3. Any step with $t \to 0$ and $t \sqrt{n} \to \infty$.
#
# $\sqrt{n} \bar x$ is standard normal, so the bootstrap's probability is uniform on $(0, 1)$ for
# every $n$: it never settles at one half. The repair holds for each fixed $\theta$, not uniformly.
# It takes $\theta = 1 / \sqrt{n}$ for zero, and gets that law wrong.
