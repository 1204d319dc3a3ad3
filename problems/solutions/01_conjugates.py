# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. Conjugates
#
# The conjugate of a convex function $f$ is
#
# $$f^*(y) = \sup_x \; y^\top x - f(x).$$
#
# The tangent of $f$ with slope $y$ meets the vertical axis at $-f^*(y)$. If $f$ has no such slope,
# the supremum may be infinite, so every conjugate comes with a domain. Every dual problem in this
# course is made of conjugates.
#
# Replace each `todo()`, then run the check under it. You declare a function by writing it in CVXPY:
# `cs.Function(lambda y: expression)`, or `cs.Function(lambda y: (expression, [constraints]))` if it
# has a domain. `f.conjugate()` would do the derivation for you: here, do it by hand.

# %%
import cvxpy as cp
import numpy as np

import convexsdf as cs
from course.notebook import check, picture

# %% tags=["picture"]
hinge = cs.Function(lambda x: cp.sum(cp.pos(x) + cp.square(x) / 2))
figure = cs.plot(hinge, at=[0, 1])

# %% [markdown]
# ## Task 1: a quadratic
#
# Declare the conjugate of $f(x) = \sum_i a_i x_i^2 / 2 + b^\top x$, where every $a_i > 0$.
#
# <details><summary>Hint</summary>
#
# The supremum splits into one for each entry. Set the derivative to zero, and put that $x_i$ back
# in. `cp.square(v) / a` divides entry by entry.
#
# </details>


# %%
def quadratic_conjugate(a, b):
    return cs.Function(lambda y: cp.sum(cp.square(y - b) / a) / 2)  # solution


# %% tags=["check"]
check(quadratic_conjugate)

# %% [markdown]
# ## Task 2: a function with bounded slopes
#
# The Huber loss is $x^2 / 2$ for $|x| \le \delta$, and $\delta |x| - \delta^2 / 2$ beyond. Declare
# the conjugate of its sum over the entries of $x$.
#
# <details><summary>Hint</summary>
#
# Which slopes does the loss have? What happens to $yx - f(x)$ for any other $y$?
#
# </details>


# %%
def huber_conjugate(delta):
    def model(y):
        value = cp.sum_squares(y) / 2  # solution
        domain = [cp.abs(y) <= delta]  # solution
        return value, domain

    return cs.Function(model)


# %% tags=["check"]
check(huber_conjugate)

# %% [markdown]
# ## Task 3: log-sum-exp
#
# Declare the conjugate of $f(x) = \log \sum_i e^{x_i}$. It returns in exercise 16.
#
# <details><summary>Hint</summary>
#
# The gradient of $f$ is a vector of probabilities. Solve $y = \nabla f(x)$ for $x$, up to a
# constant. `cp.entr(y)` is $-y \log y$.
#
# </details>


# %%
def log_sum_exp_conjugate():
    def model(y):
        value = -cp.sum(cp.entr(y))  # solution
        domain = [y >= 0, cp.sum(y) == 1]  # solution
        return value, domain

    return cs.Function(model)


# %% tags=["check"]
check(log_sum_exp_conjugate)

# %% [markdown]
# ## Picture
#
# A closed convex function is the upper envelope of the lines $yx - f^*(y)$: that is $f^{**} = f$.
# If your Huber conjugate is right, each line touches the loss and none crosses it.

# %% tags=["picture"]
x = np.linspace(-3, 3, 200)
with picture("The Huber loss, rebuilt from its conjugate", "x", "Value") as axes:
    axes.plot(x, [cs.penalties.Huber(1.0)([point]) for point in x], linewidth=3, label="f(x)")
    lines = [y * x - huber_conjugate(1.0)([y]) for y in np.linspace(-1, 1, 9)]
    axes.plot(x, np.transpose(lines), "-", color="grey", linewidth=0.7)
    axes.lines[-1].set_label("y x - f*(y), for nine slopes y")
    axes.set_ylim(-1, 3)

# %% [markdown]
# **To discuss.** In the first picture $f$ has a kink. What does it become in $f^*$, and why?

# %% [markdown] tags=["solution"]
# ## Worked solution
#
# 1. The maximizer is $x_i = (y_i - b_i) / a_i$, which leaves $\sum_i (y_i - b_i)^2 / (2 a_i)$.
# 2. For $|y| \le \delta$ the maximizer $x = y$ is in the quadratic part. For $|y| > \delta$ the
# line outgrows the loss.
# 3. Adding a constant to $x$ changes the objective unless $\sum_i y_i = 1$, and $x_i \to -\infty$
# gains without limit if $y_i < 0$. On the simplex $x = \log y$ is a maximizer, with value
# $\sum_i y_i \log y_i$.
#
# At a kink a whole interval of slopes shares one maximizer $x$, so $f^*$ is a straight line there,
# with slope $x$.
