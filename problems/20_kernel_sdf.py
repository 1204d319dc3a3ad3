# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 20. The kernel SDF
#
# Luzzi, Schneider and Sen cure the overfitting of exercise 19 with a penalty on the roughness of
# the claim $h$. Give $h$ coordinates $w$ in which that penalty is $\|w\|^2$, and let $y = F w$ be
# the excess returns of its replicating portfolio on $T$ dates:
#
# $$P = \min_w \; -E[y] + \operatorname{Var}(y) / 2 + \lambda \|w\|^2 / 2.$$
#
# $F$ may have infinitely many columns. The dual has one variable per date, the SDF, and needs only
# the $T \times T$ Gram matrix $G = F F^\top$.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: the dual
#
# Complete a problem in $M$ whose value is $-P$.
#
# <details><summary>Hint</summary>
#
# First show that $-E[y] + \operatorname{Var}(y) / 2$ is the maximum of $-E[M y] - E[(M - 1)^2] / 2$
# over $E[M] = 1$. Then minimize over $w$, which is task 1 of exercise 1.
# `cs.penalties.Quadratic(G)` is $M^\top G M / 2$.
#
# </details>


# %%
def kernel_dual(gram, lam):
    T = len(gram)
    return cs.FenchelProblem(
        T,
        variance=todo(),
        mean=todo(),
        pricing_errors=todo(),
    )


# %% tags=["check"]
check(kernel_dual)

# %% [markdown]
# ## Task 2: the portfolio
#
# Compute the optimal portfolio's returns $y$ from the optimal SDF, without $F$.
#
# <details><summary>Hint</summary>
#
# The minimizing $w$ in task 1 is a multiple of the pricing errors $F^\top M / T$.
#
# </details>


# %%
def portfolio_returns(gram, sdf, lam):
    return todo()


# %% tags=["check"]
check(portfolio_returns)

# %% [markdown]
# ## Picture
#
# Here the claims are combinations of 31 options, and $\|w\|$ is the length of the vector of
# holdings. `cs.KernelSDF` solves the same dual with the norm of a Matern kernel, and chooses
# $\lambda$ on held-out dates. Three hundred months say little about the tails.

# %% tags=["picture"]
economy = cs.economies.ChristoffersenHestonJacobs()
quotes = economy.sample(300, random_state=3)
returns = quotes.groupby("date")["gross_return"].first().sort_values().to_numpy()
strikes, prices = quotes[quotes["date"] == 0][["moneyness", "price"]].to_numpy().T
gain = returns[:, None] - strikes
F = np.column_stack([returns - 1, np.maximum(np.where(strikes <= 1, -gain, gain), 0) - prices])
with picture("An SDF learned from options", "Gross return on the index", "SDF") as axes:
    axes.plot(returns, economy.sdf(returns), linewidth=3, label="Truth")
    axes.plot(returns, cs.KernelSDF().fit(quotes).curve(returns), label="cs.KernelSDF")
    for lam in (1e-3, 1e-7):
        axes.plot(returns, kernel_dual(F @ F.T, lam).solve().x, label=f"Yours, lambda = {lam:g}")
    axes.set_ylim(0, 2.5)

# %% [markdown]
# **To discuss.** Compare your dual with exercise 15: what has replaced the set of prices? What are
# the limits of $M$ as $\lambda \to 0$ and as $\lambda \to \infty$? How would you keep $M$ positive?
