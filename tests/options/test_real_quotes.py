import json

import numpy as np
import pandas as pd
import pytest

import convexsdf as cs


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data/options"


@pytest.fixture(scope="module")
def panel(folder):
    files = {"closes": "spx_closes.csv", "states": "vix.csv", "rates": "rates.csv"}
    quotes = cs.read_options(folder / "spx_quotes.csv")
    return cs.OptionPanel.from_quotes(quotes, **{k: folder / name for k, name in files.items()})


def test_the_panel(panel):
    assert (len(panel), len(panel.frame), panel.dropped.sum()) == (156, 14_561, 1579)
    assert panel.implied_variances.mean() == pytest.approx(0.00350, abs=5e-6)
    assert np.mean((panel.gross_returns - 1) ** 2) == pytest.approx(0.00202, abs=5e-6)
    assert np.sqrt(panel.implied_variances).corr(panel.states["vix"]) > 0.998


@pytest.mark.parametrize(
    ("states", "shrinkage", "sharpe", "light"),
    [(None, 3.7, 0.163, 0.346), ("vix", 1.4, 0.186, 0.365)],
)
def test_the_fits(panel, states, shrinkage, sharpe, light):
    unpurged = cs.KernelSDF(states=states).fit(panel.frame.drop(columns="expiry"))
    assert unpurged.shrinkage_ == pytest.approx(shrinkage, abs=0.05)
    assert unpurged.sharpe_ratio_ == pytest.approx(sharpe, abs=5e-4)
    fit = cs.KernelSDF(states=states).fit(panel)
    assert fit.sharpe_ratio_ == pytest.approx(sharpe, abs=3e-3)
    assert fit.refit(shrinkage=3 / 156).sharpe_ratio_ == pytest.approx(light, abs=5e-4)


def test_the_moments(panel):
    moments = cs.KernelSDF(states=["vix"]).fit(panel).moments()
    volatility, vix = moments.table["implied_volatility"], panel.states["vix"] / 100
    assert volatility.corr(vix) > 0.99
    assert (volatility / vix).median() == pytest.approx(0.97, abs=0.02)
    np.testing.assert_allclose(moments.scenarios["physical"].groupby("date").sum(), 1)
    assert moments.variance_risk_premium.count() == 156
    assert moments.variance_risk_premium.mean() < 0


def test_vix_in_points_or_decimals(panel):
    points = cs.KernelSDF(states=["vix"]).fit(panel)
    decimals = cs.KernelSDF(states=["vix"]).fit(panel.frame.assign(vix=panel.frame["vix"] / 100))
    np.testing.assert_allclose(points.sdf_, decimals.sdf_, rtol=1e-12)


@pytest.mark.parametrize("term", ["near", "next"])
def test_the_white_papers_forwards(folder, tmp_path, term):
    answer = json.loads((folder / "vix_whitepaper_answers.json").read_text())[term]
    table = pd.read_csv(folder / "vix_whitepaper_chain.csv")
    table[table["term"] == term].assign(expiry="2024-02-16").to_csv(tmp_path / "a.csv", index=False)
    quotes = cs.read_options(tmp_path / "a.csv", date="2024-01-22")
    quotes["expiry"] = quotes["date"] + pd.Timedelta(minutes=answer["minutes"])
    for strikes, accuracy in ((1, 1e-5), (5, 0.11)):
        forward = cs.parity_forwards(quotes, rates=answer["rate"], strikes=strikes)["forward"]
        assert forward.item() == pytest.approx(answer["F"], abs=accuracy)


@pytest.mark.parametrize(
    ("name", "rows", "days", "spot"),
    [
        ("cboe_datashop", 174, 14, 1108.49),
        ("cboe_quote_table", 1452, 35, 3900.86),
        ("deltaneutral", 330, 29, 2695.79),
        ("optionmetrics", 822, 17, 3662.45),
    ],
)
def test_every_layout_gives_a_clean_chain(folder, name, rows, days, spot):
    quotes = cs.read_options(folder / f"layouts/{name}.csv")
    chain = cs.OptionPanel.from_quotes(quotes, closes=None, horizon=days)
    assert len(quotes) == rows == len(chain.frame) + chain.dropped.sum()
    assert chain.frame["forward"].iloc[0] == pytest.approx(spot, rel=0.003)
    assert 0.08 < chain.implied_deviation * (365 / days) ** 0.5 < 0.3


def test_the_yahoo_sample_holds_only_calls(folder):
    quotes = cs.read_options(folder / "layouts/yahoo.csv")
    assert len(quotes) == 107
    assert set(quotes["root"]) == {"SPX", "SPXW"}
    assert (quotes["expiry"] == "2026-03-20").all()
    with pytest.raises(cs.InputError, match="no put-call pair"):
        cs.OptionPanel.from_quotes(quotes, closes=None)
