"""Published answers on real data."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import convexsdf as cs

LS = cs.PenalizedLS


@pytest.fixture
def table(shared):
    return lambda name: pd.read_csv(shared / "data" / "regression" / f"{name}.csv")


@pytest.fixture
def nist(shared):
    def load(name):
        entry = json.loads((shared / "data" / "regression" / "nist.json").read_text())[name]
        rows = np.array(entry["data_y_first"])
        X = rows[:, 1:] ** np.arange(1, 11) if name == "Filip" else rows[:, 1:]
        return X, rows[:, 0], np.array(entry["coef"], float), np.array(entry["se"], float)

    return load


def test_the_diabetes_entry_order(table):
    data = table("diabetes")
    X, y = data.drop(columns="y"), data["y"]
    order = [X.columns.get_loc(name) + 1 for name in LS().path(X, y).entry_order()]
    assert order == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1]
    assert LS(alpha=0).fit(X, y).coef_.abs().sum() == pytest.approx(3460.00, abs=0.01)


def test_the_prostate_lasso(table):
    data = table("prostate")
    X, train = data.iloc[:, 1:9], data["train"] == "T"
    X = (X - X.mean()) / X.std()
    fit = LS(alpha=0.2092, standardize=True).fit(X[train], data["lpsa"])
    published = [2.468, 0.533, 0.169, 0, 0.002, 0.094, 0, 0, 0]
    assert_allclose([fit.intercept_, *fit.coef_], published, atol=6e-4)
    assert np.count_nonzero(fit.coef_) == 4


@pytest.mark.parametrize("singular", ["classical", "minimum_norm"])
def test_the_grunfeld_slopes(table, singular):
    data = table("grunfeld_singular")
    fit = LS(alpha=0, fit_intercept=False, singular=singular)
    fit.fit(data.iloc[:, :-1], data.iloc[:, -1])
    assert fit.rank_ == 32
    assert_allclose(fit.coef_[["value", "capital"]], [0.11668113, 0.35143569], atol=6e-9)


@pytest.mark.parametrize(("name", "digits"), [("Longley", 10), ("Filip", 6), ("Norris", 10)])
def test_nists_certified_values(nist, name, digits):
    X, y, coef, errors = nist(name)
    chunks = sum(cs.RegressionMoments.of(X[k::3], y[k::3]) for k in range(3))
    for data in ((X, y), (chunks,)):
        fit = LS(alpha=0).fit(*data)
        assert_allclose([fit.intercept_, *fit.coef_], coef, rtol=10.0**-digits)
        found = fit.inference(*data, covariance="homoskedastic")
        found = [found.intercept["std_error"], *found.table["std_error"]]
        assert_allclose(found, errors, rtol=10.0**-digits)


def test_a_rank_truncated_filip_fit_fails_the_certificate(nist):
    X, y, coef, _ = nist("Filip")
    problem = LS(alpha=0).fit(X, y).problem_
    loss = problem.compile()[0]
    for cutoff in (1e-15, 1e-12):
        truncated = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), cutoff)[0]
        if not np.allclose(truncated, coef[1:], rtol=1e-3):
            break
    assert np.abs(truncated / coef[1:] - 1).max() > 0.5
    multipliers = {"loss": loss.image(truncated[None])[0], "penalty": np.zeros(10)}
    assert problem.certify(truncated, multipliers).status == "inaccurate"


def test_real_wide_and_grouped_paths_meet_the_optimality_conditions(table):
    groups = table("birthwt_groups")["group"].to_numpy()
    for data, labels in ((table("eyedata"), np.arange(200)), (table("birthwt"), groups)):
        X, y = data.iloc[:, :-1], data.iloc[:, -1]
        path = LS(cs.penalties.GroupLasso(labels)).path(X, y, alphas=12)
        descents = (y.to_numpy() - path.intercepts[:, None] - path.coefs @ X.T) @ X / len(y)
        ratios = (descents.T**2).groupby(labels).sum() ** 0.5 / path.alphas
        used = (path.coefs.T != 0).groupby(labels).any()
        assert_allclose(ratios.to_numpy()[used], 1, atol=1e-7)
        assert ratios.max(axis=None) < 1 + 1e-7
