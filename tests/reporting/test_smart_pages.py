import html

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from return_files import simulate

import convexsdf as cs

PERCENT, FACTORS = simulate()
RETURNS, MARKET = PERCENT / 100, FACTORS["Mkt-RF"] / 100
INPUTS = {
    "dates": (RETURNS, MARKET),
    "periods": (RETURNS.to_period(), MARKET.to_period()),
    "arrays": (RETURNS.to_numpy(), MARKET.to_numpy()),
    "one asset, no factor": (RETURNS.iloc[:, :1], None),
    "paired names": (pd.concat({"size": RETURNS}, axis=1), MARKET),
}


@pytest.mark.parametrize("case", INPUTS)
def test_any_input_gives_a_page_and_labelled_axes(case, tmp_path):
    returns, factors = INPUTS[case]
    fit = cs.SmartSDF(kappa=0.5).fit(returns, factors=factors)
    for result in (fit, fit.path(returns, factors=factors, kappas=4)):
        assert "E[M] = 1" in cs.report(result, tmp_path / "report.html").read_text("utf-8")
        figure = cs.plot(result, figure=Figure())
        assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)


def test_a_page_states_data_problem_and_certificate(tmp_path):
    data = cs.load_returns(RETURNS, factors=MARKET)
    fit = cs.SmartSDF().fit(data.returns, factors=data.factors)
    page = html.unescape(cs.report(fit, tmp_path / "report.html", data=data).read_text("utf-8"))
    for text in ("monthly excess returns", "taken as excess", str(fit.problem_), "Relative gap"):
        assert text in page


def test_charts_show_the_fitted_numbers():
    fit = cs.SmartSDF(kappa=0.5).fit(RETURNS, factors=MARKET)
    line, points, errors, _ = cs.plot(fit, figure=Figure()).axes
    np.testing.assert_array_equal(line.lines[0].get_ydata(), fit.sdf_)
    implied, actual = points.collections[0].get_offsets().T
    np.testing.assert_allclose(actual - implied, fit.pricing_errors_)
    names = [label.get_text() for label in errors.get_yticklabels()]
    assert [bar.get_width() for bar in errors.patches] == fit.pricing_errors_[names].tolist()


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(cs.InputError, match="not been fitted"):
        cs.plot(cs.SmartSDF())
