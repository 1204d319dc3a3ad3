"""Every result has a page and labelled charts, and the command reaches every study."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import convexsdf as cs
from convexsdf.cli import app

TINY = [[1, 0], [1, 1], [1, 2]]
RESULTS = {
    "rule": lambda R, F: cs.SmartSDF(kappa=cs.PaperRule(kappas=5), whiten=False).fit(R, factors=F),
    "shrunk": lambda R, F: cs.KozakNagelSantosh(folds=2).fit(R),
    "linear": lambda R, F: cs.LinearSDF().fit(R, factors=F),
    "scores": lambda R, F: cs.evaluate_sdf(1 - F.iloc[:, 0], R),
    "bootstrap": lambda R, F: cs.SmartSDF().fit(R).bootstrap(n_draws=10, random_state=0),
    "study": lambda R, F: cs.rolling_study(R, kappas=3, window=100, step=40, placebos=2),
    "failed study": lambda R, F: cs.rolling_study(R.to_numpy(), window=4, step=90, kappas=[0.5]),
    "market": lambda R, F: cs.minimum_dispersion(R, 0, mean=1, errors=cs.sets.Ball(0.002)),
    "least error": lambda R, F: cs.least_pricing_error(R, 0, mean=1, max_dispersion=0.01),
    "no arbitrage": lambda R, F: cs.arbitrage_test(TINY, [1, 1.2]),
    "arbitrage": lambda R, F: cs.arbitrage_test(R.abs(), 0),
    "bounds": lambda R, F: cs.good_deal_bounds(F.iloc[:, 0], R, 0, mean=1, max_dispersion=0.3),
    "unbounded": lambda R, F: cs.good_deal_bounds([1, 0], [[1], [-1]], 0, max_dispersion=None),
    "frontier": lambda R, F: cs.hansen_jagannathan_frontier(1 + R, 1, means=4),
    "distance": lambda R, F: cs.hansen_jagannathan_distance(np.ones(len(R)), R, 0, mean=1),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_each_result_has_a_summary_and_labelled_charts(simulate, kind, tmp_path):
    R, F = simulate(assets=4)
    result = RESULTS[kind](R.rename(columns={"P0": "<script>$"}), F)
    assert result.summary().title in repr(result.summary())
    figure = cs.plot(result, figure=Figure())
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)
    if kind in ("study", "failed study", "bounds", "bootstrap", "arbitrage"):
        page = cs.report(result, tmp_path / "report.html").read_text("utf-8")
        assert result.summary().title in page
        assert "<script>" not in page


def test_the_page_of_a_free_lottery_claims_no_sure_gain(tmp_path):
    with pytest.raises(cs.ArbitrageError) as caught:
        cs.minimum_dispersion(TINY, [1, 2], dispersion=0)
    assert caught.value.payoff.min() == pytest.approx(caught.value.cost, abs=1e-6)
    page = cs.report(caught.value, tmp_path / "report.html").read_text("utf-8")
    assert "payoff(t) &gt;= 0 &gt;= cost" in page
    assert "mean one" not in page


def test_a_path_displays_as_its_summary(simulate):
    path = cs.SmartSDF().path(simulate()[0], kappas=3)
    assert "Along the path" in repr(path)
    assert "<table" in path._repr_html_()


@pytest.fixture
def command(simulate, tmp_path):
    R, F = simulate()
    R.to_csv(tmp_path / "returns.csv")
    F.to_csv(tmp_path / "factors.csv")
    files = [str(tmp_path / "returns.csv"), "--factors", str(tmp_path / "factors.csv")]
    return lambda line: CliRunner().invoke(app, ["smart", *files, "--json", *line.split()])


def test_the_command_runs_the_rolling_study(command, simulate, tmp_path):
    line = f"--window 120 --step 30 --kappa paper --keep 0.5 --placebos 2 --out {tmp_path / 'out'}"
    record = json.loads(command(line).stdout)
    R, F = simulate()
    model = cs.SmartSDF(kappa=cs.PaperRule(keep=0.5))
    study = cs.rolling_study(R, factors=F, model=model, window=120, step=30)
    assert [row["sharpe"] for row in record["table"]] == pytest.approx(
        study.table["sharpe"].tolist()
    )
    assert record["certificate"]["status"] == "optimal"
    assert {"pooled_gls_r2", "placebo_mean"} < set(record["placebo"][0])
    sdfs = pd.read_csv(tmp_path / "out/sdfs.csv", index_col=0)
    assert sdfs.to_numpy() == pytest.approx(study.sdfs.to_numpy())


def test_the_command_reaches_the_variants(command, simulate):
    record = json.loads(command("--signed --unwhitened --pc-factors 1 --pc-assets 4").stdout)
    R, F = simulate()
    components = cs.PrincipalComponents(factors=1, assets=4)
    fit = cs.SmartSDF(nonnegative=False, whiten=False, components=components).fit(R, factors=F)
    assert record["dispersion"] == pytest.approx(fit.dispersion_)
    record = json.loads(command("--max-dispersion 0.05 --bootstrap 5").stdout)
    assert record["dispersion"]["estimate"] == pytest.approx(0.05)


@pytest.mark.parametrize(
    "line", ["--rolling", "--keep 0.5", "--kappa best", "--path --bootstrap 9"]
)
def test_bad_options_exit_with_two(command, line):
    assert command(line).exit_code == 2
