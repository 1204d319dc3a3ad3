# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. The prox and Moreau's decomposition
#
# The prox of $f$ with step $t$, and the value of the same problem, the Moreau envelope, are
#
# $$\operatorname{prox}_{tf}(z) = \arg\min_x \; f(x) + \|x - z\|^2 / (2t),$$
#
# $$f_t(z) = \min_x \; f(x) + \|x - z\|^2 / (2t).$$
#
# The prox of a set's indicator is the projection on it. Moreau's decomposition splits every vector
# in two: $z = \operatorname{prox}_g(z) + \operatorname{prox}_{g^*}(z)$.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture, todo

# %% [markdown]
# ## Task 1: declare the problem
#
# A `cs.FenchelProblem(n, name=term, ...)` minimizes a sum of named functions and sets over a vector
# of length `n`. `g.compose(A, b)` is $g(Ax + b)$, with `None` for the identity, and
# `cs.penalties.Ridge()` is $\|x\|^2 / 2$. Complete the problem whose value is $f_t(z)$.
#
# <details><summary>Hint</summary>
#
# Shift the ridge with `compose(None, ...)`. A function can be divided by a number.
#
# </details>


# %%
def envelope_problem(f, z, step):
    return cs.FenchelProblem(
        len(z),
        function=f,
        closeness=todo(),
    )


# %% tags=["check"]
check(envelope_problem)

# %% [markdown]
# ## Task 2: the $\ell_1$ norm
#
# Compute the prox of $t \|\cdot\|_1$ in NumPy.
#
# <details><summary>Hint</summary>
#
# The conjugate of $t \|\cdot\|_1$ is the indicator of a box, and `np.clip` projects on a box.
#
# </details>


# %%
def soft_threshold(z, step):
    return todo()


# %% tags=["check"]
check(soft_threshold)

# %% [markdown]
# ## Task 3: the $\ell_\infty$ norm
#
# Compute the prox of $t \|\cdot\|_\infty$. You may call `cs.sets.Ball(radius, norm).project(z)`.
#
# <details><summary>Hint</summary>
#
# This norm does not split by entry, but Moreau's decomposition still holds. Which ball is the
# domain of the conjugate, and what is its radius?
#
# </details>


# %%
def max_norm_prox(z, step):
    return todo()


# %% tags=["check"]
check(max_norm_prox)

# %% [markdown]
# ## Picture
#
# The envelope smooths a function from below, and keeps its minimizers.

# %% tags=["picture"]
grid = np.linspace(-2, 2, 25)
with picture("Moreau envelopes of |z|", "z", "Value") as axes:
    axes.plot(grid, np.abs(grid), label="|z|")
    for step in (0.5, 1.5):
        problems = [envelope_problem(cs.penalties.Lasso(), np.array([z]), step) for z in grid]
        axes.plot(grid, [problem.solve().value for problem in problems], label=f"Step {step}")

# %% [markdown]
# **To discuss.** You met these envelopes in exercise 1. Use $(f_t)^* = f^* + t \|\cdot\|^2 / 2$ to
# say why.
