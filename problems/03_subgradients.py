# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. Subgradients and normal cones
#
# A vector $y$ is a subgradient of $f$ at $x$ if $f(z) \ge f(x) + y^\top (z - x)$ for every $z$.
# Equivalently, the Fenchel-Young inequality is tight:
#
# $$f(x) + f^*(y) = x^\top y.$$
#
# The subgradients of a set's indicator are its normal cone. A point $x$ minimizes a smooth convex
# $g$ over $C$ exactly if $-\nabla g(x)$ is in the normal cone at $x$. The picture shows this for
# projections.
#
# You declare a set by its constraints: `cs.Set(lambda y: [constraints])`.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% tags=["picture"]
triangle = cs.Set(lambda x: [x >= 0, cp.sum(x) <= 1])
figure = cs.plot(triangle, points=[[1.0, 0.8], [-0.5, -0.3], [-0.2, 1.6]])

# %% [markdown]
# ## Task 1: the $\ell_1$ norm
#
# Declare the set of subgradients of $\|\cdot\|_1$ at $x$. Some entries of $x$ are exactly zero.
#
# <details><summary>Hint</summary>
#
# The conjugate of a norm is the indicator of the dual norm's unit ball. Put that into the equation
# above. Or treat zero and nonzero entries apart.
#
# </details>


# %%
def l1_subdifferential(x):
    return todo()


# %% tags=["check"]
check(l1_subdifferential)

# %% [markdown]
# ## Task 2: the simplex
#
# Declare the normal cone of $\{w : w \ge 0, \sum_i w_i = 1\}$ at its member $x$.
#
# <details><summary>Hint</summary>
#
# $y^\top (w - x) \le 0$ must hold for every $w$ in the simplex. It is enough to try the corners.
#
# </details>


# %%
def simplex_normal_cone(x):
    return todo()


# %% tags=["check"]
check(simplex_normal_cone)

# %% [markdown]
# ## Picture
#
# The subdifferential of $|x|$, drawn from your sets. It is one increasing curve, with no hole at
# the kink.

# %% tags=["picture"]
with picture("The subgradients of |x|", "x", "Subgradient") as axes:
    for x in np.arange(-5, 6) / 5:
        ends = [l1_subdifferential(np.array([x])).project([far])[0] for far in (-2.0, 2.0)]
        axes.plot([x, x], ends, "o-", color="#0072b2")

# %% [markdown]
# **To discuss.** A long-only investor maximizes a smooth concave utility. What does task 2 say
# about the marginal utilities of the assets held, and of those not held?
