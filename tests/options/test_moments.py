import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh, hankel

import convexsdf as cs
from convexsdf.options.forecasts import regress

ECONOMY = cs.economies.BlackScholes()


@pytest.fixture(scope="module")
def fit(ragged):
    return cs.KernelSDF(states=["volatility"], shrinkage=3.0).fit(ragged(40, 31))


def replicated(chain, order):
    m, p = chain["moneyness"].to_numpy(), chain["price"].to_numpy()
    return np.trapezoid(order * (order - 1) * (m - 1) ** (order - 2) * p, m)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_scenarios_are_the_eigenvalues_of_the_moment_matrices(fit, count):
    moments = fit.moments(count)
    for date in moments.flags.index[moments.flags == ""][:5]:
        chain = fit.panel_.select(date).frame
        deviation = replicated(chain, 2) ** 0.5
        mu = [1, 0, *(replicated(chain, j) / deviation**j for j in range(2, 2 * count))]
        lower, upper = (
            hankel(mu[k : k + count], mu[k + count - 1 : k + 2 * count - 1]) for k in (0, 1)
        )
        nodes, vectors = eigh(upper, lower)
        found = moments.scenarios.loc[date]
        np.testing.assert_allclose(found["gross_return"], 1 + deviation * nodes, rtol=1e-9)
        np.testing.assert_allclose(found["risk_neutral"], (lower @ vectors)[0] ** 2, rtol=1e-7)
        assert moments.risk_neutral.loc[date, "variance"] == pytest.approx(deviation**2)
    assert (moments.flags == "").sum() > 30


def test_a_high_order_matches_the_lognormals_moments():
    strikes, deviation = np.exp(0.2 / 12**0.5 * np.linspace(-10, 10, 2001)), 0.2 / 12**0.5
    chain = {
        "date": 0,
        "moneyness": strikes,
        "price": ECONOMY.price(strikes),
        "gross_return": np.nan,
    }
    fit = cs.KernelSDF(shrinkage=100.0).fit(ECONOMY.sample(30, random_state=0))
    moments = fit.moments(12, panel=pd.DataFrame(chain))
    assert len(moments.scenarios) == 12
    found = moments.expectation(lambda r: r**23, measure="risk_neutral").item()
    assert found == pytest.approx(np.exp(23 * 22 * deviation**2 / 2), rel=1e-4)


@pytest.mark.parametrize("scenarios", [3, "implied"])
@pytest.mark.parametrize("options", [{}, {"dispersion": "kl"}, {"features": ["skew"]}])
def test_physical_probabilities_are_normalized_ratios(fit, scenarios, options):
    fit = fit.refit(**options)
    moments = fit.moments(scenarios)
    assert moments.expectation(lambda r: 1).to_numpy() == pytest.approx(1, abs=1e-12)
    returns, sdf, q, p = moments.scenarios.loc[7].to_numpy().T
    np.testing.assert_allclose(sdf, fit.curve(returns, date=7, traded="features" in options))
    np.testing.assert_allclose(p, q / sdf / (q / sdf).sum())
    assert moments.variance_risk_premium[7] == pytest.approx((p - q) @ (returns - 1) ** 2)
    centred = returns - p @ returns
    second, third, fourth = (p @ centred**k for k in (2, 3, 4))
    expected = [p @ returns - 1, second, third / second**1.5, fourth / second**2]
    np.testing.assert_allclose(moments.physical.loc[7], expected, rtol=1e-8)


def test_a_long_sample_finds_the_physical_moments():
    economy = cs.economies.ChristoffersenHestonJacobs()
    frame = economy.sample(20_000, random_state=0)
    moments = cs.KernelSDF(shrinkage=0.003).fit(frame).moments("implied", panel=frame[:31])
    returns = economy.quantiles((np.arange(20_000) + 0.5) / 20_000)
    assert moments.physical["variance"].item() == pytest.approx(returns.var(), rel=0.06)
    assert moments.physical["excess_return"].item() == pytest.approx(returns.mean() - 1, abs=1e-3)
    assert moments.variance_risk_premium.item() < 0


def test_dates_that_cannot_be_computed_are_flagged(fit):
    frame = fit.panel_.frame
    narrow = (frame["date"] != 0) | (
        (frame["moneyness"] - 1).abs() < 0.35 * frame["volatility"] / 12**0.5
    )
    frame = frame[narrow].assign(price=lambda f: f["price"].where(f["date"] != 1, 0.0))
    moments = fit.moments(panel=frame)
    assert moments.flags[0].startswith("only 2 scenarios: the strikes are too few")
    assert moments.flags[1].startswith("no scenarios")
    assert moments.variance_risk_premium.isna().tolist()[:3] == [False, True, False]
    assert "On 1, no scenarios" in repr(moments)


def test_a_negative_sdf_gives_no_probabilities(fit):
    moments = fit.refit(shrinkage=1e-3).moments("implied")
    negative = moments.scenarios["sdf"].groupby("date").min() <= 0
    assert 0 < negative.sum() < 40
    assert (moments.flags.str.contains("dispersion='kl'") == negative).all()
    assert (moments.physical["variance"].isna() == negative).all()
    assert moments.regressions()["dates"].tolist() == [(~negative).sum()] * 4


def test_regressions_against_statsmodels(fit):
    api = pytest.importorskip("statsmodels.api")
    moments = fit.moments()
    found = moments.regressions({"log": np.log}, lags=4).loc["log"]
    model = api.OLS(
        np.log(fit.panel_.gross_returns), api.add_constant(moments.expectation(np.log).to_numpy())
    )
    known = model.fit(cov_type="HAC", cov_kwds={"maxlags": 4})
    unbiased = known.wald_test((np.eye(2), [0, 1]), scalar=True, use_f=False).pvalue
    expected = [*np.column_stack([known.params, known.bse]).ravel(), known.pvalues[1], unbiased]
    np.testing.assert_allclose(found, [*expected, known.rsquared, 40], rtol=1e-8)


def test_a_constant_forecast_has_no_regression(rng):
    assert np.isnan(regress(rng.normal(size=9), np.full(9, 0.1), 0)["slope"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.moments(1), "from 2 to 20"),
        (lambda fit: fit.moments().expectation(np.log, measure="true"), "measure must be"),
        (lambda fit: fit.moments().expectation(lambda r: max(r, 1)), "take an array"),
        (lambda fit: fit.moments().regressions([np.log]), "map names"),
        (lambda fit: fit.moments().regressions(lags=40), "lags must be"),
    ],
)
def test_bad_input(fit, call, message):
    with pytest.raises(cs.InputError, match=message):
        call(fit)


def test_premiums_stuck_at_the_lowest_tick_give_no_implied_kurtosis():
    frame = cs.economies.BlackScholes().sample(40, random_state=0)
    fit = cs.KernelSDF(shrinkage=1.0).fit(frame)
    stuck = frame.assign(price=np.maximum(frame["price"], 2e-4 * (frame["date"] == 0)))
    moments = fit.moments("implied", panel=stuck)
    assert (moments.flags != "").tolist() == [True] + 39 * [False]
    assert np.isnan(moments.physical["kurtosis"].iloc[0])
    np.testing.assert_allclose(moments.physical["kurtosis"].iloc[1:], 3.05, atol=0.3)
