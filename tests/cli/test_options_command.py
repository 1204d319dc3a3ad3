import json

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


def test_the_models_options(run):
    result = run("--shape", "decreasing", "--costs", "1", "--shrinkage", "0.1")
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
        (["--shrinkage", "lots"], "shrinkage must be"),
    ],
)
def test_bad_input_exits_2(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
