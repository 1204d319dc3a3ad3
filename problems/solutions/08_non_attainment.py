# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. Values that are not attained
#
# Even with no gap, either side may lack a solution. For $a > 0$ consider
#
# $$\min_x \; -a \sqrt{x} \quad \text{subject to} \quad x \le 0.$$
#
# Only $x = 0$ is feasible, so the value is zero. The dual maximizes over $y \ge 0$ the function
#
# $$g(y) = \inf_{x \ge 0} \; -a \sqrt{x} + yx.$$

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture

# %% [markdown]
# ## Task 1: the dual function
#
# Declare $-g$, which is convex. Its argument is a vector of length one.
#
# <details><summary>Hint</summary>
#
# Set the derivative in $x$ to zero. `cp.inv_pos(y)` is $1 / y$ on $y > 0$, and infinite elsewhere.
#
# </details>


# %%
def negative_dual_function(a):
    return cs.Function(lambda y: a**2 / 4 * cp.inv_pos(y[0]))  # solution


# %% tags=["check"]
check(negative_dual_function)

# %% [markdown]
# ## Task 2: almost a proof
#
# No multiplier proves that the value is at least zero. Return one that proves it is at least
# $-\varepsilon$.
#
# <details><summary>Hint</summary>
#
# Solve $g(y) \ge -\varepsilon$.
#
# </details>


# %%
def good_enough_multiplier(a, epsilon):
    return a**2 / (4 * epsilon)  # solution


# %% tags=["check"]
check(good_enough_multiplier)

# %% [markdown]
# ## Task 3: the other side
#
# Complete a problem on $x \ge 1$ whose value is `level`, and which has no minimizer. Keep its
# numbers of order one. Then see what its `diagnose()` says.
#
# <details><summary>Hint</summary>
#
# The dual that you have just derived is such a problem.
#
# </details>


# %%
def unattained_problem(level):
    return cs.FenchelProblem(
        1,
        objective=cs.Function(lambda x: level + cp.inv_pos(x[0])),  # solution
        floor=cs.sets.Box(1, None),
    )


# %% tags=["check"]
check(unattained_problem)

# %% [markdown]
# ## Picture
#
# Loosen the constraint to $x \le u$, and the value is $v(u) = -a \sqrt{u}$. Each multiplier gives a
# line $g(y) - yu$ under it. To reach $v(0)$, the line would have to be vertical.

# %% tags=["picture"]
u = np.linspace(0, 1, 200) ** 2
with picture("No line supports v at zero", "Perturbation u", "Value") as axes:
    axes.plot(u, -np.sqrt(u), linewidth=3, label="v(u), for a = 1")
    axes.set_ylim(-1.1, 0.1)
    for y in (0.7, 1.5, 5.0):
        axes.plot(u, -negative_dual_function(1.0)([y]) - y * u, label=f"Multiplier {y}")

# %% [markdown]
# **To discuss.** A certificate shows a gap below $10^{-7}$. Does it prove that a solution exists?

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. The minimizer is $x = a^2 / (4 y^2)$, so $g(y) = -a^2 / (4y)$.
# 2. Any $y \ge a^2 / (4 \varepsilon)$ will do. The supremum of $g$ is zero, and no $y$ attains it.
# 3. $1 / x$ falls to zero and never reaches it.
#
# No. Task 2 passes any tolerance with a large enough multiplier. A certificate bounds the value;
# existence needs a condition such as Slater's, which `diagnose()` tests.
