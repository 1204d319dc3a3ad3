# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 17. When a sample has no SDF
#
# Allow pricing errors up to $\tau$ on $N$ excess returns:
#
# $$M \ge 0, \qquad E[M] = 1, \qquad \|E[M R]\|_2 \le \tau.$$
#
# With many assets and few dates no such $M$ may exist, although the population has one. A search
# for the least dispersed SDF is then infeasible, and its dual is unbounded. This is called
# empirical duality failure. Unlike in exercise 7 there is no gap: both values are infinite.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: the threshold
#
# Complete a problem in $M$ whose value is $\tau_{\min}$, the least $\tau$ for which an SDF exists.
#
# <details><summary>Hint</summary>
#
# Make the bound the objective. `cs.penalties.PNorm(2)` is the norm, not its square.
#
# </details>


# %%
def threshold_problem(returns):
    T = len(returns)
    return cs.FenchelProblem(
        T,
        errors=cs.penalties.PNorm(2).compose(returns.T / T),  # solution
        density=cs.sets.Simplex(T),  # solution
    )


# %% tags=["check"]
check(threshold_problem)

# %% [markdown]
# ## Task 2: the proof
#
# Complete the dual: a problem in a portfolio $w$ whose value is $-\tau_{\min}$. Its solution must
# earn at least $\tau_{\min}$ on every date.
#
# <details><summary>Hint</summary>
#
# Write the norm as a maximum over its dual ball, and exchange the minimum and the maximum. Where on
# the simplex is a linear function least?
#
# </details>


# %%
def arbitrage_problem(returns):
    return cs.FenchelProblem(
        returns.shape[1],
        worst_loss=cs.Function(lambda w: cp.max(-returns @ w)),  # solution
        size=cs.sets.Ball(1, "l2"),  # solution
    )


# %% tags=["check"]
check(arbitrage_problem)

# %% [markdown]
# ## Picture
#
# These returns are pure noise, so $M = 1$ prices them in the population. The sample has an
# arbitrage all the same, once there are about half as many assets as dates.

# %% tags=["picture"]
noise = np.random.default_rng(0).standard_normal((3, 40, 36))
counts = np.arange(4, 37, 4)
labels = "Number of assets, on 40 dates", "Threshold (standard deviations of a return)"
with picture("Arbitrage out of noise", *labels) as axes:
    for number, sample in enumerate(noise, 1):
        thresholds = [threshold_problem(sample[:, :N]).solve().value for N in counts]
        axes.plot(counts, thresholds, marker="o", label=f"Sample {number}")

# %% [markdown]
# **To discuss.** Below the threshold `cs.SmartSDF` raises an `ArbitrageError` that carries such a
# portfolio. Would you trade it? Would another dispersion help?

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. $\tau_{\min}$ is the distance from zero to the convex hull of the dates' returns.
# 2. $\min_M \max_w E[M R w] = \max_w \min_t R_t w$, over $\|w\| \le 1$. Every SDF prices the best
# $w$ at $\tau_{\min}$ or more, and the bound allows at most $\tau$.
#
# No: in the picture its true mean is zero. For noise that is symmetric about zero, Wendel's theorem
# puts the chance of such an arbitrage at one half when $T = 2N$. The dispersion plays no part in
# feasibility. Only a larger $\tau$, fewer assets or more dates help.
