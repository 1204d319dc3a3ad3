# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. A dual problem by hand
#
# Replace each term of a problem by the envelope of its tangents, and exchange the minimum and the
# maximum:
#
# $$\min_x \sum_i f_i(A_i x + b_i) \;\ge\; \max_y \sum_i b_i^\top y_i - f_i^*(y_i)$$
#
# subject to $\sum_i A_i^\top y_i = 0$. Any feasible $y$ bounds the minimum from below. That is what
# a certificate is.
#
# To recover a step function from noisy data $z$, with $D$ the matrix of first differences, solve
#
# $$P = \min_x \; \|x - z\|^2 / 2 + w \|Dx\|_1.$$

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: the dual
#
# Let $u$ be the multiplier of the second term, and eliminate that of the first. Complete a problem
# in $u$ whose value is $\|z\|^2 / 2 - P$.
#
# <details><summary>Hint</summary>
#
# The constraint makes the first multiplier $-D^\top u$. Complete the square. The conjugate of
# $w \|\cdot\|_1$ is the indicator of a `cs.sets.Box(lower, upper)`.
#
# </details>


# %%
def denoising_dual(z, D, weight):
    return cs.FenchelProblem(
        len(D),
        distance=todo(),
        bounds=todo(),
    )


# %% tags=["check"]
check(denoising_dual)

# %% [markdown]
# ## Task 2: back to the primal
#
# Compute the optimal $x$ from the optimal $u$, without another solve.
#
# <details><summary>Hint</summary>
#
# At the optimum each multiplier is a subgradient of its term, and the first term is smooth.
#
# </details>


# %%
def denoised(z, D, u):
    return todo()


# %% tags=["check"]
check(denoised)

# %% [markdown]
# ## Picture

# %% tags=["picture"]
z = np.repeat([0.0, 2.0, 1.0], 20) + np.random.default_rng(0).normal(0, 0.3, 60)
D = np.diff(np.eye(60), axis=0)
with picture("Denoising through the dual", "Position", "Value") as axes:
    axes.plot(z, ".", label="Data z")
    u = denoising_dual(z, D, 1.5).solve().x
    axes.plot(denoised(z, D, u), drawstyle="steps-mid", label="Solution x")
    axes.plot(np.arange(59) + 0.5, u, label="Multiplier u, within 1.5 of zero")

# %% [markdown]
# **To discuss.** Where may $x$ jump? Read the answer from $u$ in the picture, then prove it by
# exercise 3.
