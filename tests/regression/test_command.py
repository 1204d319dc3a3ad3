"""``convexsdf regress``, and the pages and plots of every kind of result."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.model_selection import KFold
from typer.testing import CliRunner

import convexsdf as cs
from convexsdf.cli import app

P, LS, CV = cs.penalties, cs.PenalizedLS, cs.PenalizedLSCV


def run(file, flags=""):
    arguments = ["regress", str(file), "--target", "y", *flags.split()]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def record(file, flags=""):
    result = run(file, f"{flags} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def file(frame, tmp_path):
    frame[0].join(frame[1]).to_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("", CV()),
        (
            "--folds 4 --shuffle --one-se",
            CV(cv=KFold(4, shuffle=True, random_state=0), rule="one_se"),
        ),
        ("--alpha 0.1 --no-intercept", LS(alpha=0.1, fit_intercept=False)),
        ("--alpha bic --standardize", LS(alpha="bic", standardize=True)),
        ("--penalty ridge --alpha 2 --unpenalized A", LS(P.Ridge(), alpha=2, unpenalized="a")),
        ("--penalty elastic-net --l1-ratio 0.2 --alpha 1", LS(P.ElasticNet(0.2))),
        ("--penalty adaptive-lasso", LS(P.AdaptiveLasso())),
        ("--penalty group-lasso --groups 1,1,2,2,3,3 --alpha 1", LS(P.GroupLasso(list("aabbcc")))),
        ("--penalty non-negative", LS(cs.sets.NonNegative())),
        ("--penalty none", LS(alpha=0)),
    ],
)
def test_json_is_the_librarys_answer(file, frame, flags, model):
    answer, fit = record(file, flags), model.fit(*frame)
    assert answer["coef"] == pytest.approx(fit.coef_.to_dict())
    assert answer["intercept"] == pytest.approx(fit.intercept_)
    assert answer["certificate"]["status"] == "optimal"
    lower = [row["lower"] for row in answer["inference"]]
    assert lower == pytest.approx(fit.inference(*frame).table["lower"].tolist())


def test_inference_options_reach_the_library(file, frame):
    answer = record(file, "--alpha 0.1 --inference bootstrap --draws 50 --seed 4 --level 0.8")
    options = {"method": "bootstrap", "n_draws": 50, "random_state": 4, "level": 0.8}
    expected = LS(alpha=0.1).fit(*frame).inference(*frame, **options).table["upper"]
    assert [row["upper"] for row in answer["inference"]] == pytest.approx(expected.tolist())


def test_an_untidy_file_is_read_and_what_was_done_is_said(frame, tmp_path):
    X, y = (part.reset_index(drop=True) for part in frame)
    extra = pd.DataFrame({"Date": 20200101 + X.index % 28, "firm": "Q", "w": 1 + X.index % 3})
    data = X.assign(y=y, sector=np.resize(["north", "south", "west"], 80)).join(extra)
    data.loc[5, "b"] = data.loc[6, "sector"] = np.nan
    text = data.to_csv(sep=";", decimal=",")
    (tmp_path / "data.csv").write_text(f"A survey\n\n{text}")
    flags = "--alpha 0.1 --categorical sector --unpenalized sector --weights w --drop f"
    answer = record(tmp_path / "data.csv", flags)
    kept = pd.get_dummies(data.dropna()[[*"abcde", "sector"]], prefix_sep="=", drop_first=True)
    fit = LS(alpha=0.1, unpenalized=[5, 6]).fit(kept, y, data["w"])
    assert answer["coef"] == pytest.approx(fit.coef_.to_dict())
    assert "column 1, Date, firm" in answer["notes"][0]
    assert "Dropped 2 of 80 rows" in answer["notes"][1]


def test_rows_sorted_by_the_target_are_not_cut_into_consecutive_folds(frame, tmp_path):
    frame[0].join(frame[1]).sort_values("y").to_csv(tmp_path / "sorted.csv")
    answer = record(tmp_path / "sorted.csv")
    assert answer["alpha"] == record(tmp_path / "sorted.csv", "--shuffle")["alpha"]
    assert "sorted by the target" in " ".join(answer["notes"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target z", "no column 'z'"),
        ("--use a,y", "is the target"),
        ("--drop a,b,c,d,e,f", "no regressor"),
        ("--penalty scad", "must be one of"),
        ("--alpha big", "a number, cv or bic"),
        ("--penalty none --alpha 1", "no meaning"),
        ("--penalty group-lasso", "go together"),
        ("--l1-ratio 0.5", "needs --penalty elastic-net"),
        ("--folds 1 --shuffle", "--folds"),
        ("--penalty adaptive-lasso --one-se", "need --alpha cv"),
        ("--alpha 1 --inference oracle", "selects consistently"),
    ],
)
def test_bad_input_exits_with_two(file, flags, message):
    result = run(file, flags)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_folder_holds_a_page_and_tables_in_which_names_stay_text(frame, tmp_path):
    X, y = frame
    X = X.set_axis(["<script>", "=1+1", "a_b%", "$x", "_e", "f"], axis=1)
    X.join(y).to_csv(tmp_path / "data.csv")
    result = run(tmp_path / "data.csv", f"--out {tmp_path / 'out'}")
    page = (tmp_path / "out" / "report.html").read_text()
    assert "Rank of centred X" in result.stdout
    assert page.count("data:image/svg") == 6
    assert "<script>" not in page
    assert "\n=1+1" not in (tmp_path / "out" / "inference.csv").read_text()
    residuals = pd.read_csv(tmp_path / "out" / "residuals.csv")["residual"]
    assert residuals.tolist() == pytest.approx((y - CV().fit(X, y).predict(X)).tolist())


def test_every_result_has_labelled_charts(draw):
    X, y = draw()
    wide, fit = draw(10, 40), LS(alpha=99).fit(X, y)
    for result in [
        fit.path(X, y, alphas=[0, 99]),
        fit.path(X, y, alphas=[99]),
        fit.inference(X, y, method="bootstrap", n_draws=9),
        LS(P.Ridge()).fit(*wide).analyze(*wide),
        cs.proximal_estimate([3.0, 0.5], np.eye(2), P.Lasso()),
        cs.LimitTheory(P.Lasso(), [1.0, 0.0], np.eye(2)).draws(1.0, n_draws=20),
    ]:
        figure = cs.plot(result, figure=Figure())
        assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)
    with pytest.raises(cs.InputError, match="not been fitted"):
        cs.plot(LS())
