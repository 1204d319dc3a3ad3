import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def simulate():
    """Heavy-tailed monthly excess returns with correlated residuals, and their factors."""

    def draw(dates=180, assets=8, factors=2, seed=0, alpha=0.003):
        rng = np.random.default_rng(seed)
        index = pd.date_range("1990-01-31", periods=dates, freq="ME")
        F = 0.005 + 0.03 * rng.standard_t(6, (dates, factors))
        mixing = np.eye(assets) + 0.3 * rng.standard_normal((assets, assets))
        noise = 0.015 * rng.standard_t(6, (dates, assets)) @ mixing
        R = F @ rng.uniform(0, 1.5, (factors, assets)) + noise + rng.normal(0, alpha, assets)
        return (
            pd.DataFrame(R, index, [f"P{j}" for j in range(assets)]),
            pd.DataFrame(F, index, [f"F{k}" for k in range(factors)]),
        )

    return draw
