# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. Support functions and dual norms
#
# The support function of a set $C$ is the conjugate of its indicator:
#
# $$\sigma_C(y) = \sup_{x \in C} \; y^\top x.$$
#
# If $C$ holds the prices that you think possible, $\sigma_C(y)$ is the most that the portfolio $y$
# can cost. The support function of a norm's unit ball is its dual norm.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: a box
#
# Declare the support function of $\{x : l \le x \le u\}$.
#
# <details><summary>Hint</summary>
#
# Choose each $x_i$ on its own, by the sign of $y_i$. CVXPY knows that `cp.maximum` of affine
# expressions is convex; `cp.multiply` multiplies entry by entry.
#
# </details>


# %%
def box_support(lower, upper):
    def model(y):
        return cp.sum(cp.maximum(cp.multiply(lower, y), cp.multiply(upper, y)))  # solution

    return cs.Function(model)


# %% tags=["check"]
check(box_support)

# %% [markdown]
# ## Task 2: an ellipsoid
#
# Declare the support function of $\{c + Au : \|u\|_2 \le 1\}$. The matrix $A$ is square, but not
# symmetric.
#
# <details><summary>Hint</summary>
#
# Write $y^\top A u$ as an inner product with $u$, and use Cauchy-Schwarz.
#
# </details>


# %%
def ellipsoid_support(center, A):
    return cs.Function(lambda y: center @ y + cp.norm2(A.T @ y))  # solution


# %% tags=["check"]
check(ellipsoid_support)

# %% [markdown]
# ## Task 3: a dual norm
#
# The sum of the $k$ largest absolute entries is a norm. Declare its dual norm.
#
# <details><summary>Hint</summary>
#
# For $k = 1$ the norm is $\ell_\infty$, and for $k = n$ it is $\ell_1$. The corners of its unit
# ball are of two kinds: one entry is $\pm 1$, or all are $\pm 1 / k$.
#
# </details>


# %%
def top_k_dual_norm(k):
    return cs.Function(lambda y: cp.maximum(cp.norm_inf(y), cp.norm1(y) / k))  # solution


# %% tags=["check"]
check(top_k_dual_norm)

# %% [markdown]
# ## Picture
#
# A closed convex set is the intersection of the half-planes $y^\top x \le \sigma_C(y)$. If your
# support function is right, every line touches the ellipse.

# %% tags=["picture"]
center, A = np.array([1.0, 0.5]), np.array([[1.5, 0.8], [0.0, 0.7]])
angles = np.linspace(0, 2 * np.pi, 200)
circle = np.column_stack([np.cos(angles), np.sin(angles)])
with picture("An ellipse and its supporting lines", "First entry", "Second entry") as axes:
    axes.fill(*(center + circle @ A.T).T, alpha=0.4, label="C")
    axes.set(xlim=(-2, 4), ylim=(-1.2, 2.2), aspect="equal")
    for y in circle[::17]:
        foot = ellipsoid_support(center, A)(y) * y
        line = axes.axline(foot, foot + np.array([-y[1], y[0]]), color="grey", linewidth=0.7)
    line.set_label("y'x = support(y)")

# %% [markdown]
# **To discuss.** Which sets have a support function that takes only the values 0 and $+\infty$?

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. The best $x_i$ is $u_i$ if $y_i > 0$ and $l_i$ otherwise, which gives
# $\sum_i \max(l_i y_i, u_i y_i)$.
# 2. $y^\top (c + Au) = c^\top y + (A^\top y)^\top u$, which is largest for $u$ along $A^\top y$.
# 3. A linear function is largest at a corner. The two kinds of corner give $\|y\|_\infty$ and
# $\|y\|_1 / k$.
#
# Among closed convex sets, the cones. The support function of a cone is the indicator of its polar
# cone.
