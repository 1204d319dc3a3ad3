import importlib.util
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from return_files import simulate, write_factors, write_portfolios
from typer.testing import CliRunner

import convexsdf as cs
from convexsdf.cli import app

PERCENT, FACTORS = simulate()
EXCESS = PERCENT.sub(FACTORS["RF"], axis=0) / 100


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def record(*arguments, code=0):
    result = run(*arguments, "--json")
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


@pytest.fixture
def smart(tmp_path):
    portfolios = write_portfolios(tmp_path / "portfolios.csv", PERCENT)
    return "smart", portfolios, "--factors", write_factors(tmp_path / "factors.csv", FACTORS)


@pytest.fixture
def arbitrage(tmp_path):
    """One asset that never loses, so that small pricing errors are impossible."""
    EXCESS.assign(sure=EXCESS["Qnt 2"].abs() + 0.01).to_csv(tmp_path / "sure.csv")
    return "smart", tmp_path / "sure.csv", "--tau", 0.01


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--kappa 0.5", {"kappa": 0.5}),
        ("--tau 0.1 --norm L1 --dispersion KL", {"tau": 0.1, "norm": "l1", "dispersion": "kl"}),
        ("--dispersion -1 --ridge 0.1", {"dispersion": -1, "ridge": 0.1}),
        ("--solver clarabel", {"solver": "clarabel"}),
    ],
)
def test_json_is_the_librarys_answer(smart, flags, options):
    answer = record(*smart, "--use", "Mkt-RF", "--start", "1991", *flags.split())
    market = FACTORS.loc["1991":, "Mkt-RF"] / 100
    fit = cs.SmartSDF(**options).fit(EXCESS.loc["1991":], factors=market)
    for name in ("tau", "kappa", "tau_min", "tau_max", "dispersion", "constant", "gls_r2"):
        assert answer[name] == pytest.approx(getattr(fit, f"{name}_"), rel=1e-5)
    assert answer["weights"] == pytest.approx(fit.weights_.to_dict(), rel=1e-4, abs=1e-6)
    assert answer["certificate"]["status"] == "optimal"
    assert answer["certificate"]["route"] == fit.certificate_.route
    assert answer["data"]["start"] == "1991-01-31"


@pytest.mark.parametrize(
    ("flags", "names"),
    [("", ["Mkt-RF", "SMB"]), ("--use SMB,mkt-rf", ["SMB", "Mkt-RF"]), ("--use none", [])],
)
def test_choice_of_factors(smart, flags, names):
    assert list(record(*smart, *flags.split())["factor_weights"]) == names


def test_the_tables_rebuild_the_sdf(smart, tmp_path):
    result = run(*smart, "--out", tmp_path / "out")
    assert all(text in result.stdout for text in ("optimal", "total returns", "report.html"))
    weights = pd.read_csv(tmp_path / "out" / "weights.csv", index_col="name")["weight"]
    sdf = pd.read_csv(tmp_path / "out" / "sdf.csv", index_col="date", parse_dates=True)["sdf"]
    payoffs = EXCESS.join(FACTORS / 100).assign(constant=1)[weights.index]
    np.testing.assert_allclose(sdf, np.maximum(1 - payoffs @ weights, 0), atol=1e-6)
    assert list(sdf.index) == list(EXCESS.index)
    assert "was subtracted" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_path(smart, tmp_path):
    answer = record(*smart, "--path", "--out", tmp_path)
    assert len(answer["table"]) == len(pd.read_csv(tmp_path / "path.csv")) == 50
    assert answer["table"][0]["tau"] == answer["tau_max"]
    assert {certificate["status"] for certificate in answer["certificates"]} == {"optimal"}


def test_an_arbitrage_exits_1_with_its_proof(arbitrage, tmp_path):
    result = run(*arbitrage, "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (1, "")
    assert all(text in result.stderr for text in ("No SDF", "tau_min", "sure"))
    assert (tmp_path / "out" / "arbitrage_portfolio.csv").exists()
    answer = record(*arbitrage, code=1)
    returns = cs.read_returns(arbitrage[1])
    assert answer["tau_min"] > 0.01
    assert (returns @ pd.Series(answer["portfolio"])).min() > answer["cost"]


def test_a_failure_to_solve_exits_1(smart, monkeypatch):
    def fail(*arguments, **options):
        raise cs.SolverError("No route worked.")

    monkeypatch.setattr(cs.SmartSDF, "fit", fail)
    assert record(*smart, code=1)["error"] == "SolverError"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("absent.csv", "Cannot read absent.csv"),
        ("--use HML", "no factor 'HML'"),
        ("--kappa 0.5 --path", "only one of"),
        ("--kappa -1", "kappa"),
        ("--kappa half", "must be a number"),
        ("--tau half", "Invalid value"),
        ("--norm l7", "norm must be"),
        ("--dispersion wide", "wide"),
        ("--solver guess", "guess"),
        ("--start July", "1963-07"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(smart, tmp_path, flags, message):
    result = run(*smart, *flags.split(), "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_output_never_replaces_an_input(tmp_path):
    EXCESS.to_csv(tmp_path / "sdf.csv")
    before = (tmp_path / "sdf.csv").read_text()
    for out in (tmp_path, tmp_path / "sdf.csv"):
        assert run("smart", tmp_path / "sdf.csv", "--out", out).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]


def test_help_imports_nothing_heavy():
    script = (
        "import sys\nfrom convexsdf.cli import app\n"
        "app(['smart', '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'cvxpy', 'numba', 'matplotlib', 'rich.console'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_demo():
    answer = record("demo")
    assert answer["certificate"]["status"] == "optimal"
    assert (answer["data"]["dates"], answer["data"]["assets"]) == (819, 30)
    assert any("was subtracted" in note for note in answer["notes"])


def test_demo_without_its_extra(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == "linearmodels" else find(name)
    )
    assert "demo extra" in record("demo", code=2)["message"]


def test_real_french_files(shared):
    french = shared / "data" / "french"
    answer = record(
        *("smart", french / "25_Portfolios_5x5.csv", french / "10_Portfolios_Prior_12_2.CSV"),
        *("--factors", french / "F-F_Research_Data_Factors.csv", "--use", "Mkt-RF"),
        *("--start", "1963-07", "--end", "2018-06", "--kappa", 0.5),
    )
    assert (answer["certificate"]["status"], answer["certificate"]["route"]) == (
        "optimal",
        "newton",
    )
    assert (answer["data"]["dates"], answer["data"]["assets"]) == (660, 35)


def test_an_unusable_folder_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    answer = record("smart", "absent.csv", "--out", tmp_path / "file" / "out", code=2)
    assert "is not a folder" in answer["message"]


LONG_RUN = """
import hashlib, os, signal, time
from convexsdf.cli import app, interrupts, main
from convexsdf.cli.outcome import Outcome
from convexsdf.inference.parallel import run_tasks

def work(task):
    os.write(1, b"started\\n")
    time.sleep(60)

@app.command()
def workers():
    with Outcome(None, False):
        run_tasks(work, range(4), n_jobs=2)

@app.command()
def native():
    interrupts._GRACE = 0.5
    with Outcome(None, False):
        os.write(1, b"started\\n")
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**30)  # like a solver, it ignores signals

signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("command", ["workers", "native"])
def test_ctrl_c_ends_a_long_run_cleanly(command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    arguments = [sys.executable, "-c", LONG_RUN, command]
    with subprocess.Popen(arguments, start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        try:
            # The pipes close only once every worker has ended too.
            errors = process.communicate(timeout=50)[1]
        finally:
            process.kill()
    assert (process.returncode, errors) == (130, "Interrupted.\n")
