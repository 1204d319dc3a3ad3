import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

import convexsdf as cs
from convexsdf.reporting.content import Content, describe
from convexsdf.reporting.output import csv_text
from convexsdf.reporting.page import save

NAMES = ["<script>alert(1)</script>", "=1+1", "$x$", r"$\broken{$", "a_b%", "\u682a\u5f0f"]


@pytest.fixture
def arbitrage():
    dates = pd.date_range("2020-01-31", periods=12, freq="ME", name="date")
    return cs.ArbitrageError(
        "No SDF prices <b>these</b>.",
        tau_min=0.5,
        portfolio=pd.Series(np.linspace(-1, 1, len(NAMES)) / 3, NAMES),
        payoff=pd.Series(np.linspace(0.5, 2, 12), dates),
        cost=0.4,
    )


def chart_texts(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    roots = [ElementTree.fromstring(base64.b64decode(image)) for image in images]
    return {node.text for root in roots for node in root.findall(".//{*}text")}


def test_a_page_is_self_contained_and_repeatable(arbitrage, tmp_path):
    settings = dict(matplotlib.rcParams.find_all("^(?!backend$)"))
    page = cs.report(arbitrage, tmp_path / "new" / "a.html").read_text("utf-8")
    assert page == cs.report(arbitrage, tmp_path / "b.html").read_text("utf-8")
    assert not re.search(r'href=|src="(?!data:)|url\(', page)
    assert dict(matplotlib.rcParams.find_all("^(?!backend$)")) == settings


def test_names_stay_text_in_pages_charts_and_tables(arbitrage, tmp_path):
    save(arbitrage, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert set(NAMES[1:]) <= chart_texts(page)
    table = pd.read_csv(tmp_path / "arbitrage_portfolio.csv", converters={"position": float})
    assert table["asset"].tolist() == [name.replace("=", "'=") for name in NAMES]
    assert table["position"].tolist() == arbitrage.portfolio.tolist()


def test_an_arbitrage_without_a_portfolio_still_has_a_page(tmp_path):
    assert "Nothing" in cs.report(cs.ArbitrageError("Nothing"), tmp_path / "a.html").read_text()


def test_plot_draws_every_chart_or_one(arbitrage):
    figure = cs.plot(arbitrage, figure=Figure())
    assert len(figure.axes) == 2
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)
    assert len(cs.plot(arbitrage, chart="payoff", figure=Figure()).axes) == 1
    with pytest.raises(cs.InputError, match="'payoff', 'portfolio'"):
        cs.plot(arbitrage, chart="sdf")


def test_one_registration_adds_a_kind_of_result(tmp_path):
    class Estimate:
        pass

    with pytest.raises(cs.InputError, match="no plot or report"):
        cs.report(Estimate(), tmp_path / "a.html")
    describe.register(Estimate, lambda _: Content(cs.Summary("Mine", {"Data": {"Rows": 3}})))
    data = cs.Summary("Source", {"Data": {"File": "mine.csv"}}, notes=["Rows were dropped."])
    page = cs.report(Estimate(), tmp_path / "a.html", data=data).read_text()
    assert all(text in page for text in ("<h1>Mine", "Rows", "mine.csv", "Rows were dropped."))


def test_an_input_is_never_overwritten(arbitrage, tmp_path):
    source = tmp_path / "arbitrage_payoff.csv"
    source.write_text("mine")
    with pytest.raises(cs.InputError, match="is an input"):
        save(arbitrage, tmp_path / ".", inputs=[source])
    with pytest.raises(cs.InputError, match=r"\.html"):
        cs.report(arbitrage, source)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_changes_nothing(arbitrage, tmp_path, monkeypatch, failure):
    (tmp_path / "arbitrage_payoff.csv").write_text("earlier")
    write = Path.write_text

    def fail_on_the_page(path, text, **options):
        write(path, text[:9], **options)
        if "<html" in text:
            raise failure

    monkeypatch.setattr(Path, "write_text", fail_on_the_page)
    with pytest.raises((cs.InputError, KeyboardInterrupt)):
        save(arbitrage, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_formulas_stay_text_in_every_kind_of_column(dtype):
    frame = pd.DataFrame({"=a": pd.Series(["=1+1", "@b"], dtype=dtype)})
    assert csv_text(frame) == "index,'=a\n0,'=1+1\n1,'@b\n"
