import importlib.util

import numpy as np
import pytest

import convexsdf as cs


@pytest.fixture(scope="session")
def reference(shared):
    """The dense implementation in ../shared, which uses none of our shortcuts."""
    spec = importlib.util.spec_from_file_location("oracle", shared / "reference/kernel_sdf.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def ragged():
    """Panels in which dates differ in their strikes and in how many they have."""

    def make(dates=40, options=11, seed=0):
        rng = np.random.default_rng(seed)
        economy = cs.economies.BlackScholes(volatility_spread=0.3)
        frame = economy.sample(dates, options=options, jitter=1.0, random_state=rng)
        frame["credit"] = rng.normal(size=dates).repeat(options)
        frame["skew"] = rng.normal(size=len(frame))
        frame["half_spread"] = 0.05 * frame["price"] + 5e-5
        kept = (rng.random(len(frame)) < 0.8) | (frame.index % options % 4 == 1)
        return cs.OptionPanel(frame[kept].sample(frac=1, random_state=seed))

    return make
