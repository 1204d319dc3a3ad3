"""Summaries, comparisons, LaTeX, and the page in a real browser."""

import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from return_files import simulate

import convexsdf as cs

NAMES = [
    "<script>",
    "=1+1",
    "a_b%",
    r"\input{x} $&#^~",
    '[a] *"b"|',
    "Société \u03b2 株式",
    "W" * 90,
]


@pytest.fixture(scope="module")
def fits():
    returns, factors = (frame / 100 for frame in simulate(assets=NAMES))
    return {
        name: cs.SmartSDF(kappa=0.5, dispersion=dispersion).fit(returns, factors=factors["Mkt-RF"])
        for name, dispersion in {"a_b%": "variance", "<script>": "kl"}.items()
    }


def test_a_comparison_holds_each_fits_own_numbers(fits):
    table = cs.compare(fits).table
    for name, fit in fits.items():
        assert table.loc[("Fit", "GLS R2"), name] == fit.gls_r2_
        assert table[name]["Weights"].to_dict() == fit.weights_.to_dict()
    chosen = cs.compare(list(fits.values()), rows=["GLS R2", "Factor weights"]).table
    assert list(chosen.index) == [("Fit", "GLS R2"), ("Factor weights", "Mkt-RF")]
    with pytest.raises(cs.InputError, match="no row R3"):
        cs.compare(fits, rows=["R3"])


def test_regressions_are_compared_by_name_with_their_errors(rng):
    X = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "c"])
    y = X["a"] + rng.normal(size=60)
    small = cs.PenalizedLS(cs.penalties.Lasso(), alpha=0.01).fit(X[["c", "a"]][:50], y[:50])
    full = cs.PenalizedLS(cs.penalties.Lasso(), alpha=0.01).fit(X, y)
    inference = full.inference(X, y)
    comparison = cs.compare({"small": small, "full": full, "inference": inference})
    coefficients = comparison.estimates.loc["Coefficients"]
    assert coefficients.loc["a", "small"] == np.asarray(small.coef_)[1]
    assert np.isnan(coefficients.loc["b", "small"])
    assert f"({inference.table.loc['a', 'std_error']:.3g})" in repr(comparison)
    assert "differ in their data" in repr(comparison)
    assert cs.plot(comparison, figure=Figure()).axes[0].get_xlabel()


def test_names_stay_text_in_notebooks(fits):
    for shown in (fits["a_b%"].summary(), cs.compare(fits)):
        assert "<script>" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_names_stay_text(fits, tmp_path):
    path = cs.report(fits["a_b%"], tmp_path / "report.tex")
    odd = pd.DataFrame({"x": [np.inf, np.nan, -1e-9]}, ["".join(map(chr, range(400))), "*", "[1]"])
    fragments = [cs.compare(fits).to_latex(), cs.to_latex(fits["<script>"]), cs.to_latex(odd)]
    ending = r"\end{document}"
    path.write_text(path.read_text().replace(ending, "\n\n".join([*fragments, ending])))
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", path]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert all(text in fragments[0] for text in (r"a\_b\%", r"\textless{}script", "=1+1"))


MEASURE = """<body><script>
const measure = frame => {
  const page = frame.contentDocument;
  page.querySelectorAll("details").forEach(item => item.open = true);
  document.body.dataset[frame.name] = JSON.stringify([
    page.documentElement.scrollWidth - page.documentElement.clientWidth,
    [...page.images].filter(image => image.naturalWidth > 0 && image.width > 250).length,
    page.scripts.length,
  ]);
};
</script>
<iframe name="desktop" width="1280" height="800" src="report.html" onload="measure(this)"></iframe>
<iframe name="phone" width="360" height="800" src="report.html" onload="measure(this)"></iframe>
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_report_fits_a_desktop_and_a_phone(fits, tmp_path):
    charts = cs.report(fits["a_b%"], tmp_path / "report.html").read_text("utf-8").count("<img")
    (tmp_path / "measure.html").write_text(MEASURE)
    flags = "headless no-sandbox disable-gpu disable-background-networking disable-component-update"
    flags += " no-first-run allow-file-access-from-files dump-dom"
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", (tmp_path / "measure.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    found = {name: json.loads(text) for name, text in re.findall(r'data-(\w+)="(.*?)"', page)}
    assert found == {"desktop": [0, charts, 0], "phone": [0, charts, 0]}
