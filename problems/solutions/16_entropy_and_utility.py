# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 16. Entropy and utility
#
# Variance is one measure of dispersion among many. For excess returns $R$, the SDF of least
# relative entropy solves
#
# $$\min_M \; E[M \log M] \quad \text{subject to} \quad E[M] = 1, \quad E[M R] = 0.$$
#
# It has a variable for each date. Its dual has one for each asset, and is the problem of an
# investor with exponential utility.

# %%
import cvxpy as cp
import numpy as np
from scipy.special import softmax

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: the investor
#
# Complete a problem in the portfolio $w$ whose value is minus the least entropy. Choose the sign so
# that the investor earns $R w$.
#
# <details><summary>Hint</summary>
#
# Add $w^\top E[M R]$ to the objective, and minimize over probabilities $M / T$. By exercise 1 the
# conjugate of entropy is `cp.log_sum_exp`. A mean is not a sum: mind $\log T$.
#
# </details>


# %%
def investor_problem(returns):
    T, N = returns.shape
    loss = cs.Function(lambda payoff: cp.log_sum_exp(-payoff) - np.log(T))  # solution
    return cs.FenchelProblem(N, loss=loss.compose(returns))


# %% tags=["check"]
check(investor_problem)

# %% [markdown]
# ## Task 2: the link
#
# Compute the SDF from the optimal portfolio.
#
# <details><summary>Hint</summary>
#
# The investor's first-order condition already has the form $E[M R] = 0$. Scale it.
#
# </details>


# %%
def marginal_utility(returns, weights):
    return len(returns) * softmax(-returns @ weights)  # solution


# %% tags=["check"]
check(marginal_utility)

# %% [markdown]
# ## Picture
#
# Each dispersion has its own link from the payoff to the SDF. That of variance is a straight line,
# cut off at zero.

# %% tags=["picture"]
returns = np.sort(np.random.default_rng(0).normal(0.08, 0.16, (200, 1)), axis=0)
with picture("Two SDFs for one asset", "Excess return (percent)", "SDF") as axes:
    axes.plot(100 * returns, cs.SmartSDF(tau=0).fit(returns).sdf_, label="Least variance")
    weights = investor_problem(returns).solve().x
    axes.plot(100 * returns, marginal_utility(returns, weights), label="Least entropy")

# %% [markdown]
# **To discuss.** Which of the two SDFs would you use to price a call that pays only in the best
# states? Which utility is dual to the dispersion $-E[\log M]$?

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. The least value of $E[M \log M] + E[M R w]$ over $E[M] = 1$ is $-\log E[e^{-Rw}]$. The dual
# maximizes that, so the investor minimizes $\log E[e^{-Rw}]$.
# 2. $M = e^{-Rw} / E[e^{-Rw}]$, which is marginal utility scaled to a mean of one.
#
# The SDF of least variance is zero in the best states, and would give the call away. That of least
# entropy is positive. The dual of $-E[\log M]$ is logarithmic utility, and the SDF is one over the
# return of the growth-optimal portfolio.
