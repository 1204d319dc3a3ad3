"""Rolling studies: no look-ahead, no gain from nothing, and failures that do not end them."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import convexsdf as cs
from convexsdf.convex import function

MODELS = {
    "default": None,
    "paper": cs.SmartSDF(kappa=cs.PaperRule(kappas=8), norm="l1", dispersion="kl"),
    "components": cs.SmartSDF(components=cs.PrincipalComponents(factors=1)),
    "budget": cs.SmartSDF(max_dispersion=0.2),
    "shrunk": cs.KozakNagelSantosh(lasso=1e-3, folds=2),
    "linear": cs.LinearSDF(),
}


@pytest.fixture(scope="module")
def data(simulate):
    return simulate(dates=170, alpha=0.001)


@pytest.mark.parametrize("name", MODELS)
def test_later_data_never_change_an_earlier_sdf(data, simulate, name):
    R, F = data
    other_returns, other_factors = simulate(dates=170, seed=9, alpha=0.02)
    options = {"model": MODELS[name], "window": 100, "step": 25}
    study = cs.rolling_study(R, factors=F, **options)
    # The change starts inside a holding period, so the weights in use must not move either.
    changed = cs.rolling_study(
        pd.concat([R[:135], other_returns[135:]]),
        factors=pd.concat([F[:135], other_factors[135:]]),
        **options,
    )
    assert study.sdfs.notna().all().all()
    np.testing.assert_array_equal(study.sdfs[:35], changed.sdfs[:35])
    np.testing.assert_array_equal(study.weights()[:2], changed.weights()[:2])
    assert not np.allclose(study.weights()[2:], changed.weights()[2:])


@pytest.mark.parametrize("expanding", [False, True])
@pytest.mark.parametrize("name", ["paper", "components", "shrunk", "linear"])
def test_a_study_is_a_loop_of_fit_and_predict(data, name, expanding):
    R, F = data
    model = MODELS[name]
    study = cs.rolling_study(
        R[::-1], factors=F, model=model, window=100, step=40, expanding=expanding
    )
    parts = [
        model.fit(R[0 if expanding else end - 100 : end], factors=F).predict(
            R[end : end + 40], factors=F
        )
        for end in (100, 140)
    ]
    pd.testing.assert_series_equal(
        study.sdfs.iloc[:, 1], pd.concat(parts), check_names=False, check_freq=False, atol=1e-7
    )


def test_the_measures_follow_their_definitions(data):
    R, F = data
    study = cs.rolling_study(R, factors=F, kappas=[0.5, cs.PaperRule()], window=100, step=70)
    fit, row = cs.SmartSDF(kappa=0.5).fit(R[:100], factors=F), study.table.loc["kappa=0.5"]
    payoff = (R @ fit.weights_ + F @ fit.factor_weights_)[100:]
    assert row["sharpe"] == pytest.approx(payoff.mean() / payoff.std(ddof=0))
    assert row["disjoint_gls_r2"] == pytest.approx(fit.evaluate(R[100:], factors=F).gls_r2)
    assert row["sharpe_gain"] == pytest.approx(row["sharpe"] - study.table["sharpe"].iloc[0])
    assert study.placebo is None
    assert not any("pooled" in name for name in study.table)


def test_with_zero_alphas_only_the_pooled_r2_shows_a_gain(simulate):
    rows, pooled = [], []
    for seed in range(12):
        R, F = simulate(dates=330, assets=20, factors=1, seed=seed, alpha=0)
        study = cs.rolling_study(R, factors=F, kappas=[0.4], window=120, step=10)
        rows.append(study.table.iloc[1] - study.table.iloc[0].fillna(0))
        scores = [cs.evaluate_sdf(study.sdfs[name], R).gls_r2 for name in study.sdfs]
        pooled.append(scores[1] - scores[0])
    gains = pd.DataFrame(rows)
    assert gains["sharpe_gain"].mean() < 0
    assert gains["pvalue"].min() > 0.02
    assert gains["disjoint_gls_r2"].mean() < 0
    assert gains["disjoint_rms_error"].mean() > 0
    assert np.mean(pooled) > 0.2


def test_with_true_alphas_the_gain_shows_and_beats_its_placebos(simulate):
    R, F = simulate(dates=400, assets=8, factors=1, alpha=0.006)
    options = {"kappas": [0.3], "window": 160, "step": 40, "placebos": 9, "random_state": 0}
    study = cs.rolling_study(R, factors=F, **options)
    assert study.table["pvalue"].iloc[1] < 0.001
    assert study.table["disjoint_gls_r2"].diff().iloc[1] > 0.3
    assert study.placebo["pvalue"].iloc[1] == 0.1
    assert study.placebo_draws["sharpe_gain"].mean() < 0
    parallel = cs.rolling_study(R, factors=F, n_jobs=2, **options)
    pd.testing.assert_frame_equal(parallel.placebo, study.placebo)
    pd.testing.assert_frame_equal(parallel.sdfs, study.sdfs)


def test_a_window_with_no_sdf_is_reported_and_the_study_goes_on(data):
    R, F = data[0].copy(), data[1].copy()
    R.iloc[:40, 0] = R.iloc[:40, 1] + np.linspace(0.01, 0.03, 40)  # an arbitrage among the assets
    F.iloc[80:120, 0] = np.linspace(0.01, 0.02, 40)  # and one in the factors
    study = cs.rolling_study(R.iloc[:, :3], factors=F, kappas=[0.99, 0], window=40, step=40)
    assert study.table["failed"].tolist() == [1, 1, 2]
    assert study.failures["status"][0].startswith("no SDF: kappa is below")
    assert study.failures["status"][1].startswith("No SDF prices the factors")
    assert (
        study.sdfs["kappa=0"].notna().tolist()
        == [False] * 40 + [True] * 40 + [False] * 40 + [True] * 10
    )
    assert study.table["sharpe"].notna().all()
    assert "4 fits have no certified SDF" in repr(study)
    hopeless = cs.rolling_study(R, factors=F, kappas=[0.5], window=6, step=60)
    assert hopeless.sdfs.isna().all().all()
    assert "0 of 6" in repr(hopeless)


def test_a_budget_that_one_window_cannot_meet_does_not_end_the_study(data):
    R, F = data
    least = [cs.SmartSDF(kappa=1).fit(R[k : k + 60], factors=F).dispersion_ for k in (0, 60)]
    model = cs.SmartSDF(max_dispersion=np.mean(least))
    study = cs.rolling_study(R, factors=F, model=model, window=60, step=60)
    assert study.failures["status"].tolist() == [
        f"no SDF: max_dispersion is below {max(least):.4g}"
    ]
    assert study.table["sharpe"].notna().all()


def test_declared_terms_compile_as_often_for_many_fits_as_for_few(data, monkeypatch):
    R, F = data[0].iloc[:, :4], data[1]
    compiled, lift = [], function.lift
    monkeypatch.setattr(function, "lift", lambda *args: compiled.append(1) or lift(*args))
    model = cs.SmartSDF(kappa=0.5, norm=lambda e: cp.norm1(e) + cp.norm2(e))
    fit = model.fit(R, factors=F)

    def count(run):
        compiled.clear()
        run()
        return len(compiled)

    for run in (
        lambda n: cs.rolling_study(R, factors=F, model=model, window=110, step=60 // n),
        lambda n: fit.bootstrap(n_draws=n, random_state=0),
        lambda n: model.path(R, factors=F, kappas=np.linspace(0.8, 0.4, n)),
    ):
        assert 0 < count(lambda: run(2)) == count(lambda: run(4))  # noqa: B023


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "such as window=85"),
        ({"window": 100, "step": 0}, "step must be"),
        ({"window": 100, "model": "smart"}, "model must be"),
        ({"window": 100, "model": cs.LinearSDF(), "kappas": 5}, "has no kappa"),
        ({"window": 100, "kappas": [0.5, 0.5]}, "repeats"),
        ({"window": 100, "placebos": 1}, "no distribution"),
    ],
)
def test_bad_designs_are_named(data, options, message):
    with pytest.raises(cs.InputError, match=message):
        cs.rolling_study(data[0], factors=data[1], **options)
