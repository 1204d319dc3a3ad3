# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. A true duality gap
#
# Convexity alone does not make the primal and dual values equal. Perturb a constraint, and let
#
# $$v(u) = \min_x \; \max(-d, -\sqrt{x_0 x_1}) \quad \text{subject to} \quad x_0 = u,$$
#
# where $d > 0$ and the objective is infinite unless $x \ge 0$. The primal value is $v(0)$. The dual
# value is $v^{**}(0)$, the highest point at $u = 0$ of a line that stays under $v$. They differ if
# $v$ jumps at zero.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% tags=["picture"]
objective = cs.Function(lambda x: cp.maximum(-1, -cp.geo_mean(x)))
example = cs.FenchelProblem(2, objective=objective, axis=cs.Set(lambda x: [x[0] == 0]))
figure = cs.plot(example, chart="perturbation", term="axis", direction=[-1, 0])

# %% [markdown]
# ## Task 1: the jump
#
# Clearly $v(0) = 0$. For any $u > 0$, however small, return a feasible $x$ at which the objective
# is $-d$.
#
# <details><summary>Hint</summary>
#
# Nothing bounds $x_1$.
#
# </details>


# %%
def escaping_point(depth, u):
    return todo()


# %% tags=["check"]
check(escaping_point)

# %% [markdown]
# ## Task 2: a bound closes the gap
#
# Add the constraint $x_1 \le r$. Compute the new $v(u)$ for $u \ge 0$, by a formula.
#
# <details><summary>Hint</summary>
#
# The objective never rises with $x_1$.
#
# </details>


# %%
def bounded_value(depth, u, radius):
    return todo()


# %% tags=["check"]
check(bounded_value)

# %% [markdown]
# ## Task 3: a gap to order
#
# Complete the objective, so that the primal value is `primal` and the dual value is `dual`, which
# is smaller. Then see what `gap_problem(1, 0).diagnose()` says.
#
# <details><summary>Hint</summary>
#
# Adding a constant to the objective moves both values. `cp.geo_mean(x)` is $\sqrt{x_0 x_1}$.
#
# </details>


# %%
def gap_problem(primal, dual):
    return cs.FenchelProblem(
        2,
        objective=todo(),
        axis=cs.Set(lambda x: [x[0] == 0]),
    )


# %% tags=["check"]
check(gap_problem)

# %% [markdown]
# ## Picture
#
# With any bound $v$ is continuous at zero. The jump appears only in the limit.

# %% tags=["picture"]
shifts = np.linspace(0, 1, 200) ** 2
with picture("The gap opens as the bound grows", "Perturbation u", "Optimal value v(u)") as axes:
    for radius in (1, 5, 100):
        axes.plot(shifts, [bounded_value(1.0, u, radius) for u in shifts], label=f"r = {radius}")

# %% [markdown]
# **To discuss.** A solver accepts points that miss a constraint by $10^{-8}$. Which of the two
# values will it tend to report? Compare `example.solve()` with `example.diagnose()`.
