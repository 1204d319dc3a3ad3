import cvxpy as cp
import numpy as np
import pytest
from matplotlib.figure import Figure

import convexsdf as cs

FRAME = cs.economies.BlackScholes(volatility_spread=0.3).sample(40, options=9, random_state=0)


@pytest.mark.parametrize(
    "options",
    [{"shape": "decreasing"}, {"features": ["price"]}, {"dispersion": lambda m: cp.square(m) / 2}],
)
def test_the_curve_chart_draws_the_fit_and_a_lighter_one(options):
    fit = cs.KernelSDF(shrinkage=1.0, **options).fit(FRAME)
    fitted, light = cs.plot(fit, chart="curve", figure=Figure()).axes[0].lines[:2]
    traded, lighter = "features" in options, fit.refit(shrinkage=3 / 40, shape=None)
    for line, source in ((fitted, fit), (light, lighter)):
        np.testing.assert_allclose(line.get_ydata(), source.curve(line.get_xdata(), traded=traded))


def test_panels_and_studies_have_charts():
    fit = cs.KernelSDF(states=["volatility"]).fit(FRAME)
    assert len(cs.plot(fit.panel_, figure=Figure()).axes) == 2
    legend = cs.plot(fit.leave_one_state_out(), figure=Figure()).axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["all states", "without volatility"]


def test_the_surface_and_the_quartiles_follow_the_state():
    fit = cs.KernelSDF(states=["volatility"], shrinkage=1.0).fit(FRAME)
    calmest = fit.panel_.states["volatility"].nsmallest(10).index
    line = cs.plot(fit, chart="quartiles", figure=Figure()).axes[0].lines[0]
    expected = fit.curves(line.get_xdata()).loc[calmest].median()
    np.testing.assert_allclose(line.get_ydata(), expected)
    axes, scale = cs.plot(fit, chart="surface", figure=Figure()).axes
    assert (axes.get_ylabel(), scale.get_ylabel()) == ("volatility (its own units)", "SDF")


def test_a_shape_test_draws_its_estimate_and_its_null():
    test = cs.KernelSDF(shrinkage=1.0).fit(FRAME).test_shape("convex", n_draws=19, random_state=0)
    estimate, null = cs.plot(test, figure=Figure()).axes
    np.testing.assert_allclose(estimate.lines[0].get_ydata(), test.table["estimate"])
    np.testing.assert_allclose(null.lines[0].get_xdata(), np.sort(test.draws))
