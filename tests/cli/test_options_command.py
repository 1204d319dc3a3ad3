import json
import runpy
from pathlib import Path

import pandas as pd
import pytest
from option_files import RATE, market, monthly_quotes
from typer.testing import CliRunner

import convexsdf as cs
from convexsdf.cli import app

DAILY = market()
QUOTES = monthly_quotes(DAILY)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    QUOTES[:180].to_csv("early.csv", index=False)
    QUOTES[180:].to_csv("late.csv", index=False)
    DAILY["close"].to_csv("closes.csv")
    DAILY["vix"].rename("<b>vix").to_csv("states.csv")
    pd.Series(100 * RATE, DAILY.index, name="DGS1MO").to_csv("rates.csv")
    start = ["options", "early.csv", "late.csv", "--closes", "closes.csv"]
    start += ["--draws", "39", "--grids", "2"]
    return lambda *more: CliRunner().invoke(app, [*start, *more])


def test_it_gives_the_librarys_fit_and_a_report(run, tmp_path):
    files = "--states", "states.csv", "--rates", "rates.csv", "--rate-units", "percent"
    result = run(*files, "--json", "--out", "out")
    panel = cs.OptionPanel.from_quotes(
        QUOTES, closes=DAILY["close"], states=DAILY["vix"], rates=RATE
    )
    fit, record = cs.KernelSDF(states=["vix"]).fit(panel), json.loads(result.stdout)
    assert record["certificate"]["status"] == "optimal"
    assert record["shrinkage"] == fit.shrinkage_
    assert pd.read_csv("out/sdf.csv")["sdf"].tolist() == pytest.approx(fit.sdf_.tolist())
    assert "light_upper" in pd.read_csv("out/curve.csv")
    page = (tmp_path / "out/report.html").read_text()
    assert "The same curve as shrinkage falls" in page
    assert "&lt;b&gt;vix" in page
    assert "<b>vix" not in page
    premium = fit.moments().variance_risk_premium
    assert record["moments"]["variance_risk_premium"] == pytest.approx(premium.mean())
    assert pd.read_csv("out/moments.csv")["variance_risk_premium"].tolist() == pytest.approx(
        premium.tolist()
    )
    test = fit.test_shape("decreasing", n_draws=39, random_state=0)
    assert record["shape_tests"][0]["pvalue"] == test.pvalue
    assert len(record["shape_quartiles"]) == len(pd.read_csv("out/shape_quartiles.csv")) == 12
    for title in ("The variance risk premium", "Is the SDF convex?", "The SDF by return and"):
        assert title in page


def test_rates_with_percent_signs_are_divided_once(run):
    pd.Series(f"{RATE:.0%}", DAILY.index, name="rate").to_csv("signed.csv")
    options = "--rate-units", "percent", "--json", "--draws", "0", "--rates"
    plain, signed = (json.loads(run(*options, name).stdout) for name in ("rates.csv", "signed.csv"))
    assert signed["sharpe_ratio"] == pytest.approx(plain["sharpe_ratio"], rel=1e-9)
    assert signed["shape_tests"] is None


def test_it_says_why_no_shapes_were_tested(run):
    assert "No shapes were tested. With features" in run("--features", "price").stdout


def test_the_example_runs_on_files(run, monkeypatch, capsys):
    QUOTES.to_csv("quotes.csv", index=False)
    monkeypatch.setattr("sys.argv", ["", "quotes.csv", "--closes", "closes.csv"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/kernel_sdf.py"), run_name="__main__")
    assert "35, 2019-01-21 to 2021-11-22" in capsys.readouterr().out


def test_the_models_options(run):
    result = run("--shape", "decreasing", "--costs", "1", "--shrinkage", "0.1", "--draws", "0")
    assert result.exit_code == 0
    assert "Sharpe ratio after costs" in result.stdout
    assert "not discounted" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rates", "rates.csv"], "--rate-units percent"),
        (["--states", "states.csv", "--use", "cay"], "no column cay"),
        (["--use", "vix"], "--states"),
        (["--column", "expiry=Maturity"], "no column Maturity"),
        (["--horizon", "same-day"], "No chain fits"),
        (["--scenarios", "1"], "scenarios must be"),
        (["--null", "exact"], "null must be"),
        (["--by", "vix"], "no states"),
        (["--shrinkage", "lots"], "shrinkage must be"),
    ],
)
def test_bad_input_exits_2(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
