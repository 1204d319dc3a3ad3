import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import convexsdf as cs
from convexsdf.solvers import sweep

RETURNS = np.linspace(0.8, 1.2, 9)


def as_dates(panel, states=(), features=(), training=None):
    frame, training = panel.frame, training or panel
    by_date, by_option = training.states[list(states)], training.frame[list(features)]
    v = (panel.states[list(states)] - by_date.mean()) / by_date.std(ddof=0)
    s = (frame[list(features)] - by_option.mean()) / by_option.std(ddof=0)
    return [
        {"m": rows["moneyness"].to_numpy(), "price": rows["price"].to_numpy()}
        | {"R": rows["gross_return"].iloc[0], "v": v.loc[date].to_numpy()}
        | ({"s": s.loc[rows.index].to_numpy()} if features else {})
        for date, rows in frame.groupby("date")
    ]


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8 * np.abs(theirs).max())


def compare(reference, panel, states=(), features=(), shrinkage=0.01):
    fit = cs.KernelSDF(states=states, features=features, shrinkage=shrinkage).fit(panel)
    dates = as_dates(panel, states, features)
    oracle = reference.Fit(dates, fit.penalty_, fit.length_scale_)
    close(fit.sdf_, oracle.realized_M)
    close(fit.returns_, oracle.returns)
    close(fit.certificate_.primal_value, -oracle.objective)
    date, held, trade = dates[3], oracle.holdings(dates[3]), fit.holdings(3)
    close(trade.hedge_ratio, held[0])
    close(trade.options["quantity"], held[1:] * reference.trapezoid_weights(date["m"]))
    close(fit.curve(RETURNS, date=3, traded=True), oracle.traded_M(RETURNS, date))
    if not features:
        close(fit.curve(RETURNS, date=3), oracle.smooth_M(RETURNS, date))
        close(fit.curves(RETURNS).loc[3], oracle.smooth_M(RETURNS, date))
        for order in (1, 2):
            close(
                fit.curve(RETURNS, date=3, derivative=order), -oracle.h(RETURNS, date["v"], order)
            )
    return fit, oracle


@given(
    st.integers(0, 10_000),
    st.sampled_from([(), ("volatility",), ("volatility", "credit")]),
    st.sampled_from([(), ("skew",)]),
    st.sampled_from([1e-4, 0.01, 1.0, 100.0]),
)
def test_ragged_panels(reference, ragged, seed, states, features, shrinkage):
    compare(reference, ragged(20, 9, seed), states, features, shrinkage)


@pytest.mark.parametrize("states", [(), ("volatility",)])
def test_the_compiled_and_matrix_free_forms(reference, ragged, monkeypatch, states):
    plain = cs.KernelSDF(states=states).fit(ragged())
    monkeypatch.setattr(sweep, "COMPILED", 0)
    fit, _ = compare(reference, ragged(), states)
    assert isinstance(fit._fit.training.gram.matrix, np.ndarray) == bool(states)
    close(fit.refit(shrinkage="cv").validation_["loss"], plain.validation_["loss"])


def test_common_strikes_are_factored(reference):
    panel = cs.OptionPanel(cs.economies.BlackScholes().sample(80, options=9, random_state=0))
    fit, _ = compare(reference, panel)
    assert not isinstance(fit._fit.training.gram.matrix, np.ndarray)


def test_a_feature_of_low_rank_is_swept(reference, ragged):
    frame = ragged(60).frame
    compare(reference, cs.OptionPanel(frame.assign(put=frame["moneyness"] / 100)), (), ("put",))
    frame = cs.economies.BlackScholes().sample(60, options=8, jitter=0.5, random_state=0)
    compare(reference, cs.OptionPanel(frame.assign(put=frame["moneyness"] < 1) * 1), (), ("put",))


@pytest.mark.parametrize("features", [(), ("skew",)])
def test_prediction_on_new_dates(reference, ragged, features):
    panel, new = ragged(), ragged(15, seed=1)
    fit, oracle = compare(reference, panel, ("volatility",), features)
    dates = as_dates(new, ("volatility",), features, panel)
    close(fit.predict(new), [oracle.traded_M(date["R"], date)[0] for date in dates])


def test_validation_is_refitting_on_earlier_dates(reference, ragged):
    panel = ragged(30, 7)
    fit = cs.KernelSDF(states=["volatility"], shrinkage=[0.1, 5.0], folds=2).fit(panel)
    dates = as_dates(panel, ["volatility"])
    for shrinkage, row in fit.validation_.iterrows():
        lam, held_out = fit.penalty_ / fit.shrinkage_ * shrinkage, []
        for first in (10, 20):
            oracle = reference.Fit(dates[:first], lam, fit.length_scale_)
            later = dates[first : first + 10]
            held_out += [oracle.holdings(d) @ reference.excess_payoffs(d, d["R"]) for d in later]
        close(row["loss"], np.var(held_out) / 2 - np.mean(held_out))
    assert fit.shrinkage_ == fit.validation_["loss"].idxmin()
