import pickle
import subprocess
import sys

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import convexsdf as cs
from convexsdf.options.validation import loss

RETURNS = np.array([0.9, 0.97, 1.02, 1.1])


def model(**options):
    return cs.KernelSDF(**{"states": ["volatility"], "shrinkage": 0.05, **options})


@pytest.mark.parametrize(
    "options", [{}, {"dispersion": "kl"}, {"shape": "decreasing", "shrinkage": 0.01}, {"costs": 1}]
)
def test_the_cvxpy_primal_and_dual_reach_the_certified_value(ragged, options):
    fit = model(**options).fit(ragged(25, 7))
    for problem in (fit.problem_.primal(), fit.problem_.dual()):
        assert problem.solve(cp.CLARABEL) == pytest.approx(fit.certificate_.primal_value, rel=1e-5)


@pytest.mark.parametrize(
    ("dispersion", "route"),
    [("variance", "krylov"), ("kl", "newton"), ("hellinger", "newton"), (2, "newton")],
)
def test_fast_routes_agree_with_clarabel_and_with_their_own_curve(ragged, dispersion, route):
    panel = ragged()
    fit = model(dispersion=dispersion).fit(panel)
    assert (fit.certificate_.route, fit.certificate_.evidence) == (route, "bracket")
    np.testing.assert_allclose(fit.sdf_, fit.refit(solver="clarabel").sdf_, atol=1e-4)
    np.testing.assert_allclose(fit.predict(panel), fit.sdf_, atol=1e-7)
    assert fit.curve(panel.gross_returns[7], date=7, traded=True) == pytest.approx(fit.sdf_[7])


def test_kl_is_positive_where_variance_is_not(ragged):
    fit = model(shrinkage=1e-4).fit(ragged(100))
    kl = fit.refit(dispersion="kl")
    assert fit.sdf_.min() < 0 < kl.sdf_.min()
    assert any("not positive" in note for note in fit.summary().notes)
    np.testing.assert_allclose(
        kl.sdf_, np.exp(-kl.returns_) / np.exp(-kl.returns_).mean(), atol=1e-6
    )


def test_a_users_dispersion(ragged):
    panel = ragged()
    own, kl = model(dispersion=lambda m: -cp.entr(m)).fit(panel), model(dispersion="kl").fit(panel)
    np.testing.assert_allclose(own.curve(RETURNS), kl.curve(RETURNS), atol=1e-4)
    with pytest.raises(cs.InputError, match="derivatives of the dispersion"):
        own.bands(RETURNS)


def test_the_validation_loss_of_kl(rng):
    returns = rng.normal(0.1, 0.5, (50, 3))
    expected = np.log(np.exp(-returns).mean(axis=0))
    np.testing.assert_allclose(loss(returns, cs.dispersions.CressieRead(1)), expected, atol=1e-12)


@pytest.mark.parametrize("dispersion", ["variance", "kl", "hellinger"])
def test_derivatives_are_those_of_the_curve(ragged, dispersion):
    fit, step = model(dispersion=dispersion).fit(ragged()), 1e-6
    for order in (1, 2):
        up, down = (fit.curve(RETURNS + s, derivative=order - 1) for s in (step, -step))
        np.testing.assert_allclose(
            fit.curve(RETURNS, derivative=order), (up - down) / (2 * step), rtol=1e-5
        )


@pytest.mark.parametrize("dispersion", ["variance", "kl"])
@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_scores_are_the_effect_of_one_more_copy_of_a_date(ragged, dispersion, derivative):
    base, copies = ragged(10, 7).frame, 60
    frame = base.loc[base.index.repeat(copies)]
    frame = frame.assign(date=frame["date"] + 10 * (np.arange(len(frame)) % copies))
    fit = cs.KernelSDF(shrinkage=0.3, length_scale=0.12, dispersion=dispersion).fit(frame)
    chain = fit.panel_.select(0)

    def curve(data):
        other = clone(fit).fit(data)
        other = other.refit(shrinkage=other.shrinkage_ * fit.penalty_ / other.penalty_)
        return other.curve(RETURNS, derivative=derivative, panel=chain)

    more = pd.concat([frame, frame[frame["date"] == 4].assign(date=-1)])
    change = (curve(more) - curve(frame[frame["date"] != 4])) * 10 * copies / 2
    scores = fit._fit.influence.curve_scores(RETURNS, chain, derivative)
    np.testing.assert_allclose(scores[4], change, atol=1e-3 * np.abs(change).max())
    errors = fit.bands(RETURNS, derivative=derivative, date=0)["std_error"]
    np.testing.assert_allclose(errors, scores.std(axis=0) / len(scores) ** 0.5)


def test_overlap_widens_the_bands_of_repeated_returns():
    frame = cs.economies.BlackScholes().sample(600, options=9, random_state=0)
    frame["gross_return"] = frame["gross_return"].to_numpy()[frame["date"] // 4 * 4 * 9]
    naive, robust = (
        cs.KernelSDF(shrinkage=0.1).fit(data).bands(RETURNS)["std_error"]
        for data in (frame, frame.assign(expiry=frame["date"] + 4))
    )
    np.testing.assert_allclose(robust / naive, 2, atol=0.4)


@pytest.mark.parametrize(
    ("economy", "limit"),
    [(cs.economies.BlackScholes(), 0.016), (cs.economies.ChristoffersenHestonJacobs(), 0.028)],
)
def test_the_true_sdf_is_recovered(economy, limit):
    returns = economy.quantiles(np.linspace(0.05, 0.95, 91))
    fits = [cs.KernelSDF().fit(economy.sample(5000, random_state=seed)) for seed in range(9)]
    assert (
        np.median([np.median(abs(f.curve(returns) - economy.sdf(returns))) for f in fits]) < limit
    )


def test_the_fit_is_free_of_units(ragged):
    frame = ragged().frame
    small = frame.assign(volatility=1e4 * frame["volatility"] + 7, price=frame["price"] / 30)
    small[["moneyness", "gross_return"]] = 1 + (frame[["moneyness", "gross_return"]] - 1) / 30
    fits = [model(shrinkage="cv").fit(data) for data in (frame, small)]
    np.testing.assert_allclose(fits[0].sdf_, fits[1].sdf_, rtol=1e-9)


def test_todays_chain_needs_no_return(ragged):
    fit, today = model().fit(ragged()), ragged(2, seed=5).frame
    unknown = today.assign(gross_return=np.nan)
    np.testing.assert_array_equal(
        fit.curve(RETURNS, panel=unknown), fit.curve(RETURNS, panel=today)
    )
    assert fit.holdings(panel=unknown).premium == fit.holdings(panel=today).premium
    with pytest.raises(cs.InputError, match="gross_return is unknown"):
        fit.predict(unknown)


def test_leaving_out_a_state(ragged):
    panel = ragged(60)
    fit = model(states=["volatility", "credit"]).fit(panel)
    study = fit.leave_one_state_out()
    alone = model().fit(panel)
    np.testing.assert_allclose(study.fits["without credit"].sdf_, alone.sdf_)
    assert study.table.loc["without credit", "sharpe_ratio"] == alone.sharpe_ratio_
    assert study.table["sdf_change"].tolist()[0] == 0 < study.table["sdf_change"].iloc[1:].min()


def test_scikit_learn_conventions(ragged):
    panel = ragged()
    fit = model(shape=cs.Set(lambda m: [m <= 0.1])).fit(panel)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fit)).curve(RETURNS), fit.curve(RETURNS)
    )
    assert fit.score(panel) == pytest.approx(fit.returns_.mean() - fit.returns_.var(ddof=0) / 2)
    with pytest.raises(NotFittedError):
        clone(fit).curve(1.0)


def test_a_small_fit_loads_neither_numba_nor_matplotlib():
    code = (
        "import sys, convexsdf as cs\n"
        "frame = cs.economies.BlackScholes(volatility_spread=0.3).sample(276, options=87)\n"
        "cs.KernelSDF(states='volatility').fit(frame).curves([1.0])\n"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": ["vix"]}, "no column vix"),
        ({"states": ["skew"]}, "features="),
        ({"states": ["credit", "credit"]}, "distinct"),
        ({"shrinkage": 0}, "shrinkage must be"),
        ({"shrinkage": "auto"}, "shrinkage must be"),
        ({"shrinkage": "cv", "folds": 30}, "too few"),
        ({"length_scale": 1e-5}, "length scales"),
        ({"shape": "wiggly"}, "shape must be"),
        ({"shape": "concave", "dispersion": "kl"}, "cannot be imposed"),
        ({"shape": "convex", "features": ["skew"]}, "not a smooth curve"),
        ({"costs": -1}, "costs must be"),
    ],
)
def test_bad_options(ragged, options, message):
    with pytest.raises(cs.InputError, match=message):
        model(**options).fit(ragged())


def test_bad_requests(ragged):
    panel = ragged()
    fit = model().fit(panel)
    requests = {
        "never changes": lambda: model().fit(panel.frame.assign(volatility=0.2)),
        "same payoffs": lambda: model(states=None).fit(panel.select(0)),
        "gross returns": lambda: fit.curve([-0.05, 0.05]),
        "derivative must be": lambda: fit.curve(1.0, derivative=3),
        "no options on 99": lambda: fit.holdings(99),
        "traded=True": lambda: fit.refit(features=["skew"]).curve(1.0),
        "kink": lambda: fit.refit(costs=1).bands(1.0),
        "only mid prices": lambda: model(costs=1).fit(panel.frame.drop(columns="half_spread")),
    }
    for message, request in requests.items():
        with pytest.raises(cs.InputError, match=message):
            request()


def test_sizes_past_the_limits_are_refused_at_once(ragged):
    fit = cs.KernelSDF(shrinkage=1.0).fit(ragged())
    with pytest.raises(cs.InputError, match="at most 750,000 at a time"):
        fit.bands(np.ones(750_001))
    with pytest.raises(cs.InputError, match="n_draws"):
        fit.test_shape("convex", n_draws=10**9)
    with pytest.raises(cs.InputError, match="at most 50,000,000 options"):
        cs.economies.BlackScholes().sample(10**8)


def test_refit_follows_parameters_that_were_set_after_the_fit(ragged):
    frame = ragged(30, 11)
    fit = cs.KernelSDF(states=["volatility"], shrinkage=1.0).fit(frame)
    for change in ({"states": None}, {"length_scale": 1.0}):
        stale = fit.refit().set_params(**change)
        np.testing.assert_allclose(stale.refit().sdf_, fit.refit(**change).sdf_)
        assert not np.allclose(stale.refit().sdf_, fit.sdf_)


def test_the_realized_return_is_no_state_and_strikes_are_no_returns(ragged):
    fit = cs.KernelSDF(shrinkage=1.0).fit(ragged(30, 11))
    with pytest.raises(cs.InputError, match="unknown when the options are bought"):
        fit.refit(states=["gross_return"])
    with pytest.raises(cs.InputError, match="like strikes or percent"):
        fit.curve([95, 100, 105])


def test_a_panel_and_a_study_of_states_display_in_notebooks(ragged):
    fit = cs.KernelSDF(states=["volatility"], shrinkage=1.0).fit(ragged(40, 11))
    study = fit.leave_one_state_out()
    assert "Mean implied variance" in fit.panel_._repr_html_()
    assert "without volatility" in study._repr_html_()
    assert repr(study) == repr(study.summary())


def test_holdings_have_a_report_of_their_own(ragged, tmp_path):
    holdings = cs.KernelSDF(shrinkage=1.0).fit(ragged(30, 21)).holdings()
    shown = holdings.summary().tables["Largest positions"]["quantity"]
    assert shown.abs().max() == holdings.options["quantity"].abs().max()
    cs.report(holdings, tmp_path / "trade.html")
    assert "The trade on" in (tmp_path / "trade.html").read_text(encoding="utf-8")
