# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. The lasso as a projection
#
# With $n$ observations and no intercept, the lasso solves
#
# $$\min_b \; \|y - Xb\|^2 / (2n) + \alpha \|b\|_1.$$
#
# Least squares projects $y$ on a subspace. The lasso is a projection too: its residual $y - Xb$ is
# the point of a polyhedron that is nearest to $y$.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: the polyhedron
#
# Derive the dual, as in exercise 5, and declare that polyhedron. It does not depend on $y$.
#
# <details><summary>Hint</summary>
#
# At the optimum $X^\top (y - Xb) / n$ is a subgradient of $\alpha \|\cdot\|_1$. Which vectors can
# be one?
#
# </details>


# %%
def residual_polyhedron(X, alpha):
    n = len(X)
    return todo()


# %% tags=["check"]
check(residual_polyhedron)

# %% [markdown]
# ## Task 2: where the path starts
#
# Compute the least $\alpha$ at which $b = 0$ is the solution.
#
# <details><summary>Hint</summary>
#
# When is $y$ its own projection?
#
# </details>


# %%
def largest_useful_alpha(X, y):
    return todo()


# %% tags=["check"]
check(largest_useful_alpha)

# %% [markdown]
# ## Picture
#
# With two observations and three regressors the polyhedron is a hexagon. Each pair of faces belongs
# to a regressor, and the faces that the residual touches are the regressors selected.

# %% tags=["picture"]
X = np.array([[1.0, 0.0, 0.7], [0.0, 1.0, 0.7]])
angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
with picture("Residuals are projections", "First observation", "Second observation") as axes:
    axes.set_aspect("equal")
    polyhedron = residual_polyhedron(X, 0.5)
    corners = [polyhedron.project(50 * np.array([np.cos(a), np.sin(a)])) for a in angles]
    axes.fill(*np.transpose(corners), alpha=0.3, label="Your polyhedron")
    for y in np.array([[2.2, -0.3], [1.6, 1.5], [-2.0, 1.8]]):
        lasso = cs.PenalizedLS(alpha=0.5, fit_intercept=False).fit(X, y)
        (line,) = axes.plot(*np.transpose([y, y - X @ lasso.coef_]), "ko-", markevery=[0])
        axes.annotate(
            f"b = {lasso.coef_.round(1).tolist()}", y, (-40, 8), textcoords="offset points"
        )
    line.set_label("From y to the lasso's residual")
    axes.margins(0.2)

# %% [markdown]
# **To discuss.** Why does a whole region of data $y$ give coefficients that are exactly zero? Why
# does that not happen for ridge regression?
