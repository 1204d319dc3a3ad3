# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 13. Testing inequalities
#
# An estimate $\hat\theta$ is normal with mean $\theta$ and covariance $L L^\top$. To test
# $\theta \ge 0$, measure the distance to that cone in standard errors:
#
# $$W = \min_u \; \|u\|^2 \quad \text{subject to} \quad \hat\theta + Lu \ge 0.$$
#
# Nothing is inverted, so the covariance may be singular. The picture shows such a projection. With
# correlated entries it is not the nearest point to the eye.

# %%
import cvxpy as cp
import numpy as np
from scipy import stats

import convexsdf as cs
from course.notebook import check, picture

# %% tags=["picture"]
projection = cs.project_cone([-1.0, 1.0], [[1.0, 0.7], [0.7, 1.0]])
figure = cs.plot(projection, chart="plane")

# %% [markdown]
# ## Task 1: the statistic
#
# Complete the problem, so that its value is $W$. The matrix $L$ need not be square.
#
# <details><summary>Hint</summary>
#
# Sets compose too: `C.compose(A, b)` is $\{u : Au + b \in C\}$. Mind the half in `Ridge()`.
#
# </details>


# %%
def distance_problem(estimate, L):
    return cs.FenchelProblem(
        L.shape[1],
        length=2 * cs.penalties.Ridge(),  # solution
        cone=cs.sets.NonNegative().compose(L, estimate),  # solution
    )


# %% tags=["check"]
check(distance_problem)

# %% [markdown]
# ## Task 2: its law
#
# Let $\theta = 0$ and $L = I$, with `size` entries. Compute the probability that $W$ is at least
# `statistic`, which is positive.
#
# <details><summary>Hint</summary>
#
# Now $W$ is the sum of the squares of the negative entries. How many are there, and what is the law
# of $W$ given that number? See `stats.binom.pmf` and `stats.chi2.sf`.
#
# </details>


# %%
def chi_bar_pvalue(statistic, size):
    degrees = np.arange(1, size + 1)
    # The probability of each number of negative entries.
    weights = stats.binom.pmf(degrees, size, 0.5)  # solution
    return weights @ stats.chi2.sf(statistic, degrees)  # solution


# %% tags=["check"]
check(chi_bar_pvalue)

# %% [markdown]
# ## Picture
#
# A chi-square with a degree of freedom for each inequality rejects far too seldom.

# %% tags=["picture"]
shocks = np.random.default_rng(0).standard_normal((20_000, 5))
simulated, grid = (np.minimum(shocks, 0) ** 2).sum(axis=1), np.linspace(0.01, 14, 29)
with picture("Five inequalities", "Statistic W", "Probability of a larger value") as axes:
    axes.plot(grid, (simulated >= grid[:, None]).mean(axis=1), "o", label="Simulated")
    axes.plot(grid, stats.chi2.sf(grid, 5), label="Chi-square, 5 degrees")
    axes.plot(grid, [chi_bar_pvalue(value, 5) for value in grid], label="Your mixture")

# %% [markdown]
# **To discuss.** The null is the whole cone. Why is it enough to know the law at $\theta = 0$? For
# correlated entries, `cs.cone_test` simulates the weights.

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. Twice the ridge, and the orthant composed with $L$ and the estimate.
# 2. The number $k$ of negative entries is binomial. Signs are independent of sizes, so given $k$
# the statistic is chi-square with $k$ degrees of freedom. The term $k = 0$ adds nothing to the
# tail.
#
# If $u$ is feasible for the noise alone, it is feasible for the noise plus any $\theta$ in the
# cone. So $W$ is largest at the tip, and a test that is exact there is conservative elsewhere.
