import pandas as pd
import pytest

import convexsdf as cs


@pytest.mark.parametrize("states", [None, ["volatility"]])
@pytest.mark.parametrize("jitter", [0.0, 1.0])
def test_the_quick_folds_match_the_declared_ones(states, jitter):
    economy = cs.economies.BlackScholes(volatility_spread=0.3 * jitter)
    frame = economy.sample(90, jitter=jitter, random_state=0)
    frame["volatility"] = frame["date"] % 7
    quick, declared = (cs.KernelSDF(states=states, solver=s).fit(frame) for s in ("auto", "krylov"))
    pd.testing.assert_frame_equal(quick.validation_, declared.validation_, rtol=1e-7)
