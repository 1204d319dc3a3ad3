"""Every script in examples/ runs offline, writes only to --out, and is listed in the README."""

import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import convexsdf as cs

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SCRIPTS = sorted(path.name for path in EXAMPLES.glob("[!_]*.py"))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a script as from a shell, but without repeating the imports. Returns what it printed."""
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments), "--out", "out"])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    yield run
    pyplot.close("all")


@pytest.fixture
def returns_file(tmp_path, rng):
    """A plain file of excess returns: four portfolios whose means fall, and the market."""
    market = rng.normal(0.006, 0.04, (120, 1))
    portfolios = market + rng.normal([0.02, 0.01, 0, -0.01], 0.01, (120, 4))
    dates = pd.date_range("2000-01-31", periods=120, freq="ME", name="date")
    frame = pd.DataFrame(np.hstack([portfolios, market]), dates, [*"abcd", "Mkt-RF"])
    frame.to_csv(tmp_path / "returns.csv")
    return "returns.csv"


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_runs_with_no_files(script, run, tmp_path):
    assert run(script)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    sizes = [path.stat().st_size for path in Path("out").rglob("*") if path.is_file()]
    assert min(sizes) > 0


def test_the_readme_lists_every_script():
    readme = (EXAMPLES / "README.md").read_text()
    assert [script for script in SCRIPTS if f"]({script})" not in readme] == []


def test_own_terms_on_a_file(run, returns_file):
    printed = run("own_terms.py", returns_file)
    assert returns_file in printed
    assert printed.count(": optimal by") == 3


@pytest.mark.parametrize("script", ["own_terms.py", "primal_dual.py", "cone_tests.py"])
def test_a_bad_file_gives_a_message(script, run):
    with pytest.raises(SystemExit, match=r"Error: .*missing\.csv"):
        run(script, "missing.csv")


def test_primal_dual_on_a_file(run, returns_file):
    assert returns_file in run("primal_dual.py", returns_file)
    table = pd.read_csv("out/primal_dual.csv")
    assert len(table) == 4
    np.testing.assert_allclose(table["primal"], table["dual"], rtol=1e-5)


def test_primal_dual_notices_a_wrong_dual(run, monkeypatch):
    dual = cs.FenchelProblem.dual
    tilt = cs.penalties.Ridge() / 100
    monkeypatch.setattr(cs.FenchelProblem, "dual", lambda self: dual(self.replace(tilt=tilt)))
    with pytest.raises(SystemExit, match="SmartSDF, PenalizedLS, KernelSDF, project_cone"):
        run("primal_dual.py")


@pytest.mark.parametrize(
    ("flags", "rejected"),
    [([], [False, False, True, False]), (["--falling"], [True, True, False, True])],
)
def test_cone_tests_on_a_file(flags, rejected, run, returns_file):
    run("cone_tests.py", returns_file, "--columns", *"abcd", *flags)
    assert (pd.read_csv("out/cone_tests.csv")["pvalue"] < 0.05).tolist() == rejected
