"""Labelled terms and frames mean the same in any order, and marks do not outlive their data."""

import numpy as np
import pandas as pd
import pytest
from return_files import simulate, write_portfolios

import convexsdf as cs

NAMES = list("abcd")
RETURNS = pd.DataFrame(np.random.default_rng(0).normal(0.01, 0.04, (120, 4)), columns=NAMES)
WIDTHS = pd.Series([1e-4, 1e-3, 3e-3, 8e-3], NAMES)


def market(**frictions):
    return cs.minimum_dispersion(RETURNS, 0, mean=1, **frictions).dispersion


@pytest.mark.parametrize(
    "value",
    [
        lambda w: market(errors=cs.sets.Box(-w, w)),
        lambda w: market(costs=cs.penalties.Lasso(w)),
        lambda w: market(errors=cs.frictions.norm_bound(1.0) & cs.sets.Box(-w, w)),
        lambda w: market(errors=cs.frictions.proportional_costs(1.0) & cs.sets.Box(-w, w)),
        lambda w: cs.SmartSDF(kappa=0.5, norm=cs.penalties.Lasso(w)).fit(RETURNS).dispersion_,
    ],
)
def test_the_order_of_a_series_does_not_matter(value):
    assert value(WIDTHS[::-1]) == pytest.approx(value(WIDTHS.to_numpy()))
    assert value(WIDTHS[::-1].to_numpy()) != pytest.approx(value(WIDTHS.to_numpy()))


def test_subtracting_the_rate_by_hand_clears_the_mark_of_total_returns(tmp_path):
    percent, factors = simulate()
    total = cs.read_returns(write_portfolios(tmp_path / "p.csv", percent), risk_free=False)
    excess = total - factors[["RF"]].to_numpy() / 100
    assert cs.SmartSDF().fit(excess[10:50]).certificate_.status == "optimal"
    loaded = cs.load_returns(excess, factors=factors / 100).returns
    np.testing.assert_allclose(loaded, excess)
    for unchanged in (total[10:50], 100 * total, total.iloc[:, 1:]):
        with pytest.raises(cs.InputError, match="read as total returns"):
            cs.SmartSDF().fit(unchanged)
