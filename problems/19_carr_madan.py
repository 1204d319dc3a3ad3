# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 19. Carr-Madan, and how many strikes are enough
#
# Let $R$ be an index's gross return over its forward price. Carr and Madan showed that options
# replicate any smooth claim on it:
#
# $$h(R) = h(1) + h'(1) (R - 1) + \int_0^\infty h''(k) \, O_k(R) \, dk,$$
#
# where $O_k$ is the put $\max(k - R, 0)$ for $k \le 1$, and the call $\max(R - k, 0)$ for $k > 1$.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo


# %%
def option_payoffs(returns, strikes):
    """A row for each return, and a column for each out-of-the-money option."""
    gain = returns[:, None] - strikes
    return np.maximum(np.where(strikes <= 1, -gain, gain), 0)


# %% [markdown]
# ## Task 1: replication
#
# Only some strikes are listed, in rising order and unevenly spaced. Given the function $h''$,
# return how many of each option to hold.
#
# <details><summary>Hint</summary>
#
# Use the trapezoid rule: each strike stands for half of the gap on either side of it.
#
# </details>


# %%
def option_holdings(second_derivative, strikes):
    gaps = np.diff(strikes)
    widths = todo()
    return todo()


# %% tags=["check"]
check(option_holdings)

# %% [markdown]
# ## Task 2: the best portfolio
#
# `excess` holds the excess returns of the forward and the options, a row for each state. With $y$
# the return of the portfolio $w$, complete the problem of minimizing
# $-E[y] + \operatorname{Var}(y) / 2$. Its solution has the highest Sharpe ratio.
#
# <details><summary>Hint</summary>
#
# The variance is the mean square of the centred returns times $w$.
#
# </details>


# %%
def mean_variance_problem(excess):
    means = excess.mean(axis=0)
    return cs.FenchelProblem(
        len(means),
        mean=todo(),
        variance=todo(),
    )


# %% tags=["check"]
check(mean_variance_problem)

# %% [markdown]
# ## Picture
#
# In this simulated economy the true SDF is known, and is U-shaped in $R$. Its standard deviation is
# the ceiling on Sharpe ratios (exercise 14). With the law of $R$ known, a few strikes come close to
# it. With 300 months of data, more strikes raise the Sharpe ratio in the sample and lower the true
# one.

# %% tags=["picture"]
economy, rng = cs.economies.ChristoffersenHestonJacobs(), np.random.default_rng(0)
states = economy.quantiles((np.arange(1000) + 0.5) / 1000)
sdf = economy.sdf(states) / economy.sdf(states).mean()
samples, counts = rng.integers(1000, size=(5, 300)), [0, 1, 3, 5, 9, 15, 25]


def sharpe_ratios(count):
    strikes = np.quantile(states, np.linspace(0, 1, count + 2)[1:-1])
    payoffs = np.column_stack([states, option_payoffs(states, strikes)])
    excess = payoffs - sdf @ payoffs / 1000
    best = excess @ mean_variance_problem(excess).solve().x
    fitted = np.array([excess @ mean_variance_problem(excess[rows]).solve().x for rows in samples])
    seen = np.take_along_axis(fitted, samples, axis=1)
    return [np.mean(y.mean(axis=-1) / y.std(axis=-1)) for y in (best, seen, fitted)]


names = ["Law known", "Estimated, in sample (mean of 5)", "Estimated, true (mean of 5)"]
with picture("More strikes", "Number of strikes", "Sharpe ratio (monthly)") as axes:
    axes.axhline(sdf.std(), color="grey", linewidth=1, label="Volatility of the true SDF")
    axes.plot(counts, [sharpe_ratios(count) for count in counts], marker="o", label=names)

# %% [markdown]
# **To discuss.** Show that $M = 1 + E[y] - y$ prices every option traded. Why does it tend to the
# true SDF, as a function of $R$, when the law is known and the strikes fill the line?
