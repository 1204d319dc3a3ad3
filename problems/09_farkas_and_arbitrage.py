# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. Farkas's lemma and arbitrage
#
# The matrix $X$ has the payoffs of $n$ assets in $S$ states, a row for each state. The assets cost
# $p$. Farkas's lemma says that exactly one of two things exists:
#
# - state prices $q \ge 0$ with $X^\top q = p$;
# - an arbitrage: a portfolio $\theta$ with $X \theta \ge 0$ and $p^\top \theta < 0$.
#
# One projection proves the lemma, and finds whichever exists.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: the nearest consistent prices
#
# Complete the problem of minimizing $\|X^\top q - p\|^2 / 2$ over state prices $q$. Its value is
# zero exactly in the first case.
#
# <details><summary>Hint</summary>
#
# Compose `cs.penalties.Ridge()` with a matrix and an offset.
#
# </details>


# %%
def state_price_problem(payoffs, prices):
    return cs.FenchelProblem(
        len(payoffs),
        mispricing=todo(),
        sign=todo(),
    )


# %% tags=["check"]
check(state_price_problem)

# %% [markdown]
# ## Task 2: the arbitrage
#
# Suppose that the value is positive, and that $q$ attains it. Return an arbitrage, without another
# solve.
#
# <details><summary>Hint</summary>
#
# Write the KKT conditions of task 1. The gradient is $X$ times a vector: what sign must it have?
# Buy what is too cheap.
#
# </details>


# %%
def arbitrage(payoffs, prices, q):
    return todo()


# %% tags=["check"]
check(arbitrage)

# %% [markdown]
# ## Picture
#
# A bond pays 1, and a stock pays 0.5, 1 or 1.5. The consistent prices are a cone. An arbitrage is
# the normal of a line that separates the market's prices from it.

# %% tags=["picture"]
payoffs, prices = np.array([[1.0, 0.5], [1.0, 1.0], [1.0, 1.5]]), np.array([0.6, 1.6])
with picture("An arbitrage separates", "Price of the bond", "Price of the stock") as axes:
    axes.fill([0, 4, 4], [0, 2, 6], alpha=0.3, label="Consistent prices")
    axes.plot(*prices, "ks", label="Market prices")
    axes.set(xlim=(-0.1, 2.4), ylim=(-0.1, 2), aspect="equal")
    q = state_price_problem(payoffs, prices).solve().x
    axes.plot(*(payoffs.T @ q), "ko", label="Nearest consistent prices")
    theta = arbitrage(payoffs, prices, q)
    axes.annotate("", prices + theta, prices, arrowprops={"arrowstyle": "->", "shrinkB": 4})
    axes.axline((0, 0), (-theta[1], theta[0]), color="k", ls="--", label="Where theta costs zero")

# %% [markdown]
# **To discuss.** Prices on the edge of the cone have state prices, one of which is zero. What kind
# of free lunch is left?
