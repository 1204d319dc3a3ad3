# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 18. Good-deal bounds
#
# A claim that cannot be replicated has a range of prices $E[M c]$, one for each SDF. Ruling out
# arbitrage leaves a wide range. Cochrane and Saa-Requejo (2000) also rule out high Sharpe ratios,
# which by exercise 14 caps the volatility of $M$.
#
# The interest rate is zero. `payoffs` has a row for each state, and holds only the risky assets.

# %%
import cvxpy as cp
import numpy as np
from scipy import stats

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: the admissible SDFs
#
# Declare the set of SDFs that are non-negative, have mean one, give the assets their prices, and
# have a standard deviation of at most `max_sharpe`.
#
# <details><summary>Hint</summary>
#
# The standard deviation is a Euclidean norm, divided by the root of the number of states.
#
# </details>


# %%
def good_deal_sdfs(payoffs, prices, max_sharpe):
    T = len(payoffs)

    def constraints(M):
        no_arbitrage = [M >= 0, cp.mean(M) == 1, prices == payoffs.T @ M / T]  # solution
        no_good_deal = [cp.norm2(M - 1) <= max_sharpe * np.sqrt(T)]  # solution
        return no_arbitrage + no_good_deal

    return cs.Set(constraints)


# %% tags=["check"]
check(good_deal_sdfs)

# %% [markdown]
# ## Task 2: the bounds
#
# Return the least and the greatest price of the claim over a set of SDFs.
#
# <details><summary>Hint</summary>
#
# Both are values of `sdfs.support()`.
#
# </details>


# %%
def price_bounds(claim, sdfs):
    lower = -sdfs.support()(-claim / len(claim))  # solution
    upper = sdfs.support()(claim / len(claim))  # solution
    return lower, upper


# %% tags=["check"]
check(price_bounds)

# %% [markdown]
# ## Picture
#
# A call at the money, on a stock that costs 100. The bounds start together at the stock's own
# Sharpe ratio, and widen towards the no-arbitrage bounds.

# %% tags=["picture"]
stock = 104 + 16 * stats.norm.ppf((np.arange(30) + 0.5) / 30)
call, caps = np.maximum(stock - 100, 0), 4 / stock.std() + np.linspace(0.03, 1.3, 12) ** 2
with picture("Good-deal bounds", "Cap on the Sharpe ratio", "Price of the call") as axes:
    bounds = [price_bounds(call, good_deal_sdfs(stock[:, None], [100.0], cap)) for cap in caps]
    lower, upper = np.transpose(bounds)
    axes.plot(caps, upper, label="Upper bound")
    axes.plot(caps, lower, label="Lower bound")
    axes.fill_between(caps, lower, upper, color="0.92")

# %% [markdown]
# **To discuss.** What are the bounds on a claim that the assets replicate? Why can two claims
# together have narrower bounds than the sum of their own? `cs.good_deal_bounds` does this for any
# dispersion.

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. With a mean of one, the standard deviation is $\|M - 1\|_2 / \sqrt{T}$.
# 2. The upper bound is $\sigma(c / T)$, and the lower is $-\sigma(-c / T)$.
#
# Every admissible SDF gives a replicable claim the same price, so its bounds meet. A support
# function is subadditive: the worst SDF for one claim is not the worst for the other.
