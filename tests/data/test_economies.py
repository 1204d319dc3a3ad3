import numpy as np
import pytest

import convexsdf as cs

ECONOMIES = [cs.economies.BlackScholes(), cs.economies.ChristoffersenHestonJacobs()]


@pytest.mark.parametrize("economy", ECONOMIES)
def test_the_true_sdf_prices_the_bond_the_forward_and_the_options(economy):
    returns = economy.quantiles((np.arange(20_000) + 0.5) / 20_000)
    sdf = economy.sdf(returns)
    assert sdf.mean() == pytest.approx(1, abs=2e-3)
    assert (sdf * returns).mean() == pytest.approx(1, abs=2e-3)
    payoffs = np.maximum([0.95 - returns, returns - 1.03], 0)
    np.testing.assert_allclose(payoffs @ sdf / len(sdf), economy.price([0.95, 1.03]), rtol=0.03)


@pytest.mark.parametrize("economy", ECONOMIES)
def test_samples_are_seeded_and_follow_the_stated_distribution(economy):
    frame = economy.sample(20_000, options=2, random_state=1)
    assert frame.equals(economy.sample(20_000, options=2, random_state=1))
    levels = [0.05, 0.5, 0.95]
    shares = (frame["gross_return"].to_numpy()[:, None] < economy.quantiles(levels)).mean(axis=0)
    np.testing.assert_allclose(shares, levels, atol=0.01)


def test_the_garch_price_at_the_money():
    assert ECONOMIES[1].price(1.0) == pytest.approx(0.022137, abs=1e-6)


def test_garch_without_news_is_black_scholes():
    garch = cs.economies.ChristoffersenHestonJacobs(
        omega=0.04 / 252, alpha=0, beta=0, mu=2.0, variance_ratio=1
    )
    points = np.linspace(0.85, 1.15, 7)
    np.testing.assert_allclose(garch.sdf(points), ECONOMIES[0].sdf(points), rtol=1e-9)
    np.testing.assert_allclose(garch.price(points), ECONOMIES[0].price(points), atol=1e-12)


def test_bad_parameters_are_refused():
    with pytest.raises(cs.InputError, match="long-run"):
        cs.economies.ChristoffersenHestonJacobs(beta=0.99)
    with pytest.raises(cs.InputError, match="options must be"):
        ECONOMIES[0].sample(10, options=1)
