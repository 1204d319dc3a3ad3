# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 15. Frictions
#
# With trading costs an SDF need not match one price per asset. Its prices $E[M X]$ need only lie in
# a set $C$, and the support function $\sigma_C(\theta)$ is what the portfolio $\theta$ costs. A
# friction and a set of prices are two views of one thing, and exercise 2 translates between them.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: from frictions to a set
#
# You buy at `ask` and sell at `bid`. Where `shortable` is false you cannot sell at all. Declare the
# set whose support function is the cost of a trade, which is infinite for a forbidden one.
#
# <details><summary>Hint</summary>
#
# Start from the support function of a box. Which bound must go, and where to, for a short position
# to cost infinity? `cs.sets.Box` takes infinite bounds.
#
# </details>


# %%
def consistent_prices(bid, ask, shortable):
    return cs.sets.Box(np.where(shortable, bid, -np.inf), ask)  # solution


# %% tags=["check"]
check(consistent_prices)

# %% [markdown]
# ## Task 2: the least volatile SDF
#
# Minimize $E[(M - 1)^2] / 2$ over $M \ge 0$ with $E[M] = 1$ and $E[M X]$ in the set `prices`. The
# matrix `payoffs` has a row for each state.
#
# <details><summary>Hint</summary>
#
# `prices.compose(A)` is $\{M : AM \in C\}$, and `cs.sets.Simplex(total)` holds the non-negative
# vectors with that sum.
#
# </details>


# %%
def friction_problem(payoffs, prices):
    T = len(payoffs)
    return cs.FenchelProblem(
        T,
        variance=cs.penalties.Ridge().compose(None, -np.ones(T)) / T,
        density=cs.sets.Simplex(T),  # solution
        prices=prices.compose(payoffs.T / T),  # solution
    )


# %% tags=["check"]
check(friction_problem)

# %% [markdown]
# ## Picture
#
# A puzzle about the volatility of the SDF can be a statement about trading costs.

# %% tags=["picture"]
payoffs = 1.0 + np.random.default_rng(1).normal(0, 0.05, (120, 6))
spreads = np.linspace(0, 0.012, 13)
labels = "Half spread (percent of the price)", "Least standard deviation of the SDF"
with picture("Frictions lower the bound", *labels) as axes:
    for shortable, label in ((True, "Short sales allowed"), (False, "No short sales")):
        sets = [consistent_prices(np.ones(6) - s, np.ones(6) + s, [shortable] * 6) for s in spreads]
        values = [friction_problem(payoffs, prices).solve().value for prices in sets]
        axes.plot(100 * spreads, np.sqrt(2 * np.abs(values)), label=label)

# %% [markdown]
# **To discuss.** The multiplier of `prices` is a portfolio. Which assets does it leave out, and
# which estimator of exercise 10 does that recall? Compare with `cs.minimum_dispersion`.

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. The cost is $\sum_i \max(\text{bid}_i \theta_i, \text{ask}_i \theta_i)$, the support function
# of the box between the quotes. A ban on selling is a bid of $-\infty$.
# 2. The simplex of total $T$ holds the SDFs with mean one, and $E[MX] = X^\top M / T$.
#
# The multiplier is in the box's normal cone, so it is zero for every asset priced strictly inside
# its spread. A spread is a lasso penalty on the portfolio.
