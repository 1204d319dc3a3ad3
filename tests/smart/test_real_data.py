"""Ken French's portfolios, against the slow reference and the published trade-off."""

import runpy

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import convexsdf as cs


@pytest.fixture(scope="module")
def french(shared):
    def read(name):
        return pd.read_csv(shared / "data/returns" / name, index_col=0).loc["1963-07":"2018-06"]

    return read("french_low.csv"), read("french_factors.csv")[["Mkt-RF"]]


@pytest.mark.parametrize("norm", ["l2", "l1", "scaled_linf"])
@pytest.mark.parametrize("gamma", [2, 1, 0.5, 0, -1, 3])
def test_newton_primal_dual_and_reference_agree(shared, french, gamma, norm):
    R, F = french
    reference = runpy.run_path(shared / "reference/smart_sdf.py")
    fit = cs.SmartSDF(kappa=0.5, norm=norm, dispersion=gamma).fit(R, factors=F)
    assert (fit.certificate_.route, fit.certificate_.evidence) == ("newton", "bracket")
    assert fit.certificate_.gap <= 1e-7
    data, options = (R.to_numpy(), F.to_numpy()), (gamma, norm.removeprefix("scaled_"))
    sdf, value = reference["ssdf"](*data, fit.tau_, *options)
    assert fit.dispersion_ == pytest.approx(value, rel=1e-5)
    np.testing.assert_allclose(fit.sdf_, sdf, atol=5e-3, rtol=5e-3)
    assert fit.tau_max_ == pytest.approx(reference["tau_max"](*data, *options), rel=1e-4)
    assert fit.gls_r2_ == pytest.approx(reference["cross_sectional_r2"](sdf, data[0]), abs=1e-4)
    for problem in (fit.problem_.primal(), fit.problem_.dual()):
        assert problem.solve(cp.CLARABEL) == pytest.approx(fit.dispersion_, rel=1e-5)


@pytest.mark.parametrize(("norm", "expected"), [("l2", 29.2), ("l1", 21.3), ("linf", 14.7)])
def test_time_series_r2_at_a_gls_r2_of_one_half(french, norm, expected):
    table = cs.SmartSDF(norm=norm).path(french[0], factors=french[1]).table
    assert 100 * np.interp(0.5, table.gls_r2, table.time_series_r2) == pytest.approx(
        expected, abs=0.5
    )
