"""Inputs that would give a wrong SDF without a word, if they were taken as they come."""

import numpy as np
import pandas as pd
import pytest

import convexsdf as cs

MODELS = [cs.SmartSDF(kappa=0.5), cs.KozakNagelSantosh(ridge=0.01), cs.LinearSDF()]


@pytest.fixture(scope="module")
def data(simulate):
    return simulate()


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(
    "spoil",
    [lambda R: 1 + R, lambda R: 100 * (1 + R).cumprod(), lambda R: R.assign(P3=50 + R["P3"])],
)
def test_prices_and_gross_returns_are_refused(data, model, spoil):
    with pytest.raises(cs.InputError, match=r"prices or gross returns in .*P3"):
        model.fit(spoil(data[0]), factors=data[1])


def test_percent_returns_on_a_few_dates_are_not_taken_for_prices(data):
    fit = cs.SmartSDF(kappa=0.5).fit(100 * data[0])
    assert len(fit.predict(100 * data[0][:8].assign(P0=2.0))) == 8


def test_other_units_at_predict_are_refused(data):
    R, F = data
    fit = cs.SmartSDF(kappa=0.5).fit(R, factors=F)
    for returns, factors in ((100 * R, F), (R, 100 * F)):
        with pytest.raises(cs.InputError, match="same units"):
            fit.predict(returns, factors=factors)


@pytest.mark.parametrize(
    "stamp",
    [
        lambda index: index.to_period().to_timestamp(),
        lambda index: index.to_period(),
        lambda index: index.strftime("%Y-%m"),
        lambda index: index - pd.Timedelta(days=2),
        lambda index: index.tz_localize("UTC"),
    ],
)
def test_months_align_whichever_day_stamps_them(data, stamp):
    R, F = data
    expected = cs.SmartSDF(kappa=0.5).fit(R[10:], factors=F)
    fit = cs.SmartSDF(kappa=0.5).fit(R[10:], factors=F.set_axis(stamp(F.index))[::-1])
    pd.testing.assert_series_equal(fit.sdf_, expected.sdf_)
    assert fit.predict(R[-1:], factors=F.set_axis(stamp(F.index))).iloc[0] == pytest.approx(
        fit.sdf_.iloc[-1]
    )


def test_daily_factors_are_not_sampled_at_month_ends(data, rng):
    days = pd.date_range("1990", "2005")
    daily = pd.Series(rng.normal(0, 0.01, len(days)), days)
    with pytest.raises(cs.InputError, match="monthly but factors is daily"):
        cs.SmartSDF().fit(data[0], factors=daily)


def test_a_repeated_date_is_refused(data):
    with pytest.raises(cs.InputError, match="repeats the dates 1990-01-31"):
        cs.SmartSDF().fit(pd.concat([data[0], data[0][:1]]))


def test_sizes_past_the_limits_are_refused_before_any_copy(data):
    huge = np.broadcast_to(0.0, (1_000_000, 5_000))
    for call in (cs.SmartSDF().fit, cs.rolling_study, lambda X: cs.minimum_dispersion(X, 1)):
        with pytest.raises(cs.InputError, match="200 assets fit"):
            call(huge)
    with pytest.raises(cs.InputError, match="at most"):
        cs.SmartSDF().path(data[0], kappas=10**9)
    with pytest.raises(cs.InputError, match="at most"):
        cs.SmartSDF().fit(data[0]).bootstrap(n_draws=10**9)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_market_answers_do_not_depend_on_units(data, scale):
    R = data[0].to_numpy()

    def answers(unit):
        X, errors = unit * (1 + R), cs.frictions.proportional_costs(unit * 1e-3)
        claim = unit * np.maximum(R[:, 0], 0)
        bounds = cs.good_deal_bounds(claim, X, unit, errors=errors, mean=1, max_dispersion=0.3)
        assert cs.arbitrage_test(X, unit).arbitrage_free
        return [bounds.lower / unit, bounds.upper / unit, bounds.closest.dispersion]

    assert answers(scale) == pytest.approx(answers(1.0), rel=1e-6)


def test_the_risk_free_rate_of_a_factor_file_is_not_priced(data):
    R, F = data
    whole_file = F.assign(RF=np.maximum(np.linspace(0.004, -0.001, len(F)), 0))
    for run in (
        *(model.fit for model in MODELS),
        cs.SmartSDF().path,
        lambda returns, factors: cs.rolling_study(returns, factors=factors, window=100),
    ):
        with pytest.raises(cs.InputError, match="factors has the column RF"):
            run(R, factors=whole_file)
    with pytest.raises(cs.InputError, match="returns has the column RF"):
        cs.SmartSDF().fit(whole_file)
    stocks = R.rename(columns={"P0": "RF"})
    fit = cs.SmartSDF().fit(stocks, factors=F)
    pd.testing.assert_series_equal(fit.predict(stocks, factors=whole_file), fit.sdf_, atol=1e-6)


@pytest.mark.parametrize("spelling", ["%m/%d/%Y", "%d.%m.%Y", "%b %Y"])
def test_dates_as_text_with_the_latest_first_do_not_look_ahead(data, spelling):
    R = data[0]
    written = R.set_axis(R.index.strftime(spelling))[::-1]
    found, expected = (cs.rolling_study(x, kappas=[0.5], window=100, step=50) for x in (written, R))
    np.testing.assert_allclose(found.sdfs, expected.sdfs)


def test_dates_as_text_of_unknown_order_are_refused(data):
    days = [f"{a}/{b}/2020" for a in range(2, 8) for b in range(2, 12)]
    with pytest.raises(cs.InputError, match=r"pd\.to_datetime"):
        cs.rolling_study(data[0][:60].set_axis(days), kappas=[0.5], window=40)


def test_a_fold_with_no_sdf_is_not_blamed_on_the_sample(data):
    with pytest.raises(cs.ArbitrageError, match="on the 8 of 10 dates"):
        cs.SmartSDF(kappa=cs.HeldOut()).fit(data[0][:10])


def test_total_returns_as_read_are_refused(data):
    total = data[0].copy()
    total.attrs["returns"] = "total"
    with pytest.raises(cs.InputError, match="read as total returns"):
        cs.SmartSDF().fit(total[:100])
    for how in ({"returns_are": "excess"}, {"risk_free": pd.Series(0.001, total.index)}):
        assert cs.SmartSDF().fit(cs.load_returns(total, **how).returns).volatility_ > 0
