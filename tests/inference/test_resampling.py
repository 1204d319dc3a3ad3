import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal

import convexsdf as cs
from convexsdf.inference.parallel import run_tasks
from convexsdf.inference.resampling import (
    exponential_weights,
    multinomial_weights,
    simulate,
    weighted_grams,
)


def uniform(**options):
    return np.concatenate(simulate(lambda rng, size: rng.random(size), 25, chunk=4, **options))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_draws_do_not_depend_on_the_workers(backend):
    with parallel_config(backend):
        assert_array_equal(uniform(random_state=0, n_jobs=2), uniform(random_state=0))


def test_chunks_and_seeds_give_distinct_draws():
    seeds = 0, 1, None, np.random.default_rng(5), np.random.RandomState(5)
    assert len(set(np.concatenate([uniform(random_state=seed) for seed in seeds]))) == 125


def test_progress_goes_to_standard_error(capsys):
    assert run_tasks(abs, [-1, -2], progress=True, title="Counting") == [1, 2]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Counting" in printed.err


@pytest.mark.parametrize("options", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"random_state": "a"}])
def test_bad_options_are_refused(options):
    with pytest.raises(cs.InputError, match=next(iter(options))):
        uniform(**options)


def test_weights_have_mean_and_variance_one(rng):
    counts, weights = multinomial_weights(rng, 200, 300), exponential_weights(rng, 200, 300)
    assert_array_equal(counts.sum(axis=1), 300)
    assert weights.min() > 0
    assert_allclose([counts.var(), weights.mean(), weights.var()], 1, atol=0.04)


@pytest.mark.parametrize("size", [3, 60])
def test_weighted_grams(rng, size):
    rows, weights = rng.standard_normal((20, size)), multinomial_weights(rng, 4, 20)
    expected = np.einsum("ki,ia,ib->kab", weights, rows, rows)
    assert_allclose(weighted_grams(rows, weights), expected, atol=1e-12)
