import numpy as np
import pytest

from convexsdf import InputError
from convexsdf.inference.hac import choose_lags, long_run_covariance


@pytest.mark.parametrize("lags", [0, 1, 5, 39])
def test_matches_the_textbook_sum(rng, lags):
    scores = rng.standard_normal((40, 3))
    expected = scores.T @ scores / 40
    for lag in range(1, lags + 1):
        cross = scores[lag:].T @ scores[:-lag] / 40
        expected += (1 - lag / (lags + 1)) * (cross + cross.T)
    np.testing.assert_allclose(long_run_covariance(scores, lags=lags), expected, atol=1e-13)


def test_default_lags_follow_the_rule_and_fit_the_sample():
    assert [choose_lags(count) for count in (1, 2, 100, 1000)] == [0, 1, 4, 6]


@pytest.mark.parametrize("lags", [-1, 40, 1.5, True])
def test_impossible_lags_are_refused(lags):
    with pytest.raises(InputError, match="lags must be a whole number from 0 to 39"):
        choose_lags(40, lags)
