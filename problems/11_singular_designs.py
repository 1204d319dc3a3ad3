# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Singular designs
#
# If the columns of $X$ are dependent, the lasso of exercise 10 may have many solutions. But a
# projection is unique, so all of them have the same residual.

# %%
import cvxpy as cp
import numpy as np
from scipy.linalg import null_space

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: all the solutions
#
# Given one solution `coef`, declare the set of all solutions. You need neither $y$ nor $\alpha$.
#
# <details><summary>Hint</summary>
#
# Solutions share $Xb$, and so the loss. They also share the objective. Write what follows as a
# convex constraint: an inequality will do.
#
# </details>


# %%
def all_solutions(X, coef):
    def constraints(b):
        return todo()

    return cs.Set(constraints)


# %% tags=["check"]
check(all_solutions)

# %% [markdown]
# ## Task 2: one solution
#
# The loss is flat along the kernel of $X$. Add $w \|Pb\|^2 / 2$, with $P$ the projection on that
# kernel, and the objective is strictly convex. Complete this problem. It is what
# `cs.PenalizedLS(singular="minimum_norm")` solves.
#
# <details><summary>Hint</summary>
#
# `null_space(X)` has orthonormal columns $N$ that span the kernel, and $P = N N^\top$.
#
# </details>


# %%
def minimum_norm_lasso(X, y, alpha, weight):
    kernel = null_space(X)
    return cs.FenchelProblem(
        X.shape[1],
        loss=todo(),
        sparsity=todo(),
        flat_directions=todo(),
    )


# %% tags=["check"]
check(minimum_norm_lasso)

# %% [markdown]
# ## Picture
#
# Two identical regressors. The lasso cannot tell them apart, and a solver's choice between them
# means nothing.

# %% tags=["picture"]
column = np.random.default_rng(0).standard_normal(30)
X, y = np.column_stack([column, column]), 2 * column
coef = cs.PenalizedLS(alpha=0.3, fit_intercept=False).fit(X, y).coef_
with picture("Solutions with a repeated column", "First coefficient", "Second coefficient") as axes:
    axes.set_aspect("equal")
    axes.plot([-0.3, 2.3], [2.3, -0.3], label="Least squares")
    ends = [all_solutions(X, coef).project(far) for far in ([5.0, 0.0], [0.0, 5.0])]
    axes.plot(*np.transpose(ends), linewidth=3, label="Lasso")
    axes.plot(*minimum_norm_lasso(X, y, 0.3, 1.0).solve().x, "ko", label="Minimum-norm lasso")

# %% [markdown]
# **To discuss.** The elastic net also makes the solution unique. What does it do to a design of
# full rank, and what does the new term do?
